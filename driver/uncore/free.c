// SPDX-License-Identifier: GPL-2.0-only
/* Reads free-running counters, and rations energy. Interrupts are off throughout. */
#include <linux/percpu.h>
#include <linux/spinlock.h>
#include <linux/ktime.h>

#include "meter.h"

/* A socket's energy as sessions without CAP_PERFMON see it. It outlives them all. */
struct ration {
	u64 renewed_ns;
	struct sep_glance glances[SEP_FREE_ENERGY_DRAM + 1]; /* time 0: it did not answer */
};

static DEFINE_RAW_SPINLOCK(rations_lock);
static DEFINE_PER_CPU(struct ration, rations); /* at each socket's first CPU */

static bool free_glance(const struct sep_box *box, u32 counter, struct sep_glance *glance)
{
	const struct sep_free_register *free = &box->type->free[counter];

	return sep_glance_take(box, free->offset, free->bits, glance);
}

/* All domains are renewed at once, so that one does not fill in the gaps of another. */
static bool ration_glance(const struct sep_box *box, u32 counter, struct sep_glance *glance)
{
	unsigned long domains = box->unit.counters & SEP_ENERGY_COUNTERS;
	struct ration *ration = per_cpu_ptr(&rations, box->cpu);
	u32 i;

	raw_spin_lock(&rations_lock);
	if (ktime_get_ns() - ration->renewed_ns >= SEP_ENERGY_PERIOD_MS * NSEC_PER_MSEC) {
		for_each_set_bit(i, &domains, ARRAY_SIZE(ration->glances))
			if (!free_glance(box, i, &ration->glances[i]))
				ration->glances[i].time_ns = 0;
		ration->renewed_ns = ktime_get_ns();
	}
	*glance = ration->glances[counter];
	raw_spin_unlock(&rations_lock);
	return glance->time_ns;
}

/* Each counter is read once, however many events name it. */
void sep_free_visit(struct sep_meter *meter)
{
	struct sep_glance glances[SEP_FREE_COUNTERS];
	const struct sep_box *box = meter->box;
	u32 i, tried = 0, answered = 0;

	for (i = 0; i < meter->duty->nr_jobs; i++) {
		u32 counter = meter->duty->jobs[i].code;
		bool rationed = BIT(counter) & SEP_ENERGY_COUNTERS && !meter->duty->privileged;
		struct sep_glance *glance = &glances[counter];

		if (!(tried & BIT(counter)) &&
		    (rationed ? ration_glance : free_glance)(box, counter, glance))
			answered |= BIT(counter);
		tried |= BIT(counter);
		if (!(answered & BIT(counter)))
			sep_tally_spoil(meter, i);
		else if (meter->tallies[i].counting)
			sep_tally_add(meter, i, glance, box->type->free[counter].bits);
		else if (glance->time_ns >= meter->attached_ns) /* a ration may be older */
			sep_tally_begin(meter, i, glance);
	}
	meter->answers = answered;
}
