/* SPDX-License-Identifier: MIT */
/* Keeps blocks for a second reading, out of memory: in the trace itself, or a temporary file. */
#ifndef SEP_TRACE_SHELF_H
#define SEP_TRACE_SHELF_H

#include <zstd.h>

#include "trace/block_reader.h"
#include "util/error.h"

struct shelf {
	const char *path;
	int fd; /* of the trace, if that can be read twice; else -1 */
	uint64_t origin; /* where in it the reading began */
	FILE *copy;
	uint64_t copied_bytes;
	struct buffer payload;
	struct error *error; /* the first; the owner may take it */
};

struct shelf_place {
	uint64_t offset, checksum;
	uint32_t payload_size, body_size;
};

/* Before anything is read from fd. */
void shelf_init(struct shelf *shelf, int fd, const char *path);
void shelf_free(struct shelf *shelf);

struct shelf_place shelf_put(struct shelf *shelf, const struct block *block);
/* False after an error. */
bool shelf_get(struct shelf *shelf, const struct shelf_place *place, ZSTD_DCtx *zstd,
	       struct buffer *body);

/* False if the payload does not decompress to exactly size bytes. */
bool payload_decompress(ZSTD_DCtx *zstd, struct cursor payload, size_t size, struct buffer *body);

#endif
