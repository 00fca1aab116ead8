// SPDX-License-Identifier: MIT
#include "collect/perf_drain.h"

#include "collect/perf_detail.h"
#include "collect/perf_stack.h"

#define BATCH_MAX 256
/* perf throttles until the next tick, and says so only when the event next runs. */
#define TICK_MAX_NS (10 * NS_PER_MS)

struct throttle_record {
	struct perf_event_header header;
	uint64_t time_ns;
};

static void loss_report(struct perf_sample_ring *samples, uint64_t end_ns, uint64_t count,
			struct source_sink *sink)
{
	struct source_gap gap = { SOURCE_GAP_RING_FULL, samples->totals.cpu,
				  MIN(samples->last_ns, end_ns), end_ns, count };

	samples->totals.lost += count;
	sink->gap(sink, &gap);
}

static void throttle_end(struct perf_sample_ring *samples, uint64_t end_ns,
			 struct source_sink *sink)
{
	uint64_t start_ns = samples->throttled_since_ns;
	struct source_gap gap = { SOURCE_GAP_THROTTLE, samples->totals.cpu, start_ns,
				  MIN(MAX(end_ns, start_ns), start_ns + TICK_MAX_NS), 0 };

	if (!start_ns)
		return;
	samples->throttled_since_ns = 0;
	samples->totals.throttles++;
	samples->totals.throttled_ns += gap.end_ns - gap.start_ns;
	sink->gap(sink, &gap);
}

static void gap_record_report(struct perf_sample_ring *samples,
			      const struct perf_event_header *record, struct source_sink *sink)
{
	uint64_t time_ns = ((const struct throttle_record *)record)->time_ns;

	if (record->type == PERF_RECORD_LOST) {
		if (samples->ring.tail >= samples->full_at)
			samples->full_at = 0;
		loss_report(samples, perf_record_word(record, 1),
			    ((const struct perf_lost_record *)record)->count, sink);
	} else if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE) {
		throttle_end(samples, time_ns, sink);
		if (record->type == PERF_RECORD_THROTTLE)
			samples->throttled_since_ns = time_ns;
	}
}

static inline struct source_sample sample_convert(const struct perf_session *session,
						  const struct perf_sample_record *record)
{
	const struct u64map_entry *event = session->plan.event_count > 1 ?
						   u64map_find(&session->event_of_id, record->id) :
						   NULL;
	struct source_sample sample = {
		.event = event ? (uint16_t)event->value : 0,
		.time_ns = record->time_ns,
		.pid = record->pid,
		.tid = record->tid,
		.ip = record->ip,
		.period = record->period,
	};

	switch (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_USER:
		break;
	case PERF_RECORD_MISC_GUEST_KERNEL:
	case PERF_RECORD_MISC_GUEST_USER:
		sample.flags = SOURCE_SAMPLE_GUEST;
		sample.ip = 0;
		break;
	default:
		sample.flags = SOURCE_SAMPLE_KERNEL;
		/* The interrupt came late, in a kernel that was not to be counted. */
		if (session->plan.events[sample.event].exclude_kernel)
			sample.ip = 0;
	}
	return sample;
}

/* The kernel's walk stops without a word where it loses its way. */
bool perf_kernel_stack_is_cut(const struct kallsyms *kallsyms, uint64_t ip,
			      const struct source_stack *stack)
{
	uint64_t last = stack->kernel_count ? stack->kernel[stack->kernel_count - 1] - 1 : ip;

	return !ip || (kallsyms && !kallsyms_may_be_entry(kallsyms, last));
}

static void stack_sample_report(const struct perf_session *session,
				const struct perf_kernel *kernel, uint32_t cpu,
				const struct perf_sample_record *record, struct source_sink *sink)
{
	struct source_sample sample = sample_convert(session, record);
	struct source_stack stack = { .flags = SOURCE_STACK_KERNEL_CUT | SOURCE_STACK_NO_USER };

	if (!(sample.flags & SOURCE_SAMPLE_GUEST))
		perf_stack_parse(
			&session->plan.events[sample.event], (const uint64_t *)(record + 1),
			(const uint64_t *)record + record->header.size / sizeof(uint64_t), &stack);
	if (sample.flags & SOURCE_SAMPLE_KERNEL &&
	    perf_kernel_stack_is_cut(kernel->kallsyms, sample.ip, &stack))
		stack.flags |= SOURCE_STACK_KERNEL_CUT;
	sink->stack_sample(sink, cpu, &sample, &stack);
}

/* perf's IBS samples both modes. */
static bool sample_is_wanted(const struct perf_plan *plan, const struct source_sample *sample)
{
	const struct event *event = &plan->asked[sample->event];

	return !event->is_ibs || (sample->flags ? event->kernel : event->user);
}

static void detailed_sample_report(const struct perf_session *session,
				   struct perf_sample_ring *samples,
				   const struct perf_kernel *kernel,
				   const struct perf_sample_record *record,
				   struct source_sink *sink)
{
	const struct perf_plan *plan = &session->plan;
	const uint64_t *end = (const uint64_t *)record + record->header.size / sizeof(uint64_t);
	const uint64_t *rest = (const uint64_t *)(record + 1);
	struct perf_sample_record fixed = *record;
	struct source_sample sample;
	struct perf_detail detail;
	uint64_t address = 0;

	if (plan->has_accesses) {
		address = record->id;
		fixed.id = record->period;
		fixed.period = *rest++;
	}
	sample = sample_convert(session, &fixed);
	if (!sample_is_wanted(plan, &sample)) {
		samples->totals.filtered++;
		return;
	}
	if (!(sample.flags & SOURCE_SAMPLE_KERNEL) && address_is_kernel(address))
		address = 0;
	perf_detail_parse(&plan->events[sample.event], &plan->nodes, address, rest, end, &detail);
	if (detail.found.stack && sample.flags & SOURCE_SAMPLE_KERNEL &&
	    perf_kernel_stack_is_cut(kernel->kallsyms, sample.ip, &detail.stack))
		detail.stack.flags |= SOURCE_STACK_KERNEL_CUT;
	sink->detailed_sample(sink, samples->totals.cpu, &sample, &detail.found);
}

static void gaps_close(struct perf_sample_ring *samples, struct source_sink *sink)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	throttle_end(samples, now_ns, sink);
	/* The kernel's total has other causes too, so it counts only after a full ring. */
	if (samples->full_at && samples->lost_by_kernel > samples->totals.lost)
		loss_report(samples, now_ns, samples->lost_by_kernel - samples->totals.lost, sink);
}

void perf_drain_samples(const struct perf_session *session, struct perf_sample_ring *samples,
			const struct perf_kernel *kernel, uint64_t until_ns,
			struct source_sink *sink)
{
	struct perf_ring *ring = &samples->ring;
	const struct perf_event_header *record;
	struct source_sample batch[BATCH_MAX];
	struct perf_scratch scratch;
	uint64_t first = ring->tail;
	bool has_stacks = session->plan.has_stacks && sink->stack_sample;
	bool has_more = has_stacks || session->plan.has_details;
	size_t count = 0;

	perf_ring_begin(ring);
	for (; (record = perf_ring_peek(ring, &scratch)); ring->tail += record->size) {
		const struct perf_sample_record *sample = (const void *)record;

		if (record->type != PERF_RECORD_SAMPLE) {
			gap_record_report(samples, record, sink);
			continue;
		}
		if (sample->time_ns >= until_ns)
			break;
		samples->last_ns = sample->time_ns;
		if (has_more) {
			if (session->plan.has_details)
				detailed_sample_report(session, samples, kernel, sample, sink);
			else
				stack_sample_report(session, kernel, samples->totals.cpu, sample,
						    sink);
			continue;
		}
		batch[count++] = sample_convert(session, sample);
		if (count == BATCH_MAX) {
			sink->samples(sink, samples->totals.cpu, batch, count);
			count = 0;
		}
	}
	perf_ring_end(ring);
	perf_ring_begin(ring);
	if (ring->head - first + 2 * session->plan.sample_size_max >= ring->size)
		samples->full_at = ring->head;
	if (count)
		sink->samples(sink, samples->totals.cpu, batch, count);
	if (until_ns == UINT64_MAX)
		gaps_close(samples, sink);
}
