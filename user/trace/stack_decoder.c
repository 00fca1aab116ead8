// SPDX-License-Identifier: MIT
#include "trace/stack_decoder.h"

void stack_decoder_free(struct stack_decoder *decoder)
{
	vec_free(&decoder->entries);
	vec_free(&decoder->regions);
	vec_free(&decoder->frames);
	vec_free(&decoder->nodes);
	vec_free(&decoder->entry_nodes);
	vec_free(&decoder->paths);
}

static bool regions_decode(struct stack_decoder *decoder, struct cursor *in)
{
	while (in->left && decoder->regions.count < BLOCK_MAX_SAMPLES) {
		struct decoded_region region = { .mapping = cursor_mapping(in) };

		region.mode = (uint8_t)cursor_below(in, UINT8_MAX + 1);
		vec_push(&decoder->regions, region);
	}
	return !in->left && !in->failed;
}

/* These two return the frame's number, or 0 if the streams give none. */
static uint32_t frame_decode(struct stack_decoder *decoder, struct cursor *streams,
			     uint32_t sibling)
{
	struct cursor *regions = &streams[STREAM_FRAME_REGIONS];
	struct decoded_frame frame = { 0 };
	struct decoded_region *region;

	frame.region = (uint32_t)cursor_below(regions, decoder->regions.count);
	if (regions->failed)
		return 0;
	region = &decoder->regions.items[frame.region];
	if (sibling && decoder->frames.items[sibling].region == frame.region)
		frame.offset = decoder->frames.items[sibling].offset;
	else
		frame.offset = region->last_offset;
	frame.offset += zigzag_decode(cursor_number(&streams[STREAM_FRAME_OFFSETS]));
	region->last_offset = frame.offset;
	vec_push(&decoder->frames, frame);
	return (uint32_t)decoder->frames.count - 1;
}

static uint32_t call_decode(struct stack_decoder *decoder, struct cursor *streams, uint32_t caller)
{
	uint64_t code =
		cursor_below(&streams[STREAM_CALLS], CALL_AS_BEFORE + decoder->frames.count);
	uint32_t frame = decoder->frames.items[caller].callee;

	if (streams[STREAM_CALLS].failed)
		return 0;
	if (code == CALL_NEW_FRAME)
		frame = frame_decode(decoder, streams, frame);
	else if (code != CALL_AS_BEFORE)
		frame = (uint32_t)code - CALL_AS_BEFORE;
	decoder->frames.items[caller].callee = frame;
	return frame;
}

/* Adds the nodes of the next entry, and the depth of its stack if that is a new one. */
static bool path_decode(struct stack_decoder *decoder, struct cursor *streams, size_t *total_depth)
{
	uint32_t at = (uint32_t)cursor_below(&streams[STREAM_BASES], decoder->nodes.count);
	struct decoded_node node = decoder->nodes.items[at];
	uint64_t added = cursor_below(&streams[STREAM_LENGTHS], TRACE_MAX_FRAMES - node.depth + 1);

	if (added || !node.first_entry)
		*total_depth += node.depth + added;
	if (*total_depth > BLOCK_MAX_FRAMES || (added && at == STACK_ROOT_NONE))
		return false;
	for (; added; added--) {
		node.frame = call_decode(decoder, streams, node.frame);
		if (!node.frame)
			return false;
		node.parent = at;
		node.depth++;
		node.first_entry = 0;
		at = (uint32_t)decoder->nodes.count;
		vec_push(&decoder->nodes, node);
	}
	vec_push(&decoder->entry_nodes, at);
	if (!node.first_entry)
		decoder->nodes.items[at].first_entry = (uint32_t)decoder->entry_nodes.count;
	return true;
}

/* There is room for its frames already, so that earlier ones do not move. */
static struct trace_stack path_expand(struct stack_decoder *decoder,
				      const struct decoded_node *node)
{
	struct trace_stack stack = {
		.frames = decoder->paths.items + decoder->paths.count,
		.count = node->depth,
		.end = node->root,
		.index = node->root == STACK_ROOT_NONE ? STACK_ABSENT : node->first_entry - 1,
	};

	for (; node->depth; node = &decoder->nodes.items[node->parent]) {
		const struct decoded_frame *frame = &decoder->frames.items[node->frame];
		struct decoded_region *region = &decoder->regions.items[frame->region];

		decoder->paths.items[decoder->paths.count++] =
			(struct trace_frame){ frame->offset - region->mapping.file_offset +
						      region->mapping.start,
					      &region->mapping, region->mode };
	}
	return stack;
}

static bool entries_expand(struct stack_decoder *decoder, struct cursor *tickets, bool later)
{
	uint64_t ticket = 0;

	for (size_t i = 0; i < decoder->entry_nodes.count; i++) {
		struct decoded_node *node = &decoder->nodes.items[decoder->entry_nodes.items[i]];
		struct trace_stack stack = node->first_entry == i + 1 ?
						   path_expand(decoder, node) :
						   decoder->entries.items[node->first_entry - 1];
		bool pending = stack.end == TRACE_STACK_PENDING;

		if (later && (pending || stack.index == STACK_ABSENT))
			return false;
		if (later || pending) {
			ticket += zigzag_decode(cursor_number(tickets));
			stack.ticket = ticket;
			decoder->lowest_ticket = MIN(decoder->lowest_ticket, ticket);
			decoder->highest_ticket = MAX(decoder->highest_ticket, ticket);
			decoder->nr_tickets++;
		}
		vec_push(&decoder->entries, stack);
	}
	return true;
}

static void decoder_reset(struct stack_decoder *decoder)
{
	decoder->entries.count = decoder->entry_nodes.count = decoder->paths.count = 0;
	decoder->regions.count = decoder->frames.count = decoder->nodes.count = 0;
	decoder->nr_tickets = 0;
	decoder->lowest_ticket = UINT64_MAX;
	decoder->highest_ticket = 0;
	vec_push(&decoder->frames, (struct decoded_frame){ 0 });
	for (uint8_t root = 0; root < STACK_ROOTS; root++)
		vec_push(&decoder->nodes, (struct decoded_node){ .root = root });
}

bool stack_decoder_run(struct stack_decoder *decoder, struct cursor body, bool later)
{
	struct cursor streams[NR_STACK_STREAMS];
	size_t total_depth = 0;

	decoder_reset(decoder);
	if (!cursor_streams(body, RECORD_STACK_STREAMS, streams, NR_STACK_STREAMS) ||
	    !regions_decode(decoder, &streams[STREAM_REGIONS]))
		return false;
	while (streams[STREAM_BASES].left)
		if (decoder->entry_nodes.count == BLOCK_MAX_SAMPLES ||
		    !path_decode(decoder, streams, &total_depth))
			return false;
	vec_reserve(&decoder->paths, total_depth);
	return entries_expand(decoder, &streams[STREAM_TICKETS], later) &&
	       cursors_are_used_up(streams, NR_STACK_STREAMS);
}
