// SPDX-License-Identifier: MIT
#include "trace/stack_encoder.h"

#include "util/u64map.h"
#include "util/vec.h"

/* With what samples may take, this keeps a block well under BLOCK_MAX_SIZE. */
#define MAX_STREAM_BYTES (1U << 20)

#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

struct region {
	struct trace_mapping mapping;
	uint8_t mode;
	uint64_t last_offset;
};

struct frame {
	uint64_t offset;
	uint32_t region;
	uint32_t callee; /* the frame that last hung below this one; 0 for none */
};

struct stack_encoder {
	struct buffer streams[NR_STACK_STREAMS];
	VEC(struct region) regions;
	VEC(struct frame) frames; /* the first stands for what is above an outermost frame */
	VEC(bool) node_is_stack;
	struct u64map region_by_hash, frame_by_hash, node_by_edge;
	size_t count, total_depth;
	uint64_t ticket;

	/* The last entry's nodes by depth, from its root on. */
	uint32_t depth;
	struct step {
		uint32_t node, frame;
	} path[TRACE_MAX_FRAMES + 1];
};

static void encoder_reset(struct stack_encoder *encoder)
{
	u64map_clear(&encoder->region_by_hash);
	u64map_clear(&encoder->frame_by_hash);
	u64map_clear(&encoder->node_by_edge);
	encoder->regions.count = encoder->frames.count = encoder->node_is_stack.count = 0;
	encoder->count = encoder->total_depth = 0;
	encoder->ticket = 0;
	encoder->depth = 0;
	vec_push(&encoder->frames, (struct frame){ 0 });
	while (encoder->node_is_stack.count < STACK_ROOTS)
		vec_push(&encoder->node_is_stack, false);
}

struct stack_encoder *stack_encoder_create(void)
{
	struct stack_encoder *encoder = xcalloc(1, sizeof(*encoder));

	encoder_reset(encoder);
	return encoder;
}

void stack_encoder_destroy(struct stack_encoder *encoder)
{
	if (!encoder)
		return;
	for (size_t i = 0; i < NR_STACK_STREAMS; i++)
		vec_free(&encoder->streams[i]);
	vec_free(&encoder->regions);
	vec_free(&encoder->frames);
	vec_free(&encoder->node_is_stack);
	u64map_free(&encoder->region_by_hash);
	u64map_free(&encoder->frame_by_hash);
	u64map_free(&encoder->node_by_edge);
	free(encoder);
}

bool stack_encoder_has_room(const struct stack_encoder *encoder)
{
	size_t bytes = 0;

	for (size_t i = 0; i < NR_STACK_STREAMS; i++)
		bytes += encoder->streams[i].count;
	return bytes < MAX_STREAM_BYTES &&
	       encoder->total_depth + TRACE_MAX_FRAMES <= BLOCK_MAX_FRAMES &&
	       encoder->regions.count + TRACE_MAX_FRAMES <= BLOCK_MAX_SAMPLES;
}

size_t stack_encoder_count(const struct stack_encoder *encoder)
{
	return encoder->count;
}

static bool region_holds(const struct region *region, const struct trace_frame *frame)
{
	const struct trace_mapping *a = &region->mapping, *b = frame->mapping;

	return a->module == b->module && a->start == b->start && a->file_offset == b->file_offset &&
	       a->unmapped == b->unmapped && region->mode == frame->mode;
}

/* By content: a mapping's slot belongs to the table of the samples. */
static uint32_t region_find(struct stack_encoder *encoder, const struct trace_frame *frame)
{
	const struct trace_mapping *mapping = frame->mapping;
	struct buffer *out = &encoder->streams[STREAM_REGIONS];
	uint64_t hash = (mapping->start + mapping->module) * HASH_FACTOR + mapping->file_offset;
	struct u64map_entry *entry;

	for (; (entry = u64map_find(&encoder->region_by_hash, hash)); hash++)
		if (region_holds(&encoder->regions.items[entry->value], frame))
			return (uint32_t)entry->value;
	u64map_insert(&encoder->region_by_hash, hash)->value = encoder->regions.count;
	vec_push(&encoder->regions, (struct region){ .mapping = *mapping, .mode = frame->mode });
	buffer_put_mapping(out, mapping);
	buffer_put_number(out, frame->mode);
	return (uint32_t)encoder->regions.count - 1;
}

static void frame_state(struct stack_encoder *encoder, const struct trace_frame *frame,
			uint32_t caller)
{
	struct frame new = { trace_frame_offset(frame), region_find(encoder, frame), 0 };
	struct region *region = &encoder->regions.items[new.region];
	uint32_t sibling = encoder->frames.items[caller].callee;
	uint64_t base = region->last_offset;

	/* What one call reaches is mostly one function. */
	if (sibling && encoder->frames.items[sibling].region == new.region)
		base = encoder->frames.items[sibling].offset;
	buffer_put_number(&encoder->streams[STREAM_FRAME_REGIONS], new.region);
	buffer_put_number(&encoder->streams[STREAM_FRAME_OFFSETS],
			  zigzag_encode(new.offset - base));
	region->last_offset = new.offset;
	vec_push(&encoder->frames, new);
}

static uint32_t frame_find(struct stack_encoder *encoder, const struct trace_frame *frame,
			   uint32_t caller)
{
	uint64_t hash =
		(frame->address + frame->mapping->start * 2) * HASH_FACTOR + frame->mapping->module;
	struct u64map_entry *entry;

	for (; (entry = u64map_find(&encoder->frame_by_hash, hash)); hash++) {
		const struct frame *known = &encoder->frames.items[entry->value];

		if (known->offset == trace_frame_offset(frame) &&
		    region_holds(&encoder->regions.items[known->region], frame))
			return (uint32_t)entry->value;
	}
	u64map_insert(&encoder->frame_by_hash, hash)->value = encoder->frames.count;
	frame_state(encoder, frame, caller);
	return (uint32_t)encoder->frames.count - 1;
}

static void call_state(struct stack_encoder *encoder, uint32_t caller, uint32_t frame, bool is_new)
{
	uint32_t *callee = &encoder->frames.items[caller].callee;
	uint64_t code = frame == *callee ? CALL_AS_BEFORE : CALL_AS_BEFORE + frame;

	buffer_put_number(&encoder->streams[STREAM_CALLS], is_new ? CALL_NEW_FRAME : code);
	*callee = frame;
}

static void path_add(struct stack_encoder *encoder, const struct trace_frame *frames,
		     uint32_t depth, uint32_t root, uint32_t kept)
{
	uint32_t node, base, caller, added = 0;

	if (root != encoder->path[0].node || kept > MIN(depth, encoder->depth))
		kept = 0;
	encoder->path[0].node = root;
	encoder->depth = depth;
	base = node = encoder->path[kept].node;
	caller = encoder->path[kept].frame;
	for (uint32_t i = depth - kept; i--;) {
		size_t known_frames = encoder->frames.count;
		uint32_t frame = frame_find(encoder, &frames[i], caller);
		struct u64map_entry *edge =
			u64map_insert(&encoder->node_by_edge, (uint64_t)node << 32 | frame);

		if (edge->value) {
			base = (uint32_t)edge->value;
		} else {
			edge->value = encoder->node_is_stack.count;
			vec_push(&encoder->node_is_stack, false);
			call_state(encoder, caller, frame, frame == known_frames);
			added++;
		}
		node = (uint32_t)edge->value;
		caller = frame;
		encoder->path[depth - i] = (struct step){ node, frame };
	}
	if (!encoder->node_is_stack.items[node])
		encoder->total_depth += depth;
	encoder->node_is_stack.items[node] = true;
	buffer_put_number(&encoder->streams[STREAM_BASES], base);
	buffer_put_number(&encoder->streams[STREAM_LENGTHS], added);
	encoder->count++;
}

static void ticket_add(struct stack_encoder *encoder, uint64_t ticket)
{
	buffer_put_number(&encoder->streams[STREAM_TICKETS],
			  zigzag_encode(ticket - encoder->ticket));
	encoder->ticket = ticket;
}

void stack_encoder_add(struct stack_encoder *encoder, const struct trace_stack *stack)
{
	if (!stack) {
		path_add(encoder, NULL, 0, STACK_ROOT_NONE, 0);
	} else if (stack->count > TRACE_MAX_FRAMES) {
		path_add(encoder, stack->frames, TRACE_MAX_FRAMES, TRACE_STACK_TOO_DEEP, 0);
	} else {
		path_add(encoder, stack->frames, stack->count,
			 stack->end < STACK_ROOT_NONE ? stack->end : TRACE_STACK_BROKEN,
			 stack->kept);
		if (stack->end == TRACE_STACK_PENDING)
			ticket_add(encoder, stack->ticket);
	}
}

void stack_encoder_repeat(struct stack_encoder *encoder, size_t count)
{
	buffer_put_numbers(&encoder->streams[STREAM_BASES], encoder->path[encoder->depth].node,
			   count);
	buffer_put_numbers(&encoder->streams[STREAM_LENGTHS], 0, count);
	encoder->count += count;
}

void stack_encoder_add_later(struct stack_encoder *encoder, uint64_t ticket,
			     const struct trace_stack *stack)
{
	if (stack->end == TRACE_STACK_PENDING)
		return;
	stack_encoder_add(encoder, stack);
	ticket_add(encoder, ticket);
}

size_t stack_encoder_size(const struct stack_encoder *encoder)
{
	return streams_size(RECORD_STACK_STREAMS, encoder->streams, NR_STACK_STREAMS);
}

void stack_encoder_move(struct stack_encoder *encoder, struct block_writer *out)
{
	block_move_streams(out, RECORD_STACK_STREAMS, encoder->streams, NR_STACK_STREAMS);
	encoder_reset(encoder);
}
