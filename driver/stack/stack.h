/* SPDX-License-Identifier: GPL-2.0-only */
/* Samples with stacks. */
#ifndef SEP_STACK_STACK_H
#define SEP_STACK_STACK_H

#include <linux/ptrace.h>

#include "../plan.h"
#include "../ring.h"

/* One CPU's room to work in. */
struct sep_stack;

struct sep_stack *sep_stack_create(const struct sep_plan *plan, unsigned int cpu);
void sep_stack_destroy(struct sep_stack *stack);

u32 sep_stack_record_size_max(const struct sep_plan *plan);

/* Stores the sample with the stack that regs interrupted. In an NMI, or with interrupts off. */
void sep_stack_store(struct sep_stack *stack, struct sep_ring *ring,
		     const struct sep_sample *sample, struct pt_regs *regs);

/*
 * Ends an interrupt, whose samples share one walk. Returns the steps that they took: the callers
 * found and the pages copied.
 */
u32 sep_stack_finish(struct sep_stack *stack);

#endif
