/* SPDX-License-Identifier: MIT */
/* Gathers the memory accesses and the branches of one block's samples. */
#ifndef SEP_TRACE_DETAIL_ENCODER_H
#define SEP_TRACE_DETAIL_ENCODER_H

#include "trace/block_writer.h"

struct detail_encoder;

struct detail_encoder *detail_encoder_create(void);
/* NULL is allowed. */
void detail_encoder_destroy(struct detail_encoder *encoder);

/* For one more detail, however large. */
bool detail_encoder_has_room(const struct detail_encoder *encoder);
/* at is its sample's number in the block, and must rise. */
void detail_encoder_add(struct detail_encoder *encoder, size_t at,
			const struct trace_detail *detail);

/* What detail_encoder_move() will add to the open block: nothing, if there are no details. */
size_t detail_encoder_size(const struct detail_encoder *encoder);
void detail_encoder_move(struct detail_encoder *encoder, struct block_writer *out);

#endif
