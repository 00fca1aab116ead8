/* SPDX-License-Identifier: MIT */
/* Precise samples, accesses and branch records: asking perf for them, and reading them. */
#ifndef SEP_COLLECT_PERF_DETAIL_H
#define SEP_COLLECT_PERF_DETAIL_H

#include <linux/perf_event.h>

#include "collect/nodes.h"
#include "events/events.h"
#include "trace/model.h"

/* What a sample's detail points into. */
struct perf_detail {
	struct source_detail found;
	struct source_stack stack;
	struct source_access access;
	struct source_branch branches[TRACE_MAX_BRANCHES];
};

/* Call these after perf_stack_ask(). modes are the session's SOURCE_BRANCHES_USER and _KERNEL. */
void perf_access_ask(struct perf_event_attr *attr, bool physical);
void perf_branches_ask(struct perf_event_attr *attr, uint32_t modes, enum source_stacks stacks);

/* The most bytes that they add to one of the event's samples. */
size_t perf_detail_size_max(const struct perf_event_attr *attr);

/*
 * Reads the words from at to end, which follow a sample's period. address is that of its data. A
 * part that is malformed is left out.
 */
void perf_detail_parse(const struct perf_event_attr *attr, const struct nodes *nodes,
		       uint64_t address, const uint64_t *at, const uint64_t *end,
		       struct perf_detail *detail);

/* The level and the flags that perf's description of an access stands for. */
void perf_access_decode(uint64_t word, struct source_access *access);

#endif
