// SPDX-License-Identifier: GPL-2.0-or-later
/* How often each event happens: fixed rates, and those that follow from a top-down mix. */
#include "lab.h"
#include <math.h>

/* What a mispredicted branch or a machine clear wastes. */
#define RECOVERY_SLOTS 80

/* In percent of the slots, or in slots for each instruction. The back end has the rest. */
struct mix {
	double retiring, heavy, wasted, mispredicts, starved, latency, memory;
};

static const struct mix marked_mixes[LAB_MIXES] = {
	[1] = { 20, 8, 15, 12, 55, 40, 4 },
	[2] = { 10, 2, 5, 2, 10, 4, 60 },
};

static unsigned int width(const struct lab_cpu *cpu)
{
	return cpu->kind->width ? cpu->kind->width : 6;
}

static double back_end(const struct mix *mix, double slots)
{
	return MAX(slots - mix->retiring - mix->wasted - mix->starved, 0);
}

static struct mix mix_default(double slots)
{
	struct mix mix = { 640.0 / LAB_RATE_ONE, 128.0 / LAB_RATE_ONE,	240.0 / LAB_RATE_ONE,
			   160.0 / LAB_RATE_ONE, 1200.0 / LAB_RATE_ONE, 720.0 / LAB_RATE_ONE };

	mix.memory = 0.6 * back_end(&mix, slots);
	return mix;
}

/* From percent to slots. Each share is cut down to what is left for it. */
static struct mix mix_scale(const struct mix *percent, double slots)
{
	double one = slots / 100;
	struct mix mix = { .retiring = percent->retiring * one };

	mix.wasted = MIN(percent->wasted * one, back_end(&mix, slots));
	mix.starved = MIN(percent->starved * one, back_end(&mix, slots));
	mix.heavy = MIN(percent->heavy * one, mix.retiring);
	mix.mispredicts = MIN(percent->mispredicts * one, mix.wasted);
	mix.latency = MIN(percent->latency * one, mix.starved);
	mix.memory = MIN(percent->memory * one, back_end(&mix, slots));
	return mix;
}

static struct mix mix_now(const struct lab_cpu *cpu, enum lab_ring ring, double slots)
{
	const uint64_t *knob = cpu->knob;
	const struct mix set = {
		.retiring = (double)knob[LAB_KNOB_RETIRING],
		.heavy = (double)knob[LAB_KNOB_HEAVY_OPERATIONS],
		.wasted = (double)knob[LAB_KNOB_BAD_SPECULATION],
		.mispredicts = (double)knob[LAB_KNOB_BRANCH_MISPREDICTS],
		.starved = (double)knob[LAB_KNOB_FRONTEND_BOUND],
		.latency = (double)knob[LAB_KNOB_FETCH_LATENCY],
		.memory = (double)knob[LAB_KNOB_MEMORY_BOUND],
	};

	if (ring == LAB_USER && cpu->events.mix)
		return mix_scale(&marked_mixes[cpu->events.mix], slots);
	return knob[LAB_KNOB_RETIRING] ? mix_scale(&set, slots) : mix_default(slots);
}

/* Where a formula has several events for one share, the share is divided among them at will. */
static void rates_set(struct lab_cpu *cpu, enum lab_ring ring)
{
	const double cycles = (double)cpu->knob[LAB_KNOB_CPI], wide = width(cpu);
	const double slots = cycles * wide, step = 1.0 / LAB_RATE_ONE;
	const struct mix mix = mix_now(cpu, ring, slots);
	const double stalled = back_end(&mix, slots), issued = mix.retiring + mix.wasted * 3 / 4;
	const double memory = mix.memory / wide, core = (stalled - mix.memory) / wide;
	const double retiring_share = mix.retiring / MAX(slots, 1);
	const double rates[LAB_EVENT_COUNT] = {
		[LAB_EVENT_INSTRUCTIONS] = 1,
		[LAB_EVENT_CYCLES] = cycles,
		[LAB_EVENT_REF_CYCLES] = 1,
		[LAB_EVENT_BRANCHES] = 64 * step,
		[LAB_EVENT_BRANCH_MISSES] = mix.mispredicts / RECOVERY_SLOTS,
		[LAB_EVENT_CACHE_REFS] = 8 * step,
		[LAB_EVENT_CACHE_MISSES] = step,
		[LAB_EVENT_UOPS] = mix.retiring,
		[LAB_EVENT_LOADS] = 144 * step,
		[LAB_EVENT_STORES] = 56 * step,
		[LAB_EVENT_TAKEN_BRANCHES] = 40 * step,
		[LAB_EVENT_RETURNS] = 12 * step,
		[LAB_EVENT_FAR_BRANCHES] = 5 * step,
		[LAB_EVENT_L1_MISSES] = 20 * step,
		[LAB_EVENT_L2_MISSES] = 6 * step,
		[LAB_EVENT_TLB_MISSES] = 3 * step,
		[LAB_EVENT_SCALAR_OPS] = 8 * step,
		[LAB_EVENT_VECTOR_OPS] = 24 * step,
		[LAB_EVENT_STEPS] = step,
		[LAB_EVENT_SLOTS] = slots,
		[LAB_EVENT_WASTED_SLOTS] = mix.wasted,
		[LAB_EVENT_STARVED_SLOTS] = mix.starved,
		[LAB_EVENT_STALLED_SLOTS] = stalled,
		[LAB_EVENT_HEAVY_SLOTS] = mix.heavy,
		[LAB_EVENT_MISPREDICT_SLOTS] = mix.mispredicts,
		[LAB_EVENT_CLEAR_SLOTS] = mix.wasted - mix.mispredicts,
		[LAB_EVENT_LATENCY_SLOTS] = mix.latency,
		[LAB_EVENT_BANDWIDTH_SLOTS] = mix.starved - mix.latency,
		[LAB_EVENT_MEMORY_SLOTS] = mix.memory,
		[LAB_EVENT_CORE_SLOTS] = stalled - mix.memory,
		[LAB_EVENT_ISSUED_UOPS] = issued,
		[LAB_EVENT_DISPATCHED_UOPS] = mix.retiring + mix.wasted,
		[LAB_EVENT_FUSED_UOPS] = MAX(1 - (mix.retiring - mix.heavy), 0),
		[LAB_EVENT_MICROCODE_UOPS] = mix.heavy * issued / MAX(mix.retiring, step),
		[LAB_EVENT_DECODED_UOPS] = issued / 2,
		[LAB_EVENT_MACHINE_CLEARS] = (mix.wasted - mix.mispredicts) / RECOVERY_SLOTS,
		[LAB_EVENT_RECOVERY_CYCLES] = mix.wasted / 4 / wide,
		[LAB_EVENT_EMPTY_CYCLES] = mix.latency / wide,
		[LAB_EVENT_STALL_CYCLES] = memory * 3 / 4 + core / 2,
		[LAB_EVENT_LOAD_CYCLES] = memory * 3 / 4,
		[LAB_EVENT_STORE_CYCLES] = memory / 4,
		[LAB_EVENT_ONE_PORT_CYCLES] = core / 2 - MIN(retiring_share, 1) * core / 4,
		[LAB_EVENT_TWO_PORT_CYCLES] = core / 4,
		[LAB_EVENT_BACKEND_CYCLES] = memory + core,
		[LAB_EVENT_MEMORY_CYCLES] = memory,
	};

	for (int event = 0; event < LAB_EVENT_COUNT; event++) {
		cpu->events.settled[ring][event] = lab_event_fine(cpu, event, ring);
		cpu->events.rate[ring][event] = llround(rates[event] * LAB_FINE);
	}
	cpu->events.settled_at[ring] = cpu->synced[ring];
}

/* After a change of the knobs. */
void lab_rates_update(struct lab_cpu *cpu)
{
	rates_set(cpu, LAB_KERNEL);
	rates_set(cpu, LAB_USER);
}

/* Mix 0, and any that does not exist, is that of the knobs. */
void lab_mix_choose(struct lab_cpu *cpu, unsigned int mix)
{
	if (mix >= LAB_MIXES)
		mix = 0;
	cpu->events.mix_end = cpu->synced[LAB_USER] + LAB_MIX_INSTRUCTIONS;
	if (mix == cpu->events.mix)
		return;
	cpu->events.mix = mix;
	rates_set(cpu, LAB_USER);
}

/* The events that marks add. A stall is the core's. */
uint64_t lab_event_marked(const struct lab_cpu *cpu, enum lab_event event,
			  const struct lab_work *work)
{
	switch (event) {
	case LAB_EVENT_CACHE_REFS:
	case LAB_EVENT_CACHE_MISSES:
		return work->misses;
	case LAB_EVENT_CYCLES:
	case LAB_EVENT_STALL_CYCLES:
	case LAB_EVENT_BACKEND_CYCLES:
		return work->stall;
	case LAB_EVENT_SLOTS:
	case LAB_EVENT_STALLED_SLOTS:
	case LAB_EVENT_CORE_SLOTS:
		return work->stall * width(cpu);
	default:
		return 0;
	}
}

void lab_events_add(struct lab_cpu *cpu, const struct lab_work *work)
{
	cpu->synced[work->ring] += work->retired;
	for (int event = 0; event < LAB_EVENT_COUNT && (work->misses || work->stall); event++)
		cpu->events.settled[work->ring][event] +=
			(__uint128_t)lab_event_marked(cpu, event, work) * LAB_FINE;
}

/* Including the instructions since the last sync. */
uint64_t lab_cycles_now(const struct lab_cpu *cpu)
{
	uint64_t cycles = 0;

	for (int ring = 0; ring < LAB_RING_COUNT; ring++)
		cycles +=
			lab_event_total(cpu, LAB_EVENT_CYCLES, ring) +
			(cpu->env->lab_retired[ring] - cpu->synced[ring]) * cpu->knob[LAB_KNOB_CPI];
	return cycles;
}
