// SPDX-License-Identifier: MIT
#include "analyze/timeline.h"

#include "analyze/figures.h"
#include "analyze/traffic_summary.h"

/* An interval this many times its planned length has averaged its phases away. */
#define LONG_FACTOR 10

/* The quiet level is that under which this part of the time is spent. */
#define QUIET_SHARE 20
/* The busy level is one that was held for this part of the time, within these bounds. */
#define BUSY_SHARE 100
#define BUSY_MIN_NS (30 * NS_PER_MS)
#define BUSY_MAX_NS NS_PER_S
/* A trace is steady if its quiet level is this much of its busy one. */
#define STEADY_RATIO 0.8

static uint64_t span_length_ns(const struct timeline_span *span)
{
	return span->end_ns - span->start_ns;
}

static void on_traffic(void *context, const struct traffic_interval *interval)
{
	struct timeline *timeline = context;
	struct traffic machine = traffic_of_machine(interval);
	struct timeline_span span = { interval->start_ns, interval->end_ns, machine.total_mb_s };
	uint64_t length_ns = span_length_ns(&span);

	if (machine.state != TRAFFIC_COUNTED ||
	    traffic_span_is_sliver(length_ns, interval->planned_ns))
		return;
	if (length_ns / LONG_FACTOR > interval->planned_ns) {
		timeline->nr_long++;
		timeline->long_ns = figure_add(timeline->long_ns, length_ns);
	} else {
		vec_push(&timeline->spans, span);
	}
}

struct trace_visitor timeline_visitor(struct timeline *timeline)
{
	return (struct trace_visitor){ .context = timeline, .traffic = on_traffic };
}

static int rate_compare(const void *left, const void *right)
{
	const struct timeline_span *a = left, *b = right;

	return COMPARE(a->mb_s, b->mb_s);
}

static int time_compare(const void *left, const void *right)
{
	const struct timeline_span *a = left, *b = right;

	return COMPARE(a->start_ns, b->start_ns);
}

/* The rate under which so much time was spent. The spans are in order of rate. */
static double rate_after(const struct timeline *timeline, uint64_t wanted_ns)
{
	double mb_s = 0;

	vec_for_each(span, &timeline->spans) {
		mb_s = span->mb_s;
		if (wanted_ns < span_length_ns(span))
			break;
		wanted_ns -= span_length_ns(span);
	}
	return mb_s;
}

/* Halfway between the quiet and the busy level, neither of which one odd interval can move. */
static void level_choose(struct timeline *timeline)
{
	uint64_t all_ns = 0, busy_ns;
	double quiet, busy;

	vec_for_each(span, &timeline->spans)
		all_ns = figure_add(all_ns, span_length_ns(span));
	busy_ns = MIN(MAX(all_ns / BUSY_SHARE, BUSY_MIN_NS), BUSY_MAX_NS);
	quiet = rate_after(timeline, all_ns / QUIET_SHARE);
	busy = rate_after(timeline, all_ns - MIN(busy_ns, all_ns / QUIET_SHARE));
	timeline->is_steady = quiet >= busy * STEADY_RATIO;
	timeline->high_mb_s = timeline->is_steady ? 0 : (quiet + busy) / 2;
}

static void spans_count(struct timeline *timeline, double most_mb_s)
{
	timeline->bin_mb_s = traffic_round_up(most_mb_s / (TIMELINE_MAX_BINS - 1));
	vec_for_each(span, &timeline->spans) {
		size_t bin = (size_t)fmin(span->mb_s / timeline->bin_mb_s, TIMELINE_MAX_BINS - 1);
		uint64_t *phase_ns =
			span->mb_s >= timeline->high_mb_s ? &timeline->high_ns : &timeline->low_ns;

		*phase_ns = figure_add(*phase_ns, span_length_ns(span));
		timeline->bins_ns[bin] = figure_add(timeline->bins_ns[bin], span_length_ns(span));
		timeline->nr_bins = MAX(timeline->nr_bins, bin + 1);
	}
}

void timeline_finish(struct timeline *timeline, const struct timeline_level *level,
		     double peak_mb_s)
{
	timeline->high_mb_s = NAN;
	if (!timeline->spans.count)
		return;
	vec_sort(&timeline->spans, rate_compare);
	if (level->is_given)
		timeline->high_mb_s =
			level->is_percent ? level->value / 100 * peak_mb_s : level->value;
	else
		level_choose(timeline);
	spans_count(timeline, timeline->spans.items[timeline->spans.count - 1].mb_s);
	vec_sort(&timeline->spans, time_compare);
}

void timeline_free(struct timeline *timeline)
{
	vec_free(&timeline->spans);
}

static int time_locate(const void *key, const void *item)
{
	const struct timeline_span *span = item;
	uint64_t time_ns = *(const uint64_t *)key;

	return time_ns < span->start_ns ? -1 : time_ns >= span->end_ns;
}

const struct timeline_span *timeline_find(const struct timeline *timeline, uint64_t time_ns,
					  const struct timeline_span *guess)
{
	if (guess && !time_locate(&time_ns, guess))
		return guess;
	if (!timeline->spans.count)
		return NULL;
	return bsearch(&time_ns, timeline->spans.items, timeline->spans.count, sizeof(*guess),
		       time_locate);
}
