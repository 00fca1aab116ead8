/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_PLAN_H
#define SEP_PLAN_H

#include <linux/cpumask.h>

#include "uapi/sep.h"

/* What a session was asked for: the kernel's own, checked copy. It never changes once made. */
struct sep_plan {
	const struct sep_source_ops *source; /* NULL where nothing is sampled */
	struct sep_event events[SEP_MAX_EVENTS];
	u32 nr_events;
	u32 sample_ring_size;
	u32 task_ring_size;
	u32 max_rate_hz;
	struct cpumask cpus; /* those that are sampled */
	struct sep_targets *targets; /* NULL for every task */
};

struct sep_plan *sep_plan_create(struct sep_config *config);
void sep_plan_destroy(struct sep_plan *plan);

u32 sep_max_rate_hz(void);

/* Tells the caller of SEP_IOC_CONFIGURE why it failed, and returns err. */
static inline int sep_refuse(struct sep_config *config, int err, enum sep_refusal why, u32 culprit)
{
	config->refusal = why;
	config->culprit = culprit;
	return err;
}

#endif
