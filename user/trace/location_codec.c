// SPDX-License-Identifier: MIT
#include "trace/location_codec.h"

#include <xxhash.h>

#include "util/u64map.h"
#include "util/vec.h"

#define FULL_BYTES (1U << 20)

struct shared_string {
	size_t at; /* in the stream of strings */
	uint32_t last_line; /* if it names a file */
};

/* Strings are numbered from 1. */
struct coded_line {
	uint32_t function, file, line;
};

struct location_encoder {
	struct buffer streams[NR_LOCATION_STREAMS];
	VEC(struct shared_string) strings;
	struct u64map string_by_hash;
	struct {
		uint64_t offset;
		uint32_t count;
		struct coded_line lines[TRACE_MAX_INLINED]; /* the outermost first */
	} last;
};

struct location_encoder *location_encoder_create(void)
{
	return xcalloc(1, sizeof(struct location_encoder));
}

void location_encoder_destroy(struct location_encoder *encoder)
{
	for (size_t i = 0; i < NR_LOCATION_STREAMS; i++)
		vec_free(&encoder->streams[i]);
	vec_free(&encoder->strings);
	u64map_free(&encoder->string_by_hash);
	free(encoder);
}

static uint32_t string_find(struct location_encoder *encoder, const char *text)
{
	struct buffer *stream = &encoder->streams[STREAM_STRINGS];
	size_t at = stream->count;
	struct u64map_entry *entry;
	uint64_t hash;

	/* Compared as it is stored, since a long one is cut. */
	buffer_put_string(stream, text);
	hash = XXH64(stream->items + at, stream->count - at, 0);
	for (; (entry = u64map_find(&encoder->string_by_hash, hash)); hash++) {
		const uint8_t *known = stream->items + encoder->strings.items[entry->value - 1].at;

		if (!strcmp((const char *)known, (const char *)stream->items + at)) {
			stream->count = at;
			return (uint32_t)entry->value;
		}
	}
	vec_push(&encoder->strings, (struct shared_string){ .at = at });
	u64map_insert(&encoder->string_by_hash, hash)->value = encoder->strings.count;
	return (uint32_t)encoder->strings.count;
}

/* 0 stands for the next string that has not been used yet. */
static void reference_put(struct buffer *stream, uint32_t string, size_t *used)
{
	buffer_put_number(stream, string > *used ? 0 : string);
	*used = MAX(*used, string);
}

static void lines_put(struct location_encoder *encoder, const struct trace_location *location)
{
	struct buffer *streams = encoder->streams;
	size_t used = encoder->strings.count;
	uint32_t kept = 0;

	for (uint32_t i = 0; i < location->count; i++) {
		const struct trace_line *line = &location->lines[location->count - 1 - i];
		struct coded_line coded = { .function = string_find(encoder, line->function) };
		uint32_t *last_line;

		coded.file = string_find(encoder, line->file);
		coded.line = line->line;
		if (kept == i && i < encoder->last.count &&
		    !memcmp(&coded, &encoder->last.lines[i], sizeof(coded))) {
			kept++;
			continue;
		}
		encoder->last.lines[i] = coded;
		last_line = &encoder->strings.items[coded.file - 1].last_line;
		reference_put(&streams[STREAM_FUNCTIONS], coded.function, &used);
		reference_put(&streams[STREAM_FILES], coded.file, &used);
		buffer_put_number(&streams[STREAM_LINES],
				  zigzag_encode((uint64_t)coded.line - *last_line));
		*last_line = coded.line;
	}
	encoder->last.count = location->count;
	buffer_put_number(&streams[STREAM_SHAPES], location->module);
	buffer_put_number(&streams[STREAM_SHAPES], kept);
	buffer_put_number(&streams[STREAM_SHAPES], location->count - kept);
}

static size_t text_size(const char *text)
{
	return text ? strnlen(text, TRACE_MAX_STRING) : 0;
}

static bool location_fits(const struct trace_location *location)
{
	size_t size = 0;

	if (!location->count || location->count > TRACE_MAX_INLINED)
		return false;
	for (uint32_t i = 0; i < location->count; i++)
		size += text_size(location->lines[i].function) + text_size(location->lines[i].file);
	return size <= TRACE_MAX_LOCATION_TEXT;
}

static size_t encoder_size(const struct location_encoder *encoder)
{
	return streams_size(RECORD_LOCATION_STREAMS, encoder->streams, NR_LOCATION_STREAMS);
}

bool location_encoder_add(struct location_encoder *encoder, const struct trace_location *location,
			  struct block_writer *out)
{
	if (!location_fits(location))
		return false;
	buffer_put_number(&encoder->streams[STREAM_OFFSETS],
			  zigzag_encode(location->offset - encoder->last.offset));
	encoder->last.offset = location->offset;
	lines_put(encoder, location);
	if (encoder_size(encoder) >= FULL_BYTES ||
	    encoder->strings.count > BLOCK_MAX_STRINGS - 2 * TRACE_MAX_INLINED)
		location_encoder_write(encoder, out);
	return true;
}

void location_encoder_write(struct location_encoder *encoder, struct block_writer *out)
{
	if (!encoder->last.count)
		return;
	block_begin(out, encoder_size(encoder));
	block_move_streams(out, RECORD_LOCATION_STREAMS, encoder->streams, NR_LOCATION_STREAMS);
	block_end(out, BLOCK_LOCATIONS, NULL, 0);
	encoder->strings.count = 0;
	u64map_clear(&encoder->string_by_hash);
	memset(&encoder->last, 0, sizeof(encoder->last));
}

struct decoded_string {
	const char *text;
	uint32_t last_line;
};

struct location_decoder {
	struct cursor streams[NR_LOCATION_STREAMS];
	VEC(struct decoded_string) strings;
	struct trace_line lines[TRACE_MAX_INLINED]; /* filled from the end: the outermost is last */
	struct trace_location location;
};

/* Valid until the next call. */
static struct decoded_string *string_decode(struct location_decoder *decoder, struct cursor *in)
{
	uint64_t number = cursor_below(in, decoder->strings.count + 1);

	if (number)
		return &decoder->strings.items[number - 1];
	if (in->failed || decoder->strings.count == BLOCK_MAX_STRINGS)
		return NULL;
	vec_push(&decoder->strings, { .text = cursor_string(&decoder->streams[STREAM_STRINGS]) });
	return &decoder->strings.items[decoder->strings.count - 1];
}

static bool line_decode(struct location_decoder *decoder, struct trace_line *line)
{
	struct decoded_string *string = string_decode(decoder, &decoder->streams[STREAM_FUNCTIONS]);

	if (!string)
		return false;
	line->function = string->text;
	string = string_decode(decoder, &decoder->streams[STREAM_FILES]);
	if (!string)
		return false;
	line->file = string->text;
	string->last_line +=
		(uint32_t)zigzag_decode(cursor_number(&decoder->streams[STREAM_LINES]));
	line->line = string->last_line;
	return true;
}

static bool location_decode(struct location_decoder *decoder)
{
	struct trace_location *location = &decoder->location;
	struct cursor *shapes = &decoder->streams[STREAM_SHAPES];
	uint64_t added;

	location->offset += zigzag_decode(cursor_number(&decoder->streams[STREAM_OFFSETS]));
	location->module = cursor_u32(shapes);
	location->count = (uint32_t)cursor_below(shapes, location->count + 1);
	added = cursor_below(shapes, TRACE_MAX_INLINED - location->count + 1);
	for (; added; added--)
		if (!line_decode(decoder, &decoder->lines[TRACE_MAX_INLINED - ++location->count]))
			return false;
	location->lines = decoder->lines + TRACE_MAX_INLINED - location->count;
	return location->count;
}

bool locations_visit(struct cursor body, const struct trace_visitor *visitor)
{
	struct location_decoder decoder = { 0 };
	bool sound =
		cursor_streams(body, RECORD_LOCATION_STREAMS, decoder.streams, NR_LOCATION_STREAMS);

	while (sound && decoder.streams[STREAM_OFFSETS].left) {
		sound = location_decode(&decoder);
		if (sound && visitor->location)
			visitor->location(visitor->context, &decoder.location);
	}
	vec_free(&decoder.strings);
	return sound && cursors_are_used_up(decoder.streams, NR_LOCATION_STREAMS);
}
