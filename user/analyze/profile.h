/* SPDX-License-Identifier: MIT */
/* Adds samples up. Its memory grows with the distinct places and stacks, not with the samples. */
#ifndef SEP_ANALYZE_PROFILE_H
#define SEP_ANALYZE_PROFILE_H

#include "analyze/call_tree.h"
#include "analyze/filter.h"
#include "analyze/overview.h"
#include "analyze/timeline.h"

struct profile_request {
	enum profile_by by;
	bool as_stacks; /* rows are frames; a grouping that is not by code gives the outermost */
	bool inlined; /* inlined functions are frames of their own */
	struct names *names;
	const struct core_map *core_types; /* needed only by core type, in profile_finish */
	struct filter *filter; /* or NULL */
	const struct timeline
		*timeline; /* or NULL; with one, only busy samples in its spans count */
	uint64_t max_samples; /* later ones are ignored: a trace may grow between two readings */
};

/* An event's samples that passed the filter. */
struct profile_event {
	struct amount all;
	struct stack_ends stacks;
	uint64_t inlined_samples; /* that fell in inlined functions */
};

/* Where the callers of an earlier sample in the batch led. */
struct known_stack {
	uint64_t process, from_ns, until_ns;
	uint32_t index, event, group, node;
};

/*
 * Set the request, leave the rest zero, read the trace with the visitor, finish the names, then
 * call profile_finish. JIT code, tasks and a filter need the names finished before the reading.
 */
struct profile {
	struct profile_request request;
	struct profile_event events[TRACE_MAX_EVENTS];
	bool has_stacks;

	/* While reading, a frame is an address, since its name may come later. Then it is named. */
	struct row_set frames;
	struct call_tree tree; /* of indexes of frames */
	struct rows rows; /* in the end: the frames by event, and the heaviest first */

	VEC(void *) tasks;
	VEC(struct known_stack) known_stacks;
	struct u64map known_by_hash, labels_by_thread;
};

struct trace_visitor profile_visitor(struct profile *profile);
void profile_finish(struct profile *profile);
/* Leaves it as it was before the reading. */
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
