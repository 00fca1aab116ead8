/* SPDX-License-Identifier: MIT */
/* Every stack of a page, in one tree for all events. A sample's source line is its last frame. */
#ifndef SEP_PAGE_STACKS_H
#define SEP_PAGE_STACKS_H

#include "analyze/call_tree.h"
#include "analyze/frames.h"

/* The first two of the lines. */
#define LINE_NONE 0
#define LINE_RARE 1

/* A line of the innermost inlined function, and the line of the symbol that leads to it. */
struct line_pair {
	uint32_t inner, outer;
};

/* What a row of the frames stands for. */
struct row_parts {
	uint32_t function, line;
};

/* Where the callers of an earlier sample led. */
struct walked_stack {
	uint64_t batch, process;
	struct lifetime lifetime;
	uint32_t node;
};

struct page_stacks {
	bool marks_cuts;
	struct call_tree tree;
	struct row_set functions; /* and marks */
	struct row_set lines; /* of which only file and line are set */
	VEC(struct line_pair) pairs;

	struct frames frames;
	struct u64map pair_indexes;
	VEC(struct row_parts) parts;
	struct walked_stack *walked; /* by the stack's index */
};

/* A frame of the tree is the index of a function or of a pair of lines, and a bit for which. */
static inline uint32_t frame_of_function(uint32_t function)
{
	return function << 1;
}

static inline bool frame_is_lines(uint32_t frame)
{
	return frame & 1;
}

static inline uint32_t frame_index(uint32_t frame)
{
	return frame >> 1;
}

uint32_t page_stacks_lines_frame(struct page_stacks *stacks, struct line_pair pair);

/* Start with zeros. With marks_cuts, a stack that is not whole begins with a mark that says why. */
void page_stacks_init(struct page_stacks *stacks, struct names *names, bool inlined,
		      bool marks_cuts);
void page_stacks_free(struct page_stacks *stacks);

/* The sample's node. Call frames_begin_batch() before each batch. */
uint32_t page_stacks_find(struct page_stacks *stacks, const struct trace_sample *sample);

#endif
