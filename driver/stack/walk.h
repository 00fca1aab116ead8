/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_STACK_WALK_H
#define SEP_STACK_WALK_H

#include <linux/ptrace.h>

#include "memory.h"

/* Follows the current task's frame pointers from its user registers. Returns how many callers. */
u32 sep_walk_frames(struct sep_memory *memory, struct pt_regs *regs, u64 *callers, u32 capacity,
		    bool *too_deep);

#endif
