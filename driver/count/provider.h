/* SPDX-License-Identifier: GPL-2.0-only */
/* What a counting session asks of the core PMU and of the uncore. All of it may sleep. */
#ifndef SEP_COUNT_PROVIDER_H
#define SEP_COUNT_PROVIDER_H

#include <linux/cpumask.h>

#include "../uapi/count.h"

/* The kernel's own copy of a configuration. Kinds, flags and reserved fields have been checked. */
struct sep_count_plan {
	struct sep_count_event events[SEP_MAX_COUNT_EVENTS];
	u32 nr_events;
	bool from_exec;
	bool privileged; /* the caller has CAP_PERFMON */
	struct cpumask cpus;
	struct sep_targets *targets; /* NULL for every task */
};

/* The first member of a provider's part of a session. */
struct sep_count_part {
	u32 nr_readings;
};

struct sep_count_provider {
	u32 kinds; /* a bit for each enum sep_unit_kind that it serves */

	/* Fills in at most capacity units, and returns how many there are, or an error. */
	int (*list)(struct sep_unit *units, u32 capacity);

	/* Checks the events of its kinds and takes their leases. A refusal is told in config. */
	struct sep_count_part *(*create)(const struct sep_count_plan *plan,
					 struct sep_count_config *config);
	void (*start)(struct sep_count_part *part);
	/* At any time before the stop, so also before the start. */
	void (*read)(struct sep_count_part *part, struct sep_reading *readings);
	/* Started or not, leaves the hardware as found and frees the leases. Called once. */
	void (*stop)(struct sep_count_part *part);
	void (*destroy)(struct sep_count_part *part);
};

extern const struct sep_count_provider sep_core_provider;
extern const struct sep_count_provider sep_uncore_provider;

#endif
