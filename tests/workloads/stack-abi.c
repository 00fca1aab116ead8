// SPDX-License-Identifier: MIT
/* stack-abi CASE: checks what /dev/sep puts in a sample's stack, and what it keeps out. */
#include <signal.h>
#include <sys/prctl.h>
#include <ucontext.h>

#include "session.h"

#define PAGE ((size_t)4096)
#define COPY_SIZE 8192
#define SECRET UINT64_C(0x5ec2e75ec2) /* could be an address, but is not near a mapping */

/* Spins with the given stack and frame pointers, and with the secret in RDX. */
void spin_with(uint64_t sp, uint64_t bp, uint64_t secret, uint64_t turns);
extern const char spin_loop[], spin_loop_end[];
__asm__(".pushsection .text\n"
	"spin_with: mov %rsp, %r8; mov %rbp, %r9; mov %rdi, %rsp; mov %rsi, %rbp\n"
	"spin_loop: sub $1, %rcx; jnz spin_loop\n"
	"spin_loop_end: mov %r8, %rsp; mov %r9, %rbp; ret\n"
	".popsection");

/* A page to stand in for a stack. The pages before and after it are not in memory. */
static uint64_t *page;

/* The next sample that is taken with these pointers. It lasts until the ring wraps. */
static const struct sep_stack_sample *sample_with(uint64_t sp, uint64_t bp)
{
	const struct sep_ring_layout *ring = sample_ring(0);
	volatile struct sep_ring_control *control = sample_control();

	for (control->tail = control->head;;) {
		const struct sep_stack_sample *record;

		while (control->tail == control->head)
			spin_with(sp, bp, SECRET, PERIOD);
		record = (void *)(area + ring->data_offset + control->tail % ring->data_size);
		if (record->sample.header.type == SEP_RECORD_STACK_SAMPLE &&
		    record->sample.ip >= ADDRESS(spin_loop) &&
		    record->sample.ip < ADDRESS(spin_loop_end))
			return record;
		control->tail += record->sample.header.size;
	}
}

static const struct sep_stack_sample *sample_on_page(void)
{
	return sample_with(ADDRESS(page), ADDRESS(page));
}

static bool shows_secret(const struct sep_stack_sample *record)
{
	uint64_t secret = SECRET;

	return memmem(record, record->sample.header.size, &secret, sizeof(secret));
}

/* Two frames on the page, and then one that has the secret for a return address. */
static void stacks_start(uint32_t flags)
{
	char *pages =
		mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(pages != MAP_FAILED);
	page = (void *)(pages + PAGE);
	page[0] = ADDRESS(&page[2]);
	page[1] = ADDRESS(spin_loop);
	page[2] = ADDRESS(&page[4]);
	page[3] = ADDRESS(spin_loop_end);
	page[5] = SECRET;
	config.flags = SEP_CONFIG_STACKS | flags;
	config.stack_copy_size = COPY_SIZE;
	session_start();
}

static void case_fields(void)
{
	CHECK(info.features & SEP_FEATURE_STACKS);
	CHECK_REFUSED(config.flags, SEP_CONFIG_FRAME_POINTERS, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.stack_copy_size, 8, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.cgroup_fd, 1, EINVAL, SEP_REFUSAL_NONE);
	config.flags = SEP_CONFIG_STACKS;
	CHECK_REFUSED(config.stack_copy_size, 12, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.stack_copy_size, SEP_STACK_COPY_MAX + 8, EINVAL, SEP_REFUSAL_NONE);
	config.stack_copy_size = SEP_STACK_COPY_MAX;
	CHECK_REFUSED(config.sample_ring_size, 1 << 16, EINVAL, SEP_REFUSAL_RING);
	CHECK(config.culprit == 1 << 17);
	config.sample_ring_size = config.culprit;
	CHECK(!configure());
}

static void case_wild(void)
{
	static uint64_t data = 1;
	const struct sep_stack_sample *record;

	stacks_start(SEP_CONFIG_FRAME_POINTERS);
	record = sample_on_page();
	CHECK(!record->flags && !record->nr_kernel && record->nr_user == 2);
	CHECK(record->words[0] == page[1] && record->words[1] == page[3]);

	const uint64_t sp = ADDRESS(page), kernel = UINT64_C(0xffffffff81000000);
	const uint64_t wild[] = { 0,
				  1,
				  sp + 4,
				  sp + PAGE - 8,
				  sp + PAGE,
				  kernel,
				  UINT64_C(1) << 63,
				  UINT64_MAX - 7,
				  ADDRESS(&data) };

	for (size_t i = 0; i < ARRAY_SIZE(wild); i++) {
		CHECK(!sample_with(sp, wild[i])->nr_user);
		page[3] = wild[i];
		/* Only a pointer to a page that is not in memory could be one to code. */
		CHECK(wild[i] == sp + PAGE || sample_on_page()->nr_user == 1);
	}
	/* That it once could says nothing when it is in memory. */
	page[3] = sp - PAGE;
	CHECK(sample_on_page()->nr_user == 2);
	page[-1] = 1;
	CHECK(sample_on_page()->nr_user == 1);
	record = sample_with(kernel, kernel);
	CHECK(!record->nr_user && !record->copy_size);
	CHECK(!sample_with(sp + 8, sp)->nr_user);
	page[0] = sp;
	CHECK(sample_on_page()->nr_user == 1);
}

static void on_signal(int number)
{
	(void)number;
}

/* A context above a frame counts only if the frame returns to where the handlers do. */
static void case_stale_context(void)
{
	struct sigaction action = { .sa_handler = on_signal };
	const struct sep_stack_sample *record;
	ucontext_t *context;

	stacks_start(SEP_CONFIG_FRAME_POINTERS);
	CHECK(!sigaction(SIGUSR1, &action, NULL) && !sigaction(SIGUSR1, NULL, &action));
	context = memset(&page[2], 0, sizeof(*context));
	page[0] = 0;
	context->uc_flags = 7;
	context->uc_mcontext.gregs[REG_CSGSFS] = 0x33;
	context->uc_mcontext.gregs[REG_RIP] = (greg_t)ADDRESS(on_signal);
	CHECK(sample_on_page()->nr_user == 1);
	page[1] = ADDRESS(action.sa_restorer);
	record = sample_on_page();
	CHECK(record->nr_user == 2 && record->words[1] == ADDRESS(on_signal) + 1);
}

static void assert_copied(void)
{
	const struct sep_stack_sample *record = sample_on_page();

	CHECK(!record->flags && record->registers[1] == SECRET);
	CHECK(record->copy_size == PAGE && !memcmp(record->words + record->nr_user, page, PAGE));
}

static void assert_withheld(uint16_t flags)
{
	const struct sep_stack_sample *record = sample_on_page();

	CHECK(record->flags == flags && !record->copy_size && !shows_secret(record));
	CHECK(record->registers[SEP_REGISTER_IP] == record->sample.ip);
	CHECK(!shows_secret(sample_with(ADDRESS(page), SECRET)));
}

static void case_dumpable(void)
{
	stacks_start(0);
	assert_copied();
	CHECK(!prctl(PR_SET_DUMPABLE, 0));
	assert_withheld(SEP_STACK_DENIED);
	CHECK(!prctl(PR_SET_DUMPABLE, 1));
	assert_copied();
}

static void case_walk_keeps_secrets(void)
{
	stacks_start(SEP_CONFIG_FRAME_POINTERS);
	CHECK(!prctl(PR_SET_DUMPABLE, 0));
	assert_withheld(0);
	CHECK(sample_on_page()->nr_user == 2);
}

static void case_full_ring(void)
{
	volatile struct sep_ring_control *control;

	stacks_start(0);
	control = sample_control();
	spin_until_lost(3);
	CHECK(control->head <= config.sample_ring_size);
	assert_copied();
}

int main(int argc, char **argv)
{
	static const struct check_case cases[] = {
		{ "fields", case_fields },
		{ "wild", case_wild },
		{ "stale-context", case_stale_context },
		{ "dumpable", case_dumpable },
		{ "walk-keeps-secrets", case_walk_keeps_secrets },
		{ "full-ring", case_full_ring },
	};

	session_open();
	config.sample_ring_size = 1 << 18;
	return check_main(cases, ARRAY_SIZE(cases), argc, argv);
}
