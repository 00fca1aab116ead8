// SPDX-License-Identifier: GPL-2.0-only
/* Checks core events against the CPU, takes the lease, and works out each turn's registers. */
#include <linux/slab.h>
#include <linux/smp.h>

#include "../../pax/pax.h"
#include "registers.h"

struct survey {
	atomic64_t counters;
	atomic_t extras;
};

static int program_check(struct sep_program *program, u32 *culprit)
{
	u32 i;

	if (sep_pmu.state != SEP_PMU_USABLE)
		return -EOPNOTSUPP;
	for (i = 0; i < program->nr_events; i++) {
		program->demands[i] = sep_pmu_demands(&program->events[i]);
		if (!program->demands[i].slots) {
			*culprit = i;
			return -EINVAL;
		}
	}
	return 0;
}

static struct sep_schedule *program_schedule(const struct sep_program *program,
					     struct sep_slots busy, u32 *culprit)
{
	struct sep_wish *wishes = kcalloc(program->nr_events, sizeof(*wishes), GFP_KERNEL);
	struct sep_schedule *schedule;
	u32 i;

	if (!wishes)
		return ERR_PTR(-ENOMEM);
	for (i = 0; i < program->nr_events; i++) {
		const struct sep_core_event *event = &program->events[i];
		const struct sep_demands *demands = &program->demands[i];

		wishes[i].group = event->group;
		wishes[i].extra = event->extra;
		wishes[i].extra_slots = demands->extra_slots & ~busy.extras;
		if (wishes[i].extra_slots || !demands->extra_slots)
			wishes[i].slots =
				demands->slots & ~busy.counters & (event->counters ?: U64_MAX);
	}
	schedule = sep_schedule_create(wishes, program->nr_events, culprit);
	kfree(wishes);
	if (sep_pmu.has_turn_errata && !IS_ERR(schedule) && schedule->nr_turns > 1) {
		kfree(schedule);
		return ERR_PTR(-EOVERFLOW);
	}
	return schedule;
}

static bool turns_agree(const struct sep_turn *one, const struct sep_turn *other, u32 event)
{
	return one->slots[event] == other->slots[event] &&
	       one->extra_slots[event] == other->extra_slots[event];
}

static void program_fill_turn(struct sep_program *program, const struct sep_schedule *schedule,
			      u32 number)
{
	u32 i, count = schedule->nr_turns;
	const struct sep_turn *before = &schedule->turns[(number + count - 1) % count];
	const struct sep_turn *after = &schedule->turns[(number + 1) % count];
	const struct sep_turn *turn = &schedule->turns[number];
	struct sep_lineup *lineup = &program->turns[number];

	lineup->end = lineup->seats;
	for (i = 0; i < program->nr_events; i++) {
		const struct sep_core_event *event = &program->events[i];
		struct sep_seat *seat;
		u64 code = event->code[0];

		if (turn->slots[i] == SEP_NO_SLOT)
			continue;
		seat = lineup->end++;
		seat->event = i;
		seat->slot = turn->slots[i];
		seat->extra_slot = turn->extra_slots[i];
		seat->arrives = !turns_agree(turn, before, i);
		seat->leaves = !turns_agree(turn, after, i);
		if (seat->extra_slot != SEP_NO_SLOT) {
			code = (code & ~SEP_CODE_NAME) |
			       program->demands[i].extra_codes[seat->extra_slot];
			seat->extra = event->extra;
			program->used.extras |= BIT(seat->extra_slot);
		}
		seat->select =
			sep_select_encode(seat->slot, code, event->flags, program->interrupts);
		lineup->events |= BIT_ULL(i);
		program->used.counters |= BIT_ULL(seat->slot);
	}
}

/* A hypervisor may show a model without its extra registers, or without some of their bits. */
static int program_try_extras(const struct sep_program *program, u32 *culprit)
{
	const struct sep_seat *seat;
	u32 i;

	for (i = 0; i < program->nr_turns; i++) {
		for (seat = program->turns[i].seats; seat < program->turns[i].end; seat++) {
			if (seat->extra_slot != SEP_NO_SLOT && !sep_seat_try_extra(seat)) {
				*culprit = seat->event;
				return -EINVAL;
			}
		}
	}
	return 0;
}

static void cpu_survey(void *data)
{
	struct sep_slots busy = sep_registers_busy();
	struct survey *survey = data;

	atomic64_or(busy.counters, &survey->counters);
	atomic_or(busy.extras, &survey->extras);
}

static int program_arrange(struct sep_program *program, const struct cpumask *cpus, u32 *culprit)
{
	struct sep_schedule *schedule;
	struct survey survey = {};
	struct sep_slots busy;
	u32 i;

	on_each_cpu_mask(cpus, cpu_survey, &survey, true);
	busy.counters = atomic64_read(&survey.counters);
	busy.extras = atomic_read(&survey.extras);
	schedule = program_schedule(program, busy, culprit);
	if (IS_ERR(schedule))
		return PTR_ERR(schedule);
	program->nr_turns = schedule->nr_turns;
	program->turns = kvcalloc(program->nr_turns, sizeof(*program->turns), GFP_KERNEL_ACCOUNT);
	for (i = 0; program->turns && i < program->nr_turns; i++)
		program_fill_turn(program, schedule, i);
	kfree(schedule);
	return program->turns ? program_try_extras(program, culprit) : -ENOMEM;
}

int sep_program_claim(struct sep_program *program, const struct cpumask *cpus,
		      struct pax_holder *holder, u32 *culprit)
{
	struct sep_schedule *schedule;
	int err = program_check(program, culprit);

	if (err)
		return err;
	/* What can never fit is refused before the NMI watchdog is paused for it. */
	schedule = program_schedule(program, (struct sep_slots){}, culprit);
	if (IS_ERR(schedule))
		return PTR_ERR(schedule);
	kfree(schedule);

	program->lease = pax_lease_acquire(PAX_RESOURCE_CORE, PAX_HOLDER_SESSION, holder);
	if (IS_ERR(program->lease))
		return PTR_ERR(program->lease);
	err = program_arrange(program, cpus, culprit);
	if (err)
		sep_program_release(program);
	return err;
}

void sep_program_release(struct sep_program *program)
{
	kvfree(program->turns);
	pax_lease_release(program->lease);
}

enum sep_refusal sep_program_refusal(int err)
{
	switch (err) {
	case -EOPNOTSUPP:
		return SEP_REFUSAL_NO_PMU;
	case -EINVAL:
		return SEP_REFUSAL_EVENT;
	case -ENOSPC:
		return SEP_REFUSAL_COUNTERS;
	case -EOVERFLOW:
		return SEP_REFUSAL_TURNS;
	case -EBUSY:
		return SEP_REFUSAL_HELD;
	default:
		return SEP_REFUSAL_NONE;
	}
}
