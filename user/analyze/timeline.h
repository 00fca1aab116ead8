/* SPDX-License-Identifier: MIT */
/* The machine's memory bandwidth over the time of a trace, and what counts as high. */
#ifndef SEP_ANALYZE_TIMELINE_H
#define SEP_ANALYZE_TIMELINE_H

#include "trace/reader.h"
#include "util/vec.h"

#define TIMELINE_MAX_BINS 12

struct timeline_span {
	uint64_t start_ns, end_ns;
	double mb_s;
};

/* What the user calls high. All zeros leaves it to the trace. */
struct timeline_level {
	bool is_given, is_percent; /* of the peak; else in MB/s */
	double value;
};

/* Start with zeros, read the trace with the visitor, then call timeline_finish. */
struct timeline {
	/* In order of time: the intervals that were counted, and neither too long nor slivers. */
	VEC(struct timeline_span) spans;
	uint64_t nr_long, long_ns;

	bool is_steady; /* no level was given and none stands out, so all of it counts as high */
	double high_mb_s; /* high is this or more; NAN if there are no spans */
	uint64_t high_ns, low_ns;

	double bin_mb_s; /* the histogram's bins are this wide, from zero on */
	uint64_t bins_ns[TIMELINE_MAX_BINS];
	size_t nr_bins;
};

struct trace_visitor timeline_visitor(struct timeline *timeline);
void timeline_finish(struct timeline *timeline, const struct timeline_level *level,
		     double peak_mb_s);
void timeline_free(struct timeline *timeline);

/* The span that holds a time, or NULL. It is quickest if that is guess, which may be NULL. */
const struct timeline_span *timeline_find(const struct timeline *timeline, uint64_t time_ns,
					  const struct timeline_span *guess);

#endif
