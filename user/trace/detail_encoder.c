// SPDX-License-Identifier: MIT
#include "trace/detail_encoder.h"

#include "util/u64map.h"
#include "util/vec.h"

/* With what samples and stacks may take, this keeps a block well under BLOCK_MAX_SIZE. */
#define MAX_STREAM_BYTES (1U << 20)

#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

/* What the accesses to one mapping share. */
struct area {
	uint64_t base; /* the address of offset 0 */
	uint64_t last_offset;
	uint32_t module;
	uint8_t object;
};

struct region {
	struct trace_mapping mapping;
	uint64_t last_offset;
	uint8_t mode;
};

struct end {
	uint64_t address;
	uint32_t region;
};

struct edge {
	struct end from, to;
	uint32_t next; /* the edge that last came after this one; 0 for none */
};

struct detail_encoder {
	struct buffer streams[NR_DETAIL_STREAMS];
	VEC(struct area) areas;
	VEC(struct region) regions;
	VEC(struct edge) edges; /* the first stands before a sample's first branch */
	struct u64map area_by_hash, region_by_hash, edge_by_hash;
	size_t next_sample, nr_branches;
};

static void encoder_reset(struct detail_encoder *encoder)
{
	u64map_clear(&encoder->area_by_hash);
	u64map_clear(&encoder->region_by_hash);
	u64map_clear(&encoder->edge_by_hash);
	encoder->areas.count = encoder->regions.count = encoder->edges.count = 0;
	encoder->next_sample = encoder->nr_branches = 0;
	vec_push(&encoder->edges, (struct edge){ 0 });
}

struct detail_encoder *detail_encoder_create(void)
{
	struct detail_encoder *encoder = xcalloc(1, sizeof(*encoder));

	encoder_reset(encoder);
	return encoder;
}

void detail_encoder_destroy(struct detail_encoder *encoder)
{
	if (!encoder)
		return;
	for (size_t i = 0; i < NR_DETAIL_STREAMS; i++)
		vec_free(&encoder->streams[i]);
	vec_free(&encoder->areas);
	vec_free(&encoder->regions);
	vec_free(&encoder->edges);
	u64map_free(&encoder->area_by_hash);
	u64map_free(&encoder->region_by_hash);
	u64map_free(&encoder->edge_by_hash);
	free(encoder);
}

bool detail_encoder_has_room(const struct detail_encoder *encoder)
{
	size_t bytes = 0;

	for (size_t i = 0; i < NR_DETAIL_STREAMS; i++)
		bytes += encoder->streams[i].count;
	return bytes < MAX_STREAM_BYTES &&
	       encoder->nr_branches + TRACE_MAX_BRANCHES <= BLOCK_MAX_BRANCHES &&
	       encoder->regions.count + (size_t)2 * TRACE_MAX_BRANCHES <= BLOCK_MAX_SAMPLES;
}

static size_t area_find(struct detail_encoder *encoder, const struct trace_access *access)
{
	struct area new = { .base = access->address - access->offset,
			    .module = access->module,
			    .object = access->object };
	uint64_t hash = (new.base + new.module) * HASH_FACTOR + new.object;
	struct buffer *out = &encoder->streams[STREAM_AREAS];
	struct u64map_entry *entry;

	for (; (entry = u64map_find(&encoder->area_by_hash, hash)); hash++) {
		const struct area *known = &encoder->areas.items[entry->value];

		if (known->base == new.base && known->module == new.module &&
		    known->object == new.object)
			return entry->value;
	}
	u64map_insert(&encoder->area_by_hash, hash)->value = encoder->areas.count;
	vec_push(&encoder->areas, new);
	buffer_put_number(out, new.object);
	buffer_put_number(out, new.module);
	buffer_put_number(out, new.base);
	return encoder->areas.count - 1;
}

static void access_add(struct detail_encoder *encoder, const struct trace_access *access)
{
	struct buffer *traits = &encoder->streams[STREAM_ACCESS_TRAITS];
	size_t index = area_find(encoder, access);
	struct area *area = &encoder->areas.items[index];

	buffer_put_number(&encoder->streams[STREAM_ACCESS_AREAS], index);
	buffer_put_number(&encoder->streams[STREAM_ACCESS_OFFSETS],
			  zigzag_encode(access->offset - area->last_offset));
	area->last_offset = access->offset;
	buffer_put_number(traits, access->kind);
	buffer_put_number(traits, access->level);
	buffer_put_number(traits, access->flags);
	/* TRACE_NO_NODE becomes 0. */
	buffer_put_number(traits, (uint32_t)(access->node + 1));
	buffer_put_number(traits, (uint32_t)(access->cpu_node + 1));
	buffer_put_number(&encoder->streams[STREAM_LATENCIES], access->latency);
}

static bool region_holds(const struct region *region, const struct trace_frame *frame)
{
	const struct trace_mapping *a = &region->mapping, *b = frame->mapping;

	return a->module == b->module && a->start == b->start && a->file_offset == b->file_offset &&
	       a->unmapped == b->unmapped && region->mode == frame->mode;
}

static uint32_t region_find(struct detail_encoder *encoder, const struct trace_frame *frame)
{
	const struct trace_mapping *mapping = frame->mapping;
	struct buffer *out = &encoder->streams[STREAM_EDGE_REGIONS];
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

static struct end end_state(struct detail_encoder *encoder, const struct trace_frame *frame)
{
	struct end end = { frame->address, region_find(encoder, frame) };
	struct region *region = &encoder->regions.items[end.region];
	uint64_t offset = trace_frame_offset(frame);

	buffer_put_number(&encoder->streams[STREAM_EDGES], end.region);
	buffer_put_number(&encoder->streams[STREAM_EDGES],
			  zigzag_encode(offset - region->last_offset));
	region->last_offset = offset;
	return end;
}

static bool edge_is(const struct detail_encoder *encoder, uint32_t number,
		    const struct trace_branch *branch)
{
	const struct edge *edge = &encoder->edges.items[number];

	return edge->from.address == branch->from.address &&
	       edge->to.address == branch->to.address &&
	       region_holds(&encoder->regions.items[edge->from.region], &branch->from) &&
	       region_holds(&encoder->regions.items[edge->to.region], &branch->to);
}

/* Returns the code for the stream of branches, and the edge in *number. */
static uint64_t edge_find(struct detail_encoder *encoder, const struct trace_branch *branch,
			  uint32_t *number)
{
	uint64_t hash = (branch->from.address + branch->from.mapping->module) * HASH_FACTOR +
			branch->to.address;
	struct u64map_entry *entry;
	struct edge new = { 0 };

	for (hash *= HASH_FACTOR; (entry = u64map_find(&encoder->edge_by_hash, hash)); hash++) {
		*number = (uint32_t)entry->value;
		if (edge_is(encoder, *number, branch))
			return BRANCH_AS_BEFORE + *number;
	}
	*number = (uint32_t)encoder->edges.count;
	u64map_insert(&encoder->edge_by_hash, hash)->value = *number;
	new.from = end_state(encoder, &branch->from);
	new.to = end_state(encoder, &branch->to);
	vec_push(&encoder->edges, new);
	return BRANCH_NEW_EDGE;
}

static void branches_add(struct detail_encoder *encoder, const struct trace_branch *branches,
			 uint32_t count)
{
	uint32_t last = 0;

	for (const struct trace_branch *branch = branches; count; branch++, count--) {
		uint32_t number = encoder->edges.items[last].next;
		uint64_t code = number && edge_is(encoder, number, branch) ?
					BRANCH_AS_BEFORE :
					edge_find(encoder, branch, &number);
		uint8_t prediction = branch->prediction >> PREDICTION_BITS ? 0 : branch->prediction;

		buffer_put_number(&encoder->streams[STREAM_BRANCHES], code);
		buffer_put_number(&encoder->streams[STREAM_OUTCOMES],
				  (uint64_t)branch->cycles << PREDICTION_BITS | prediction);
		encoder->edges.items[last].next = number;
		encoder->nr_branches++;
		last = number;
	}
}

void detail_encoder_add(struct detail_encoder *encoder, size_t at,
			const struct trace_detail *detail)
{
	uint32_t nr_branches = MIN(detail->nr_branches, TRACE_MAX_BRANCHES);

	buffer_put_number(&encoder->streams[STREAM_DISTANCES], at - encoder->next_sample);
	buffer_put_number(&encoder->streams[STREAM_CONTENTS], nr_branches << 1 | !!detail->access);
	encoder->next_sample = at + 1;
	if (detail->access)
		access_add(encoder, detail->access);
	branches_add(encoder, detail->branches, nr_branches);
}

size_t detail_encoder_size(const struct detail_encoder *encoder)
{
	return encoder->next_sample ?
		       streams_size(RECORD_DETAIL_STREAMS, encoder->streams, NR_DETAIL_STREAMS) :
		       0;
}

void detail_encoder_move(struct detail_encoder *encoder, struct block_writer *out)
{
	if (!encoder->next_sample)
		return;
	block_move_streams(out, RECORD_DETAIL_STREAMS, encoder->streams, NR_DETAIL_STREAMS);
	encoder_reset(encoder);
}
