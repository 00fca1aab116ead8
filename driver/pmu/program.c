// SPDX-License-Identifier: GPL-2.0-only
/* Checks core events against the CPU, takes the lease, and works out each turn's registers. */
#include <linux/cpu.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "../../pax/pax.h"
#include "registers.h"
#include "trial.h"

struct survey {
	atomic64_t counters[SEP_PMU_TYPES];
	atomic_t extras[SEP_PMU_TYPES];
	bool faults;
};

struct extras_trial {
	const struct sep_rota *rota;
	const struct sep_seat *failed;
};

/* The register says how the slots were spent, and so means nothing without them. */
static bool program_has_slots_for(const struct sep_program *program,
				  const struct sep_core_event *metric)
{
	u32 i;

	for (i = 0; metric->group && i < program->nr_events; i++) {
		const struct sep_core_event *event = &program->events[i];

		if (event->code[SEP_TYPE_BIG] == SEP_CODE_INTEL_SLOTS &&
		    event->group == metric->group && event->flags == metric->flags)
			return true;
	}
	return false;
}

static bool program_can_count(const struct sep_program *program, const struct sep_core_event *event)
{
	if (!sep_pmu_can_count(event))
		return false;
	if (sep_pmu_demands(event, SEP_TYPE_BIG).slots & SEP_METRIC_SLOTS)
		return !program->interrupts && program_has_slots_for(program, event);
	return true;
}

static int program_check(struct sep_program *program, u32 *culprit)
{
	u32 i, type;

	if (sep_pmu.state != SEP_PMU_USABLE)
		return -EOPNOTSUPP;
	for (i = 0; i < program->nr_events; i++) {
		if (!program_can_count(program, &program->events[i])) {
			*culprit = i;
			return -EINVAL;
		}
		for (type = 0; type < sep_pmu.nr_types; type++) {
			struct sep_rota *rota = &program->rotas[type];

			rota->demands[i] = sep_pmu_demands(&program->events[i], type);
			if (!rota->demands[i].slots)
				rota->absent_events |= BIT_ULL(i);
		}
	}
	return 0;
}

static struct sep_schedule *program_schedule(const struct sep_program *program, u32 type,
					     struct sep_slots busy, u32 *culprit)
{
	struct sep_wish *wishes = kcalloc(program->nr_events, sizeof(*wishes), GFP_KERNEL);
	struct sep_schedule *schedule;
	u32 i;

	if (!wishes)
		return ERR_PTR(-ENOMEM);
	for (i = 0; i < program->nr_events; i++) {
		const struct sep_core_event *event = &program->events[i];
		const struct sep_demands *demands = &program->rotas[type].demands[i];
		u64 allowed = (event->counters ?: U64_MAX) | SEP_PSEUDO_SLOTS;

		wishes[i].absent = !demands->slots;
		wishes[i].group = event->group;
		wishes[i].extra = event->extra;
		wishes[i].extra_slots = demands->extra_slots & ~busy.extras;
		if (wishes[i].extra_slots || !demands->extra_slots)
			wishes[i].slots = demands->slots & ~busy.counters & allowed;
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

/* In the order of a lineup. */
enum seat_rank {
	RANK_ORDINARY,
	RANK_SPECIAL,
	RANK_PSEUDO,
	RANKS
};

static enum seat_rank program_rank(const struct sep_program *program, const struct sep_turn *turn,
				   u32 event)
{
	u32 i, slot = turn->slots[event];

	if (BIT_ULL(slot) & SEP_PSEUDO_SLOTS)
		return RANK_PSEUDO;
	if (program->events[event].flags & (SEP_EVENT_PRECISE | SEP_EVENT_COMPANION))
		return RANK_SPECIAL;
	for (i = 0; slot == SEP_SLOTS_SLOT && i < program->nr_events; i++)
		if (turn->slots[i] != SEP_NO_SLOT && BIT_ULL(turn->slots[i]) & SEP_METRIC_SLOTS)
			return RANK_SPECIAL;
	return RANK_ORDINARY;
}

/* Works out the registers of a seat that has its event and its slots. */
static void program_fill_seat(const struct sep_program *program, struct sep_rota *rota,
			      struct sep_seat *seat)
{
	const struct sep_core_event *event = &program->events[seat->event];
	const struct sep_demands *demands = &rota->demands[seat->event];
	/* PEBS interrupts for its buffer, and not for a counter. */
	bool interrupts =
		program->interrupts && !(event->flags & (SEP_EVENT_PRECISE | SEP_EVENT_COMPANION));
	u64 code = demands->code;

	if (BIT_ULL(seat->slot) & SEP_METRIC_SLOTS)
		rota->used.counters |= BIT_ULL(SEP_FIRST_METRIC_SLOT);
	if (BIT_ULL(seat->slot) & SEP_PSEUDO_SLOTS)
		return;
	if (seat->extra_slot != SEP_NO_SLOT) {
		code = (code & ~SEP_CODE_NAME) | demands->extra_codes[seat->extra_slot];
		seat->extra = event->extra;
		rota->used.extras |= BIT(seat->extra_slot);
	}
	seat->select = sep_select_encode(seat->slot, code, event->flags, interrupts);
	rota->used.counters |= BIT_ULL(seat->slot);
}

static void program_fill_turn(struct sep_program *program, u32 type,
			      const struct sep_schedule *schedule, u32 number)
{
	u32 i, rank, count = schedule->nr_turns;
	const struct sep_turn *before = &schedule->turns[(number + count - 1) % count];
	const struct sep_turn *after = &schedule->turns[(number + 1) % count];
	const struct sep_turn *turn = &schedule->turns[number];
	struct sep_rota *rota = &program->rotas[type];
	struct sep_lineup *lineup = &rota->turns[number];
	struct sep_seat *seat = lineup->seats;

	for (rank = 0; rank < RANKS; rank++) {
		for (i = 0; i < program->nr_events; i++) {
			if (turn->slots[i] == SEP_NO_SLOT || program_rank(program, turn, i) != rank)
				continue;
			seat->event = i;
			seat->slot = turn->slots[i];
			seat->extra_slot = turn->extra_slots[i];
			seat->arrives = !turns_agree(turn, before, i);
			seat->leaves = !turns_agree(turn, after, i);
			program_fill_seat(program, rota, seat++);
			if (!(program->events[i].flags & SEP_EVENT_COMPANION))
				lineup->events |= BIT_ULL(i);
		}
		if (rank == RANK_ORDINARY)
			lineup->end = seat;
	}
	lineup->special_end = seat;
}

/* A hypervisor may show a model without its extra registers, or without some of their bits. */
static void cpu_try_extras(void *data)
{
	struct extras_trial *trial = data;
	const struct sep_lineup *turn = trial->rota->turns;
	const struct sep_seat *seat;

	for (; turn < trial->rota->turns + trial->rota->nr_turns; turn++) {
		for (seat = turn->seats; seat < turn->special_end; seat++) {
			if (seat->extra_slot != SEP_NO_SLOT && !sep_seat_try_extra(seat)) {
				trial->failed = seat;
				return;
			}
		}
	}
}

static int program_try_extras(const struct sep_program *program, u32 type,
			      const struct cpumask *cpus, u32 *culprit)
{
	struct extras_trial trial = { .rota = &program->rotas[type] };

	if (trial.rota->used.extras)
		smp_call_function_single(sep_pmu_find_cpu(cpus, type), cpu_try_extras, &trial,
					 true);
	if (!trial.failed)
		return 0;
	*culprit = trial.failed->event;
	return -EINVAL;
}

static int program_fill_rota(struct sep_program *program, u32 type, struct sep_slots busy,
			     u32 *culprit)
{
	struct sep_schedule *schedule = program_schedule(program, type, busy, culprit);
	struct sep_rota *rota = &program->rotas[type];
	u32 i;

	if (IS_ERR(schedule))
		return PTR_ERR(schedule);
	rota->nr_turns = schedule->nr_turns;
	rota->turns = kvcalloc(rota->nr_turns, sizeof(*rota->turns), GFP_KERNEL_ACCOUNT);
	for (i = 0; rota->turns && i < rota->nr_turns; i++)
		program_fill_turn(program, type, schedule, i);
	kfree(schedule);
	return rota->turns ? 0 : -ENOMEM;
}

static void cpu_survey(void *data)
{
	u32 type = sep_pmu_this_type();
	struct survey *survey = data;
	struct sep_slots busy;

	if (!sep_registers_answer()) {
		WRITE_ONCE(survey->faults, true);
		return;
	}
	busy = sep_registers_busy();
	atomic64_or(busy.counters, &survey->counters[type]);
	atomic_or(busy.extras, &survey->extras[type]);
}

static int program_arrange(struct sep_program *program, const struct cpumask *cpus, u32 *culprit)
{
	struct survey survey = {};
	int err = 0;
	u32 type;

	on_each_cpu_mask(cpus, cpu_survey, &survey, true);
	if (survey.faults) {
		*culprit = SEP_PMU_FAULTS;
		return -EIO;
	}
	for (type = 0; !err && type < sep_pmu.nr_types; type++) {
		struct sep_slots busy = { atomic64_read(&survey.counters[type]),
					  atomic_read(&survey.extras[type]) };

		err = program_fill_rota(program, type, busy, culprit);
		if (!err)
			err = program_try_extras(program, type, cpus, culprit);
	}
	return err;
}

int sep_program_claim(struct sep_program *program, const struct cpumask *cpus,
		      struct pax_holder *holder, u32 *culprit)
{
	int err = program_check(program, culprit);
	u32 type;

	if (err)
		return err;
	/* What can never fit is refused before the NMI watchdog is paused for it. */
	for (type = 0; type < sep_pmu.nr_types; type++) {
		struct sep_schedule *schedule =
			program_schedule(program, type, (struct sep_slots){}, culprit);

		if (IS_ERR(schedule))
			return PTR_ERR(schedule);
		kfree(schedule);
	}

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
	u32 type;

	for (type = 0; type < sep_pmu.nr_types; type++)
		kvfree(program->rotas[type].turns);
	pax_lease_release(program->lease);
}

int sep_program_prove(const struct sep_program *program, const struct cpumask *cpus, u32 *fault)
{
	u32 type;

	*fault = SEP_PMU_SOUND;
	cpus_read_lock();
	for (type = 0; !*fault && type < sep_pmu.nr_types; type++) {
		unsigned int cpu = sep_pmu_find_cpu(cpus, type);

		if (cpu < nr_cpu_ids && program->rotas[type].used.counters)
			*fault = sep_trial_run(cpu, program->interrupts);
	}
	cpus_read_unlock();
	return *fault ? -EIO : 0;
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
	case -EIO:
		return SEP_REFUSAL_BROKEN_PMU;
	default:
		return SEP_REFUSAL_NONE;
	}
}
