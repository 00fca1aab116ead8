// SPDX-License-Identifier: GPL-2.0-only
/* Samples from a timer on each CPU, for machines that have no PMU. */
#include <asm/irq_regs.h>

#include "source.h"

#define TIMER_MAX_PERIOD_NS (3600 * NSEC_PER_SEC)

/* In a guest most of an interrupt's cost is the host's, where the budget cannot see it. */
#define VIRTUAL_MIN_PERIOD_NS (25 * NSEC_PER_USEC)

u32 sep_timer_min_period_ns(u32 max_rate_hz)
{
	return max(NSEC_PER_SEC / max_rate_hz,
		   boot_cpu_has(X86_FEATURE_HYPERVISOR) ? VIRTUAL_MIN_PERIOD_NS : 0);
}

static int timer_check(const struct sep_plan *plan, struct sep_config *config)
{
	const struct sep_event *event = &plan->events[0];
	u64 interval_ns = event->frequency_hz ? NSEC_PER_SEC / event->frequency_hz : 0;

	if (plan->nr_events > 1)
		return sep_refuse(config, -ENOSPC, SEP_REFUSAL_COUNTERS, 1);
	if (memchr_inv(event->code, 0, sizeof(event->code)) || event->extra || event->counters ||
	    event->absent_types)
		return sep_refuse(config, -EINVAL, SEP_REFUSAL_EVENT, 0);
	if (event->period > TIMER_MAX_PERIOD_NS ||
	    max(event->period, interval_ns) < sep_timer_min_period_ns(plan->max_rate_hz))
		return sep_refuse(config, -ERANGE, SEP_REFUSAL_PERIOD, 0);
	return 0;
}

/* Time passes at a known rate, so there is nothing to steer. */
static void timer_set_frequency(struct sep_pace *pace, u32 interval_ns)
{
	sep_pace_set_mean(pace, max_t(u64, pace->mean, interval_ns));
}

static bool timer_wants(const struct sep_event *event, struct pt_regs *regs)
{
	return regs && event->flags & (user_mode(regs) ? SEP_EVENT_USER : SEP_EVENT_KERNEL);
}

static __always_inline enum hrtimer_restart timer_sample(struct hrtimer *timer, bool stacks)
{
	struct sep_sampler *sampler = container_of(timer, struct sep_sampler, timer);
	struct sep_pace *pace = &sampler->paces[0];
	struct pt_regs *regs = get_irq_regs();
	u64 began = rdtsc();

	sep_sampler_take(sampler, pace, regs, timer_wants(&sampler->plan->events[0], regs), stacks);
	hrtimer_forward_now(timer, sep_sampler_draw(sampler, pace));
	if (sep_sampler_charge(sampler, began, stacks)) {
		sep_sampler_throttle(sampler);
		sep_sampler_restart(sampler);
		hrtimer_add_expires_ns(timer, sampler->rest_ns);
	}
	return HRTIMER_RESTART;
}

static enum hrtimer_restart timer_expired(struct hrtimer *timer)
{
	return timer_sample(timer, false);
}

static enum hrtimer_restart timer_expired_with_stacks(struct hrtimer *timer)
{
	return timer_sample(timer, true);
}

static void timer_cpu_start(struct sep_sampler *sampler)
{
	sep_sampler_set_running(sampler, BIT(0));
	hrtimer_start(&sampler->timer, sep_sampler_draw(sampler, &sampler->paces[0]),
		      SEP_TIMER_MODE);
}

const struct sep_source_ops sep_timer_source = {
	.check = timer_check,
	.set_frequency = timer_set_frequency,
	.cpu_start = timer_cpu_start,
	.timer_expired = timer_expired,
	.timer_expired_with_stacks = timer_expired_with_stacks,
};
