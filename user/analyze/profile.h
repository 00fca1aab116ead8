/* SPDX-License-Identifier: MIT */
/* Adds samples up. Its memory grows with the rows, and the stacks of a tree; not with the samples. */
#ifndef SEP_ANALYZE_PROFILE_H
#define SEP_ANALYZE_PROFILE_H

#include "analyze/callers.h"
#include "analyze/filter.h"
#include "analyze/groups.h"
#include "analyze/overview.h"
#include "analyze/timeline.h"

struct profile_request {
	enum profile_by by;
	bool as_stacks; /* rows are frames; a grouping that is not by code gives the outermost */
	bool inlined; /* inlined functions are frames of their own */
	struct names *names; /* finished */
	const struct core_map *core_types; /* needed only by core type */
	const char *host; /* needed only by host, and if merged */
	bool is_merged; /* from several traces: CPUs and tasks then have their hosts */
	bool of_waits; /* whoever reads the trace hands over its waits as the samples */
	struct filter *filter; /* or NULL */
	const struct timeline
		*timeline; /* or NULL; with one, only busy samples in its spans count */
};

/* An event's samples that passed the filter. */
struct profile_event {
	struct amount all;
	struct stack_ends stacks;
	uint64_t inlined_samples; /* that fell in inlined functions */
};

/* Set the request, leave the rest zero, read the trace with the visitor, then call profile_finish. */
struct profile {
	struct profile_request request;
	struct profile_event events[TRACE_MAX_EVENTS];
	bool has_stacks;

	/* In the end these two are left only with as_stacks. */
	struct frames frames;
	struct call_tree tree; /* of indexes of frames */
	struct rows rows; /* in the end: the frames by event, and the heaviest first */

	struct groups groups;
	struct callers callers;
};

/* For each of several traces, once the request has its core types and its host. */
struct trace_visitor profile_visitor(struct profile *profile);
void profile_finish(struct profile *profile);
void profile_free(struct profile *profile);

/* Drops the rows of the other events. */
void profile_keep_event(struct profile *profile, uint32_t event);

/* What the frames of the profile's stacks are. */
static inline enum profile_by profile_frame_kind(const struct profile_request *request)
{
	return request->as_stacks && !profile_by_is_code(request->by) ? PROFILE_BY_FUNCTION :
									request->by;
}

static inline bool profile_has_totals(const struct profile *profile)
{
	return profile->has_stacks && profile_by_is_code(profile_frame_kind(&profile->request));
}

#endif
