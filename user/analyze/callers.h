/* SPDX-License-Identifier: MIT */
/* Counts samples under their callers: in a tree, or only in the totals of the rows. */
#ifndef SEP_ANALYZE_CALLERS_H
#define SEP_ANALYZE_CALLERS_H

#include "analyze/call_tree.h"
#include "analyze/frames.h"

#define CALLERS_NO_GROUP UINT32_MAX

/* Where the callers of an earlier sample in the batch led. */
struct known_stack {
	uint64_t process;
	struct lifetime lifetime;
	uint32_t index, event, group;
	uint32_t node; /* in a tree */

	/* Without one */
	uint32_t first, count; /* of its distinct rows in the list */
	uint64_t hints; /* a bit for each, by its lowest bits */
	struct amount amount; /* that their totals lack */
};

/* Set the first two members, and leave the rest zero. */
struct callers {
	struct frames *frames;
	struct call_tree *tree; /* or NULL */

	VEC(struct known_stack) known;
	VEC(uint32_t) last_by_index; /* the last one found for a stack's index, plus 1 */
	struct u64map known_by_hash;
	VEC(uint32_t) list;
	VEC(uint64_t) listed_in; /* for each row, the last walk that listed it */
	uint64_t walks;
};

/*
 * own are the rows of the sampled address. A group's row becomes the outermost frame. With marks,
 * a stack that is cut begins with one that says why.
 */
void callers_count(struct callers *callers, const struct trace_sample *sample,
		   struct address_rows own, uint32_t group, bool marks);
/* Call it after each batch of samples. */
void callers_settle(struct callers *callers);
void callers_free(struct callers *callers);

#endif
