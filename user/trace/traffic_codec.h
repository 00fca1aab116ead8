/* SPDX-License-Identifier: MIT */
/* Intervals of memory traffic to a record and back. */
#ifndef SEP_TRACE_TRAFFIC_CODEC_H
#define SEP_TRACE_TRAFFIC_CODEC_H

#include "trace/buffer.h"
#include "trace/cursor.h"
#include "trace/reader.h"

/* Gathers intervals that follow each other into one record. All zeros is an empty one. */
struct traffic_encoder {
	struct buffer shape; /* what they have in common */
	struct buffer intervals;
	uint64_t start_us, end_us;
};

/* May first append what it has gathered to out. */
void traffic_encoder_add(struct traffic_encoder *encoder, const struct traffic_interval *interval,
			 struct buffer *out);
void traffic_encoder_write(struct traffic_encoder *encoder, struct buffer *out);
void traffic_encoder_free(struct traffic_encoder *encoder);

void traffic_visit(struct cursor *fields, const struct trace_visitor *visitor);

#endif
