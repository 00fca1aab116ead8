/* SPDX-License-Identifier: MIT */
/* Turns the body of a samples block back into samples. */
#ifndef SEP_TRACE_SAMPLE_DECODER_H
#define SEP_TRACE_SAMPLE_DECODER_H

#include "trace/detail_decoder.h"
#include "trace/stack_decoder.h"

struct decoded_site {
	uint64_t page;
	uint32_t mapping;
	uint8_t event, mode;
};

/* Start with zeros. It holds nothing from one block to the next but its memory. */
struct sample_decoder {
	VEC(struct trace_thread) threads;
	VEC(struct trace_mapping) mappings;
	VEC(struct decoded_site) sites;
	struct stack_decoder stacks;
	struct detail_decoder details;
	VEC(struct trace_sample) samples; /* their strings point into the body */
	bool has_waits, has_details;
};

/* False if the body is malformed. */
bool sample_decoder_run(struct sample_decoder *decoder, struct cursor body);
/* How much memory it holds. */
size_t sample_decoder_bytes(const struct sample_decoder *decoder);
void sample_decoder_free(struct sample_decoder *decoder);

#endif
