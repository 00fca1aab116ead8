// SPDX-License-Identifier: MIT
#include "collect/summary.h"

#include <inttypes.h>
#include <string.h>

#include "events/events.h"
#include "util/terminal.h"
#include "util/text.h"

#define INDENT "     "
#define CPUS_SHOWN_MAX 8
/* So many operations in a row without an access are hardly chance. */
#define SIFTED_TELLING 100

static double seconds(uint64_t ns)
{
	return (double)ns / (double)NS_PER_S;
}

static double milliseconds(uint64_t ns)
{
	return (double)ns / (double)NS_PER_MS;
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

void summary_show_progress(const struct summary *summary)
{
	const struct collector_counts *counts = collector_counts(summary->collector);

	terminal_show_status("sep: %.1f s, %s samples, %s lost, %s. Ctrl-C ends it.",
			     seconds(summary->elapsed_ns), text_count(counts->stored).text,
			     text_count(counts->lost).text, text_bytes(summary->bytes).text);
}

static void overhead_print(const struct summary *summary)
{
	uint64_t handler_ns = 0, taken = 0;
	CLEANUP_FREE char *handler = NULL;

	for (size_t i = 0; i < summary->source->cpu_count && !handler; i++) {
		struct trace_cpu_totals totals = collector_totals(summary->collector, i);

		if (totals.handler_ns == TRACE_UNKNOWN)
			handler = xstrdup("not measured");
		handler_ns += totals.handler_ns;
		taken += totals.taken;
	}
	if (!handler)
		handler = xasprintf(
			"%.1f ms (%s ns a sample, %.2f%% of the sampled CPUs)",
			milliseconds(handler_ns), text_count(handler_ns / MAX(taken, 1)).text,
			percent(handler_ns, summary->elapsed_ns * summary->source->cpu_count));
	notice("overhead: handler %s; collector %.1f ms (%.2f%% of one CPU), and %.1f ms "
	       "to start and end.",
	       handler, milliseconds(summary->sampling_cpu_ns),
	       percent(summary->sampling_cpu_ns, summary->elapsed_ns),
	       milliseconds(summary->collector_cpu_ns - summary->sampling_cpu_ns));
}

static void turns_print(const struct summary *summary)
{
	const struct trace_event_times *times = collector_counts(summary->collector)->times;
	double least = 100;
	size_t count = 0;

	for (size_t i = 0; i < summary->source->event_count; i++) {
		if (!trace_times_are_partial(&times[i]) || !times[i].running_ns)
			continue;
		least = MIN(least, percent(times[i].running_ns, times[i].enabled_ns));
		count++;
	}
	if (count)
		notice("%zu %s turns on the counters, %sfor at least %s of the time. The report "
		       "scales the totals where it can.",
		       count, plural(count, "event took", "events took"), count > 1 ? "each " : "",
		       text_percent(least).text);
}

void summary_print(const struct summary *summary)
{
	const struct collector_counts *counts = collector_counts(summary->collector);

	notice("recorded %s sample%s in %.2f s, %s lost, to %s (%s).",
	       text_count(counts->stored).text, counts->stored == 1 ? "" : "s",
	       seconds(summary->elapsed_ns), text_count(counts->lost).text, summary->path,
	       text_bytes(summary->bytes).text);
	if (summary->source->has_switches)
		notice("recorded %s %s of waiting: see 'sep report --waits'.",
		       text_count(counts->waits.spans).text,
		       plural(counts->waits.spans, "span", "spans"));
	if (!counts->stored && !counts->lost && !counts->waits.spans)
		fputs(INDENT "The target was idle or ended too soon. Record for longer, "
			     "or sample more often.\n",
		      stderr);
	turns_print(summary);
	overhead_print(summary);
}

/* A power of two as --ring-size reads it. */
static struct short_text ring_size_text(size_t size)
{
	struct short_text text;

	if (size >> 20)
		snprintf(text.text, sizeof(text.text), "%zuM", size >> 20);
	else
		snprintf(text.text, sizeof(text.text), "%zuK", size >> 10);
	return text;
}

static void ring_remedy_print(const struct source *source, const char *otherwise)
{
	size_t larger = MIN(source->ring_size * 4, SEP_RING_SIZE_MAX);

	if (larger > source->ring_size)
		fprintf(stderr, INDENT "Try --ring-size %s (now %s), or %s.\n",
			ring_size_text(larger).text, ring_size_text(source->ring_size).text,
			otherwise);
	else
		fprintf(stderr, INDENT "Try %s.\n", otherwise);
}

static void others_print(size_t cpus)
{
	if (cpus > CPUS_SHOWN_MAX)
		notice("the same on %zu more CPUs: see 'sep info'.", cpus - CPUS_SHOWN_MAX);
}

static void lost_samples_print(const struct summary *summary)
{
	size_t cpus = 0;

	for (size_t i = 0; i < summary->source->cpu_count; i++) {
		struct trace_cpu_totals totals = collector_totals(summary->collector, i);
		uint64_t all = totals.stored + totals.lost;

		if (totals.lost && ++cpus <= CPUS_SHOWN_MAX)
			notice("CPU %" PRIu32 " lost %s of %s samples (%s): its ring was full.",
			       totals.cpu, text_count(totals.lost).text, text_count(all).text,
			       text_share(totals.lost, all).text);
	}
	others_print(cpus);
	if (cpus)
		ring_remedy_print(summary->source, "a lower -F");
}

static void throttles_print(const struct summary *summary)
{
	size_t cpus = 0;

	for (size_t i = 0; i < summary->source->cpu_count; i++) {
		struct trace_cpu_totals totals = collector_totals(summary->collector, i);

		if (totals.throttles && ++cpus <= CPUS_SHOWN_MAX)
			notice("CPU %" PRIu32 " was throttled %s time%s, and took no samples for "
			       "%.1f ms: the rate was too high.",
			       totals.cpu, text_count(totals.throttles).text,
			       totals.throttles == 1 ? "" : "s", milliseconds(totals.throttled_ns));
	}
	others_print(cpus);
	if (cpus)
		fputs(INDENT "Try a lower -F, or a larger -c.\n", stderr);
}

static void uncounted_print(const struct summary *summary)
{
	const struct trace_event_times *times = collector_counts(summary->collector)->times;
	bool any = false;

	for (size_t i = 0; i < summary->source->event_count; i++) {
		if (!trace_times_are_uncounted(&times[i]))
			continue;
		notice("%s was not counted: it never had a turn on a counter.",
		       summary->events[i].name);
		any = true;
	}
	if (any)
		fputs(INDENT "Record for longer, or fewer events at a time.\n", stderr);
}

static void lost_tasks_print(const struct summary *summary)
{
	const struct collector_counts *counts = collector_counts(summary->collector);

	if (!counts->task_losses && !counts->hotplug_losses)
		return;
	notice("records of tasks and mappings may have been lost, so some samples have no names.");
	if (counts->task_losses)
		ring_remedy_print(summary->source, "a higher priority for sep (nice)");
	if (counts->hotplug_losses)
		fputs(INDENT
		      "A CPU came online, and perf watches it only a moment later. The driver has no such gap.\n",
		      stderr);
}

static void lost_waits_print(const struct summary *summary)
{
	const struct wait_counts *waits = &collector_counts(summary->collector)->waits;

	if (waits->losses)
		notice("context switches were lost %s %s, so the waits of those moments are cut short or missing.",
		       text_count(waits->losses).text, plural(waits->losses, "time", "times"));
	if (waits->no_room)
		notice("%s %s left out: a ring was nearly full.", text_count(waits->no_room).text,
		       plural(waits->no_room, "wait was", "waits were"));
	if (waits->losses || waits->no_room)
		ring_remedy_print(summary->source, "fewer processes");
	if (!waits->throttled)
		return;
	notice("%s %s left out: threads switched too often.", text_count(waits->throttled).text,
	       plural(waits->throttled, "wait was", "waits were"));
	fputs(INDENT "Try fewer processes, or cheaper stacks.\n", stderr);
}

static void lacking_accesses_print(const struct summary *summary)
{
	const struct collector_counts *counts = collector_counts(summary->collector);

	if (counts->accesses || counts->sifted < SIFTED_TELLING)
		return;
	notice("none of %s sampled operations was a load or a store.",
	       text_count(counts->sifted).text);
	fputs(INDENT "Before Linux 6.1, perf does not tell of IBS's accesses. The driver does.\n",
	      stderr);
}

void summary_print_losses(const struct summary *summary)
{
	lost_samples_print(summary);
	throttles_print(summary);
	uncounted_print(summary);
	lacking_accesses_print(summary);
	lost_tasks_print(summary);
	lost_waits_print(summary);
}
