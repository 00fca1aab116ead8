// SPDX-License-Identifier: MIT
#include "jit/itt_pauses.h"

#include "collect/tasks.h"

/* A long pause is stored in pieces, so that a trace which is cut short still tells of it. */
#define PIECE_NS (10 * NS_PER_S)

static int request_compare(const void *left, const void *right)
{
	const struct itt_request *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns);
}

static void request_apply(struct itt_pauses *pauses, const struct itt_request *request)
{
	size_t count = pauses->recent.count;
	struct itt_pause *latest = count ? &pauses->recent.items[count - 1] : NULL;
	bool paused = latest && latest->end_ns == UINT64_MAX;
	/* The samples before the last watermark are dealt with, so a late request counts from it. */
	uint64_t time_ns = MAX(request->time_ns, pauses->watermark_ns);

	if (request->pause && !paused)
		vec_push(&pauses->recent, (struct itt_pause){ time_ns, UINT64_MAX, time_ns });
	else if (!request->pause && paused)
		latest->end_ns = time_ns;
}

void itt_pauses_advance(struct itt_pauses *pauses, uint64_t watermark_ns, bool last,
			struct trace_writer *writer)
{
	size_t kept = 0;

	vec_sort(&pauses->requests, request_compare);
	vec_for_each(request, &pauses->requests)
		request_apply(pauses, request);
	pauses->requests.count = 0;

	vec_for_each(pause, &pauses->recent) {
		uint64_t end_ns = MIN(pause->end_ns, watermark_ns);

		if (end_ns > pause->stored_ns &&
		    (last || pause->end_ns != UINT64_MAX || end_ns - pause->stored_ns > PIECE_NS)) {
			trace_write_gap(writer,
					&(struct trace_gap){ TRACE_GAP_PAUSED, TRACE_ALL_CPUS,
							     pause->stored_ns, end_ns, 0 });
			pause->stored_ns = end_ns;
		}
		if (end_ns + TASKS_GRACE_NS > pauses->watermark_ns)
			pauses->recent.items[kept++] = *pause;
	}
	pauses->recent.count = kept;
	pauses->watermark_ns = watermark_ns;
}

static bool is_paused(const struct itt_pauses *pauses, uint64_t time_ns)
{
	size_t after = vec_count_upto(&pauses->recent, start_ns, time_ns);

	return after && time_ns < pauses->recent.items[after - 1].end_ns;
}

size_t itt_pauses_split(const struct itt_pauses *pauses, const struct source_sample *samples,
			size_t count, bool *paused)
{
	size_t same = 1;

	*paused = false;
	if (!pauses->recent.count || !count)
		return count;
	*paused = is_paused(pauses, samples->time_ns);
	while (same < count && is_paused(pauses, samples[same].time_ns) == *paused)
		same++;
	return same;
}

void itt_pauses_free(struct itt_pauses *pauses)
{
	vec_free(&pauses->requests);
	vec_free(&pauses->recent);
}
