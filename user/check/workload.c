// SPDX-License-Identifier: MIT
#include "check/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define LOOP_INSTRUCTIONS 4
#define COUNTED_LOOPS 100000000
#define STREAM_BYTES (128U << 20)
#define STREAM_PASSES_MIN 4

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
	} looping[] = { { "split", split_round },
			{ "framed", framed_round },
			{ "frameless", frameless_round } };
	uint64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + duration_ns;
	uint32_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(looping); i++) {
		if (strcmp(kind, looping[i].kind) != 0)
			continue;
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
