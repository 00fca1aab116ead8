/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_PMU_SOURCE_H
#define SEP_PMU_SOURCE_H

#include "../compat/compat.h"
#include "../sampler.h"

#define SEP_TIMER_MODE HRTIMER_MODE_REL_PINNED_HARD

/* Something that interrupts a CPU so that it can be sampled. */
struct sep_source_ops {
	/* Whether the plan's events make sense here. Touches no hardware. */
	int (*check)(const struct sep_plan *plan, struct sep_config *config);
	void (*set_frequency)(struct sep_pace *pace, u32 interval_ns);

	/* Optional. They may sleep. */
	int (*claim)(const struct sep_plan *plan, struct sep_config *config);
	void (*unclaim)(void);
	void (*flush)(void); /* brings in the samples that the hardware still holds */

	/* On the CPU itself, with interrupts off. Stop and restore are optional, as a pair. */
	void (*cpu_start)(struct sep_sampler *sampler);
	void (*cpu_stop)(void);
	void (*cpu_restore)(void);
	enum hrtimer_restart (*timer_expired)(struct hrtimer *timer);
	enum hrtimer_restart (*timer_expired_with_stacks)(struct hrtimer *timer);
};

u32 sep_timer_min_period_ns(u32 max_rate_hz);

extern const struct sep_source_ops sep_counters_source;
extern const struct sep_source_ops sep_precise_source;
extern const struct sep_source_ops sep_timer_source;

#endif
