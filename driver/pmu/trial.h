/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds out whether an advertised PMU works. Registers are left as they were found. */
#ifndef SEP_PMU_TRIAL_H
#define SEP_PMU_TRIAL_H

#include "pmu.h"

/*
 * Whether a general counter of this CPU keeps a value. One that someone has enabled is taken on
 * trust. Interrupts must be off, so that the kernel's perf cannot take it meanwhile.
 */
enum sep_pmu_fault sep_trial_counter(u32 slot);

/* What can be told without the lease, on this CPU. */
enum sep_pmu_fault sep_trial_glance(void);

/* Lets a counter of that CPU overflow. Sleeps; needs the core lease and the hotplug lock. */
enum sep_pmu_fault sep_trial_run(unsigned int cpu, bool interrupts);

/* In an NMI: whether the trial's counter explains it. */
bool sep_trial_owns_nmi(void);

#endif
