/* SPDX-License-Identifier: MIT */
/* Compresses, checksums and appends blocks. */
#ifndef SEP_TRACE_BLOCK_WRITER_H
#define SEP_TRACE_BLOCK_WRITER_H

#include <zstd.h>

#include "trace/buffer.h"
#include "trace/watcher.h"
#include "util/error.h"

struct block_writer {
	int fd;
	char *path;
	uint32_t trace_id, sequence;
	uint64_t bytes;
	ZSTD_CCtx *zstd, *noise_zstd;
	bool is_in_frame;
	struct buffer payload; /* of the open block, or else the last one */
	size_t body_size;
	struct trace_outlet *outlet; /* in place of fd, or NULL */
	trace_block_sink *sink; /* in place of both, or NULL */
	void *sink_context;
	uint64_t limit; /* for the blocks that a trace can do without, or 0 */
	bool hit_limit;
	int write_errno;
	const char *zstd_failure;
};

void block_writer_init(struct block_writer *out, int fd, const char *path);
/* Has the next block follow on from a seam. */
void block_writer_resume(struct block_writer *out, const struct trace_seam *seam);
void block_writer_free(struct block_writer *out);

/* The bytes must add up to body_size. Each part is coded by its own statistics; the last writes. */
void block_begin(struct block_writer *out, size_t body_size);
void block_add(struct block_writer *out, const void *bytes, size_t size);
void block_end_part(struct block_writer *out);
/* A large part, which is not copied. In noise no repeats are looked for, at a fraction of the cost. */
void block_add_frame(struct block_writer *out, const void *bytes, size_t size, bool is_noise);
void block_end(struct block_writer *out, uint32_t kind, const void *bytes, size_t size);

/* Adds records of the types from first on, as parts, and empties the streams. Or only measures. */
void block_move_streams(struct block_writer *out, enum record_type first, struct buffer *streams,
			size_t count);
size_t streams_size(enum record_type first, const struct buffer *streams, size_t count);

/* Appends a block whose payload is compressed already. */
void block_append(struct block_writer *out, uint32_t kind, const struct buffer *payload,
		  size_t body_size);

/* The first failure, after which nothing was written; or NULL. */
struct error *block_writer_error(const struct block_writer *out);

#endif
