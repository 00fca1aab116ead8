/* SPDX-License-Identifier: MIT */
/* Blocks that have been read and wait their turn. Other cores decode the samples meanwhile. */
#ifndef SEP_TRACE_BLOCK_QUEUE_H
#define SEP_TRACE_BLOCK_QUEUE_H

#include <zstd.h>

#include "trace/block_reader.h"
#include "trace/sample_decoder.h"

struct decoded_samples {
	struct buffer body;
	struct sample_decoder decoder;
	bool is_sound;
};

struct queued_block {
	struct block block;
	uint64_t end_offset; /* in the file */
	struct decoded_samples *samples; /* if they were asked for */
};

struct block_queue;

/* zstd is for the calling thread, which makes every call. */
struct block_queue *block_queue_create(ZSTD_DCtx *zstd);
void block_queue_destroy(struct block_queue *queue);

bool block_queue_has_room(const struct block_queue *queue);
/* Copies the payload. */
void block_queue_push(struct block_queue *queue, const struct block *block, uint64_t end_offset,
		      bool decode_samples);
/* The oldest block, which lasts until the next call on the queue; or NULL. */
const struct queued_block *block_queue_pop(struct block_queue *queue);

#endif
