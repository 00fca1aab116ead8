/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes the samples of a session that has precise events or branch records. Safe in an NMI. */
#ifndef SEP_PRECISE_DETAIL_H
#define SEP_PRECISE_DETAIL_H

#include "../sampler.h"
#include "branches.h"

#define SEP_PARTS_SIZE_MAX                                                                     \
	(sizeof(struct sep_origin) + sizeof(struct sep_access) + sizeof(struct sep_branches) + \
	 SEP_BRANCHES_MAX * sizeof(struct sep_branch))

/* What PEBS or IBS tells of one sample of the current task. */
struct sep_hit {
	u64 ip;
	u64 sp; /* 0 if unknown */
	u64 time_ns;
	u64 weight;
	struct sep_access access; /* none if its flags are 0; it needs no user_sp and no node */
	const struct sep_lbr_entry *branches; /* all of the CPU's, if its record has them */
};

/* One CPU's. */
struct sep_detail {
	struct sep_sampler *sampler;
	struct sep_lbr lbr;
	u64 last_ns; /* of the last sample */

	/* Of the interrupt that is being served. */
	struct pt_regs *regs; /* NULL where samples are brought in without one */
	bool has_read_branches;
	u32 nr_entries;
	struct sep_lbr_entry entries[SEP_BRANCHES_MAX];

	u32 parts_size;
	u8 parts[SEP_PARTS_SIZE_MAX] __aligned(8);
};

static inline void sep_detail_begin(struct sep_detail *detail, struct pt_regs *regs)
{
	detail->regs = regs;
	detail->has_read_branches = false;
}

/* Each accounts for one sample, and leaves the steering to its caller. */
void sep_detail_take_hit(struct sep_detail *detail, const struct sep_pace *pace,
			 const struct sep_hit *hit);
void sep_detail_take_interrupt(struct sep_detail *detail, const struct sep_pace *pace, u64 now_ns);
void sep_detail_filter(struct sep_detail *detail);

static inline bool sep_is_kernel_address(u64 address)
{
	return address >= TASK_SIZE_MAX;
}

static inline bool sep_pace_counts(const struct sep_pace *pace, bool kernel)
{
	return kernel ? pace->counts_kernel : pace->user_ip_mask;
}

static inline u32 sep_detail_event_flags(const struct sep_detail *detail,
					 const struct sep_pace *pace)
{
	return detail->sampler->plan->events[pace->header.event].flags;
}

#endif
