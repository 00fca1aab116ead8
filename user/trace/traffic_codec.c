// SPDX-License-Identifier: MIT
#include "trace/traffic_codec.h"

#include "util/vec.h"

#define KB_PER_MB 1000.0
#define RECORD_FULL_BYTES (64U << 10)
#define TIME_LIMIT_US (UINT64_MAX / NS_PER_US)

/* How a socket's part of an interval begins. */
enum form {
	FORM_UNCOUNTED = 0,
	FORM_DISTURBED = 1,
	FORM_SPLIT = 2, /* reads and writes */
	FORM_TOTAL = 3,
	FORM_SCALED = 4, /* added to either of the two: the counted part follows, in thousandths */
	FORMS = 8
};

static void rate_put(struct buffer *out, double mb_s)
{
	buffer_put_number(out, (uint64_t)fmin(fmax(round(mb_s * KB_PER_MB), 0), 0x1p63));
}

static void traffic_put(struct buffer *out, const struct traffic *traffic)
{
	bool is_split = !isnan(traffic->read_mb_s), is_scaled = traffic_is_multiplexed(traffic);

	if (traffic->state != TRAFFIC_COUNTED) {
		buffer_put_number(out, traffic->state == TRAFFIC_DISTURBED ? FORM_DISTURBED :
									     FORM_UNCOUNTED);
		return;
	}
	buffer_put_number(out,
			  (is_split ? FORM_SPLIT : FORM_TOTAL) + (is_scaled ? FORM_SCALED : 0));
	if (is_scaled)
		buffer_put_number(out, (uint64_t)(traffic->counted_percent * 10));
	rate_put(out, is_split ? traffic->read_mb_s : traffic->total_mb_s);
	if (is_split)
		rate_put(out, traffic->write_mb_s);
}

void traffic_encoder_write(struct traffic_encoder *encoder, struct buffer *out)
{
	size_t start;

	if (!encoder->intervals.count)
		return;
	start = buffer_begin_record(out, RECORD_TRAFFIC);
	buffer_put_number(out, encoder->start_us);
	buffer_put(out, encoder->shape.items, encoder->shape.count);
	buffer_put_number(out, encoder->intervals.count);
	buffer_put(out, encoder->intervals.items, encoder->intervals.count);
	buffer_end_record(out, start);
	encoder->intervals.count = 0;
}

void traffic_encoder_add(struct traffic_encoder *encoder, const struct traffic_interval *interval,
			 struct buffer *out)
{
	uint64_t start_us = interval->start_ns / NS_PER_US, end_us = interval->end_ns / NS_PER_US;
	struct buffer shape = { 0 };

	if (end_us <= start_us || !interval->nr_sockets ||
	    interval->nr_sockets > TRAFFIC_MAX_SOCKETS)
		return;
	buffer_put_number(&shape, interval->planned_ns);
	buffer_put_number(&shape, interval->nr_sockets);
	for (uint32_t i = 0; i < interval->nr_sockets; i++)
		buffer_put_number(&shape, interval->sockets[i].socket);
	if (start_us != encoder->end_us || encoder->intervals.count >= RECORD_FULL_BYTES ||
	    shape.count != encoder->shape.count ||
	    memcmp(shape.items, encoder->shape.items, shape.count) != 0)
		traffic_encoder_write(encoder, out);
	vec_free(&encoder->shape);
	encoder->shape = shape;

	if (!encoder->intervals.count)
		encoder->start_us = start_us;
	encoder->end_us = end_us;
	buffer_put_number(&encoder->intervals, end_us - start_us);
	for (uint32_t i = 0; i < interval->nr_sockets; i++)
		traffic_put(&encoder->intervals, &interval->sockets[i].traffic);
}

void traffic_encoder_free(struct traffic_encoder *encoder)
{
	vec_free(&encoder->shape);
	vec_free(&encoder->intervals);
}

static double rate_take(struct cursor *cursor)
{
	return (double)cursor_number(cursor) / KB_PER_MB;
}

static struct traffic traffic_take(struct cursor *cursor)
{
	struct traffic traffic = traffic_unknown(TRAFFIC_COUNTED);
	uint64_t form = cursor_below(cursor, FORMS);

	if (form % FORM_SCALED < FORM_SPLIT)
		return traffic_unknown(form == FORM_DISTURBED ? TRAFFIC_DISTURBED :
								TRAFFIC_UNCOUNTED);
	traffic.counted_percent =
		form & FORM_SCALED ? (double)cursor_below(cursor, 1000) / 10 : 100;
	traffic.total_mb_s = rate_take(cursor);
	if (form % FORM_SCALED == FORM_SPLIT) {
		traffic.read_mb_s = traffic.total_mb_s;
		traffic.write_mb_s = rate_take(cursor);
		traffic.total_mb_s += traffic.write_mb_s;
	}
	return traffic;
}

void traffic_visit(struct cursor *fields, const struct trace_visitor *visitor)
{
	struct socket_traffic sockets[TRAFFIC_MAX_SOCKETS];
	struct traffic_interval interval = { .sockets = sockets };
	uint64_t time_us = cursor_below(fields, TIME_LIMIT_US);
	struct cursor intervals;

	interval.planned_ns = cursor_number(fields);
	interval.nr_sockets = (uint32_t)cursor_below(fields, TRAFFIC_MAX_SOCKETS + 1);
	for (uint32_t i = 0; i < interval.nr_sockets; i++)
		sockets[i].socket = cursor_u32(fields);
	intervals = cursor_take(fields, cursor_number(fields));
	while (intervals.left) {
		interval.start_ns = time_us * NS_PER_US;
		time_us += cursor_below(&intervals, TIME_LIMIT_US - time_us);
		interval.end_ns = time_us * NS_PER_US;
		for (uint32_t i = 0; i < interval.nr_sockets; i++)
			sockets[i].traffic = traffic_take(&intervals);
		if (!interval.nr_sockets || interval.end_ns == interval.start_ns)
			cursor_fail(&intervals);
		if (visitor->traffic && !intervals.failed)
			visitor->traffic(visitor->context, &interval);
	}
	if (intervals.failed)
		cursor_fail(fields);
}
