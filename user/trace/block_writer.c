// SPDX-License-Identifier: MIT
#define ZSTD_STATIC_LINKING_ONLY
#include "trace/block_writer.h"

#include <errno.h>
#include <sys/random.h>
#include <sys/uio.h>
#include <xxhash.h>

#include "util/vec.h"

#define COMPRESSION_LEVEL 1
/* Far matches are rare in a trace, and all of zstd's buffers grow with its window. */
#define WINDOW_BITS 15
#define HASH_BITS 12
#define NOISE_STRIDE 4096
/* Below this size, statistics of its own cost a stream more bytes than they save. */
#define MIN_PART_BYTES 128

/*
 * Long strides between matches turn Huffman's code off, unless it is asked for by a parameter that
 * zstd has had since 1.4.0, but may yet drop.
 */
static void noise_zstd_tune(ZSTD_CCtx *zstd)
{
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, ZSTD_HASHLOG_MIN);
	if (!ZSTD_isError(ZSTD_CCtx_setParameter(zstd, ZSTD_c_literalCompressionMode, 1)))
		ZSTD_CCtx_setParameter(zstd, ZSTD_c_targetLength, NOISE_STRIDE);
}

void block_writer_init(struct block_writer *out, int fd, const char *path)
{
	*out = (struct block_writer){ .fd = fd,
				      .path = xstrdup(path),
				      .zstd = ZSTD_createCCtx(),
				      .noise_zstd = ZSTD_createCCtx() };
	if (getrandom(&out->trace_id, sizeof(out->trace_id), GRND_NONBLOCK) < 0)
		out->trace_id = (uint32_t)clock_ns(CLOCK_REALTIME);
	if (!out->zstd || !out->noise_zstd) {
		out->zstd_failure = "out of memory";
		return;
	}
	ZSTD_CCtx_setParameter(out->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(out->zstd, ZSTD_c_windowLog, WINDOW_BITS);
	/* In columns of noisy bytes, short matches cost both time and space. */
	ZSTD_CCtx_setParameter(out->zstd, ZSTD_c_minMatch, 7);
	ZSTD_CCtx_setParameter(out->zstd, ZSTD_c_hashLog, HASH_BITS);
	noise_zstd_tune(out->noise_zstd);
}

void block_writer_resume(struct block_writer *out, const struct trace_seam *seam)
{
	out->bytes = seam->offset;
	out->trace_id = seam->trace_id;
	out->sequence = seam->sequence;
}

void block_writer_free(struct block_writer *out)
{
	ZSTD_freeCCtx(out->zstd);
	ZSTD_freeCCtx(out->noise_zstd);
	vec_free(&out->payload);
	free(out->path);
}

static bool has_failed(const struct block_writer *out)
{
	return out->write_errno || out->zstd_failure;
}

static void write_all(struct block_writer *out, struct iovec *parts, int count)
{
	while (count && !has_failed(out)) {
		ssize_t result = writev(out->fd, parts, count);
		size_t written = result > 0 ? (size_t)result : 0;

		if (result == 0 || (result < 0 && errno != EINTR))
			out->write_errno = result ? errno : EIO;
		out->bytes += written;
		for (; count && written >= parts->iov_len; parts++, count--)
			written -= parts->iov_len;
		if (count) {
			parts->iov_base = (char *)parts->iov_base + written;
			parts->iov_len -= written;
		}
	}
}

static void outlet_write_all(struct block_writer *out, const struct iovec *parts, int count)
{
	for (; count && !has_failed(out); parts++, count--) {
		out->write_errno = out->outlet->write(out->outlet, parts->iov_base, parts->iov_len);
		out->bytes += out->write_errno ? 0 : parts->iov_len;
	}
}

static void header_seal(struct buffer *headers, size_t start)
{
	buffer_put_fixed(headers, XXH64(headers->items + start, headers->count - start, 0), 4);
}

static bool block_is_past_limit(const struct block_writer *out, uint32_t kind, size_t size)
{
	return out->limit && out->bytes + BLOCK_HEADER_SIZE + size > out->limit &&
	       (kind == BLOCK_LOCATIONS || kind == BLOCK_LATER_STACKS || kind == BLOCK_NAMES_COPY);
}

void block_append(struct block_writer *out, uint32_t kind, const struct buffer *payload,
		  size_t body_size)
{
	struct buffer headers = { 0 };
	size_t start;

	if (out->sink) {
		if (kind != BLOCK_NAMES && !has_failed(out))
			out->sink(out->sink_context,
				  &(struct trace_block){ kind, payload->items, payload->count,
							 body_size });
		return;
	}
	if (block_is_past_limit(out, kind, payload->count)) {
		out->hit_limit = true;
		return;
	}
	vec_reserve(&headers, FILE_HEADER_SIZE + BLOCK_HEADER_SIZE);
	if (!out->bytes) {
		buffer_put(&headers, FILE_MAGIC, FILE_MAGIC_SIZE);
		buffer_put_fixed(&headers, TRACE_VERSION, 4);
		header_seal(&headers, 0);
	}
	start = headers.count;
	buffer_put(&headers, BLOCK_MARKER, BLOCK_MARKER_SIZE);
	buffer_put_fixed(&headers, TRACE_VERSION, 2);
	buffer_put_fixed(&headers, kind, 2);
	buffer_put_fixed(&headers, out->trace_id, 4);
	buffer_put_fixed(&headers, out->sequence++, 4);
	buffer_put_fixed(&headers, payload->count, 4);
	buffer_put_fixed(&headers, body_size, 4);
	buffer_put_fixed(&headers, XXH64(payload->items, payload->count, 0), 8);
	header_seal(&headers, start);

	struct iovec parts[] = { { headers.items, headers.count },
				 { payload->items, payload->count } };

	if (out->outlet)
		outlet_write_all(out, parts, ARRAY_SIZE(parts));
	else
		write_all(out, parts, ARRAY_SIZE(parts));
	vec_free(&headers);
}

void block_begin(struct block_writer *out, size_t body_size)
{
	out->payload.count = 0;
	out->body_size = body_size;
}

static void compress(struct block_writer *out, const void *bytes, size_t size,
		     ZSTD_EndDirective directive)
{
	ZSTD_inBuffer input = { bytes, size, 0 };
	bool done = !size && !out->is_in_frame;

	if (!done)
		out->is_in_frame = directive != ZSTD_e_end;
	while (!done && !has_failed(out)) {
		size_t pending;

		vec_reserve(&out->payload, out->payload.count + ZSTD_CStreamOutSize());

		ZSTD_outBuffer output = { out->payload.items, out->payload.capacity,
					  out->payload.count };

		pending = ZSTD_compressStream2(out->zstd, &output, &input, directive);
		out->payload.count = output.pos;
		done = directive == ZSTD_e_continue ? input.pos == size : !pending;
		if (ZSTD_isError(pending))
			out->zstd_failure = ZSTD_getErrorName(pending);
	}
}

void block_add(struct block_writer *out, const void *bytes, size_t size)
{
	compress(out, bytes, size, ZSTD_e_continue);
}

void block_end_part(struct block_writer *out)
{
	compress(out, NULL, 0, ZSTD_e_flush);
}

void block_add_frame(struct block_writer *out, const void *bytes, size_t size, bool is_noise)
{
	struct buffer *payload = &out->payload;
	size_t room = ZSTD_compressBound(size), result;

	compress(out, NULL, 0, ZSTD_e_end);
	if (has_failed(out))
		return;
	vec_reserve(payload, payload->count + room);
	result = ZSTD_compress2(is_noise ? out->noise_zstd : out->zstd,
				payload->items + payload->count, room, bytes, size);
	if (ZSTD_isError(result))
		out->zstd_failure = ZSTD_getErrorName(result);
	else
		payload->count += result;
}

static size_t stream_header(uint8_t *header, size_t type, const struct buffer *stream)
{
	size_t size = number_encode(header, type);

	return size + number_encode(header + size, stream->count);
}

size_t streams_size(enum record_type first, const struct buffer *streams, size_t count)
{
	uint8_t header[2 * NUMBER_MAX_SIZE];
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
		size += stream_header(header, first + i, &streams[i]) + streams[i].count;
	return size;
}

void block_move_streams(struct block_writer *out, enum record_type first, struct buffer *streams,
			size_t count)
{
	uint8_t header[2 * NUMBER_MAX_SIZE];

	for (size_t i = 0; i < count; i++) {
		block_add(out, header, stream_header(header, first + i, &streams[i]));
		if (streams[i].count >= MIN_PART_BYTES)
			block_end_part(out);
		block_add(out, streams[i].items, streams[i].count);
		streams[i].count = 0;
	}
}

void block_end(struct block_writer *out, uint32_t kind, const void *bytes, size_t size)
{
	compress(out, bytes, size, ZSTD_e_end);
	block_append(out, kind, &out->payload, out->body_size);
}

struct error *block_writer_error(const struct block_writer *out)
{
	int number = out->write_errno;
	struct error *error;

	if (out->zstd_failure)
		return error_create("cannot compress %s: %s", out->path, out->zstd_failure);
	if (!number)
		return NULL;
	error = error_system(number, "cannot write %s", out->path);
	if (number == ENOSPC || number == EDQUOT || number == EFBIG)
		return error_remedy(error, "Make room, or record to another place with -o.%s",
				    out->bytes ? " What was written so far can be reported." : "");
	return error;
}
