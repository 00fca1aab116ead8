/* SPDX-License-Identifier: MIT */
/* Asks the driver for a session, and explains a refusal. */
#ifndef SEP_COLLECT_DRIVER_SETUP_H
#define SEP_COLLECT_DRIVER_SETUP_H

#include "collect/source.h"
#include "driver/uapi/sep.h"

/*
 * Configures the open device fd, and fills in session for driver_source_create(). After an error,
 * session->refusal and session->holder say more.
 */
struct error *driver_configure(int fd, const struct sep_info *info, enum sep_source kind,
			       const struct source_config *config, struct sep_config *session);

/* Why the driver cannot use a PMU in this state. */
struct error *driver_explain_pmu(enum sep_pmu_state state);
/* A clause on what is wrong with it. */
const char *driver_pmu_fault(enum sep_pmu_fault fault);
/* After SEP_REFUSAL_BROKEN_PMU: makes info that of a machine without a PMU. */
void driver_disown_pmu(struct sep_info *info, enum sep_pmu_fault fault);
/* The refusals that read the same for sampling and for counting; NULL for any other. */
struct error *driver_explain_shared(enum sep_refusal refusal, uint32_t culprit,
				    const struct event *event);

#endif
