// SPDX-License-Identifier: GPL-2.0-only
/* Turns glances at counters into totals, and keeps account of the time that they cover. */
#include <linux/math64.h>
#include <linux/slab.h>
#include <linux/ktime.h>

#include "meter.h"

/* A glance that took longer was interrupted, by firmware or a hypervisor, and is taken again. */
#define GLANCE_MAX_NS (50 * NSEC_PER_USEC)
#define GLANCE_TRIES 3

/* A turn lasts longer where there are many boxes, so that changing them costs the same. */
#define TURN_MIN_MS 4
#define BOXES_PER_TURN_MS 4

#define MICROJOULES 1000000

struct sep_meter *sep_meter_create(const struct sep_box *box, struct sep_duty *duty)
{
	struct sep_meter *meter;

	meter = kzalloc(struct_size(meter, tallies, duty->nr_jobs), GFP_KERNEL_ACCOUNT);
	if (!meter)
		return NULL;
	meter->seats = kcalloc(box->layout.nr_counters, sizeof(*meter->seats), GFP_KERNEL_ACCOUNT);
	if (!meter->seats) {
		kfree(meter);
		return NULL;
	}
	meter->box = box;
	meter->duty = duty;
	meter->reader = -1;
	meter->answers = true;
	duty->nr_boxes++;
	return meter;
}

void sep_meter_destroy(struct sep_meter *meter)
{
	meter->duty->nr_boxes--;
	kfree(meter->seats);
	kfree(meter);
}

bool sep_glance_take(const struct sep_box *box, u32 offset, u32 bits, struct sep_glance *glance)
{
	u64 shortest_ns = U64_MAX;
	u32 tries;

	for (tries = 0; tries < GLANCE_TRIES && shortest_ns > GLANCE_MAX_NS; tries++) {
		u64 raw, took_ns, before_ns = ktime_get_ns();

		if (!sep_box_read(box, offset, bits, &raw))
			continue;
		took_ns = ktime_get_ns() - before_ns;
		if (took_ns < shortest_ns) {
			shortest_ns = took_ns;
			glance->raw = raw;
			glance->time_ns = before_ns + took_ns / 2;
		}
	}
	return shortest_ns != U64_MAX;
}

static void tally_pass(struct sep_tally *tally, u64 now_ns, bool enabled)
{
	if (now_ns <= tally->time_ns)
		return;
	if (enabled && tally->time_ns)
		tally->enabled_ns += now_ns - tally->time_ns;
	tally->time_ns = now_ns;
}

void sep_tally_begin(struct sep_meter *meter, u32 job, const struct sep_glance *glance)
{
	struct sep_tally *tally = &meter->tallies[job];

	tally->last = *glance;
	tally->counting = true;
	tally_pass(tally, glance->time_ns, true);
}

void sep_tally_add(struct sep_meter *meter, u32 job, const struct sep_glance *glance, u32 bits)
{
	struct sep_tally *tally = &meter->tallies[job];
	u64 gain = (glance->raw - tally->last.raw) & GENMASK_ULL(bits - 1, 0);
	u64 span_ns = glance->time_ns - tally->last.time_ns;
	bool may_have_wrapped = bits < 64 && span_ns > meter->box->type->wrap_ms * NSEC_PER_MSEC;

	if (may_have_wrapped ||
	    gain / meter->duty->jobs[job].max_per_ns > span_ns + NSEC_PER_MSEC) {
		tally->disturbances++;
	} else {
		tally->value += gain;
		tally->running_ns += span_ns;
	}
	sep_tally_begin(meter, job, glance);
}

void sep_tally_spoil(struct sep_meter *meter, u32 job)
{
	meter->tallies[job].counting = false;
	meter->tallies[job].disturbances++;
}

void sep_meter_spoil(struct sep_meter *meter)
{
	u32 i;

	for (i = 0; i < meter->duty->nr_jobs; i++)
		if (meter->tallies[i].counting)
			sep_tally_spoil(meter, i);
}

static bool meter_takes_turns(const struct sep_meter *meter)
{
	return meter->answers && meter->schedule && meter->schedule->nr_turns > 1;
}

void sep_meter_visit(struct sep_meter *meter, enum sep_visit visit)
{
	u64 now_ns, began_ns = ktime_get_ns();
	u32 i;

	if (!meter->box->type->free)
		sep_programmable_visit(meter, visit);
	if (visit == SEP_VISIT_SURVEY)
		return;
	if (!meter->attached_ns)
		meter->attached_ns = began_ns;
	if (meter->box->type->free)
		sep_free_visit(meter);

	now_ns = ktime_get_ns();
	for (i = 0; i < meter->duty->nr_jobs; i++) {
		struct sep_tally *tally = &meter->tallies[i];

		if (tally->time_ns < began_ns)
			tally_pass(tally, now_ns, true);
		if (visit == SEP_VISIT_LEAVE)
			tally->counting = false;
	}
	if (visit == SEP_VISIT_LEAVE)
		meter->attached_ns = 0;
	if (visit == SEP_VISIT_POLL || meter->attached_ns == began_ns || !meter_takes_turns(meter))
		meter->fresh = true;
}

/* A socket's memory and links work on without its CPUs. What belongs to the CPUs does not. */
void sep_meter_wait(struct sep_meter *meter)
{
	bool enabled = meter->box->type->scope == SEP_SCOPE_SOCKET;
	u64 now_ns = ktime_get_ns();
	u32 i;

	for (i = 0; i < meter->duty->nr_jobs; i++)
		tally_pass(&meter->tallies[i], now_ns, enabled);
}

u32 sep_meter_poll_ms(const struct sep_meter *meter)
{
	const struct sep_box_type *type = meter->box->type;
	const struct sep_duty *duty = meter->duty;
	u32 i, poll_ms = 0;

	if (meter_takes_turns(meter))
		return max_t(u32, TURN_MIN_MS, duty->nr_boxes / BOXES_PER_TURN_MS);
	if (!type->free)
		return type->poll_ms;
	for (i = 0; i < duty->nr_jobs; i++) {
		if (type->free[duty->jobs[i].code].bits == 64)
			continue;
		/* Energy may be waiting for its first new value. */
		if (!meter->tallies[i].counting)
			return SEP_ENERGY_PERIOD_MS;
		poll_ms = type->poll_ms;
	}
	return poll_ms;
}

static u64 tally_value(const struct sep_meter *meter, u32 job)
{
	const struct sep_box *box = meter->box;
	u64 code = meter->duty->jobs[job].code, value = meter->tallies[job].value;

	if (!box->type->free || !(BIT(code) & SEP_ENERGY_COUNTERS))
		return value;
	return mul_u64_u32_shr(value, MICROJOULES,
			       box->type->free[code].energy_shift ?: box->energy_shift);
}

void sep_meter_report(const struct sep_meter *meter, struct sep_reading *readings)
{
	enum sep_unit_state state = sep_meter_is_alive(meter) ? SEP_UNIT_READY : SEP_UNIT_DEAD;
	u32 i;

	for (i = 0; i < meter->duty->nr_jobs; i++) {
		const struct sep_tally *tally = &meter->tallies[i];

		readings[i] = (struct sep_reading){
			.event = meter->duty->jobs[i].event,
			.state = meter->reader < 0 ? SEP_UNIT_OFFLINE : state,
			.socket = meter->box->unit.socket,
			.index = meter->box->unit.index,
			.disturbances = tally->disturbances,
			.time_ns = tally->time_ns,
			.value = tally_value(meter, i),
			.enabled_ns = tally->enabled_ns,
			.running_ns = min(tally->running_ns, tally->enabled_ns),
		};
	}
}
