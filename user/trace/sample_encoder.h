/* SPDX-License-Identifier: MIT */
/* Gathers samples into the tables and columns of one block. */
#ifndef SEP_TRACE_SAMPLE_ENCODER_H
#define SEP_TRACE_SAMPLE_ENCODER_H

#include "trace/block_writer.h"

struct sample_encoder;

struct sample_encoder *sample_encoder_create(void);
void sample_encoder_destroy(struct sample_encoder *encoder);

/* Returns how many it took: fewer than count when the block is full. */
size_t sample_encoder_add(struct sample_encoder *encoder, const struct trace_sample *samples,
			  size_t count);

/* The same, and keeps their stacks. Do not go back to the other. */
size_t sample_encoder_add_stacks(struct sample_encoder *encoder, const struct trace_sample *samples,
				 size_t count);

/*
 * Adds the points after the first done, as samples like the last, until one needs anything new stated.
 * Returns how many are done then.
 */
size_t sample_encoder_repeat(struct sample_encoder *encoder, const struct trace_sample *last,
			     const struct trace_points *points, size_t done);

/* Ask before the sample is added, and then give it its detail. */
bool sample_encoder_has_detail_room(const struct sample_encoder *encoder);
void sample_encoder_add_detail(struct sample_encoder *encoder, const struct trace_detail *detail);

/* Writes the block, unless it is empty, and begins the next. */
void sample_encoder_write(struct sample_encoder *encoder, struct block_writer *out);

#endif
