// SPDX-License-Identifier: MIT
/* precise-abi CASE: checks one promise about precise samples, in the lab and bound to one CPU. */
#include <pthread.h>

#include "../lab/model/code.h"
#include "assembly.h"
#include "precise_session.h"

#define PRECISE_USER (SEP_EVENT_USER | SEP_EVENT_PRECISE)
#define ROUND_CYCLES 2000
#define LINE 64
#define LINES 131072 /* four times what the lab's caches hold */
#define VISITS 40

void round_run(uint64_t rounds), spin_a(uint64_t turns), spin_b(uint64_t turns);
void lines_load(const char *start, const char *end), lines_store(char *start, const char *end);
extern const char slow[], round_run_end[], spin_a_end[], spin_b_end[];

/* clang-format off */
#define SPIN(name) FUNCTION(name, "1: sub $1, %rdi; jnz 1b; ret; " name "_end:")
#define SWEEP(name, access) \
	FUNCTION(name, access "; add $64, %rdi; cmp %rsi, %rdi; jb " name "; ret")

/* Of a round's 100 instructions, slow has 90% of the cycles, and no interrupt arrives there. */
__asm__(".pushsection .text\n"
	".balign 512\n"
	FUNCTION("round_run", ".rept 48; inc %edx; .endr\n"
			      "slow: nopl " TEXT_OF(LAB_STALL_MARK) " + 225(%rax)\n"
			      ".rept 49; inc %edx; .endr; sub $1, %rdi; jnz round_run; ret\n"
			      "round_run_end:")
	SPIN("spin_a")
	SPIN("spin_b")
	SWEEP("lines_load", "mov (%rdi), %rax")
	SWEEP("lines_store", "mov %rax, (%rdi)")
	".popsection");
/* clang-format on */

static struct tally {
	double samples, weight, at_slow, precise;
} tallies[SEP_MAX_EVENTS];

static void round_judge(const struct parts *parts)
{
	const struct sep_sample *sample = parts->sample;
	struct tally *tally = &tallies[sample->header.event];

	if (!WITHIN(sample->ip, round_run))
		return;
	tally->samples++;
	tally->weight += (double)sample->period;
	tally->at_slow += sample->ip == ADDRESS(slow);
	tally->precise += !!(sample->header.flags & SEP_SAMPLE_PRECISE);
}

static void rounds_sample(uint64_t rounds)
{
	memset(tallies, 0, sizeof(tallies));
	sample_judge = round_judge;
	session_start();
	round_run(rounds);
	precise_finish();
}

static void case_fields(void)
{
	struct sep_event *first;

	precise_open(0);
	CHECK_ERRNO(ioctl(device, SEP_IOC_FLUSH), EBADFD);
	first = cycles_add(PERIOD, PRECISE_USER);
	CHECK_REFUSED(first->flags, SEP_EVENT_PRECISE, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(first->flags, SEP_EVENT_USER | SEP_EVENT_ACCESS, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(first->flags, PRECISE_USER | 1U << 31, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(first->flags, PRECISE_USER | SEP_EVENT_BRANCHES, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.flags, SEP_CONFIG_USER_BRANCHES, EINVAL, SEP_REFUSAL_NONE);
	CHECK_REFUSED(config.source, SEP_SOURCE_TIMER, EINVAL, SEP_REFUSAL_NOT_PRECISE);
	CHECK_REFUSED(first->extra, 30, EINVAL, SEP_REFUSAL_EVENT);
	CHECK_REFUSED(first->code[0], first->code[0] | UINT64_C(1) << 34 | 1 << 20, EINVAL,
		      SEP_REFUSAL_EVENT);
	CHECK_REFUSED(first->period, 127, ERANGE, SEP_REFUSAL_PERIOD);
	if (is_amd()) {
		CHECK_REFUSED(first->code[0], CODE_INSTRUCTIONS, EINVAL, SEP_REFUSAL_NOT_PRECISE);
		CHECK_REFUSED(first->period, SEP_IBS_MIN_PERIOD - 1, ERANGE, SEP_REFUSAL_PERIOD);
		CHECK_REFUSED(first->period, 1 << 27, ERANGE, SEP_REFUSAL_PERIOD);
	} else {
		CHECK_REFUSED(first->flags, PRECISE_USER | SEP_EVENT_ACCESS, EINVAL,
			      SEP_REFUSAL_NOT_PRECISE);
		first->code[0] = 0x01cd;
		first->code[1] = info.nr_core_types > 1 ? 0x05d0 : 0;
		first->extra = SEP_LATENCY_MIN;
		CHECK_REFUSED(first->extra, SEP_LATENCY_MIN - 1, EINVAL, SEP_REFUSAL_EVENT);
		CHECK_REFUSED(first->extra, SEP_LATENCY_MAX + 1, EINVAL, SEP_REFUSAL_EVENT);
		CHECK_REFUSED(first->flags, SEP_EVENT_USER, EINVAL, SEP_REFUSAL_EVENT);
	}
	CHECK(!configure() && !ioctl(device, SEP_IOC_FLUSH));
}

static void case_instruction(void)
{
	const uint32_t rounds = 40000;

	for (uint32_t flags = 0; flags <= SEP_CONFIG_BATCH; flags += SEP_CONFIG_BATCH) {
		precise_open(flags);
		cycles_add(80021, PRECISE_USER);
		cycles_add(400009, SEP_EVENT_USER);
		rounds_sample(rounds);
		check_between("precise samples at the slow instruction",
			      tallies[0].at_slow / tallies[0].samples, 0.84, 0.96);
		CHECK(tallies[0].precise == tallies[0].samples);
		CHECK(tallies[1].samples > 100 && !tallies[1].at_slow && !tallies[1].precise);
		/* IBS does not count while its interrupt is on its way. */
		if (!seen.throttles && !is_amd())
			check_between("their weight", tallies[0].weight / rounds / ROUND_CYCLES,
				      0.93, 1.05);
	}
}

/* From Ice Lake on, the fixed counter spreads its samples evenly. It has two codes. */
static void case_fixed(void)
{
	const uint64_t codes[] = { CODE_INSTRUCTIONS, 0x0100 };
	const uint32_t rounds = 20000;

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		precise_open(SEP_CONFIG_BATCH);
		event_add(codes[i], 4001, PRECISE_USER)->counters = UINT64_C(1) << 32;
		rounds_sample(rounds);
		CHECK(tallies[0].precise == tallies[0].samples);
		check_between("instructions a round", tallies[0].weight / rounds,
			      seen.throttles ? 1 : 95, 105);
	}
}

/* It starts from a period that is far too short for the frequency. */
static void case_frequency(void)
{
	const uint32_t rounds = 100000;

	precise_open(SEP_CONFIG_BATCH);
	cycles_add(8009, PRECISE_USER)->frequency_hz = 2000;
	rounds_sample(rounds);
	CHECK(tallies[0].weight / tallies[0].samples > 2 * 8009);
	if (!seen.throttles)
		check_between("the weight", tallies[0].weight / rounds / ROUND_CYCLES, 0.75, 1.2);
}

/* Two threads hand one CPU back and forth, and each notes when it did its own work. */
static struct player {
	void (*work)(uint64_t turns);
	int baton[2];
	uint32_t tid;
	uint64_t began_ns[VISITS], ended_ns[VISITS];
	double samples, on_time;
} players[2] = { { .work = spin_a }, { .work = spin_b } };

static void *player_run(void *data)
{
	struct player *own = data, *other = &players[own == players];
	char byte;

	own->tid = (uint32_t)gettid();
	for (int i = 0; i < VISITS; i++) {
		CHECK(read(own->baton[0], &byte, 1) == 1);
		own->began_ns[i] = now_ns();
		own->work(50000);
		own->ended_ns[i] = now_ns();
		CHECK(write(other->baton[1], &byte, 1) == 1);
	}
	return NULL;
}

static void player_judge(const struct parts *parts)
{
	const struct sep_sample *sample = parts->sample;
	struct player *player = &players[WITHIN(sample->ip, spin_b)];

	if (!WITHIN(sample->ip, spin_a) && !WITHIN(sample->ip, spin_b))
		return;
	CHECK(sample->tid == player->tid);
	player->samples++;
	for (int i = 0; i < VISITS; i++)
		player->on_time += sample->time_ns >= player->began_ns[i] &&
				   sample->time_ns <= player->ended_ns[i];
}

static void players_play(uint32_t flags)
{
	pthread_t second;

	precise_open(flags);
	cycles_add(10007, PRECISE_USER);
	sample_judge = player_judge;
	CHECK(!pipe(players[0].baton) && !pipe(players[1].baton));
	CHECK(!pthread_create(&second, NULL, player_run, &players[1]));
	session_start();
	CHECK(write(players[0].baton[1], "", 1) == 1);
	player_run(&players[0]);
	CHECK(!pthread_join(second, NULL));
	precise_finish();
	CHECK(players[0].samples >= VISITS / 2.0 && players[1].samples >= VISITS / 2.0);
}

static void case_threads(void)
{
	players_play(0);
}

static void case_batches(void)
{
	players_play(SEP_CONFIG_BATCH);
	for (size_t i = 0; i < ARRAY_SIZE(players); i++)
		check_between("samples stamped within their work",
			      players[i].on_time / players[i].samples, 0.97, 1);
}

static uint64_t watermark_ns;

static void watermark_judge(const struct parts *parts)
{
	CHECK(!WITHIN(parts->sample->ip, spin_a) || parts->sample->time_ns > watermark_ns);
}

/* Each stretch is far less than a batch, and ends with no context switch. */
static void case_flush(void)
{
	precise_open(SEP_CONFIG_BATCH);
	cycles_add(20011, PRECISE_USER);
	sample_judge = watermark_judge;
	session_start();
	for (int i = 0; i < 20; i++) {
		uint64_t before = seen.stored, clock_ns;

		spin_a(50000);
		clock_ns = now_ns();
		rings_drain();
		CHECK(seen.stored >= before + 8);
		watermark_ns = clock_ns;
	}
	precise_finish();
}

static char *lines;
static struct {
	double loads, stores, from_memory;
} accesses;

static void access_judge(const struct parts *parts)
{
	const struct sep_access *access = parts->access;
	bool is_load = parts->sample->ip == ADDRESS(lines_load);
	uint64_t depth;

	CHECK(!access || access->address < KERNEL_START);
	if (!is_load && parts->sample->ip != ADDRESS(lines_store))
		return;
	CHECK(access && access->address - ADDRESS(lines) < (uint64_t)LINES * LINE);
	CHECK(access->address % LINE == 0 && access->node == 0);
	CHECK((access->flags & (SEP_ACCESS_LOAD | SEP_ACCESS_STORE)) ==
	      (is_load ? SEP_ACCESS_LOAD : SEP_ACCESS_STORE));
	depth = access->user_sp - ADDRESS(&depth) + 4096;
	CHECK(!access->user_sp || depth < 8192);
	accesses.loads += is_load;
	accesses.stores += !is_load;
	accesses.from_memory +=
		is_load && access->level == SEP_LEVEL_DRAM && access->latency == 220;
}

static void case_accesses(void)
{
	size_t size = (size_t)LINES * LINE;
	struct sep_event *loads;

	lines = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		     -1, 0);
	CHECK(lines != MAP_FAILED);
	precise_open(SEP_CONFIG_BATCH);
	if (is_amd()) {
		event_add(0xc1, 2003, PRECISE_USER | SEP_EVENT_ACCESS);
	} else {
		loads = event_add(0x01cd, 1009, PRECISE_USER | SEP_EVENT_ACCESS);
		loads->code[1] = info.nr_core_types > 1 ? 0x05d0 : 0;
		loads->extra = 30;
		event_add(0x82d0, 1009, PRECISE_USER | SEP_EVENT_ACCESS);
	}
	sample_judge = access_judge;
	session_start();
	while (accesses.loads < 100 || accesses.stores < 100) {
		lines_load(lines, lines + size);
		lines_store(lines, lines + size);
		rings_drain();
	}
	precise_finish();
	check_between("loads from memory", accesses.from_memory / accesses.loads, 0.9, 1);
}

static uint64_t callers[2], joined, parted;

static NAMED void leaf_call(void (*leaf)(uint64_t turns), uint64_t turns)
{
	callers[leaf == spin_b] = ADDRESS(__builtin_return_address(0));
	leaf(turns);
	keep_frame();
}

/* The leaves have no frame, so the first caller is that of leaf_call(). */
static void stack_judge(const struct parts *parts)
{
	const struct sep_stack_sample *stack = parts->stack;
	uint64_t ip = parts->sample->ip;
	bool in_b = WITHIN(ip, spin_b);

	if (!stack || (!in_b && !WITHIN(ip, spin_a)))
		return;
	CHECK(parts->origin && parts->origin->ip == stack->registers[SEP_REGISTER_IP]);
	CHECK(parts->origin->ip < KERNEL_START && !stack->nr_kernel);
	if (parts->origin->flags & SEP_ORIGIN_MOVED ||
	    !(in_b ? WITHIN(parts->origin->ip, spin_b) : WITHIN(parts->origin->ip, spin_a))) {
		parted++;
		return;
	}
	CHECK(stack->nr_user && stack->words[0] == callers[in_b] && stack->copy_size);
	joined++;
}

/* With a skid of some hundred instructions, many interrupts come in the other leaf. */
static void case_stacks(void)
{
	precise_open(SEP_CONFIG_BATCH | SEP_CONFIG_STACKS | SEP_CONFIG_FRAME_POINTERS);
	config.stack_copy_size = 256;
	cycles_add(40009, PRECISE_USER);
	sample_judge = stack_judge;
	session_start();
	for (int i = 1; joined < 100 || parted < 20; i++) {
		leaf_call(spin_a, 200);
		leaf_call(spin_b, 200);
		if (i % 1000 == 0)
			rings_drain();
	}
	precise_finish();
}

/* More than any core has counters, of both kinds, so that a counter changes kinds between turns. */
static void case_turns(void)
{
	const uint32_t rounds = 400000;
	double estimates[12], mean = 0;
	struct sep_event_times times;

	precise_open(SEP_CONFIG_BATCH);
	for (size_t i = 0; i < ARRAY_SIZE(estimates); i++)
		cycles_add(1500007, i % 3 ? SEP_EVENT_USER : PRECISE_USER);
	rounds_sample(rounds);
	CHECK(!ioctl(device, SEP_IOC_EVENT_TIMES, &times) && !seen.stalls);
	for (uint32_t i = 0; i < config.nr_events; i++) {
		double share =
			(double)times.events[i].running_ns / (double)times.events[i].enabled_ns;

		CHECK(share < 1 && tallies[i].precise == (i % 3 ? 0 : tallies[i].samples));
		estimates[i] = tallies[i].weight / share / rounds / ROUND_CYCLES;
		mean += estimates[i] / config.nr_events;
	}
	/* A slow host has the driver throttle, which takes the same from each. */
	printf("throttles: %lu\n", seen.throttles);
	check_between("the mean estimate", mean, seen.throttles ? 0 : 0.85, 1.15);
	for (uint32_t i = 0; i < config.nr_events; i++)
		check_between("an estimate", estimates[i] / mean, 0.6, 1.4);
}

/* In both modes and at the least periods, so that the driver samples its own work. */
static void case_flood(void)
{
	for (uint32_t flags = 0; flags <= SEP_CONFIG_BATCH; flags += SEP_CONFIG_BATCH) {
		precise_open(flags);
		cycles_add(SEP_IBS_MIN_PERIOD, PRECISE_USER | SEP_EVENT_KERNEL);
		cycles_add(3001, SEP_EVENT_USER | SEP_EVENT_KERNEL);
		session_start();
		while (seen.throttles < 5) {
			spin_a(2000);
			usleep(1);
			rings_drain();
		}
		precise_finish();
	}
}

static void check_refused(enum sep_precise_state state)
{
	precise_open(0);
	cycles_add(PERIOD, PRECISE_USER);
	CHECK(info.precise_state == (state == SEP_PRECISE_IN_USE ? SEP_PRECISE_USABLE : state));
	CHECK_ERRNO(configure(), EOPNOTSUPP);
	CHECK(config.refusal == SEP_REFUSAL_PRECISE && config.culprit == state);
	events[0].flags = SEP_EVENT_USER;
	CHECK(!configure());
}

static void case_absent(void)
{
	check_refused(SEP_PRECISE_ABSENT);
}

static void case_isolation(void)
{
	check_refused(SEP_PRECISE_ISOLATION);
}

static void case_kvm(void)
{
	check_refused(SEP_PRECISE_KVM);
}

static void case_in_use(void)
{
	check_refused(SEP_PRECISE_IN_USE);
}

/* Prints, for each of two CPUs, whether the precise event and the ordinary one sample there. */
static void cpus_probe(void)
{
	for (uint32_t cpu = 0; cpu < 2; cpu++) {
		cpu_keep_to(cpu);
		rings_drain();
		memset(tallies, 0, sizeof(tallies));
		/* Whatever was taken away is looked for at each CPU's tick. */
		for (int i = 0; i < 5 && !tallies[0].samples; i++) {
			usleep(i ? 100000 : 0);
			round_run(5000);
			rings_drain();
		}
		printf("%s%s ", tallies[0].at_slow ? "P" : "-", tallies[1].samples ? "o" : "-");
	}
}

/* Runs the command in $DURING amid a session on two CPUs, and tells what it did to that. */
static void case_around(void)
{
	const char *command = getenv("DURING");

	precise_open(SEP_CONFIG_BATCH);
	session_cpus = 3;
	cycles_add(200003, PRECISE_USER);
	cycles_add(1000003, SEP_EVENT_USER);
	if (info.branch_kind) {
		config.flags |= SEP_CONFIG_USER_BRANCHES;
		events[1].flags |= SEP_EVENT_BRANCHES;
	}
	sample_judge = round_judge;
	session_start();
	cpus_probe();
	CHECK(command && !system(command)); /* NOLINT(cert-env33-c) */
	cpus_probe();
	precise_finish();
	printf("ends %lu reason %lu %s\n", seen.ends, seen.end_reason,
	       seen.stalls ? "stalled" : "steady");
}

int main(int argc, char **argv)
{
	static const struct check_case cases[] = {
		{ "fields", case_fields },
		{ "instruction", case_instruction },
		{ "frequency", case_frequency },
		{ "threads", case_threads },
		{ "batches", case_batches },
		{ "flush", case_flush },
		{ "accesses", case_accesses },
		{ "stacks", case_stacks },
		{ "turns", case_turns },
		{ "flood", case_flood },
		{ "absent", case_absent },
		{ "isolation", case_isolation },
		{ "kvm", case_kvm },
		{ "in-use", case_in_use },
		{ "fixed", case_fixed },
		{ "around", case_around },
	};

	return check_main(cases, ARRAY_SIZE(cases), argc, argv);
}
