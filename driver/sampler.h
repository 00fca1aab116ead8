/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What every source does with an interrupt on one CPU: store the sample, draw the next period,
 * and judge whether the CPU can afford more. All of it is safe in an NMI, and the common path is
 * inline because it is the cost of a sample.
 */
#ifndef SEP_SAMPLER_H
#define SEP_SAMPLER_H

#include <linux/hrtimer.h>
#include <linux/ptrace.h>
#include <linux/timekeeping.h>
#include <asm/msr.h>

#include "plan.h"
#include "ring.h"
#include "stack/stack.h"
#include "targets.h"

/* How long a CPU may run over its budget, and the least that it then rests. */
#define SEP_THROTTLE_NS (10 * NSEC_PER_MSEC)

/* One event on one CPU. */
struct sep_pace {
	u64 mean;
	u64 shortest; /* period */
	u64 choices; /* of periods from there on, divided by a power of two to fit in 32 bits */
	u8 choice_shift; /* 32, less that power */
	u64 user_ip_mask; /* all ones if the event counts user mode, else 0 */
	struct sep_record header; /* of its samples in user mode */
	bool counts_kernel;

	/* Steering towards a frequency, where interval_ns is nonzero. */
	u32 interval_ns;
	u32 window_samples;
	u64 window_start_ns;
	u64 min_mean;
	u64 max_mean;

	/* While it waits for its turn. */
	u64 rest; /* of its period; 0 if a new one is to be drawn */
	u64 waiting_since_ns;

	u64 running_ns; /* under the sampler's times_lock */
};

struct sep_sampler {
	struct sep_ring *ring;
	struct sep_ring_control *control; /* the ring's */
	const struct sep_targets *targets;
	const struct sep_plan *plan;
	u64 random;
	u64 taken;
	u64 filtered;

	/* By the time stamp counter. */
	u64 handler_cycles;
	u64 paid_until; /* when the handler's work so far would be within its budget */
	u64 min_charge;
	u64 max_cost;
	u64 max_debt;
	u64 throttles;

	struct sep_stack *stack; /* NULL in a session without stacks */
	u64 steps; /* of the walks in this interrupt */
	u64 max_step_cost;
	u64 rest_ns; /* of the last throttle */
	u64 throttled_ns;
	struct hrtimer timer; /* the source's to use */

	raw_spinlock_t times_lock; /* never taken in an NMI */
	u32 running_events;
	u32 absent_events; /* which this CPU's core type leaves out */
	u64 accounted_ns;
	u64 enabled_ns;

	struct sep_pace paces[];
} ____cacheline_aligned;

struct sep_sampler *sep_sampler_create(const struct sep_plan *plan, unsigned int cpu,
				       struct sep_ring *ring);
void sep_sampler_destroy(struct sep_sampler *sampler);

/* Before sampling begins or resumes: forgets the time when there was none. */
void sep_sampler_restart(struct sep_sampler *sampler);

/* Says which events are being sampled from now on. With none, the time counts for no event. */
void sep_sampler_set_running(struct sep_sampler *sampler, u32 events);

/* From any CPU. */
void sep_sampler_add_times(struct sep_sampler *sampler, struct sep_event_times *times);

/* Sets rest_ns, and records that the source takes no sample for that long from now. */
void sep_sampler_throttle(struct sep_sampler *sampler);

/* Records that the source took no sample for about this long, up to now. */
void sep_sampler_stalled(struct sep_sampler *sampler, u64 length_ns);

/* Stores a sample that the ring's limit has stopped, or counts its loss. */
void sep_sampler_store_slowly(struct sep_sampler *sampler, const struct sep_pace *pace,
			      struct pt_regs *regs, u64 now_ns);

/* Periods lie within a quarter either way of it, so that sampling never locks onto a loop. */
void sep_pace_set_mean(struct sep_pace *pace, u64 mean);
void sep_pace_steer(struct sep_pace *pace, u64 now_ns);

static __always_inline u64 sep_sampler_draw(struct sep_sampler *sampler,
					    const struct sep_pace *pace)
{
	/* Knuth's 64-bit linear congruential generator, of which the high half is good. */
	sampler->random = sampler->random * 6364136223846793005ULL + 1;
	return pace->shortest + (pace->choices * (sampler->random >> 32) >> pace->choice_shift);
}

static __always_inline void sep_sample_fill(struct sep_sample *sample, const struct sep_pace *pace,
					    struct pt_regs *regs, u64 now_ns)
{
	const struct task_struct *task = current;
	u64 ip = instruction_pointer(regs);

	sample->header = pace->header;
	if (likely(user_mode(regs))) {
		ip &= pace->user_ip_mask;
	} else {
		/*
		 * An interrupt in a virtual machine is handed on from the host's entry code. The
		 * flag stays set while the host serves interrupts of its own.
		 */
		bool guest = task->flags & PF_VCPU && hardirq_count() == HARDIRQ_OFFSET &&
			     !in_serving_softirq();

		sample->header.flags = guest ? SEP_SAMPLE_GUEST : SEP_SAMPLE_KERNEL;
		if (guest || !pace->counts_kernel)
			ip = 0;
	}
	sample->time_ns = now_ns;
	sample->pid = task->tgid;
	sample->tid = task->pid;
	sample->ip = ip;
	sample->period = pace->mean;
}

static __always_inline void sep_sampler_store(struct sep_sampler *sampler,
					      const struct sep_pace *pace, struct pt_regs *regs,
					      u64 now_ns)
{
	struct sep_ring *ring = sampler->ring;
	u64 end = ring->head + sizeof(struct sep_sample);

	if (unlikely(end > ring->limit)) {
		sep_sampler_store_slowly(sampler, pace, regs, now_ns);
		return;
	}
	sep_sample_fill(sep_ring_at_head(ring), pace, regs, now_ns);
	sep_ring_advance(ring, end);
}

static __always_inline void sep_sampler_store_stack(struct sep_sampler *sampler,
						    const struct sep_pace *pace,
						    struct pt_regs *regs, u64 now_ns)
{
	struct sep_sample sample;

	sep_sample_fill(&sample, pace, regs, now_ns);
	sampler->steps +=
		sep_stack_store(sampler->stack, sampler->ring, &sample, regs, sampler->steps);
}

/*
 * Accounts for one period's end. wanted is false where the source has its own reason to filter.
 * stacks is a constant: a source has a handler for each value, so that neither pays for the choice.
 */
static __always_inline void sep_sampler_take(struct sep_sampler *sampler, struct sep_pace *pace,
					     struct pt_regs *regs, bool wanted, bool stacks)
{
	u64 now_ns = ktime_get_mono_fast_ns();
	struct sep_ring_control *control = sampler->control;

	WRITE_ONCE(control->taken, ++sampler->taken);
	if (unlikely(!wanted || !sep_targets_want_sample(sampler->targets)))
		WRITE_ONCE(control->filtered, ++sampler->filtered);
	else if (stacks)
		sep_sampler_store_stack(sampler, pace, regs, now_ns);
	else
		sep_sampler_store(sampler, pace, regs, now_ns);
	if (pace->interval_ns)
		sep_pace_steer(pace, now_ns);
}

/*
 * Ends an interrupt that began at the given time stamp, and tells whether to throttle. The handler
 * may have a quarter of the CPU, and no more than the top rate. One slow interrupt counts for
 * little, since its cause is usually firmware or a hypervisor that took the CPU away. A deep
 * stack is slow by our own doing, so what counts in full grows with the walk.
 */
static __always_inline bool sep_sampler_charge(struct sep_sampler *sampler, u64 began, bool stacks)
{
	u64 most = sampler->max_cost + (stacks ? sampler->steps * sampler->max_step_cost : 0);
	u64 ended = rdtsc();
	u64 cost = ended - began;
	u64 charge = 4 * cost;

	if (unlikely(cost > most))
		charge = cost + 3 * most;
	charge = max(charge, sampler->min_charge);
	if (stacks)
		sampler->steps = 0;
	sampler->handler_cycles += cost;
	WRITE_ONCE(sampler->control->handler_cycles, sampler->handler_cycles);
	sampler->paid_until = max(sampler->paid_until, began) + charge;
	return sampler->paid_until - ended > sampler->max_debt;
}

#endif
