/* SPDX-License-Identifier: MIT */
/* Appends the format's numbers, strings and records to memory. All zeros is an empty buffer. */
#ifndef SEP_TRACE_BUFFER_H
#define SEP_TRACE_BUFFER_H

#include "trace/format.h"

struct buffer {
	uint8_t *items;
	size_t count, capacity;
};

#define NUMBER_MAX_SIZE 10

/* Returns how many bytes it took. */
size_t number_encode(uint8_t *out, uint64_t value);

void buffer_put(struct buffer *buffer, const void *bytes, size_t size);
void buffer_put_fixed(struct buffer *buffer, uint64_t value, size_t size);
void buffer_put_any_number(struct buffer *buffer, uint64_t value);
void buffer_put_numbers(struct buffer *buffer, uint64_t value, size_t count);
void buffer_put_string(struct buffer *buffer, const char *text);
void buffer_put_mapping(struct buffer *buffer, const struct trace_mapping *mapping);

static inline void buffer_put_number(struct buffer *buffer, uint64_t value)
{
	if (value < 0x80 && buffer->count < buffer->capacity)
		buffer->items[buffer->count++] = (uint8_t)value;
	else
		buffer_put_any_number(buffer, value);
}

/* A record of at most 12 numbers. */
void buffer_put_record(struct buffer *buffer, enum record_type type, const uint64_t *numbers,
		       size_t count);

/* What is put between the two calls becomes one record. Pass the first's result to the second. */
size_t buffer_begin_record(struct buffer *buffer, enum record_type type);
void buffer_end_record(struct buffer *buffer, size_t start);

#endif
