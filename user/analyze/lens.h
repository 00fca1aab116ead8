/* SPDX-License-Identifier: MIT */
/*
 * What the analyses of accesses, branches and top-down share: which samples count, for how much,
 * and in which row. Unlike a profile's, their rows hold all events together.
 */
#ifndef SEP_ANALYZE_LENS_H
#define SEP_ANALYZE_LENS_H

#include "analyze/filter.h"
#include "analyze/groups.h"
#include "analyze/overview.h"

#define LENS_ALL_EVENTS UINT32_MAX

struct lens_trace {
	const struct overview *preview; /* finished; it need not have seen the samples */
	uint32_t event; /* the only one that counts, or LENS_ALL_EVENTS */
};

struct lens_request {
	struct names *names; /* finished. Its trace is an index into traces */
	const struct lens_trace *traces;
	size_t nr_traces;
	struct filter *filter; /* or NULL */
	enum profile_by by;
	bool inlined;
	bool of_all_events; /* whatever the traces' own say */
};

/* Set the request, and leave the rest zero. */
struct lens {
	struct lens_request request;
	struct frames frames; /* which has the rows */
	struct groups groups;

	const struct lens_trace *trace; /* the one at hand */
	double scales[TRACE_MAX_EVENTS]; /* from its weights to the whole time */
};

/* What an event's weights are to be multiplied by for the whole time; NAN if that is unknown. */
double event_scale(const struct event_overview *event);

/* Call it before each batch of samples or details. */
void lens_begin_batch(struct lens *lens);
/* Call it before the rows are read. */
void lens_finish(struct lens *lens);
void lens_free(struct lens *lens);

static inline struct trace_frame sample_frame(const struct trace_sample *sample)
{
	return (struct trace_frame){ sample->address, sample->mapping, sample->mode };
}

/* An event whose turns are not known counts as if it had had them all. */
static inline double lens_weight(const struct lens *lens, const struct trace_sample *sample)
{
	return (double)sample->weight * lens->scales[sample->event];
}

/* For these two, frame is the code in question: the sample's own, or the source of a branch. */
bool lens_admits(struct lens *lens, const struct trace_sample *sample,
		 const struct trace_frame *frame);
uint32_t lens_row(struct lens *lens, const struct trace_sample *sample,
		  const struct trace_frame *frame);

/* Makes a vector of sums long enough for an index, and gives that item. New ones are zeros. */
#define vec_at(vec, index)                                           \
	({                                                           \
		size_t index_ = (index);                             \
		while ((vec)->count <= index_)                       \
			vec_push(vec, (typeof(*(vec)->items)){ 0 }); \
		&(vec)->items[index_];                               \
	})

#endif
