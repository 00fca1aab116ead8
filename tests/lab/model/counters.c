// SPDX-License-Identifier: GPL-2.0-or-later
/* From retired instructions to events, counter values and overflows. */
#include "lab.h"
#include "traffic.h"
#include "exec/helper-proto.h"

/* Periods under this are tallied, whether or not the CPU is set to mishandle them. */
#define SHORT_PERIOD 32

/* Events for every LAB_RATE_ONE instructions. */
static uint64_t event_rate(const struct lab_cpu *cpu, enum lab_event event)
{
	static const uint64_t rates[LAB_EVENT_COUNT] = {
		[LAB_EVENT_INSTRUCTIONS] = LAB_RATE_ONE,
		[LAB_EVENT_REF_CYCLES] = LAB_RATE_ONE,
		[LAB_EVENT_BRANCHES] = LAB_RATE_ONE / 8,
		[LAB_EVENT_BRANCH_MISSES] = 2,
		[LAB_EVENT_CACHE_REFS] = 8,
		[LAB_EVENT_CACHE_MISSES] = 1,
		[LAB_EVENT_UOPS] = 640,
		[LAB_EVENT_LOADS] = 144,
		[LAB_EVENT_STORES] = 56,
		[LAB_EVENT_TAKEN_BRANCHES] = 40,
		[LAB_EVENT_RETURNS] = 12,
		[LAB_EVENT_FAR_BRANCHES] = 5,
		[LAB_EVENT_L1_MISSES] = 20,
		[LAB_EVENT_L2_MISSES] = 6,
		[LAB_EVENT_TLB_MISSES] = 3,
		[LAB_EVENT_STEPS] = 1,
		[LAB_EVENT_WASTED_SLOTS] = 240,
		[LAB_EVENT_STARVED_SLOTS] = 1200,
	};

	if (event == LAB_EVENT_SLOTS)
		return cpu->knob[LAB_KNOB_CPI] * LAB_RATE_ONE * LAB_SLOTS_A_CYCLE;
	return event == LAB_EVENT_CYCLES ? cpu->knob[LAB_KNOB_CPI] * LAB_RATE_ONE : rates[event];
}

static bool event_is_marked(enum lab_event event)
{
	return event == LAB_EVENT_CACHE_REFS || event == LAB_EVENT_CACHE_MISSES;
}

/* How often the event has happened, up to the last sync. */
uint64_t lab_event_total(const struct lab_cpu *cpu, enum lab_event event, enum lab_ring ring)
{
	if (event == LAB_EVENT_CYCLES)
		return cpu->cycles[ring];
	if (event == LAB_EVENT_SLOTS)
		return cpu->cycles[ring] * LAB_SLOTS_A_CYCLE;
	return cpu->synced[ring] * event_rate(cpu, event) / LAB_RATE_ONE +
	       (event_is_marked(event) ? cpu->marked_misses[ring] : 0);
}

/* Decodes the bits that the vendors share. All other bits must match a code exactly. */
struct lab_setting lab_select_decode(uint64_t select, const struct lab_event_code *codes,
				     size_t count)
{
	uint64_t code = select & ~LAB_SELECT_MODES;
	struct lab_setting setting = {
		.event = LAB_EVENT_COUNT,
		.weight = 1,
		.ring = { select & LAB_SELECT_KERNEL, select & LAB_SELECT_USER },
		.interrupts = select & LAB_SELECT_INTERRUPT,
	};

	for (size_t i = 0; i < count && select & LAB_SELECT_ENABLE; i++) {
		if (codes[i].code == code) {
			setting.event = codes[i].event;
			break;
		}
	}
	return setting;
}

void lab_counters_decode(struct lab_cpu *cpu)
{
	cpu->running = 0;
	if (cpu->knob[LAB_KNOB_BROKEN] && cpu->knob[LAB_KNOB_BROKEN] != LAB_BROKEN_NEVER_INTERRUPTS)
		return;
	lab_for_each_slot(slot, cpu->global_ctrl & lab_slots(cpu))
	{
		cpu->setting[slot] = cpu->vendor->setting(cpu, slot);
		if (cpu->setting[slot].event != LAB_EVENT_COUNT)
			cpu->running |= BIT_ULL(slot);
	}
}

void lab_counter_load(struct lab_cpu *cpu, int slot, uint64_t value)
{
	uint64_t period = cpu->counter_mask + 1 - (value & cpu->counter_mask);

	lab_firmware_note_write(cpu, slot);
	cpu->value[slot] = value & cpu->counter_mask;
	cpu->tally[LAB_TALLY_SHORT_PERIODS] += period < SHORT_PERIOD;
	cpu->too_short =
		deposit64(cpu->too_short, slot, 1, period < cpu->knob[LAB_KNOB_MIN_PERIOD]);
}

/* The overflow of too short a period cannot be acknowledged until a longer one is loaded. */
void lab_status_clear(struct lab_cpu *cpu, uint64_t bits)
{
	cpu->status &= ~bits | cpu->too_short;
	cpu->signalled &= cpu->status;
}

static void counter_overflow(struct lab_cpu *cpu, int slot)
{
	bool blocked = cpu->knob[LAB_KNOB_STATUS_BLOCKS] && cpu->status & BIT_ULL(slot);

	cpu->value[slot] &= cpu->counter_mask;
	cpu->status |= BIT_ULL(slot);
	if (lab_one_in(cpu, LAB_KNOB_STRAY_EVERY))
		cpu->status |= cpu->knob[LAB_KNOB_STRAY_BITS];
	if (!cpu->setting[slot].interrupts)
		return;
	cpu->tally[LAB_TALLY_OVERFLOWS]++;
	cpu->signalled |= BIT_ULL(slot);
	if (blocked)
		cpu->tally[LAB_TALLY_UNDELIVERED]++;
	else
		lab_interrupt_request(cpu);
}

static bool counter_sees(const struct lab_cpu *owner, int slot, const struct lab_cpu *source,
			 enum lab_ring ring)
{
	return owner->setting[slot].ring[ring] &&
	       (owner == source || owner->setting[slot].any_thread);
}

/* Adds instructions and marked misses to the truth, and to the core's counters that see them. */
static void events_add(struct lab_cpu *cpu, enum lab_ring ring, uint64_t retired, uint64_t misses)
{
	struct lab_cpu *owner = cpu;

	do {
		lab_for_each_slot(slot, owner->running)
		{
			const struct lab_setting *setting = &owner->setting[slot];
			uint64_t rate = event_rate(cpu, setting->event);
			uint64_t begun = cpu->synced[ring] * rate % LAB_RATE_ONE;

			if (!counter_sees(owner, slot, cpu, ring))
				continue;
			owner->value[slot] +=
				(begun + retired * rate) / LAB_RATE_ONE * setting->weight;
			if (event_is_marked(setting->event))
				owner->value[slot] += misses;
			if (owner->value[slot] > cpu->counter_mask)
				counter_overflow(owner, slot);
		}
		owner = owner->sibling;
	} while (owner != cpu);
	cpu->synced[ring] += retired;
	cpu->cycles[ring] += retired * cpu->knob[LAB_KNOB_CPI];
	cpu->marked_misses[ring] += misses;
}

static void thread_sync(struct lab_cpu *cpu)
{
	for (int ring = 0; ring < LAB_RING_COUNT; ring++) {
		uint64_t retired = cpu->env->lab_retired[ring] - cpu->synced[ring];

		if (retired)
			events_add(cpu, ring, retired, 0);
	}
}

/* Credits what the core's threads have retired since the last call. */
void lab_counters_sync(struct lab_cpu *cpu)
{
	struct lab_cpu *thread = cpu;

	do {
		thread_sync(thread);
		thread = thread->sibling;
	} while (thread != cpu);
}

/* Instructions that cpu may retire in a ring before anything on its core can be due. */
static uint64_t ring_allowance(const struct lab_cpu *cpu, enum lab_ring ring)
{
	uint64_t allowance = cpu->in_flight ? cpu->arrival - lab_now(cpu) : cpu->counter_mask;
	const struct lab_cpu *owner = cpu;
	unsigned int sharers = 0;

	do {
		lab_for_each_slot(slot, owner->running)
		{
			uint64_t rate = event_rate(cpu, owner->setting[slot].event);
			/* One less, as a part of the next event may have passed already. */
			uint64_t left = cpu->counter_mask - owner->value[slot];

			if (owner->setting[slot].weight > 1)
				left /= owner->setting[slot].weight;
			if (rate && counter_sees(owner, slot, cpu, ring))
				allowance = MIN(allowance, left * LAB_RATE_ONE / rate);
		}
		sharers += LAB_RING_COUNT;
		owner = owner->sibling;
	} while (owner != cpu);
	/* Every ring of every thread may be drawing on the same distance. */
	return allowance / sharers;
}

/* Delivers what has arrived, and asks to be called back before the next overflow or arrival. */
void lab_counters_arm(struct lab_cpu *cpu)
{
	struct lab_cpu *thread = cpu;

	do {
		CPUX86State *env = thread->env;

		lab_interrupt_poll(thread);
		for (int ring = 0; ring < LAB_RING_COUNT; ring++)
			env->lab_due[ring] =
				env->lab_retired[ring] + MAX(ring_allowance(thread, ring), 1);
		thread = thread->sibling;
	} while (thread != cpu);
}

void helper_lab_due(CPUX86State *env)
{
	lab_counters_sync(env->lab);
	lab_counters_arm(env->lab);
}

void helper_lab_stream(CPUX86State *env, uint32_t is_store)
{
	lab_traffic_stream(is_store ? LAB_WRITE : LAB_READ,
			   env->lab->knob[LAB_KNOB_STREAM_PERCENT]);
}

void helper_lab_miss(CPUX86State *env, uint32_t misses)
{
	lab_counters_sync(env->lab);
	events_add(env->lab, env->hflags & HF_CPL_MASK ? LAB_USER : LAB_KERNEL, 0, misses);
	lab_counters_arm(env->lab);
}
