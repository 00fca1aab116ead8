/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_PLAN_H
#define SEP_PLAN_H

#include <linux/cpumask.h>

#include "opener.h"
#include "uapi/sep.h"

/* What a session was asked for: the kernel's own, checked copy. It never changes once made. */
struct sep_plan {
	const struct sep_source_ops *source; /* NULL where nothing is sampled */
	struct sep_event events[SEP_MAX_EVENTS];
	u32 nr_events;
	u32 sample_ring_size;
	u32 task_ring_size;
	u32 switch_ring_size; /* of a sampled CPU; 0 in a session without switches */
	u32 max_rate_hz;
	struct cpumask cpus; /* those that are sampled */
	struct sep_targets *targets; /* NULL for every task */

	bool stacks;
	bool frame_pointers;
	u32 stack_copy_size;
	const struct sep_opener *opener;

	bool data_mappings;
	bool may_batch; /* the reader flushes */
	u32 details; /* the SEP_EVENT_DETAILS of any event */
	u32 branches; /* the configuration's SEP_CONFIG_BRANCHES */
};

#define SEP_EVENT_MODES (SEP_EVENT_USER | SEP_EVENT_KERNEL)
#define SEP_EVENT_DETAILS (SEP_EVENT_PRECISE | SEP_EVENT_ACCESS | SEP_EVENT_BRANCHES)
#define SEP_CONFIG_BRANCHES \
	(SEP_CONFIG_USER_BRANCHES | SEP_CONFIG_KERNEL_BRANCHES | SEP_CONFIG_CALL_STACK)

struct sep_plan *sep_plan_create(struct sep_config *config, const struct sep_opener *opener);
void sep_plan_destroy(struct sep_plan *plan);

u32 sep_max_rate_hz(void);

/* Reads a caller's bitmap of CPUs. -ENODEV: CPU number *culprit is not present. */
int sep_cpus_read(struct cpumask *cpus, u64 address, u32 size, u32 *culprit);

static inline bool sep_event_flags_are_valid(u32 flags)
{
	return flags && !(flags & ~SEP_EVENT_MODES);
}

/* What an error from reading the CPUs or the targets means. */
static inline enum sep_refusal sep_scope_refusal(int err)
{
	if (err == -ENODEV)
		return SEP_REFUSAL_CPU;
	if (err == -EPERM)
		return SEP_REFUSAL_HIDDEN;
	return err == -ESRCH ? SEP_REFUSAL_TARGET : SEP_REFUSAL_NONE;
}

/* Tells the caller why its configuration, of either kind, failed. Gives err. */
#define sep_refuse(config, err, why, number)       \
	({                                         \
		typeof(config) refused = (config); \
		refused->refusal = (why);          \
		refused->culprit = (number);       \
		(err);                             \
	})

#endif
