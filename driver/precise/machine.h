/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_PRECISE_MACHINE_H
#define SEP_PRECISE_MACHINE_H

#include "../plan.h"

/* What this machine takes precise samples with. */
struct sep_precise {
	enum sep_precise_kind kind;
	const struct sep_engine *engine; /* NULL unless the driver knows this CPU's */
	u64 max_period;
};

extern struct sep_precise sep_precise;

/* After sep_pmu_probe(). */
void sep_precise_probe(void);
void sep_precise_describe(struct sep_info *info);
enum sep_precise_state sep_precise_state(void);

/* Whether the machine has all that the plan asks for. Touches no hardware. */
int sep_precise_check(const struct sep_plan *plan, struct sep_config *config);

/* Each fills in what it finds. The engine and the demands need a usable PMU. */
void sep_pebs_probe(struct sep_precise *precise);
void sep_ibs_probe(struct sep_precise *precise);

#endif
