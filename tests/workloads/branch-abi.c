// SPDX-License-Identifier: MIT
/* branch-abi CASE: checks one promise about branch records, in the lab and bound to one CPU. */
#include <pthread.h>
#include <sys/wait.h>

#include "assembly.h"
#include "precise_session.h"

#define BRANCHES_USER (SEP_EVENT_USER | SEP_EVENT_BRANCHES)
#define WANTED 100

void pattern(uint64_t turns), outer_a(uint64_t visits), outer_b(uint64_t visits);
extern const char rare[], rare_branch[], call[], again[], back[], leaf[], pattern_end[];
extern const char middle_a[], inner_a[], outer_a_end[], middle_b[], inner_b[], outer_b_end[];

/* clang-format off */

/* Each visit gives the CPU away, three calls deep, and then takes a few branches. */
#define CHAIN(x)                                                                    \
	FUNCTION("outer_" x, "call middle_" x "; ret\n"                             \
			     "middle_" x ": call inner_" x "; ret\n"                \
			     "inner_" x ": mov $24, %eax; syscall; mov $9, %ecx\n"  \
			     "1: .rept 200; inc %edx; .endr; dec %ecx; jnz 1b\n"    \
			     "sub $1, %rdi; jnz inner_" x "; ret; outer_" x "_end:")

/* One turn in eight takes rare_branch, which is always mispredicted. */
__asm__(".pushsection .text\n"
	".balign 64\n"
	FUNCTION("pattern", "rare: test $7, %dil; rare_branch: jz call; nop\n"
			    "call: call leaf\n"
			    "again: sub $1, %rdi; back: jnz pattern; ret\n"
			    "leaf: ret; pattern_end:")
	CHAIN("a")
	CHAIN("b")
	".popsection");
/* clang-format on */

static struct {
	double samples, rare, calls, kernel;
} found;

static void pattern_judge(const struct parts *parts)
{
	const struct sep_branch *entry;

	if (!parts->branches)
		return;
	for (uint32_t i = 0; i < parts->branches->count; i++) {
		entry = &parts->branches->entries[i];
		found.kernel += entry->from >= KERNEL_START || entry->to >= KERNEL_START;
		if (!WITHIN(entry->from, pattern) || !WITHIN(entry->to, pattern))
			continue;
		if (entry->from == ADDRESS(rare_branch))
			CHECK(entry->to == ADDRESS(call) &&
			      entry->flags == SEP_BRANCH_MISPREDICTED);
		else if (entry->from == ADDRESS(call))
			CHECK(entry->to == ADDRESS(leaf) && entry->flags == SEP_BRANCH_PREDICTED);
		else if (entry->from == ADDRESS(leaf))
			CHECK(entry->to == ADDRESS(again) &&
			      (!i || entry[-1].from != ADDRESS(call)));
		else
			CHECK(entry->from == ADDRESS(back) && entry->to == ADDRESS(pattern));
		found.rare += entry->from == ADDRESS(rare_branch);
		found.calls += entry->from == ADDRESS(call);
	}
	found.samples++;
}

static void pattern_sample(uint32_t flags, uint32_t event_flags)
{
	memset(&found, 0, sizeof(found));
	precise_open(flags);
	cycles_add(10007, event_flags);
	sample_judge = pattern_judge;
	session_start();
	while (found.samples < 3 * WANTED) {
		/* Returns from the kernel must not show its addresses. */
		for (int i = 0; i < 100; i++) {
			pattern(256);
			getppid();
		}
		rings_drain();
	}
	precise_finish();
}

static void pattern_check(uint32_t flags, uint32_t event_flags)
{
	pattern_sample(SEP_CONFIG_USER_BRANCHES | flags, event_flags);
	CHECK(!found.kernel);
	check_between("rare branches for a call", found.rare / found.calls, 0.09, 0.16);
}

static void case_pattern(void)
{
	pattern_check(0, BRANCHES_USER);
}

static void case_precise(void)
{
	pattern_check(SEP_CONFIG_BATCH, BRANCHES_USER | SEP_EVENT_PRECISE);
}

static void case_kernel(void)
{
	pattern_sample(SEP_CONFIG_USER_BRANCHES | SEP_CONFIG_KERNEL_BRANCHES,
		       BRANCHES_USER | SEP_EVENT_KERNEL);
	CHECK(found.kernel && found.calls);
	pattern_sample(SEP_CONFIG_KERNEL_BRANCHES, BRANCHES_USER | SEP_EVENT_KERNEL);
	CHECK(found.kernel && !found.calls);
}

static uint32_t tids[2];
static double chain_samples[2], whole_chains;

static bool is_in_chain(bool second, uint64_t address)
{
	return second ? WITHIN(address, outer_b) : WITHIN(address, outer_a);
}

static void chain_judge(const struct parts *parts)
{
	bool second = parts->sample->tid == tids[1];
	const struct sep_branch *entries;

	if (!is_in_chain(second, parts->sample->ip))
		return;
	chain_samples[second]++;
	if (!parts->branches)
		return;
	entries = parts->branches->entries;
	for (uint32_t i = 0; i < parts->branches->count; i++)
		CHECK(!is_in_chain(!second, entries[i].from) && entries[i].from < KERNEL_START);
	whole_chains += parts->branches->count >= 3 &&
			entries[0].from == ADDRESS(second ? middle_b : middle_a) &&
			entries[0].to == ADDRESS(second ? inner_b : inner_a) &&
			entries[1].from == ADDRESS(second ? outer_b : outer_a) &&
			entries[2].to == ADDRESS(second ? outer_b : outer_a);
}

static void *second_run(void *unused)
{
	tids[1] = (uint32_t)gettid();
	outer_b(400);
	return unused;
}

static void chains_sample(uint32_t flags, uint32_t event_flags)
{
	pthread_t second;

	precise_open(flags);
	cycles_add(10007, event_flags);
	sample_judge = chain_judge;
	chain_samples[0] = chain_samples[1] = whole_chains = 0;
	session_start();
	while (chain_samples[0] < WANTED || chain_samples[1] < WANTED) {
		CHECK(!pthread_create(&second, NULL, second_run, NULL));
		outer_a(400);
		CHECK(!pthread_join(second, NULL));
		rings_drain();
	}
	precise_finish();
}

/* A visit has fewer branches than the CPU keeps. */
static void case_threads(void)
{
	chains_sample(SEP_CONFIG_USER_BRANCHES, BRANCHES_USER);
}

static void call_stacks_check(uint32_t event_flags)
{
	chains_sample(SEP_CONFIG_STACKS | SEP_CONFIG_CALL_STACK, event_flags);
	check_between("whole call stacks", whole_chains / (chain_samples[0] + chain_samples[1]),
		      0.9, 1);
}

static void case_call_stack(void)
{
	call_stacks_check(BRANCHES_USER);
}

static void case_precise_call_stack(void)
{
	call_stacks_check(BRANCHES_USER | SEP_EVENT_PRECISE);
}

static uint32_t child;

static NAMED void program_replace(void)
{
	execlp("split", "split", "20", NULL);
	_exit(1);
}

/*
 * Only the new program has samples that deep, and the call that never returned is not among them.
 */
static void exec_judge(const struct parts *parts)
{
	if (parts->sample->pid != child || !parts->branches || parts->branches->count < 10)
		return;
	if (parts->branches->entries[2].to != parts->branches->entries[7].to)
		return;
	for (uint32_t i = 0; i < parts->branches->count; i++)
		CHECK(parts->branches->entries[i].to != ADDRESS(program_replace));
	found.samples++;
}

static void case_exec(void)
{
	int status;

	precise_open(SEP_CONFIG_CALL_STACK);
	cycles_add(40009, BRANCHES_USER);
	sample_judge = exec_judge;
	session_start();
	child = (uint32_t)fork();
	if (!child)
		program_replace();
	CHECK(wait(&status) == (pid_t)child && !status);
	precise_finish();
	CHECK(found.samples >= 10);
}

static void case_fields(void)
{
	precise_open(SEP_CONFIG_USER_BRANCHES);
	cycles_add(PERIOD, BRANCHES_USER);
	CHECK_REFUSED(config.flags, SEP_CONFIG_USER_BRANCHES | SEP_CONFIG_CALL_STACK, EINVAL,
		      SEP_REFUSAL_NONE);
	if (info.features & SEP_FEATURE_PER_USER)
		CHECK_REFUSED(config.flags, SEP_CONFIG_KERNEL_BRANCHES, EPERM,
			      SEP_REFUSAL_PER_USER);
	if (!info.branch_kind) {
		CHECK_REFUSED(config.flags, config.flags, EOPNOTSUPP, SEP_REFUSAL_BRANCHES);
		return;
	}
	if (is_amd()) {
		CHECK(!(info.features & SEP_FEATURE_CALL_STACK));
		CHECK_REFUSED(config.flags, SEP_CONFIG_CALL_STACK, EOPNOTSUPP,
			      SEP_REFUSAL_CALL_STACK);
		CHECK_REFUSED(events[0].flags, BRANCHES_USER | SEP_EVENT_PRECISE, EINVAL,
			      SEP_REFUSAL_NOT_PRECISE);
	}
	CHECK(!configure());
}

int main(int argc, char **argv)
{
	static const struct check_case cases[] = {
		{ "fields", case_fields },
		{ "pattern", case_pattern },
		{ "precise", case_precise },
		{ "kernel", case_kernel },
		{ "threads", case_threads },
		{ "call-stack", case_call_stack },
		{ "precise-call-stack", case_precise_call_stack },
		{ "exec", case_exec },
	};

	return check_main(cases, ARRAY_SIZE(cases), argc, argv);
}
