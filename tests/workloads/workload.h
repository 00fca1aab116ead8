/* SPDX-License-Identifier: MIT */
/* What workloads share. Their instruction counts hold at any level of optimisation. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

/* A function that keeps its own name and body in a profile. */
#if __has_attribute(noipa)
#define NAMED __attribute__((noipa))
#else
#define NAMED __attribute__((noinline))
#endif

/* Two instructions a turn. */
static inline __attribute__((always_inline)) void spin(uint64_t turns)
{
	__asm__ volatile("1: sub $1, %0; jnz 1b" : "+r"(turns) : : "cc");
}

/* Stops the call before it from becoming a jump. */
static inline __attribute__((always_inline)) void keep_frame(void)
{
	__asm__ volatile("");
}

static inline uint64_t number_parse(const char *text)
{
	char *end;
	uint64_t number;

	errno = 0;
	number = strtoull(text, &end, 0);
	if (errno || *end || !isdigit((unsigned char)*text))
		errx(2, "'%s' is not a whole number of up to 64 bits", text);
	return number;
}

#endif
