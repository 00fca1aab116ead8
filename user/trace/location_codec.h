/* SPDX-License-Identifier: MIT */
/* Source locations to a block and back. */
#ifndef SEP_TRACE_LOCATION_CODEC_H
#define SEP_TRACE_LOCATION_CODEC_H

#include "trace/block_writer.h"
#include "trace/cursor.h"
#include "trace/reader.h"

struct location_encoder;

struct location_encoder *location_encoder_create(void);
void location_encoder_destroy(struct location_encoder *encoder);

/* Writes the block when that is full. False if the location is past a limit. */
bool location_encoder_add(struct location_encoder *encoder, const struct trace_location *location,
			  struct block_writer *out);
/* Writes the block, unless it is empty, and begins the next. */
void location_encoder_write(struct location_encoder *encoder, struct block_writer *out);

/* False if the body is malformed: try it on a visitor of zeros first. */
bool locations_visit(struct cursor body, const struct trace_visitor *visitor);

#endif
