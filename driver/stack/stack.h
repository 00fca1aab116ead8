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

/*
 * Stores the sample with the stack that regs interrupted. In an NMI, or with interrupts off. The
 * samples of one interrupt share a walk: again is true for all but the first. Returns the steps
 * that it took, in callers found and pages copied: for the first, at least one.
 */
u32 sep_stack_store(struct sep_stack *stack, struct sep_ring *ring, const struct sep_sample *sample,
		    struct pt_regs *regs, bool again);

/*
 * The same for a sample with further parts, which follow the stack. ip is the sample's, or that of
 * regs if the sample has a precise one.
 */
u32 sep_stack_store_parts(struct sep_stack *stack, struct sep_ring *ring,
			  const struct sep_sample *sample, struct pt_regs *regs, u64 ip, bool again,
			  const void *parts, u32 parts_size);

/* User mode's registers, at the interrupt or on entering the kernel; NULL unless they are sure. */
struct pt_regs *sep_stack_user_regs(struct pt_regs *regs);

/*
 * Stores a SWITCH_OUT for the current task, in the scheduler with interrupts off. The sample needs
 * no ip: ip is the return address at which the kernel's part begins, or with is_relayed the one
 * before that. Returns its steps.
 */
u32 sep_stack_store_switch(struct sep_stack *stack, struct sep_ring *ring,
			   struct sep_sample *sample, unsigned long ip, bool is_relayed);

#endif
