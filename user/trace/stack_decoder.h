/* SPDX-License-Identifier: MIT */
/* Turns the tree of stacks in a block back into arrays of frames. */
#ifndef SEP_TRACE_STACK_DECODER_H
#define SEP_TRACE_STACK_DECODER_H

#include "trace/cursor.h"
#include "util/vec.h"

/* The index of an entry that stands for no stack. */
#define STACK_ABSENT UINT32_MAX

struct decoded_region {
	struct trace_mapping mapping;
	uint64_t last_offset;
	uint8_t mode;
};

struct decoded_frame {
	uint64_t offset;
	uint32_t region, callee;
};

struct decoded_node {
	uint32_t parent, frame;
	uint32_t first_entry; /* the number of the first whose stack this is, plus 1; or 0 */
	uint16_t depth;
	uint8_t root;
};

/* Start with zeros. It holds nothing from one block to the next but its memory. */
struct stack_decoder {
	VEC(struct trace_stack) entries;
	size_t nr_tickets;
	uint64_t lowest_ticket, highest_ticket;

	VEC(struct decoded_region) regions;
	VEC(struct decoded_frame) frames;
	VEC(struct decoded_node) nodes;
	VEC(uint32_t) entry_nodes;
	VEC(struct trace_frame) paths;
};

/* False if the body is malformed. In a block of later stacks, every entry has a ticket. */
bool stack_decoder_run(struct stack_decoder *decoder, struct cursor body, bool later);
void stack_decoder_free(struct stack_decoder *decoder);

#endif
