// SPDX-License-Identifier: GPL-2.0-or-later
/* From retired instructions to events, counter values and overflows. */
#include "lab.h"
#include "traffic.h"
#include "exec/helper-proto.h"

/* Periods under this are tallied, whether or not the CPU is set to mishandle them. */
#define SHORT_PERIOD 32

/* Events to go that still fit a word in fine units. */
#define FAR_OFF BIT_ULL(40)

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
	cpu->observed_events = 0;
	if (cpu->knob[LAB_KNOB_BROKEN] && cpu->knob[LAB_KNOB_BROKEN] != LAB_BROKEN_NEVER_INTERRUPTS)
		return;
	lab_for_each_slot(slot, cpu->global_ctrl & lab_slots(cpu))
	{
		cpu->setting[slot] = cpu->vendor->setting(cpu, slot);
		if (cpu->setting[slot].event == LAB_EVENT_COUNT)
			continue;
		cpu->running |= BIT_ULL(slot);
		if (cpu->setting[slot].is_observed)
			cpu->observed_events |= BIT_ULL(cpu->setting[slot].event);
	}
}

void lab_counter_load(struct lab_cpu *cpu, int slot, uint64_t value)
{
	uint64_t period = cpu->counter_mask + 1 - (value & cpu->counter_mask);

	lab_firmware_note_write(cpu, slot);
	cpu->value[slot] = value & cpu->counter_mask;
	cpu->pebs.armed &= ~BIT_ULL(slot);
	cpu->tally[LAB_TALLY_SHORT_PERIODS] += period < SHORT_PERIOD;
	cpu->too_short =
		deposit64(cpu->too_short, slot, 1, period < cpu->knob[LAB_KNOB_MIN_PERIOD]);
}

/* The overflow of too short a period cannot be acknowledged until a longer one is loaded. */
void lab_status_clear(struct lab_cpu *cpu, uint64_t bits)
{
	cpu->status &= ~bits | cpu->too_short;
	cpu->signalled &= cpu->status;
	if (bits & LAB_STATUS_FROZEN)
		cpu->lbr.is_frozen = false;
}

void lab_status_raise(struct lab_cpu *cpu, uint64_t bit, bool interrupts)
{
	bool blocked = cpu->knob[LAB_KNOB_STATUS_BLOCKS] && cpu->status & bit;

	cpu->status |= bit;
	if (lab_one_in(cpu, LAB_KNOB_STRAY_EVERY))
		cpu->status |= cpu->knob[LAB_KNOB_STRAY_BITS];
	if (!interrupts)
		return;
	cpu->tally[LAB_TALLY_OVERFLOWS]++;
	cpu->signalled |= bit;
	if (blocked) {
		cpu->tally[LAB_TALLY_UNDELIVERED]++;
	} else {
		lab_lbr_freeze(cpu);
		lab_interrupt_request(cpu);
	}
}

/* Returns true if the counter overflowed. */
static bool counter_add(struct lab_cpu *cpu, int slot, uint64_t count)
{
	const struct lab_setting *setting = &cpu->setting[slot];
	bool overflows = count > cpu->counter_mask - cpu->value[slot];

	cpu->value[slot] = (cpu->value[slot] + count) & cpu->counter_mask;
	if (overflows)
		lab_status_raise(cpu, BIT_ULL(slot), setting->interrupts);
	if (!setting->writes_record)
		return overflows;
	if (overflows)
		cpu->pebs.armed |= BIT_ULL(slot);
	if (cpu->pebs.armed & BIT_ULL(slot) && count && (cpu->value[slot] || setting->is_prompt))
		cpu->pebs.triggered |= BIT_ULL(slot);
	return overflows;
}

/* Counts what a stepped instruction really did. Returns true if a counter overflowed. */
bool lab_counters_observe(struct lab_cpu *cpu, const struct lab_instruction *instruction,
			  uint64_t events)
{
	bool overflowed = false;

	lab_for_each_slot(slot, cpu->running)
	{
		const struct lab_setting *setting = &cpu->setting[slot];

		if (!setting->is_observed || !setting->ring[instruction->ring] ||
		    !(events & BIT_ULL(setting->event)))
			continue;
		if (setting->has_latency && setting->event == LAB_EVENT_LOADS &&
		    instruction->access[LAB_READ].latency <= cpu->pebs.threshold)
			continue;
		overflowed |= counter_add(cpu, slot, 1);
	}
	return overflowed;
}

static bool counter_sees(const struct lab_cpu *owner, int slot, const struct lab_cpu *source,
			 enum lab_ring ring)
{
	return owner->setting[slot].ring[ring] &&
	       (owner == source || owner->setting[slot].any_thread);
}

static uint64_t setting_rate(const struct lab_cpu *cpu, const struct lab_setting *setting,
			     enum lab_ring ring)
{
	return setting->is_observed ? 0 : cpu->events.rate[ring][setting->event];
}

/* Adds work to the truth, and to the core's counters that see it. */
static void work_add(struct lab_cpu *cpu, const struct lab_work *work)
{
	struct lab_cpu *owner = cpu;

	do {
		lab_for_each_slot(slot, owner->running)
		{
			const struct lab_setting *setting = &owner->setting[slot];
			__uint128_t fine;

			if (!counter_sees(owner, slot, cpu, work->ring))
				continue;
			fine = lab_event_fine(cpu, setting->event, work->ring) % LAB_FINE +
			       (__uint128_t)work->retired * setting_rate(cpu, setting, work->ring);
			counter_add(owner, slot,
				    (uint64_t)(fine / LAB_FINE) * setting->weight +
					    lab_event_marked(cpu, setting->event, work));
			if (slot == LAB_SLOTS_COUNTER && owner->global_ctrl & LAB_GLOBAL_METRICS)
				lab_metrics_add(owner, work);
		}
		owner = owner->sibling;
	} while (owner != cpu);
	lab_events_add(cpu, work);
}

static void ring_sync(struct lab_cpu *cpu, enum lab_ring ring, uint64_t until)
{
	if (until != cpu->synced[ring])
		work_add(cpu,
			 &(struct lab_work){ .ring = ring, .retired = until - cpu->synced[ring] });
}

static void thread_sync(struct lab_cpu *cpu)
{
	if (cpu->events.mix && cpu->env->lab_retired[LAB_USER] >= cpu->events.mix_end) {
		ring_sync(cpu, LAB_USER, cpu->events.mix_end);
		lab_mix_choose(cpu, 0);
	}
	for (int ring = 0; ring < LAB_RING_COUNT; ring++)
		ring_sync(cpu, ring, cpu->env->lab_retired[ring]);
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
	uint64_t allowance = lab_interrupt_distance(cpu);
	const struct lab_cpu *owner = cpu;
	unsigned int sharers = 0;

	do {
		lab_for_each_slot(slot, owner->running)
		{
			uint64_t rate = setting_rate(cpu, &owner->setting[slot], ring);
			/* One less, as a part of the next event may have passed already. */
			uint64_t left = cpu->counter_mask - owner->value[slot];

			if (owner->setting[slot].writes_record && owner->pebs.armed & BIT_ULL(slot))
				left = 0;
			if (owner->setting[slot].weight > 1)
				left /= owner->setting[slot].weight;
			if (rate && counter_sees(owner, slot, cpu, ring))
				allowance = MIN(allowance, MIN(left, FAR_OFF) * LAB_FINE / rate);
		}
		sharers += LAB_RING_COUNT;
		owner = owner->sibling;
	} while (owner != cpu);
	/* Every ring of every thread may be drawing on the same distance. */
	allowance /= sharers;
	if (ring == LAB_USER && cpu->events.mix)
		allowance = MIN(allowance, cpu->events.mix_end - cpu->synced[ring]);
	return allowance;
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

void helper_lab_mark(CPUX86State *env, uint32_t mark)
{
	struct lab_cpu *cpu = env->lab;
	struct lab_work work = { .ring = lab_ring_now(cpu) };
	uint8_t number = mark;

	lab_counters_sync(cpu);
	if (mark >= LAB_MIX_MARK) {
		lab_mix_choose(cpu, number);
	} else {
		if (mark >= LAB_STALL_MARK)
			work.stall = lab_random(cpu, 2 * LAB_STALL_UNIT * number + 1);
		else
			work.misses = number;
		cpu->instruction.stall = work.stall;
		work_add(cpu, &work);
	}
	lab_counters_arm(cpu);
}
