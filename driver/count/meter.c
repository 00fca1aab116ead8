// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts on one CPU, with no interrupt but a timer's.
 *
 * The counters run through context switches, and what they gain is kept or dropped by who ran. So
 * a switch costs an RDPMC for each, and no write. Gains stay pending until a tick or a read has
 * found the control registers untouched. Where nothing was to be counted for a whole tick, the
 * meter sleeps: its counters are off, and it has no timer.
 *
 * A counter starts well above zero, and is put back there long before it could wrap. So one that
 * goes down was written by something else.
 *
 * The metrics register is the exception. It has eight bits for each share of the slots since both
 * were zero, so both are cleared at every look, and at a switch that costs writes.
 */
#include <linux/math64.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "../compat/compat.h"
#include "../pmu/registers.h"
#include "meter.h"

/* No counter gains more than 255 in a cycle. The slack is for a coarse clock. */
#define MAX_GAIN_PER_NS 2048
#define CLOCK_SLACK_NS (20 * NSEC_PER_MSEC)

struct tally {
	u64 value;
	u64 running_ns;
	u32 disturbances;

	/* While the event is on a counter. */
	bool spoiled;
	u32 rdpmc_index;
	u64 last;
	u64 pending;
};

struct sep_core_meter {
	const struct sep_program *program;
	const struct sep_rota *rota; /* NULL until the CPU has told its type */
	const struct sep_lineup *turn;
	enum sep_unit_state state;
	bool awake;
	bool watching;
	bool watched; /* at some time since the last tick */
	u64 last_ns;
	u64 pending_ns;
	u64 enabled_ns;

	struct hrtimer timer;
	struct rnd_state random;
	struct sep_saved_registers saved;
	struct tally tallies[];
};

static void meter_seat(struct sep_core_meter *meter, const struct sep_seat *seat)
{
	struct sep_counter_address address = sep_counter_address(seat->slot);
	struct tally *tally = &meter->tallies[seat->event];

	tally->rdpmc_index = address.rdpmc_index;
	tally->last = sep_pmu.max_period;
	native_wrmsrq(address.msr, tally->last);
	sep_seat_enable(seat);
}

/* The seat of the slots, if this turn has metrics. */
static const struct sep_seat *meter_slots_seat(const struct sep_core_meter *meter)
{
	return meter->turn->end < meter->turn->special_end ? meter->turn->end : NULL;
}

/* In this order, and while they stand still. */
static void metrics_clear(void)
{
	native_wrmsrq(sep_counter_address(SEP_SLOTS_SLOT).msr, 0);
	native_wrmsrq(sep_counter_address(SEP_FIRST_METRIC_SLOT).msr, 0);
}

static void meter_seat_metrics(struct sep_core_meter *meter)
{
	const struct sep_seat *seat;

	if (!meter_slots_seat(meter))
		return;
	for (seat = meter->turn->end; seat < meter->turn->special_end; seat++)
		meter->tallies[seat->event].rdpmc_index =
			sep_counter_address(seat->slot).rdpmc_index;
	metrics_clear();
	sep_seat_enable(meter_slots_seat(meter));
}

static void meter_unseat_metrics(struct sep_core_meter *meter)
{
	if (meter_slots_seat(meter))
		sep_seat_disable(meter_slots_seat(meter));
}

static bool gain_is_impossible(u64 gain, u64 elapsed_ns)
{
	return gain / MAX_GAIN_PER_NS > elapsed_ns + CLOCK_SLACK_NS;
}

static void meter_advance_metrics(struct sep_core_meter *meter, u64 elapsed_ns)
{
	u64 paused = sep_registers_pause(BIT_ULL(SEP_SLOTS_SLOT) | BIT_ULL(SEP_FIRST_METRIC_SLOT));
	const struct sep_seat *seat = meter_slots_seat(meter);
	u64 slots = native_read_pmc(meter->tallies[seat[0].event].rdpmc_index);
	u64 shares = native_read_pmc(meter->tallies[seat[1].event].rdpmc_index);

	metrics_clear();
	sep_registers_resume(paused);
	if (!meter->watching)
		return;
	meter->tallies[seat->event].pending += slots;
	meter->tallies[seat->event].spoiled |= gain_is_impossible(slots, elapsed_ns);
	while (++seat < meter->turn->special_end) {
		u8 share = shares >> BITS_PER_BYTE * (seat->slot - SEP_FIRST_METRIC_SLOT);

		meter->tallies[seat->event].pending += div_u64(slots * share + U8_MAX / 2, U8_MAX);
	}
}

/* Brings the clock and the pending gains up to now. */
static void meter_advance(struct sep_core_meter *meter)
{
	u64 elapsed_ns = max_t(s64, ktime_get_mono_fast_ns() - meter->last_ns, 0);
	const struct sep_seat *seat;

	meter->last_ns += elapsed_ns;
	if (meter->watching)
		meter->enabled_ns += elapsed_ns;
	if (!meter->awake)
		return;
	if (meter->watching)
		meter->pending_ns += elapsed_ns;
	for (seat = meter->turn->seats; seat < meter->turn->end; seat++) {
		struct tally *tally = &meter->tallies[seat->event];
		u64 value = native_read_pmc(tally->rdpmc_index);
		u64 gain = value - tally->last;

		tally->last = value;
		if (!meter->watching)
			continue;
		tally->pending += gain;
		tally->spoiled |= gain_is_impossible(gain, elapsed_ns);
	}
	if (meter_slots_seat(meter))
		meter_advance_metrics(meter, elapsed_ns);
}

static void tally_settle(struct tally *tally, bool sound, u64 pending_ns)
{
	if (sound) {
		tally->value += tally->pending;
		tally->running_ns += pending_ns;
	} else if (pending_ns) {
		tally->disturbances++;
	}
	tally->pending = 0;
	tally->spoiled = false;
}

/* The metrics are as sound as their slots. */
static void meter_settle_metrics(struct sep_core_meter *meter, bool enabled)
{
	const struct sep_seat *seat = meter_slots_seat(meter);
	bool sound = enabled && !meter->tallies[seat->event].spoiled && sep_seat_is_intact(seat);

	for (; seat < meter->turn->special_end; seat++)
		tally_settle(&meter->tallies[seat->event], sound, meter->pending_ns);
	if (!sound) {
		meter_unseat_metrics(meter);
		meter_seat_metrics(meter);
	}
}

/* Makes the pending gains final, or drops them, and puts right each counter that needs it. */
static void meter_settle(struct sep_core_meter *meter)
{
	const struct sep_seat *seat;
	bool enabled;

	meter_advance(meter);
	if (!meter->awake)
		return;
	enabled = sep_registers_enable_globally(meter->rota);
	for (seat = meter->turn->seats; seat < meter->turn->end; seat++) {
		struct tally *tally = &meter->tallies[seat->event];
		bool sound = enabled && !tally->spoiled && sep_seat_is_intact(seat);

		tally_settle(tally, sound, meter->pending_ns);
		if (!sound || tally->last < sep_pmu.max_period ||
		    tally->last & sep_counter_address(seat->slot).top_bit) {
			sep_seat_disable(seat);
			meter_seat(meter, seat);
		}
	}
	if (meter_slots_seat(meter))
		meter_settle_metrics(meter, enabled);
	meter->pending_ns = 0;
}

static void meter_rotate(struct sep_core_meter *meter)
{
	const struct sep_seat *seat;

	for (seat = meter->turn->seats; seat < meter->turn->end; seat++)
		if (seat->leaves)
			sep_seat_disable(seat);
	meter_unseat_metrics(meter);
	meter->turn = sep_rota_next(meter->rota, meter->turn);
	for (seat = meter->turn->seats; seat < meter->turn->end; seat++)
		if (seat->arrives)
			meter_seat(meter, seat);
	meter_seat_metrics(meter);
}

/* The scheduler's lock may be held, under which a hard timer can be started. */
static void meter_wake(struct sep_core_meter *meter)
{
	const struct sep_seat *seat;

	meter->awake = true;
	hrtimer_start(&meter->timer, sep_rota_tick_ns(meter->rota, &meter->random),
		      HRTIMER_MODE_REL_PINNED_HARD);
	sep_registers_enable_globally(meter->rota);
	for (seat = meter->turn->seats; seat < meter->turn->end; seat++)
		meter_seat(meter, seat);
	meter_seat_metrics(meter);
}

/* It wakes in a turn drawn at random, lest a task's first moments always go to the same events. */
static void meter_sleep(struct sep_core_meter *meter)
{
	const struct sep_rota *rota = meter->rota;
	const struct sep_seat *seat;

	for (seat = meter->turn->seats; seat < meter->turn->end; seat++)
		sep_seat_disable(seat);
	meter_unseat_metrics(meter);
	meter->awake = false;
	meter->turn = &rota->turns[prandom_u32_state(&meter->random) % rota->nr_turns];
}

static enum hrtimer_restart meter_tick(struct hrtimer *timer)
{
	struct sep_core_meter *meter = container_of(timer, struct sep_core_meter, timer);

	meter_settle(meter);
	if (!meter->watched) {
		meter_sleep(meter);
		return HRTIMER_NORESTART;
	}
	meter->watched = meter->watching;
	meter_rotate(meter);
	hrtimer_forward_now(timer, sep_rota_tick_ns(meter->rota, &meter->random));
	return HRTIMER_RESTART;
}

void sep_core_meter_watch(struct sep_core_meter *meter, bool watching)
{
	if (watching == meter->watching || meter->state == SEP_UNIT_OFFLINE)
		return;
	meter_advance(meter);
	meter->watching = watching;
	meter->watched = true;
	if (!meter->awake && meter->state == SEP_UNIT_READY)
		meter_wake(meter);
}

void sep_core_meter_start(struct sep_core_meter *meter)
{
	meter->rota = sep_program_this_rota(meter->program);
	meter->turn = meter->rota->turns;
	meter->state =
		sep_registers_take(meter->rota, &meter->saved) ? SEP_UNIT_READY : SEP_UNIT_DEAD;
}

void sep_core_meter_stop(struct sep_core_meter *meter)
{
	meter_settle(meter);
	/* It is pinned here, where interrupts are off, so this has no callback to wait for. */
	hrtimer_cancel(&meter->timer);
	if (meter->state == SEP_UNIT_READY)
		sep_registers_restore(meter->rota, &meter->saved);
	meter->state = SEP_UNIT_OFFLINE;
	meter->awake = false;
	meter->watching = false;
}

void sep_core_meter_read(struct sep_core_meter *meter, struct sep_reading *readings)
{
	u64 absent = meter->rota ? meter->rota->absent_events : 0;
	u32 i;

	meter_settle(meter);
	for (i = 0; i < meter->program->nr_events; i++)
		readings[i] = (struct sep_reading){
			.state = absent & BIT_ULL(i) ? SEP_UNIT_ABSENT : meter->state,
			.disturbances = meter->tallies[i].disturbances,
			.time_ns = meter->last_ns,
			.value = meter->tallies[i].value,
			.enabled_ns = meter->enabled_ns,
			.running_ns = meter->tallies[i].running_ns,
		};
}

struct sep_core_meter *sep_core_meter_create(const struct sep_program *program, unsigned int cpu)
{
	struct sep_core_meter *meter;

	meter = kzalloc_node(L1_CACHE_ALIGN(struct_size(meter, tallies, program->nr_events)),
			     GFP_KERNEL_ACCOUNT, cpu_to_node(cpu));
	if (!meter)
		return NULL;
	meter->program = program;
	meter->state = SEP_UNIT_OFFLINE;
	prandom_seed_state(&meter->random, get_random_u64());
	hrtimer_setup(&meter->timer, meter_tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	return meter;
}

void sep_core_meter_destroy(struct sep_core_meter *meter)
{
	kfree(meter);
}
