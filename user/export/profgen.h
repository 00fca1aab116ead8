/* SPDX-License-Identifier: MIT */
/* Branch records as llvm-profgen reads them: the text of perf script -F ip,brstack, with mappings. */
#ifndef SEP_EXPORT_PROFGEN_H
#define SEP_EXPORT_PROFGEN_H

#include "export/selection.h"

/* For the whole of a trace. The file gets the trace's owner and permissions. */
struct error *profgen_export(const char *trace_path, const char *output_path, bool with_events);

/*
 * Set the first two members and leave the rest zero. Read the trace with the surveyor, set out, call
 * profgen_begin, and read it again with the visitor. A failure to write stays in the stream.
 */
struct profgen {
	const struct selection *selection;
	bool with_events; /* each line begins with its event's name, as with -F event */
	FILE *out;

	uint64_t samples; /* that have branches */
	struct u64map files; /* by canonical module */
	struct u64map segments; /* of the modules that have them, by id */
	VEC(struct profgen_file *) placed; /* the busiest first */
};

struct trace_visitor profgen_surveyor(struct profgen *profgen);
/* Refuses a selection without branches. name is the trace's. */
struct error *profgen_check(const struct profgen *profgen, const char *name);
void profgen_begin(struct profgen *profgen);
struct trace_visitor profgen_visitor(struct profgen *profgen);
void profgen_free(struct profgen *profgen);

#endif
