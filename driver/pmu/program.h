/* SPDX-License-Identifier: GPL-2.0-only */
/* A sampling or counting session's core events, and the register values of each turn. */
#ifndef SEP_PMU_PROGRAM_H
#define SEP_PMU_PROGRAM_H

#include <linux/prandom.h>
#include <linux/time64.h>

#include "../schedule.h"
#include "pmu.h"

/* Eight general counters, the fixed ones that have an event code, and the metrics register. */
#define SEP_MAX_COUNTERS 13
#define SEP_MAX_SEATS (SEP_MAX_COUNTERS - 1 + SEP_MAX_METRICS)

/* Each CPU looks at its counters about this often, where no turn ends sooner. */
#define SEP_CHECK_INTERVAL_NS (100 * NSEC_PER_MSEC)
#define SEP_TURN_NS (2 * NSEC_PER_MSEC)

/* An event on a counter, for one turn. */
struct sep_seat {
	u64 select; /* of a fixed counter: its part of the control register */
	u64 extra;
	u8 event; /* in the program */
	u8 slot;
	u8 extra_slot; /* enum sep_extra_slot, or SEP_NO_SLOT */
	bool arrives; /* it was not there in the turn before */
	bool leaves; /* it is not there in the next */
};

/*
 * After the ordinary seats come those that need other handling. For sampling they are the precise
 * events and their companions. For counting they are the slots, and then the metrics of those.
 */
struct sep_lineup {
	u64 events; /* a bit for each, but for companions */
	struct sep_seat *end; /* of the ordinary seats */
	struct sep_seat *special_end;
	struct sep_seat seats[SEP_MAX_SEATS];
};

/* The turns that the CPUs of one core type go through. */
struct sep_rota {
	u64 absent_events; /* a bit for each that is in no turn */
	struct sep_slots used; /* in any turn */
	u32 nr_turns;
	struct sep_lineup *turns;
	struct sep_demands demands[SEP_MAX_COUNT_EVENTS];
};

struct sep_program {
	/* The caller fills these in. */
	bool interrupts;
	u32 nr_events;
	struct sep_core_event events[SEP_MAX_COUNT_EVENTS];

	/* From the claim to the release. A CPU that is offline now may need any rota. */
	struct pax_lease *lease;
	struct sep_rota rotas[SEP_PMU_TYPES];
};

/*
 * Takes the core lease, and shares out the counters that firmware leaves free on those CPUs.
 * *culprit is an event, or with -EIO an enum sep_pmu_fault.
 */
int sep_program_claim(struct sep_program *program, const struct cpumask *cpus,
		      struct pax_holder *holder, u32 *culprit);
void sep_program_release(struct sep_program *program);

/*
 * After the claim: tries the PMU on one CPU of each type. For a program that interrupts, an NMI
 * handler must be asking sep_trial_owns_nmi(). -EIO: *fault is an enum sep_pmu_fault.
 */
int sep_program_prove(const struct sep_program *program, const struct cpumask *cpus, u32 *fault);

/* What an error of the claim or the proof means. */
enum sep_refusal sep_program_refusal(int err);

/* With preemption off. */
static inline const struct sep_rota *sep_program_this_rota(const struct sep_program *program)
{
	return &program->rotas[sep_pmu_this_type()];
}

/* The time to a CPU's next tick. Turns vary by half, so that none keeps step with a workload. */
static inline u64 sep_rota_tick_ns(const struct sep_rota *rota, struct rnd_state *random)
{
	if (rota->nr_turns == 1)
		return SEP_CHECK_INTERVAL_NS;
	return SEP_TURN_NS / 2 + reciprocal_scale(prandom_u32_state(random), SEP_TURN_NS);
}

static inline const struct sep_lineup *sep_rota_next(const struct sep_rota *rota,
						     const struct sep_lineup *turn)
{
	return turn + 1 < rota->turns + rota->nr_turns ? turn + 1 : rota->turns;
}

#endif
