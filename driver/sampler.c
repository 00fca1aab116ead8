// SPDX-License-Identifier: GPL-2.0-only
/* The rarer paths of one CPU's sampling: set-up, steering, throttling and times. */
#include <linux/math64.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <asm/tsc.h>

#include "pmu/source.h"
#include "sampler.h"

/* The mean is judged after this many samples, or the fewer if they come far too fast. */
#define WINDOW_SAMPLES 32
#define WINDOW_SAMPLES_MIN 4

#define MAX_COST_NS (250 * NSEC_PER_USEC)

/* For a caller or a copied page: ample even if every access misses the caches and the TLB. */
#define MAX_STEP_COST_NS (8 * NSEC_PER_USEC)

/* More debt than any walks can run up comes from a time stamp counter that was set back. */
#define MAX_REST_NS NSEC_PER_SEC

static u32 cycles_per_ms(void)
{
	/* Where the counter could not be calibrated, 2 GHz is near enough for a budget. */
	return tsc_khz ?: 2000000;
}

static u64 cycles_from_ns(u64 ns)
{
	return div_u64(ns * cycles_per_ms(), NSEC_PER_MSEC);
}

static void pace_init(struct sep_pace *pace, const struct sep_plan *plan, u16 index)
{
	const struct sep_event *event = &plan->events[index];

	pace->header =
		(struct sep_record){ SEP_RECORD_SAMPLE, sizeof(struct sep_sample), 0, index };
	pace->user_ip_mask = event->flags & SEP_EVENT_USER ? U64_MAX : 0;
	pace->counts_kernel = event->flags & SEP_EVENT_KERNEL;
	sep_pace_set_mean(pace, event->period);
	if (event->frequency_hz)
		plan->source->set_frequency(pace, NSEC_PER_SEC / event->frequency_hz);
}

struct sep_sampler *sep_sampler_create(const struct sep_plan *plan, unsigned int cpu,
				       struct sep_ring *ring)
{
	const struct sep_source_ops *source = plan->source;
	struct sep_sampler *sampler;
	u16 i;

	sampler = kzalloc_node(L1_CACHE_ALIGN(struct_size(sampler, paces, plan->nr_events)),
			       GFP_KERNEL_ACCOUNT, cpu_to_node(cpu));
	if (!sampler)
		return NULL;
	if (plan->stacks) {
		sampler->stack = sep_stack_create(plan, cpu);
		if (!sampler->stack) {
			kfree(sampler);
			return NULL;
		}
	}
	sampler->ring = ring;
	sampler->control = ring->control;
	sampler->plan = plan;
	sampler->targets = plan->targets;
	sampler->random = get_random_u64();
	sampler->min_charge = cycles_from_ns(NSEC_PER_SEC / plan->max_rate_hz);
	sampler->max_cost = cycles_from_ns(MAX_COST_NS);
	sampler->max_step_cost = cycles_from_ns(MAX_STEP_COST_NS);
	sampler->max_debt = cycles_from_ns(SEP_THROTTLE_NS);
	ring->control->cycles_per_ms = tsc_khz;
	raw_spin_lock_init(&sampler->times_lock);
	hrtimer_setup(&sampler->timer,
		      plan->stacks ? source->timer_expired_with_stacks : source->timer_expired,
		      CLOCK_MONOTONIC, SEP_TIMER_MODE);
	for (i = 0; i < plan->nr_events; i++)
		pace_init(&sampler->paces[i], plan, i);
	return sampler;
}

void sep_sampler_destroy(struct sep_sampler *sampler)
{
	if (!sampler)
		return;
	sep_stack_destroy(sampler->stack);
	kfree(sampler);
}

void sep_sampler_store_slowly(struct sep_sampler *sampler, const struct sep_pace *pace,
			      struct pt_regs *regs, u64 now_ns)
{
	struct sep_sample *sample = sep_ring_reserve_slowly(sampler->ring, sizeof(*sample), now_ns);

	if (!sample)
		return;
	sep_sample_fill(sample, pace, regs, now_ns);
	sep_ring_commit(sampler->ring, sizeof(*sample));
}

void sep_sampler_restart(struct sep_sampler *sampler)
{
	u64 now_ns = ktime_get_mono_fast_ns();
	u32 i;

	sampler->paid_until = 0;
	for (i = 0; i < sampler->plan->nr_events; i++) {
		sampler->paces[i].window_start_ns = now_ns;
		sampler->paces[i].waiting_since_ns = now_ns;
		sampler->paces[i].window_samples = 0;
	}
}

static void sampler_account(struct sep_sampler *sampler)
{
	u64 elapsed_ns = max_t(s64, ktime_get_mono_fast_ns() - sampler->accounted_ns, 0);
	unsigned long events = sampler->running_events;
	u32 i;

	sampler->accounted_ns += elapsed_ns;
	if (events)
		sampler->enabled_ns += elapsed_ns;
	for_each_set_bit(i, &events, SEP_MAX_EVENTS)
		sampler->paces[i].running_ns += elapsed_ns;
}

void sep_sampler_set_running(struct sep_sampler *sampler, u32 events)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&sampler->times_lock, flags);
	sampler_account(sampler);
	sampler->running_events = events;
	raw_spin_unlock_irqrestore(&sampler->times_lock, flags);
}

void sep_sampler_add_times(struct sep_sampler *sampler, struct sep_event_times *times)
{
	u32 i;

	raw_spin_lock_irq(&sampler->times_lock);
	sampler_account(sampler);
	for (i = 0; i < sampler->plan->nr_events; i++) {
		if (sampler->absent_events & BIT(i))
			continue;
		times->events[i].enabled_ns += sampler->enabled_ns;
		times->events[i].running_ns += sampler->paces[i].running_ns;
	}
	raw_spin_unlock_irq(&sampler->times_lock);
}

/* One walk can take a CPU far past the limit of its debt, which a fixed rest would forgive. */
static u64 sampler_rest_ns(const struct sep_sampler *sampler)
{
	s64 debt = sampler->paid_until - rdtsc();

	if (!sampler->stack || debt <= (s64)sampler->max_debt)
		return SEP_THROTTLE_NS;
	debt = min_t(u64, debt, cycles_from_ns(MAX_REST_NS));
	return div_u64(debt * NSEC_PER_MSEC, cycles_per_ms());
}

void sep_sampler_throttle(struct sep_sampler *sampler)
{
	struct sep_ring_control *control = sampler->control;
	u64 rest_ns = sampler_rest_ns(sampler);
	u64 now_ns = ktime_get_mono_fast_ns();
	struct sep_gap gap = {
		.header = { .type = SEP_RECORD_THROTTLE, .size = sizeof(gap) },
		.time_ns = now_ns,
		.end_ns = now_ns + rest_ns,
	};

	sampler->rest_ns = rest_ns;
	sampler->throttled_ns += rest_ns;
	sampler->throttles++;
	WRITE_ONCE(control->throttles, sampler->throttles);
	WRITE_ONCE(control->throttled_ns, sampler->throttled_ns);
	sep_ring_note(sampler->ring, &gap);
}

void sep_sampler_stalled(struct sep_sampler *sampler, u64 length_ns)
{
	u64 now_ns = ktime_get_mono_fast_ns();
	struct sep_gap gap = {
		.header = { .type = SEP_RECORD_STALL, .size = sizeof(gap) },
		.time_ns = now_ns - length_ns,
		.end_ns = now_ns,
	};

	sep_ring_note(sampler->ring, &gap);
}

void sep_pace_set_mean(struct sep_pace *pace, u64 mean)
{
	u64 reach = mean / 4, choices = 2 * reach + 1;
	int power = max(fls64(choices) - 32, 0);

	pace->mean = mean;
	pace->shortest = mean - reach;
	pace->choices = choices >> power;
	pace->choice_shift = 32 - power;
}

/*
 * The mean depends only on periods that have ended, so the weights stay unbiased. It is left alone
 * while it is nearly right: a weight that does not change costs the trace nothing.
 */
void sep_pace_steer(struct sep_pace *pace, u64 now_ns)
{
	u64 samples = ++pace->window_samples;
	u64 wanted_ns = samples * pace->interval_ns;
	u64 elapsed_ns = max_t(s64, now_ns - pace->window_start_ns, 1);
	bool too_fast = samples >= WINDOW_SAMPLES_MIN && elapsed_ns < wanted_ns / 4;
	bool too_slow = elapsed_ns > 2ULL * WINDOW_SAMPLES * pace->interval_ns;
	u64 ideal;

	if (samples < WINDOW_SAMPLES && !too_fast && !too_slow)
		return;
	pace->window_samples = 0;
	pace->window_start_ns = now_ns;

	/* The lower bound also keeps the quotient within 64 bits, past which it would trap. */
	elapsed_ns = clamp(elapsed_ns, wanted_ns / 1024 + 1, wanted_ns * 16);
	ideal = mul_u64_u64_div_u64(pace->mean, wanted_ns, elapsed_ns);
	if (abs((s64)(ideal - pace->mean)) > pace->mean / 16)
		sep_pace_set_mean(pace, clamp(ideal, pace->min_mean, pace->max_mean));
}
