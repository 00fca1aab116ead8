// SPDX-License-Identifier: MIT
#include "page/pack.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "util/text.h"
#include "util/vec.h"

#define LEVEL 5
#define CHUNK_BYTES (1U << 20)

static voidpf memory_get(voidpf context, uInt count, uInt size)
{
	(void)context;
	return xcalloc(count, size);
}

static void memory_put(voidpf context, voidpf memory)
{
	(void)context;
	free(memory);
}

static void bytes_deflate(z_stream *stream, struct buffer *packed, const struct buffer *bytes,
			  int flush)
{
	size_t left = bytes->count;

	stream->next_in = bytes->items;
	do {
		stream->avail_in = (uInt)MIN(left, CHUNK_BYTES);
		left -= stream->avail_in;
		vec_reserve(packed, packed->count + CHUNK_BYTES);
		stream->next_out = packed->items + packed->count;
		stream->avail_out = CHUNK_BYTES;
		deflate(stream, left ? Z_NO_FLUSH : flush);
		packed->count += CHUNK_BYTES - stream->avail_out;
		left += stream->avail_in;
	} while (left || !stream->avail_out);
}

struct buffer pack_columns(struct buffer *columns, const char *const *names, size_t *ends,
			   size_t count)
{
	z_stream stream = { .zalloc = memory_get, .zfree = memory_put };
	struct buffer packed = { 0 }, head = { 0 };

	deflateInit(&stream, LEVEL);
	for (size_t i = 0; i < count; i++) {
		head.count = 0;
		buffer_put_number(&head, strlen(names[i]));
		buffer_put(&head, names[i], strlen(names[i]));
		buffer_put_number(&head, columns[i].count);
		bytes_deflate(&stream, &packed, &head, Z_NO_FLUSH);
		/* Each column gets codes of its own. */
		bytes_deflate(&stream, &packed, &columns[i], i + 1 < count ? Z_BLOCK : Z_FINISH);
		ends[i] = packed.count;
		vec_free(&columns[i]);
	}
	deflateEnd(&stream);
	vec_free(&head);
	return packed;
}

void pack_put_text(struct buffer *column, const char *text)
{
	CLEANUP_FREE char *printable = text_printable(text ?: "");

	buffer_put(column, printable, strlen(printable));
	buffer_put(column, "\n", 1);
}

void pack_print(FILE *out, const struct buffer *packed)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < packed->count; at += 3) {
		size_t size = MIN(packed->count - at, 3);
		uint32_t bits = 0;

		for (size_t i = 0; i < size; i++)
			bits |= (uint32_t)packed->items[at + i] << (16 - 8 * i);
		if (at % PACK_LINE_BYTES == 0)
			putc_unlocked('\n', out);
		for (size_t i = 0; i < 4; i++)
			putc_unlocked(i <= size ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
	}
}
