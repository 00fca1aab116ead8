// SPDX-License-Identifier: MIT
#include "trace/buffer.h"

#include <string.h>

#include "util/vec.h"

size_t number_encode(uint8_t *out, uint64_t value)
{
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		out[size++] = (uint8_t)(value | 0x80);
	out[size++] = (uint8_t)value;
	return size;
}

void buffer_put(struct buffer *buffer, const void *bytes, size_t size)
{
	if (!size)
		return;
	vec_reserve(buffer, buffer->count + size);
	memcpy(buffer->items + buffer->count, bytes, size);
	buffer->count += size;
}

void buffer_put_fixed(struct buffer *buffer, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		vec_push(buffer, (uint8_t)(value >> 8 * i));
}

void buffer_put_any_number(struct buffer *buffer, uint64_t value)
{
	vec_reserve(buffer, buffer->count + NUMBER_MAX_SIZE);
	buffer->count += number_encode(buffer->items + buffer->count, value);
}

void buffer_put_numbers(struct buffer *buffer, uint64_t value, size_t count)
{
	if (value >= 0x80) {
		while (count--)
			buffer_put_number(buffer, value);
		return;
	}
	vec_reserve(buffer, buffer->count + count);
	memset(buffer->items + buffer->count, (int)value, count);
	buffer->count += count;
}

void buffer_put_string(struct buffer *buffer, const char *text)
{
	size_t length = text ? strnlen(text, TRACE_MAX_STRING + 1) : 0;

	if (length > TRACE_MAX_STRING) {
		buffer_put(buffer, text, TRACE_MAX_STRING - strlen("..."));
		buffer_put(buffer, "...", strlen("..."));
	} else {
		buffer_put(buffer, text, length);
	}
	vec_push(buffer, 0);
}

void buffer_put_mapping(struct buffer *buffer, const struct trace_mapping *mapping)
{
	buffer_put_number(buffer, mapping->module);
	buffer_put_number(buffer, mapping->unmapped);
	buffer_put_number(buffer, mapping->start);
	buffer_put_number(buffer, mapping->file_offset);
}

void buffer_put_record(struct buffer *buffer, enum record_type type, const uint64_t *numbers,
		       size_t count)
{
	uint8_t *record = vec_reserve(buffer, buffer->count + 2 + count * NUMBER_MAX_SIZE);
	size_t size = 0;

	record += buffer->count;
	for (size_t i = 0; i < count; i++)
		size += number_encode(record + 2 + size, numbers[i]);
	record[0] = (uint8_t)type;
	record[1] = (uint8_t)size;
	buffer->count += 2 + size;
}

size_t buffer_begin_record(struct buffer *buffer, enum record_type type)
{
	buffer_put_number(buffer, type);
	vec_push(buffer, 0); /* most lengths fit in this one byte */
	return buffer->count;
}

void buffer_end_record(struct buffer *buffer, size_t start)
{
	uint8_t length[NUMBER_MAX_SIZE];
	size_t size = buffer->count - start;
	size_t extra = number_encode(length, size) - 1;

	if (extra) {
		vec_reserve(buffer, buffer->count + extra);
		memmove(buffer->items + start + extra, buffer->items + start, size);
		buffer->count += extra;
	}
	memcpy(buffer->items + start - 1, length, extra + 1);
}
