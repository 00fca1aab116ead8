/* SPDX-License-Identifier: MIT */
/*
 * The one way in which bytes of a trace are parsed. A read that is out of bounds or out of range
 * marks the cursor as failed, empties it and gives zero, so callers check once, at the end.
 */
#ifndef SEP_TRACE_CURSOR_H
#define SEP_TRACE_CURSOR_H

#include <string.h>

#include "trace/buffer.h"

struct cursor {
	const uint8_t *at;
	size_t left;
	bool failed;
};

static inline struct cursor cursor_over(const struct buffer *buffer)
{
	return (struct cursor){ .at = buffer->items, .left = buffer->count };
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->left = 0;
	cursor->failed = true;
}

/* The next size bytes, as a cursor of their own. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
	struct cursor part = { .at = cursor->at, .left = size, .failed = cursor->failed };

	if (size > cursor->left) {
		cursor_fail(cursor);
		cursor_fail(&part);
	} else if (size) {
		cursor->at += size;
		cursor->left -= size;
	}
	return part;
}

static inline uint64_t cursor_fixed(struct cursor *cursor, size_t size)
{
	struct cursor part = cursor_take(cursor, size);
	uint64_t value = 0;

	for (size_t i = 0; i < part.left; i++)
		value |= (uint64_t)part.at[i] << 8 * i;
	return value;
}

static inline uint64_t cursor_number(struct cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64 && cursor->left; shift += 7) {
		uint64_t byte = cursor_fixed(cursor, 1);

		if (shift == 63 && byte > 1)
			break;
		value |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor_fail(cursor);
	return 0;
}

static inline uint64_t cursor_below(struct cursor *cursor, uint64_t limit)
{
	uint64_t value = cursor_number(cursor);

	if (value < limit)
		return value;
	cursor_fail(cursor);
	return 0;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	return (uint32_t)cursor_below(cursor, UINT64_C(1) << 32);
}

/* Points into the cursor's bytes. */
static inline const char *cursor_string(struct cursor *cursor)
{
	size_t most = MIN(cursor->left, TRACE_MAX_STRING + 1);
	const uint8_t *zero = most ? memchr(cursor->at, 0, most) : NULL;

	if (zero)
		return (const char *)cursor_take(cursor, (size_t)(zero - cursor->at) + 1).at;
	cursor_fail(cursor);
	return "";
}

/* False at the end, and after a failure. */
static inline bool cursor_record(struct cursor *cursor, uint64_t *type, struct cursor *fields)
{
	if (!cursor->left)
		return false;
	*type = cursor_number(cursor);
	*fields = cursor_take(cursor, cursor_number(cursor));
	return !cursor->failed;
}

static inline struct trace_mapping cursor_mapping(struct cursor *cursor)
{
	struct trace_mapping mapping = { .module = cursor_u32(cursor) };

	mapping.unmapped = cursor_u32(cursor);
	mapping.start = cursor_number(cursor);
	mapping.file_offset = cursor_number(cursor);
	return mapping;
}

/* Finds the records of count types from first on. One that is absent is empty. */
static inline bool cursor_streams(struct cursor body, enum record_type first,
				  struct cursor *streams, size_t count)
{
	struct cursor fields;
	uint64_t type;

	memset(streams, 0, count * sizeof(*streams));
	while (cursor_record(&body, &type, &fields))
		if (type - first < count)
			streams[type - first] = fields;
	return !body.failed;
}

static inline bool cursors_are_used_up(const struct cursor *cursors, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (cursors[i].left || cursors[i].failed)
			return false;
	return true;
}

#endif
