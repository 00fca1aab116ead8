/* SPDX-License-Identifier: MIT */
/* Functions that are made at run time, in numbered slots at fixed addresses. */
#ifndef JIT_CODE_H
#define JIT_CODE_H

#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "workload.h"

#define SLOT_SIZE 64
/* At a fixed address, so that a test can write a map of its own. */
#define SLOTS ((char *)0x10000000)
#define SLOTS_SIZE 4096
#define SLOTS_ACCESS (PROT_READ | PROT_WRITE | PROT_EXEC)

static uint64_t slots_are_mapped;

static inline uint64_t time_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline char *slot_address(uint64_t slot)
{
	if (!slots_are_mapped++ &&
	    mmap(SLOTS, SLOTS_SIZE, SLOTS_ACCESS, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
		    MAP_FAILED)
		err(125, "cannot map memory for code");
	return SLOTS + slot * SLOT_SIZE % SLOTS_SIZE;
}

static inline char *slot_fill(uint64_t slot)
{
	/* push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
	static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
					      0xcf, 0x75, 0xfb, 0x5d, 0xc3 };

	return memcpy(slot_address(slot), code, sizeof(code));
}

static inline void slot_run(uint64_t slot, uint64_t turns)
{
	((void (*)(uint64_t))(void *)slot_address(slot))(turns);
}

static inline void slot_run_for(uint64_t slot, uint64_t ms)
{
	uint64_t end_ns = time_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;

	while (time_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		slot_run(slot, 1000000);
}

#endif
