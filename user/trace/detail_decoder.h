/* SPDX-License-Identifier: MIT */
/* Turns a block's streams of accesses and branches back into the details of its samples. */
#ifndef SEP_TRACE_DETAIL_DECODER_H
#define SEP_TRACE_DETAIL_DECODER_H

#include "trace/stack_decoder.h"

struct decoded_area {
	uint64_t base, last_offset;
	uint32_t module;
	uint8_t object;
};

struct decoded_edge {
	uint32_t first_branch; /* which has its ends */
	uint32_t next;
};

/* Start with zeros. It holds nothing from one block to the next but its memory. */
struct detail_decoder {
	VEC(struct trace_detail) entries;

	VEC(struct decoded_area) areas;
	VEC(struct trace_access) accesses;
	VEC(struct decoded_region) regions;
	VEC(struct decoded_edge) edges;
	VEC(struct trace_branch) branches;
};

/* False if the body is malformed. The entries point to the samples. */
bool detail_decoder_run(struct detail_decoder *decoder, struct cursor body,
			const struct trace_sample *samples, size_t count);
/* How much memory it holds. */
size_t detail_decoder_bytes(const struct detail_decoder *decoder);
void detail_decoder_free(struct detail_decoder *decoder);

#endif
