// SPDX-License-Identifier: GPL-2.0-or-later
/* Intel's metrics register: how the slots of fixed counter 3 were spent, a byte for each share. */
#include "lab.h"
#include <math.h>

#define LEVEL_1 4
#define WHOLE 255

static const enum lab_event shares[LAB_METRICS] = {
	LAB_EVENT_UOPS,		 LAB_EVENT_WASTED_SLOTS, LAB_EVENT_STARVED_SLOTS,
	LAB_EVENT_STALLED_SLOTS, LAB_EVENT_HEAVY_SLOTS,	 LAB_EVENT_MISPREDICT_SLOTS,
	LAB_EVENT_LATENCY_SLOTS, LAB_EVENT_MEMORY_SLOTS,
};

/* The slots counter has seen this work. */
void lab_metrics_add(struct lab_cpu *cpu, const struct lab_work *work)
{
	for (unsigned int i = 0; i < cpu->kind->metrics; i++)
		cpu->metrics[i] += (double)work->retired *
					   (double)cpu->events.rate[work->ring][shares[i]] /
					   LAB_FINE +
				   (double)lab_event_marked(cpu, shares[i], work);
}

/* The bytes of level 1 make a whole, as the running sum is what is rounded. */
uint64_t lab_metrics_read(const struct lab_cpu *cpu)
{
	double all = 0, sum = 0;
	uint64_t value = 0, given = 0;

	for (int i = 0; i < LEVEL_1; i++)
		all += cpu->metrics[i];
	for (unsigned int i = 0; i < cpu->kind->metrics && all > 0; i++) {
		uint64_t byte;

		if (i < LEVEL_1) {
			sum += cpu->metrics[i];
			byte = llround(sum * WHOLE / all) - given;
			given += byte;
		} else {
			byte = MIN((uint64_t)llround(cpu->metrics[i] * WHOLE / all),
				   extract64(value, 8 * (i - LEVEL_1), 8));
		}
		value |= byte << 8 * i;
	}
	return value;
}

/* A saved value is restored after the counter that it belongs to. */
void lab_metrics_write(struct lab_cpu *cpu, uint64_t value)
{
	for (int i = 0; i < LAB_METRICS; i++)
		cpu->metrics[i] = (double)extract64(value, 8 * i, 8) *
				  (double)cpu->value[LAB_SLOTS_COUNTER] / WHOLE;
}
