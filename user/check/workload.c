// SPDX-License-Identifier: MIT
#include "check/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define LOOP_INSTRUCTIONS 4
#define COUNTED_LOOPS 100000000
#define STREAM_BYTES (128U << 20)
#define STREAM_PASSES_MIN 4
#define AFFINITY_CPUS_MAX 8192

/* In assembly, so that no compiler or flag changes the instructions, the frames or the names. */
#define BEGIN(name)                                                                            \
	".p2align 6; .globl " #name "; .type " #name ", @function; " #name ": .cfi_startproc;" \
	"push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16;"
#define END(name) \
	"pop %rbp; .cfi_def_cfa_offset 8; ret; .cfi_endproc; .size " #name ", . - " #name ";"
#define FRAMED "mov %rsp, %rbp;"
#define FRAMELESS "xor %ebp, %ebp;"
#define LOOP "1: add %rdi, %rax; xor %rdx, %rax; dec %rdi; jnz 1b;"
#define FUNCTION(name, body)       \
	void name(uint64_t loops); \
	__asm__(".pushsection .text;" BEGIN(name) body END(name) ".popsection")

FUNCTION(sep_check_seventy, FRAMED LOOP);
FUNCTION(sep_check_thirty, FRAMED LOOP);
FUNCTION(sep_check_framed_leaf, FRAMED LOOP);
FUNCTION(sep_check_framed_inner, FRAMED "call sep_check_framed_leaf;");
FUNCTION(sep_check_framed_outer, FRAMED "call sep_check_framed_inner;");
FUNCTION(sep_check_frameless_leaf, FRAMELESS LOOP);
FUNCTION(sep_check_frameless_inner, FRAMELESS "call sep_check_frameless_leaf;");
FUNCTION(sep_check_frameless_outer, FRAMELESS "call sep_check_frameless_inner;");

/* A piece of a loop, with a name of its own. It has no frame, and may run on into the next. */
#define PIECE(name, body)                                                               \
	".globl " #name "; .type " #name ", @function; " #name ": .cfi_startproc;" body \
	".cfi_endproc; .size " #name ", . - " #name ";"
#define PIECES(text) __asm__(".pushsection .text; .p2align 6;" text ".popsection")

void sep_check_chain(uint64_t loops);
void sep_check_fork(uint64_t loops);
void sep_check_chase(uint64_t loops, void *const *cell, uint64_t *log);

/* clang-format off */
PIECES(PIECE(sep_check_chain, "1: .rept 48; imul %rax, %rax; .endr;")
       PIECE(sep_check_needle, ".rept 7; add %rdi, %rcx; add %rdi, %rdx; .endr; dec %rdi; jnz 1b; ret;"));

PIECES(PIECE(sep_check_fork, "1: dec %rdi; jz 4f; test $3, %dil; jz 3f; jmp 2f; 4: ret;")
       PIECE(sep_check_rare, "3: add %rdi, %rax; jmp 1b;")
       PIECE(sep_check_common, "2: add %rdi, %rcx; jmp 1b;"));

/* The cell points at itself, so each load waits for the one before. */
PIECES(PIECE(sep_check_chase,
	     "1: .rept 8; mov (%rsi), %rsi; .endr; mov %rdi, (%rdx); mov %rdi, 8(%rdx);"
	     "dec %rdi; jnz 1b; ret;"));

FUNCTION(sep_check_vectors, FRAMED
	 "xorpd %xmm0, %xmm0; xorpd %xmm1, %xmm1; xorpd %xmm2, %xmm2; xorpd %xmm3, %xmm3;"
	 "1: addpd %xmm0, %xmm0; addpd %xmm1, %xmm1; addpd %xmm2, %xmm2; addsd %xmm3, %xmm3;"
	 "dec %rdi; jnz 1b;");
/* clang-format on */

/* Not static, so that a stripped program still has their names. */
void *sep_check_global[8] __attribute__((aligned(64)));
uint64_t sep_check_log[8] __attribute__((aligned(64)));

/* A busy machine gives it as many samples as an idle one. */
static bool has_time_left(uint64_t end_ns)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;
}

/* Rounds of one length could fall into step with a sampling period. */
static uint64_t round_loops(uint32_t *seed)
{
	*seed = *seed * 1664525 + 1013904223;
	return 20000 + (*seed >> 16);
}

static void split_round(uint64_t loops)
{
	sep_check_seventy(7 * loops);
	sep_check_thirty(3 * loops);
}

static void framed_round(uint64_t loops)
{
	sep_check_framed_outer(10 * loops);
}

static void frameless_round(uint64_t loops)
{
	sep_check_frameless_outer(10 * loops);
}

static void chain_round(uint64_t loops)
{
	sep_check_chain(loops / 16);
}

static void vectors_round(uint64_t loops)
{
	sep_check_vectors(4 * loops);
}

static void fork_round(uint64_t loops)
{
	sep_check_fork(4 * (loops / 8));
}

static void chase_round(uint64_t loops)
{
	CLEANUP_FREE void **cell = xcalloc(1, sizeof(*cell));

	*cell = cell;
	*sep_check_global = sep_check_global;
	sep_check_chase(3 * (loops / 8), sep_check_global, sep_check_log);
	sep_check_chase(loops / 8, cell, sep_check_log);
}

static uint64_t naps_run(uint64_t duration_ns)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

	for (int i = 0; i < WORKLOAD_NAPS; i++)
		usleep((useconds_t)(duration_ns / WORKLOAD_NAPS / NS_PER_US));
	return clock_ns(CLOCK_MONOTONIC) - start_ns;
}

/* The CPUs of that type among those that this process may use. */
static struct cpus type_cpus_allowed(enum core_type type)
{
	cpu_set_t allowed[AFFINITY_CPUS_MAX / CPU_SETSIZE];
	struct cpus cpus = { 0 };

	if (sched_getaffinity(0, sizeof(allowed), allowed))
		return cpus;
	cpus_for_each(cpu, core_type_cpus(type)) if (CPU_ISSET_S(cpu, sizeof(allowed), allowed))
		cpus_add(&cpus, cpu);
	return cpus;
}

enum core_type check_workload_core_type(void)
{
	for (enum core_type type = 0; type < CORE_TYPES; type++) {
		CLEANUP_CPUS struct cpus cpus = type_cpus_allowed(type);

		if (cpus_count(&cpus))
			return type;
	}
	return CORE_TYPES;
}

static void core_type_keep_to(void)
{
	CLEANUP_CPUS struct cpus cpus = type_cpus_allowed(check_workload_core_type());

	if (cpus_count(&cpus))
		sched_setaffinity(0, cpus_size_bytes(&cpus), (cpu_set_t *)cpus.words);
}

static struct error *read_run(uint64_t end_ns)
{
	static char buffer[256 << 10];
	CLEANUP_CLOSE int fd = open("/dev/zero", O_RDONLY | O_CLOEXEC);

	while (fd >= 0 && has_time_left(end_ns))
		for (int i = 0; i < 16; i++)
			if (read(fd, buffer, sizeof(buffer)) < 0)
				return error_system(errno, "cannot read /dev/zero");
	return fd < 0 ? error_system(errno, "cannot open /dev/zero") : NULL;
}

/* Streaming stores pass every cache, so the loads that follow come from memory too. */
static void stream_pass(char *buffer)
{
	bool has_streaming_loads = __builtin_cpu_supports("sse4.1");

	for (char *at = buffer; at < buffer + STREAM_BYTES; at += 64)
		__asm__ volatile("movntdq %%xmm0, (%0); movntdq %%xmm0, 16(%0);"
				 "movntdq %%xmm0, 32(%0); movntdq %%xmm0, 48(%0)"
				 :
				 : "r"(at)
				 : "memory");
	__asm__ volatile("mfence" : : : "memory");
	for (char *at = buffer; at < buffer + STREAM_BYTES; at += 64)
		if (has_streaming_loads)
			__asm__ volatile("movntdqa (%0), %%xmm1; movntdqa 16(%0), %%xmm1;"
					 "movntdqa 32(%0), %%xmm1; movntdqa 48(%0), %%xmm1"
					 :
					 : "r"(at)
					 : "xmm1", "memory");
		else
			(void)*(volatile char *)at;
}

static struct error *stream_run(uint64_t end_ns, uint64_t *bytes)
{
	char *buffer = mmap(NULL, STREAM_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (buffer == MAP_FAILED)
		return error_system(errno, "cannot map the workload's buffer");
	for (unsigned int passes = 0; passes < STREAM_PASSES_MIN || has_time_left(end_ns);
	     passes++) {
		stream_pass(buffer);
		*bytes += STREAM_BYTES;
	}
	munmap(buffer, STREAM_BYTES);
	return NULL;
}

static struct error *kind_run(const char *kind, uint64_t duration_ns, uint64_t *figure)
{
	static const struct {
		const char *kind;
		void (*round)(uint64_t loops);
		bool needs_one_type;
	} looping[] = {
		{ "split", split_round, false },	 { "framed", framed_round, false },
		{ "frameless", frameless_round, false }, { "chain", chain_round, true },
		{ "vectors", vectors_round, true },	 { "fork", fork_round, false },
		{ "chase", chase_round, false },
	};
	uint64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + duration_ns;
	uint32_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(looping); i++) {
		if (strcmp(kind, looping[i].kind) != 0)
			continue;
		if (looping[i].needs_one_type)
			core_type_keep_to();
		while (has_time_left(end_ns))
			looping[i].round(round_loops(&seed));
		return NULL;
	}
	if (!strcmp(kind, "read"))
		return read_run(end_ns);
	if (!strcmp(kind, "stream"))
		return stream_run(end_ns, figure);
	if (!strcmp(kind, "count")) {
		sep_check_seventy(COUNTED_LOOPS);
		*figure = (uint64_t)COUNTED_LOOPS * LOOP_INSTRUCTIONS;
	} else if (!strcmp(kind, "naps")) {
		*figure = naps_run(duration_ns);
	} else if (!strcmp(kind, "idle")) {
		usleep((useconds_t)(duration_ns / NS_PER_US));
	} else {
		return error_usage("there is no workload '%s'", kind);
	}
	return NULL;
}

struct error *check_workload_run(const char *kind, uint64_t duration_ns)
{
	uint64_t figure = 0;
	struct error *error;

	fputs(WORKLOAD_BEGAN "\n", stderr);
	prctl(PR_SET_NAME, WORKLOAD_THREAD);
	error = kind_run(kind, duration_ns, &figure);
	prctl(PR_SET_NAME, "sep");
	if (!error)
		fprintf(stderr, WORKLOAD_FIGURE "%" PRIu64 "\n", figure);
	return error;
}
