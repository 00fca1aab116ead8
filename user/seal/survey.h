/* SPDX-License-Identifier: MIT */
/* What a trace lacks: the offsets without a name or a line, and the stacks that are pending. */
#ifndef SEP_SEAL_SURVEY_H
#define SEP_SEAL_SURVEY_H

#include "trace/reader.h"
#include "util/u64map.h"
#include "util/vec.h"

struct surveyed_range {
	uint64_t start, end;
};

struct surveyed_module {
	struct trace_module stated; /* its strings are the two below */
	char *path, *why_unnamed;
	struct u64map samples_by_offset; /* 0 at one that is only a caller */
	struct u64map located;
	struct u64map data_offsets; /* of accesses */
	struct u64map variables,
		segments; /* the starts of the symbols of data: with a name, without */
	VEC(struct surveyed_range) named; /* sorted and apart, after survey_finish() */
};

struct surveyed_ticket {
	uint64_t ticket;
};

/* Start with zeros, read the trace with the visitor, then call survey_finish(). */
struct survey {
	struct u64map modules; /* by id */
	VEC(struct surveyed_ticket) pending;
	uint64_t start_ns;
	uint64_t unmapped_samples;
};

struct trace_visitor survey_visitor(struct survey *survey);
void survey_finish(struct survey *survey);
void survey_free(struct survey *survey);

/* Notes that the stack's frames want names. */
void survey_add_frames(struct survey *survey, const struct trace_stack *stack);
bool survey_is_pending(const struct survey *survey, uint64_t wanted);

/* False if a symbol covers the offset. Else gives all the room that there is around it. */
bool survey_find_gap(const struct surveyed_module *module, uint64_t offset,
		     struct surveyed_range *gap);

#endif
