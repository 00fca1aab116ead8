/* SPDX-License-Identifier: MIT */
/* Precise samples, accesses and branch records: asking the driver for them, and reading them. */
#ifndef SEP_COLLECT_DRIVER_PRECISE_H
#define SEP_COLLECT_DRIVER_PRECISE_H

#include "collect/source.h"
#include "driver/uapi/sep.h"

#define SEP_SAMPLE_PARTS (SEP_SAMPLE_ORIGIN | SEP_SAMPLE_ACCESS | SEP_SAMPLE_BRANCHES)

/* Whether the session needs any of them. */
bool driver_precise_is_asked(const struct source_config *config);
/* Adds the flags for them to the session and its events, whose modes are settled. */
void driver_precise_ask(struct sep_config *session, struct sep_event *events,
			const struct source_config *config);

/* The error for a refusal that is about them, or else NULL. */
struct error *driver_precise_explain(const struct sep_config *session,
				     const struct source_config *config);
/* Whether perf may succeed after that refusal. False for any other. */
bool driver_precise_leaves_perf(const struct sep_config *session);
/* A clause for a record of type PRECISE_END. */
const char *driver_precise_end(uint64_t state);

/* Reads the parts that a sample has from offset on. False if they do not fit into its record. */
bool driver_detail_read(const struct sep_sample *sample, size_t offset,
			struct source_detail *detail);

#endif
