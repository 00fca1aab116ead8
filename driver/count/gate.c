// SPDX-License-Identifier: GPL-2.0-only
/*
 * A loop of reads could keep a CPU in cross-calls for good. So callers pass one at a time, and
 * after each the gate stays shut for as long as that one took.
 */
#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/spinlock.h>

#include "gate.h"

/* A pass that slept or was stalled looks long, and a collector may read every 10 ms. */
#define MAX_SHUT_NS (5 * NSEC_PER_MSEC)

static DEFINE_MUTEX(turn_lock); /* held from the wait to the end of the pass */
static ktime_t entered;

static DEFINE_SPINLOCK(opens_lock);
static ktime_t opens;

int sep_gate_enter(void)
{
	ktime_t until;

	if (mutex_lock_killable(&turn_lock))
		return -EINTR;
	spin_lock(&opens_lock);
	until = opens;
	spin_unlock(&opens_lock);

	while (ktime_before(ktime_get(), until)) {
		if (fatal_signal_pending(current)) {
			mutex_unlock(&turn_lock);
			return -EINTR;
		}
		set_current_state(TASK_KILLABLE);
		schedule_hrtimeout(&until, HRTIMER_MODE_ABS);
	}
	entered = ktime_get();
	return 0;
}

void sep_gate_leave(void)
{
	sep_gate_charge(entered);
	mutex_unlock(&turn_lock);
}

void sep_gate_charge(ktime_t began)
{
	ktime_t now = ktime_get();

	spin_lock(&opens_lock);
	opens = ktime_add(max(opens, now), ktime_sub(now, began));
	opens = min_t(ktime_t, opens, ktime_add_ns(now, MAX_SHUT_NS));
	spin_unlock(&opens_lock);
}
