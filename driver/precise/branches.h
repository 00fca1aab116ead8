/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's last branch records, of three kinds. With interrupts off, under the core lease. */
#ifndef SEP_PRECISE_BRANCHES_H
#define SEP_PRECISE_BRANCHES_H

#include <linux/sched.h>

#include "../uapi/sep.h"

struct sep_lbr_model {
	enum sep_branch_kind kind;
	u32 depth;
	bool has_call_stack;
	bool tells_misses;
	bool freezes;
	u64 cycles_valid; /* the bit of an entry's info which says so, if there is one */
	u64 cycles_mask;

	u32 enable_msr;
	u64 enable_bit;
	u32 setup_msr; /* the filter; or the depth, where the filter goes with the enable bit */
	u32 from_msr; /* of entry 0 */
	u32 to_msr;
	u32 info_msr;
	u32 msr_stride;
};

extern struct sep_lbr_model sep_lbr_model;

/* As Intel's registers and PEBS records have it. */
struct sep_lbr_entry {
	u64 from;
	u64 to;
	u64 info;
};

struct sep_lbr {
	u32 wanted; /* the plan's branches */
	bool taken;
	const struct task_struct *owner; /* whose they are; it is only compared */

	u64 enable_bits;
	u64 setup;
	u64 saved_debug_control;
	u64 saved_enable;
	u64 saved_setup;
};

void sep_lbr_probe(void);

/* Records for the current task from now on. If the registers fault, there are never any. */
void sep_lbr_take(struct sep_lbr *lbr, u32 wanted);
void sep_lbr_restore(struct sep_lbr *lbr);

/* Forgets all, and goes on for that task with the calls that it had made, if any. */
void sep_lbr_hand_over(struct sep_lbr *lbr, const struct task_struct *task,
		       const struct sep_lbr_entry *calls, u32 count);

/* The current task's, newest first. entries has room for SEP_BRANCHES_MAX. */
u32 sep_lbr_read(struct sep_lbr *lbr, struct sep_lbr_entry *entries);

/* An overflow's interrupt stops the recording until this. */
void sep_lbr_thaw(const struct sep_lbr *lbr);

/* Keeps those that were wanted, up to the first that is empty. Returns how many. */
u32 sep_lbr_convert(const struct sep_lbr *lbr, const struct sep_lbr_entry *entries, u32 count,
		    struct sep_branch *branches);

#endif
