// SPDX-License-Identifier: MIT
#include "trace/block_reader.h"

#include <errno.h>
#include <xxhash.h>

#include "util/vec.h"

#define READ_BYTES ((size_t)256 << 10)

void block_reader_free(struct block_reader *in)
{
	vec_free(&in->window);
}

static void window_fill(struct block_reader *in, size_t size)
{
	struct buffer *window = &in->window;
	size_t held = window->count - in->consumed;
	size_t wanted = size - held + READ_BYTES;
	ssize_t got;

	/* Moving no more than was consumed keeps the cost linear. */
	if (in->consumed && in->consumed >= held) {
		memmove(window->items, window->items + in->consumed, held);
		window->count = held;
		in->consumed = 0;
	}
	vec_reserve(window, in->consumed + size + READ_BYTES);
	if (in->max_bytes)
		wanted = MIN(wanted, in->max_bytes - in->offset - held);
	got = read(in->fd, window->items + window->count, wanted);
	if (got > 0) {
		if (in->copy)
			fwrite(window->items + window->count, 1, (size_t)got, in->copy);
		window->count += (size_t)got;
	} else if (got == 0 || errno != EINTR) {
		in->read_errno = got ? errno : 0;
		in->at_end = true;
	}
}

struct cursor block_reader_peek(struct block_reader *in, size_t size)
{
	while (in->window.count - in->consumed < size && !in->at_end)
		window_fill(in, size);
	return (struct cursor){ .at = in->window.items + in->consumed,
				.left = MIN(size, in->window.count - in->consumed) };
}

void block_reader_skip(struct block_reader *in, size_t size)
{
	in->consumed += size;
	in->offset += size;
}

bool header_is_sealed(struct cursor header, size_t size)
{
	struct cursor fields = cursor_take(&header, size - 4);
	uint64_t seal = cursor_fixed(&header, 4);

	return !header.failed && seal == (uint32_t)XXH64(fields.at, fields.left, 0);
}

static void cut_note(struct block_reader *in)
{
	if (!in->cut_offset)
		in->cut_offset = in->offset;
}

/* Takes the block at the reader's position if it is sound; else moves on by at least a byte. */
static bool block_take(struct block_reader *in, struct block *block)
{
	struct cursor bytes = block_reader_peek(in, BLOCK_HEADER_SIZE);
	bool sealed = header_is_sealed(bytes, BLOCK_HEADER_SIZE);
	uint64_t payload_size;

	if (bytes.left < BLOCK_HEADER_SIZE)
		cut_note(in);
	cursor_take(&bytes, BLOCK_MARKER_SIZE);
	block->offset = in->offset;
	block->version = (uint32_t)cursor_fixed(&bytes, 2);
	block->kind = (uint32_t)cursor_fixed(&bytes, 2);
	block->trace_id = (uint32_t)cursor_fixed(&bytes, 4);
	block->sequence = (uint32_t)cursor_fixed(&bytes, 4);
	payload_size = cursor_fixed(&bytes, 4);
	block->body_size = (uint32_t)cursor_fixed(&bytes, 4);
	block->checksum = cursor_fixed(&bytes, 8);
	if (!sealed || payload_size > BLOCK_MAX_SIZE || block->body_size > BLOCK_MAX_SIZE) {
		block_reader_skip(in, 1);
		return false;
	}

	bytes = block_reader_peek(in, BLOCK_HEADER_SIZE + payload_size);
	cursor_take(&bytes, BLOCK_HEADER_SIZE);
	block->payload = cursor_take(&bytes, payload_size);
	if (bytes.failed) {
		cut_note(in);
		block_reader_skip(in, 1);
		return false;
	}
	if (XXH64(block->payload.at, payload_size, 0) == block->checksum) {
		block_reader_skip(in, BLOCK_HEADER_SIZE + payload_size);
		in->cut_offset = 0;
		return true;
	}
	/*
	 * If bytes were removed, the next block begins inside this one. But a file of nothing but
	 * such headers must not take quadratic time.
	 */
	in->wasted_bytes += payload_size;
	block_reader_skip(in,
			  in->wasted_bytes / 4 > in->offset + BLOCK_MAX_SIZE ? payload_size : 0);
	block_reader_skip(in, 1);
	return false;
}

bool block_reader_next(struct block_reader *in, uint64_t give_up_offset, struct block *block)
{
	while (in->offset < give_up_offset) {
		struct cursor bytes = block_reader_peek(in, BLOCK_HEADER_SIZE);
		const uint8_t *marker;

		if (!bytes.left)
			break;
		if (!memcmp(bytes.at, BLOCK_MARKER, MIN(bytes.left, BLOCK_MARKER_SIZE))) {
			if (block_take(in, block))
				return true;
			continue;
		}
		bytes = block_reader_peek(in, in->window.count - in->consumed);
		marker = memchr(bytes.at + 1, BLOCK_MARKER[0], bytes.left - 1);
		block_reader_skip(in, marker ? (size_t)(marker - bytes.at) : bytes.left);
	}
	return false;
}
