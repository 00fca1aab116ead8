/* SPDX-License-Identifier: MIT */
/* Finds the blocks whose checksums hold in a stream of bytes. */
#ifndef SEP_TRACE_BLOCK_READER_H
#define SEP_TRACE_BLOCK_READER_H

#include "trace/buffer.h"
#include "trace/cursor.h"

struct block {
	uint64_t offset; /* of its header in the file */
	uint32_t version, kind, trace_id, sequence, body_size;
	uint64_t checksum;
	struct cursor payload; /* valid until the next call on the reader */
};

/* Set fd and maybe the next two, and leave the rest zero. */
struct block_reader {
	int fd;
	FILE *copy; /* gets every byte that is read */
	uint64_t max_bytes; /* or 0 */
	int read_errno;
	bool at_end;
	struct buffer window;
	size_t consumed; /* of the window */
	uint64_t offset; /* in the file, of the first byte that is not consumed */
	uint64_t cut_offset; /* of the first header since the last block that the end cut short */
	uint64_t wasted_bytes; /* hashed in payloads that turned out bad */
};

void block_reader_free(struct block_reader *in);

/* The next size bytes, or as many as there are, without consuming them. */
struct cursor block_reader_peek(struct block_reader *in, size_t size);
void block_reader_skip(struct block_reader *in, size_t size);

/* The next sound block whose header begins before give_up_offset, or false. */
bool block_reader_next(struct block_reader *in, uint64_t give_up_offset, struct block *block);

/* Whether the last four bytes of a file's or block's header are the checksum of the others. */
bool header_is_sealed(struct cursor header, size_t size);

#endif
