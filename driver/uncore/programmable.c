// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts on a box that others may use at any time, since nothing shuts out Linux's perf or a tool
 * that writes the registers itself. Interrupts are off throughout.
 *
 * A counter is taken only while it is disabled, and is ours only while its control register reads
 * as we set it. One that is no longer ours is not written to, not even to restore it. A box is
 * never reset or frozen, and a counter keeps its value, from which ours is a difference.
 */
#include <linux/bitops.h>
#include <linux/delay.h>

#include "meter.h"

#define BOX_CONTROL_BITS 32
#define CLOCK_TRIAL_US 2
#define CLOCK_RETRIAL_US 20

/* What a visit found. */
struct survey {
	u64 controls[SEP_BOX_MAX_COUNTERS];
	u64 box_control;
	u64 filter;
};

static bool filter_read(const struct sep_box *box, u64 *filter)
{
	u64 low, high;

	if (!box->access->read(box, box->type->filter, 32, &low) ||
	    !box->access->read(box, box->type->filter + 1, 32, &high))
		return false;
	*filter = high << 32 | low;
	return true;
}

static bool filter_write(const struct sep_box *box, u64 filter)
{
	return sep_box_write(box, box->type->filter, 32, lower_32_bits(filter)) &&
	       sep_box_write(box, box->type->filter + 1, 32, upper_32_bits(filter));
}

static bool control_is_enabled(const struct sep_box *box, u64 control)
{
	return control & (box->type->enable ?: SEP_EVENT_NUMBER);
}

/* A model may lack some bits of the other fields. */
static bool control_has_code(const struct sep_box *box, u64 control, u64 code)
{
	return !((control ^ code) & (SEP_EVENT_NUMBER | box->type->enable));
}

/* Learns what is still ours, and what others have. False if the box does not answer. */
static bool meter_survey(struct sep_meter *meter, struct survey *survey)
{
	const struct sep_box *box = meter->box;
	u32 i;

	survey->box_control = 0;
	survey->filter = 0;
	if (box->type->freeze &&
	    !sep_box_read(box, box->layout.box_control, BOX_CONTROL_BITS, &survey->box_control))
		return false;
	if (meter->duty->filtered && !filter_read(box, &survey->filter))
		return false;
	for (i = 0; i < box->layout.nr_counters; i++)
		if (!sep_box_read(box, sep_box_control(box, i), box->layout.control_bits,
				  &survey->controls[i]))
			return false;

	meter->foreign = 0;
	for (i = 0; i < box->layout.nr_counters; i++) {
		if (survey->controls[i] != meter->seats[i].control.set)
			meter->held &= ~BIT(i);
		if (!(meter->held & BIT(i)) && control_is_enabled(box, survey->controls[i]))
			meter->foreign |= BIT(i);
	}
	if (survey->filter != meter->filter.set)
		meter->holds_filter = false;
	return true;
}

static bool survey_is_frozen(const struct sep_meter *meter, const struct survey *survey)
{
	return survey->box_control & meter->box->type->freeze;
}

static bool box_set_frozen(const struct sep_box *box, struct survey *survey, bool frozen)
{
	u64 control = survey->box_control & ~(box->type->freeze | box->type->resets);

	return sep_box_write(box, box->layout.box_control, BOX_CONTROL_BITS,
			     frozen ? control | box->type->freeze : control) &&
	       sep_box_read(box, box->layout.box_control, BOX_CONTROL_BITS, &survey->box_control);
}

static bool counter_glance(const struct sep_box *box, u32 counter, struct sep_glance *glance)
{
	return sep_glance_take(box, sep_box_counter(box, counter), box->layout.counter_bits,
			       glance);
}

/* A counter that saturates stops at its top, with a flag above that. */
static bool counter_is_full(const struct sep_box *box, u64 raw)
{
	return box->type->saturates && raw >= GENMASK_ULL(box->layout.counter_bits - 1, 0);
}

static bool counter_is_half_full(const struct sep_box *box, u64 raw)
{
	return box->type->saturates && raw >> (box->layout.counter_bits - 1);
}

static bool counter_moves(const struct sep_box *box, u32 counter, u64 from, u32 delay_us)
{
	u64 value;

	/* A write to memory space is posted. The delay counts from when it has arrived. */
	if (!sep_box_read(box, sep_box_control(box, counter), box->layout.control_bits, &value))
		return false;
	udelay(delay_us);
	return sep_box_read(box, sep_box_counter(box, counter), box->layout.counter_bits, &value) &&
	       value != from;
}

/* Gives up a counter that reads as another tool's, just after we wrote code to its control. */
static bool counter_cede(struct sep_meter *meter, u32 counter, u64 control, u64 code)
{
	if (!control_is_enabled(meter->box, control) || control_has_code(meter->box, control, code))
		return false;
	meter->held &= ~BIT(counter);
	meter->foreign |= BIT(counter);
	return true;
}

/* False if the counter does not answer, or does not keep what is written to it. */
static bool counter_take(struct sep_meter *meter, const struct survey *survey, u32 counter,
			 u64 code, struct sep_glance *glance)
{
	const struct sep_box *box = meter->box;
	u32 control = sep_box_control(box, counter), count = sep_box_counter(box, counter);
	struct sep_seat *seat = &meter->seats[counter];

	if (!(meter->held & BIT(counter))) {
		seat->control.found = survey->controls[counter];
		if (!sep_box_read(box, count, box->layout.counter_bits, &seat->found_count))
			return false;
	}
	if (!sep_box_write(box, control, box->layout.control_bits, code))
		return false;
	meter->held |= BIT(counter);

	/* Later surveys expect what it reads now. */
	if (!sep_box_read(box, control, box->layout.control_bits, &seat->control.set) ||
	    counter_cede(meter, counter, seat->control.set, code) ||
	    !control_has_code(box, seat->control.set, code)) {
		seat->control.set = code;
		return false;
	}
	if (!counter_glance(box, counter, glance))
		return false;
	if (!counter_is_half_full(box, glance->raw))
		return true;
	return sep_box_write(box, count, box->layout.counter_bits, 0) &&
	       counter_glance(box, counter, glance);
}

static void counters_restore(struct sep_meter *meter, unsigned long counters)
{
	const struct sep_box *box = meter->box;
	u32 i;

	for_each_set_bit(i, &counters, SEP_BOX_MAX_COUNTERS) {
		const struct sep_seat *seat = &meter->seats[i];

		sep_box_write(box, sep_box_control(box, i), box->layout.control_bits,
			      seat->control.found);
		sep_box_write(box, sep_box_counter(box, i), box->layout.counter_bits,
			      seat->found_count);
	}
	meter->held &= ~counters;
}

/*
 * Tells a box that has nothing to count from one that cannot count, by lending a held counter,
 * whose value is raw, to the clock for a moment. True if it was counting.
 *
 * The freeze bit may be write-only, so a box that stands still is thawed whatever that reads. It
 * stays thawed: its clock may merely have rested, and a freeze would then be our doing.
 */
static bool meter_try_clock(struct sep_meter *meter, struct survey *survey, u32 counter, u64 raw)
{
	const struct sep_box *box = meter->box;
	u32 control = sep_box_control(box, counter), bits = box->layout.control_bits;
	bool was_counting, counts;
	u64 after;

	if (!box->type->clock || !sep_box_write(box, control, bits, box->type->clock))
		return true;
	was_counting = counter_moves(box, counter, raw, CLOCK_TRIAL_US) ||
		       counter_moves(box, counter, raw, CLOCK_RETRIAL_US);
	counts = was_counting ||
		 (box->type->freeze && !meter->foreign && box_set_frozen(box, survey, false) &&
		  counter_moves(box, counter, raw, CLOCK_RETRIAL_US));
	if (sep_box_read(box, control, bits, &after) &&
	    counter_cede(meter, counter, after, box->type->clock))
		return false;
	meter->stands_still = !counts;
	sep_box_write(box, control, bits, meter->seats[counter].control.set);
	return was_counting;
}

static u32 meter_spare_counters(const struct sep_meter *meter)
{
	return meter->box->unit.counters & ~(meter->foreign | meter->held);
}

/*
 * The same on the last spare counter, so that the seated ones miss nothing. Sets *answers to
 * whether that counter takes a code, ours or another tool's.
 */
static bool meter_try_spare(struct sep_meter *meter, struct survey *survey, bool *answers)
{
	u32 counter = __fls(meter_spare_counters(meter));
	struct sep_glance glance;
	bool taken = counter_take(meter, survey, counter, meter->duty->jobs[0].code, &glance);
	bool was_counting = taken && meter_try_clock(meter, survey, counter, glance.raw);

	*answers = taken || meter->foreign & BIT(counter);
	counters_restore(meter, meter->held & BIT(counter));
	return was_counting;
}

static struct sep_tally *seat_tally(struct sep_meter *meter, u32 counter)
{
	return &meter->tallies[meter->seats[counter].job];
}

/* Those of the seated counters whose glances can be believed. */
static u32 meter_vouch(struct sep_meter *meter, const struct survey *survey, unsigned long counters)
{
	u32 i;

	if (!meter->answers || survey_is_frozen(meter, survey))
		return 0;
	for_each_set_bit(i, &counters, SEP_BOX_MAX_COUNTERS)
		if (!seat_tally(meter, i)->counting ||
		    (meter->duty->jobs[meter->seats[i].job].filtered && !meter->holds_filter))
			counters &= ~BIT(i);
	return counters & meter->held;
}

/* The values come before the survey, which then vouches for all of the time up to them. */
static void meter_collect(struct sep_meter *meter, struct survey *survey)
{
	struct sep_glance glances[SEP_BOX_MAX_COUNTERS];
	const struct sep_box *box = meter->box;
	unsigned long seated = meter->seated;
	u32 i, sound = 0, moved = 0, lent = 0;
	struct sep_glance after_loan;
	bool spare_answers;

	for_each_set_bit(i, &seated, SEP_BOX_MAX_COUNTERS) {
		if (!counter_glance(box, i, &glances[i]) || counter_is_full(box, glances[i].raw))
			continue;
		sound |= BIT(i);
		if (glances[i].raw != seat_tally(meter, i)->last.raw)
			moved |= BIT(i);
	}
	meter->answers = meter_survey(meter, survey);
	sound = meter_vouch(meter, survey, sound);
	if (sound & moved) {
		meter->stands_still = false;
	} else if (sound && box->type->clock && meter_spare_counters(meter)) {
		if (!meter_try_spare(meter, survey, &spare_answers))
			sound = 0;
		meter->stands_still |= !spare_answers;
	} else if (sound && box->type->clock) {
		i = __ffs(sound);
		lent = BIT(i);
		if (!meter_try_clock(meter, survey, i, glances[i].raw) ||
		    !counter_glance(box, i, &after_loan))
			sound = 0;
	}

	for_each_set_bit(i, &seated, SEP_BOX_MAX_COUNTERS) {
		if (!(sound & BIT(i))) {
			sep_tally_spoil(meter, meter->seats[i].job);
			meter->seated &= ~BIT(i);
			continue;
		}
		sep_tally_add(meter, meter->seats[i].job, &glances[i], box->layout.counter_bits);
		/* Its event was not counted meanwhile, and its running time says so. */
		if (lent & BIT(i))
			sep_tally_begin(meter, meter->seats[i].job, &after_loan);
		if (counter_is_half_full(box, glances[i].raw))
			meter->seated &= ~BIT(i);
	}
}

/* All of a box's counters share the filter, so it may change only while no other is enabled. */
static bool filter_take(struct sep_meter *meter, struct survey *survey, u64 wanted)
{
	if (!meter->holds_filter)
		meter->filter.found = survey->filter;
	if (survey->filter != wanted) {
		if (meter->foreign || !filter_write(meter->box, wanted))
			return false;
		survey->filter = wanted;
	}
	meter->filter.set = wanted;
	meter->holds_filter = true;
	return true;
}

/* Puts the events of this turn on their counters. Those that are there already run on. */
static void meter_seat(struct sep_meter *meter, struct survey *survey)
{
	const struct sep_turn *turn = &meter->schedule->turns[meter->turn];
	u32 i, seated = 0, failed = 0;

	/* With none of its counters enabled by others, a box is frozen for nobody's sake. */
	if (meter->answers && survey_is_frozen(meter, survey) && !meter->foreign)
		meter->answers = box_set_frozen(meter->box, survey, false);

	for (i = 0; i < meter->duty->nr_jobs; i++) {
		const struct sep_job *job = &meter->duty->jobs[i];
		struct sep_glance glance;
		u32 counter;

		if (turn->slots[i] == SEP_NO_SLOT) {
			meter->tallies[i].counting = false;
			continue;
		}
		counter = sep_slot_counter(turn->slots[i]);
		if (meter->answers && meter->seated & BIT(counter) &&
		    meter->seats[counter].job == i) {
			seated |= BIT(counter);
		} else if (!meter->answers || survey_is_frozen(meter, survey) ||
			   meter->foreign & BIT(counter) ||
			   (job->filtered && !filter_take(meter, survey, job->filter))) {
			sep_tally_spoil(meter, i);
		} else if (counter_take(meter, survey, counter, job->code, &glance)) {
			meter->seats[counter].job = i;
			sep_tally_begin(meter, i, &glance);
			seated |= BIT(counter);
		} else {
			sep_tally_spoil(meter, i);
			failed |= BIT(counter) & ~meter->foreign;
		}
	}
	meter->seated = seated;
	if (meter->answers)
		counters_restore(meter, meter->held & ~seated);
	if (failed && !seated)
		meter->answers = false;
}

/* An empty place can look like an idle box, as the third channel of Ice Lake's controllers does. */
static void meter_try(struct sep_meter *meter, struct survey *survey)
{
	if (meter->answers && meter_spare_counters(meter) && !survey_is_frozen(meter, survey))
		meter_try_spare(meter, survey, &meter->answers);
}

/* A box that does not answer cannot show that its counters are still ours. It is left as it is. */
static void meter_leave(struct sep_meter *meter, struct survey *survey)
{
	if (meter->answers) {
		counters_restore(meter, meter->held);
		if (meter->holds_filter && !meter->foreign)
			filter_write(meter->box, meter->filter.found);
		if (meter->found_frozen && !meter->foreign && !survey_is_frozen(meter, survey))
			box_set_frozen(meter->box, survey, true);
	}
	meter->held = 0;
	meter->seated = 0;
	meter->holds_filter = false;
}

void sep_programmable_visit(struct sep_meter *meter, enum sep_visit visit)
{
	bool answered = meter->answers;
	struct survey survey;

	meter_collect(meter, &survey);
	if (visit == SEP_VISIT_SURVEY) {
		meter_try(meter, &survey);
		return;
	}
	if (!meter->attached_ns)
		meter->found_frozen = meter->answers && survey_is_frozen(meter, &survey);
	if (visit == SEP_VISIT_LEAVE) {
		meter_leave(meter, &survey);
		meter->answers &= answered;
		return;
	}
	if (visit == SEP_VISIT_POLL)
		meter->turn++;
	meter->turn %= meter->schedule->nr_turns;
	meter_seat(meter, &survey);
}
