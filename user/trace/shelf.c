// SPDX-License-Identifier: MIT
#include "trace/shelf.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "util/vec.h"

void shelf_init(struct shelf *shelf, int fd, const char *path)
{
	off_t origin = lseek(fd, 0, SEEK_CUR);
	struct stat status;

	*shelf = (struct shelf){ .path = path, .fd = -1 };
	if (origin >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode)) {
		shelf->fd = fd;
		shelf->origin = (uint64_t)origin;
	}
}

void shelf_free(struct shelf *shelf)
{
	fclose_pointer(&shelf->copy);
	vec_free(&shelf->payload);
	error_destroy(shelf->error);
}

static FILE *temporary_file_create(void)
{
	CLEANUP_FREE char *path = xasprintf("%s/sep-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return NULL;
	unlink(path);
	return fdopen(fd, "w+");
}

static void copy_append(struct shelf *shelf, struct cursor payload)
{
	if (!shelf->copy)
		shelf->copy = temporary_file_create();
	if (shelf->copy && fwrite(payload.at, 1, payload.left, shelf->copy) == payload.left &&
	    !fflush(shelf->copy)) {
		shelf->copied_bytes += payload.left;
		return;
	}
	shelf->error = error_remedy(
		error_system(errno, "cannot keep the stacks of %s in a temporary file",
			     shelf->path),
		"Set TMPDIR to a folder with room, or save the trace and name the file.");
}

struct shelf_place shelf_put(struct shelf *shelf, const struct block *block)
{
	struct shelf_place place = {
		.offset = shelf->origin + block->offset + BLOCK_HEADER_SIZE,
		.checksum = block->checksum,
		.payload_size = (uint32_t)block->payload.left,
		.body_size = block->body_size,
	};

	if (shelf->fd < 0 && !shelf->error) {
		place.offset = shelf->copied_bytes;
		copy_append(shelf, block->payload);
	}
	return place;
}

bool shelf_get(struct shelf *shelf, const struct shelf_place *place, ZSTD_DCtx *zstd,
	       struct buffer *body)
{
	struct buffer *payload = &shelf->payload;
	ssize_t got;

	if (shelf->error)
		return false;
	vec_reserve(payload, place->payload_size);
	got = pread(shelf->copy ? fileno(shelf->copy) : shelf->fd, payload->items,
		    place->payload_size, (off_t)place->offset);
	if (got < 0) {
		shelf->error = error_system(errno, "cannot read %s", shelf->path);
		return false;
	}
	payload->count = (size_t)got;
	if (XXH64(payload->items, payload->count, 0) == place->checksum &&
	    payload_decompress(zstd, cursor_over(payload), place->body_size, body))
		return true;
	shelf->error =
		error_remedy(error_create("%s was overwritten while it was read", shelf->path),
			     "Try again when nothing is replacing it.");
	return false;
}

bool payload_decompress(ZSTD_DCtx *zstd, struct cursor payload, size_t size, struct buffer *body)
{
	vec_reserve(body, size);
	body->count = size;
	return ZSTD_decompressDCtx(zstd, body->items, size, payload.at, payload.left) == size;
}
