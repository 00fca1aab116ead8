// SPDX-License-Identifier: MIT
#include "trace/detail_decoder.h"

void detail_decoder_free(struct detail_decoder *decoder)
{
	vec_free(&decoder->entries);
	vec_free(&decoder->areas);
	vec_free(&decoder->accesses);
	vec_free(&decoder->regions);
	vec_free(&decoder->edges);
	vec_free(&decoder->branches);
}

size_t detail_decoder_bytes(const struct detail_decoder *decoder)
{
#define BYTES(vec) (decoder->vec.capacity * vec_item_size(&decoder->vec))
	return BYTES(entries) + BYTES(areas) + BYTES(accesses) + BYTES(regions) + BYTES(edges) +
	       BYTES(branches);
#undef BYTES
}

static uint8_t cursor_u8(struct cursor *cursor)
{
	return (uint8_t)cursor_below(cursor, UINT8_MAX + 1);
}

/* What is past a table's limit is left in its stream, which is then not used up. */
static void tables_decode(struct detail_decoder *decoder, struct cursor *streams)
{
	struct cursor *areas = &streams[STREAM_AREAS], *regions = &streams[STREAM_EDGE_REGIONS];

	while (areas->left && decoder->areas.count < BLOCK_MAX_SAMPLES) {
		struct decoded_area area = { .object = cursor_u8(areas) };

		area.module = cursor_u32(areas);
		area.base = cursor_number(areas);
		vec_push(&decoder->areas, area);
	}
	while (regions->left && decoder->regions.count < BLOCK_MAX_SAMPLES) {
		struct decoded_region region = { .mapping = cursor_mapping(regions) };

		region.mode = cursor_u8(regions);
		vec_push(&decoder->regions, region);
	}
}

/* NULL if the streams give none. */
static const struct trace_access *access_decode(struct detail_decoder *decoder,
						struct cursor *streams)
{
	struct cursor *areas = &streams[STREAM_ACCESS_AREAS];
	struct cursor *traits = &streams[STREAM_ACCESS_TRAITS];
	size_t index = cursor_below(areas, decoder->areas.count);
	struct trace_access *access;
	struct decoded_area *area;

	if (areas->failed)
		return NULL;
	area = &decoder->areas.items[index];
	area->last_offset += zigzag_decode(cursor_number(&streams[STREAM_ACCESS_OFFSETS]));
	access = &decoder->accesses.items[decoder->accesses.count++];
	*access = (struct trace_access){ .address = area->base + area->last_offset,
					 .offset = area->last_offset,
					 .module = area->module,
					 .latency = cursor_u32(&streams[STREAM_LATENCIES]),
					 .object = area->object };
	access->kind = cursor_u8(traits);
	access->level = cursor_u8(traits);
	access->flags = cursor_u8(traits);
	access->node = cursor_u32(traits) - 1;
	access->cpu_node = cursor_u32(traits) - 1;
	return access;
}

static bool end_decode(struct detail_decoder *decoder, struct cursor *in, struct trace_frame *end)
{
	size_t index = cursor_below(in, decoder->regions.count);
	struct decoded_region *region;

	if (in->failed)
		return false;
	region = &decoder->regions.items[index];
	region->last_offset += zigzag_decode(cursor_number(in));
	*end = (struct trace_frame){ region->last_offset - region->mapping.file_offset +
					     region->mapping.start,
				     &region->mapping, region->mode };
	return true;
}

/* Adds the branch that comes after one on the edge last. Returns its own edge, or 0 for none. */
static uint32_t branch_decode(struct detail_decoder *decoder, struct cursor *streams, uint32_t last)
{
	struct cursor *codes = &streams[STREAM_BRANCHES];
	uint64_t code = cursor_below(codes, BRANCH_AS_BEFORE + decoder->edges.count);
	uint64_t outcome =
		cursor_below(&streams[STREAM_OUTCOMES], (UINT16_MAX + 1) << PREDICTION_BITS);
	uint32_t number = code == BRANCH_AS_BEFORE ? decoder->edges.items[last].next :
						     (uint32_t)code - BRANCH_AS_BEFORE;
	struct trace_branch *branches = decoder->branches.items, branch;

	if (codes->failed || !number)
		return 0;
	if (code != BRANCH_NEW_EDGE) {
		branch = branches[decoder->edges.items[number].first_branch];
	} else if (end_decode(decoder, &streams[STREAM_EDGES], &branch.from) &&
		   end_decode(decoder, &streams[STREAM_EDGES], &branch.to)) {
		number = (uint32_t)decoder->edges.count;
		vec_push(&decoder->edges,
			 (struct decoded_edge){ (uint32_t)decoder->branches.count, 0 });
	} else {
		return 0;
	}
	branch.cycles = (uint16_t)(outcome >> PREDICTION_BITS);
	branch.prediction = outcome % (1U << PREDICTION_BITS);
	branches[decoder->branches.count++] = branch;
	decoder->edges.items[last].next = number;
	return number;
}

static bool entry_decode(struct detail_decoder *decoder, struct cursor *streams,
			 const struct trace_sample *sample)
{
	uint64_t content = cursor_below(&streams[STREAM_CONTENTS], 2 * TRACE_MAX_BRANCHES + 2);
	struct trace_detail detail = {
		.sample = sample,
		.access = content & 1 ? access_decode(decoder, streams) : NULL,
		.branches = decoder->branches.items + decoder->branches.count,
		.nr_branches = (uint32_t)content >> 1,
	};

	if (!content || event_is_wait(sample->event) ||
	    decoder->branches.count + detail.nr_branches > BLOCK_MAX_BRANCHES)
		return false;
	for (uint32_t i = 0, last = 0; i < detail.nr_branches; i++) {
		last = branch_decode(decoder, streams, last);
		if (!last)
			return false;
	}
	vec_push(&decoder->entries, detail);
	return true;
}

bool detail_decoder_run(struct detail_decoder *decoder, struct cursor body,
			const struct trace_sample *samples, size_t count)
{
	struct cursor streams[NR_DETAIL_STREAMS], *distances = &streams[STREAM_DISTANCES];

	decoder->entries.count = decoder->areas.count = decoder->accesses.count = 0;
	decoder->regions.count = decoder->edges.count = decoder->branches.count = 0;
	if (!cursor_streams(body, RECORD_DETAIL_STREAMS, streams, NR_DETAIL_STREAMS))
		return false;
	tables_decode(decoder, streams);
	/* Entries point into these, so they must not move. Each takes a byte of its stream. */
	vec_reserve(&decoder->accesses, MIN(streams[STREAM_ACCESS_AREAS].left, count));
	vec_reserve(&decoder->branches, MIN(streams[STREAM_BRANCHES].left, BLOCK_MAX_BRANCHES));
	vec_push(&decoder->edges, (struct decoded_edge){ 0 });
	for (size_t at = 0; distances->left; at++) {
		at += cursor_below(distances, count - at);
		if (distances->failed || !entry_decode(decoder, streams, &samples[at]))
			return false;
	}
	return cursors_are_used_up(streams, NR_DETAIL_STREAMS);
}
