// SPDX-License-Identifier: MIT
#include "analyze/warnings.h"

#include <string.h>

#define MAX_DAMAGE_LISTED 5
#define RING_REMEDY "Record with a larger --ring-size, or a lower -F."

void warnings_add(struct warnings *warnings, const char *kind, const char *remedy,
		  const char *format, ...)
{
	struct warning warning = { .kind = kind, .remedy = xstrdup(remedy) };
	va_list arguments;

	va_start(arguments, format);
	warning.message = xvasprintf(format, arguments);
	va_end(arguments);
	vec_push(warnings, warning);
}

void warnings_free(struct warnings *warnings)
{
	vec_for_each(warning, warnings) {
		free(warning->message);
		free(warning->remedy);
	}
	vec_free(warnings);
}

static void incomplete_warn(struct warnings *warnings, const struct overview *overview)
{
	if (!overview->has_end)
		warnings_add(
			warnings, "incomplete",
			"If sep record still runs, report again when it ends. If it was killed, "
			"sep seal finishes the names and stacks. Stop a recording with Ctrl-C or -d.",
			"The trace is incomplete: it stops after %s bytes, without its end. "
			"The figures cover only what is there.",
			text_count(overview->extent.bytes).text);
}

static void damage_warn(struct warnings *warnings, const struct overview *overview)
{
	static const char remedy[] = "Every sound block is reported. If this file is a copy, copy "
				     "it again; else record again.";
	uint64_t listed = 0;

	for (size_t i = 0; i < overview->damage.count; i++) {
		const struct trace_damage *damage = &overview->damage.items[i];
		struct short_text at = text_count(damage->offset);

		if (damage->kind == TRACE_DAMAGE_CUT || listed == MAX_DAMAGE_LISTED)
			continue;
		listed++;
		if (damage->kind == TRACE_DAMAGE_TRAILING)
			warnings_add(
				warnings, "damaged", "Keep each trace in a file of its own.",
				"The trace ends at byte %s, but the file goes on. The rest was "
				"not read.",
				at.text);
		else if (damage->kind == TRACE_DAMAGE_MISSING)
			warnings_add(warnings, "damaged", remedy,
				     "The trace is damaged: blocks are missing at byte %s.",
				     at.text);
		else
			warnings_add(warnings, "damaged", remedy,
				     "The trace is damaged: %s %s from byte %s could not be read.",
				     text_count(damage->size).text,
				     plural(damage->size, "byte", "bytes"), at.text);
	}
	if (overview->nr_damaged > listed)
		warnings_add(warnings, "damaged", "sep info --format json lists the places.",
			     "It is damaged in %s places in all, over %s bytes.",
			     text_count(overview->nr_damaged).text,
			     text_count(overview->damaged_bytes).text);
	if (overview->extent.skipped_blocks)
		warnings_add(warnings, "newer", "A newer sep shows what they hold.",
			     "Blocks of a kind that this sep does not know were skipped: %s.",
			     text_count(overview->extent.skipped_blocks).text);
}

static bool is_above_zero(uint64_t figure)
{
	return figure && figure != TRACE_UNKNOWN;
}

static void accounts_warn(struct warnings *warnings, const struct overview *overview)
{
	const struct trace_cpu_totals *totals = &overview->all.totals;
	uint64_t parts = figure_add(figure_add(totals->stored, totals->lost), totals->filtered);

	if (!overview->has_end || totals->stored == TRACE_UNKNOWN)
		return;
	if (totals->stored != overview->all.samples)
		warnings_add(warnings, "unaccounted", "sep info shows each CPU's figures.",
			     "%s samples were stored, but %s could be read.",
			     text_count(totals->stored).text,
			     text_count(overview->all.samples).text);
	if (totals->taken != TRACE_UNKNOWN && parts != TRACE_UNKNOWN && totals->taken != parts)
		warnings_add(warnings, "unaccounted", "sep info shows each CPU's figures.",
			     "%s samples were taken, but %s were stored, lost or filtered.",
			     text_count(totals->taken).text, text_count(parts).text);
}

/* "CPU 3", or "4 CPUs, most on CPU 3", by the figure at this offset in each one's overview. */
static char *cpus_describe(const struct overview *overview, size_t offset)
{
	uint64_t count = 0, most = 0;
	uint32_t worst = 0;

	for (size_t i = 0; i < overview->cpus.count; i++) {
		const struct cpu_overview *cpu = &overview->cpus.items[i];
		uint64_t figure;

		memcpy(&figure, (const char *)cpu + offset, sizeof(figure));
		if (!is_above_zero(figure))
			continue;
		count++;
		if (figure > most) {
			most = figure;
			worst = cpu->totals.cpu;
		}
	}
	return count == 1 ? xasprintf("CPU %u", worst) :
			    xasprintf("%s CPUs, most on CPU %u", text_count(count).text, worst);
}

static void losses_warn(struct warnings *warnings, const struct overview *overview)
{
	const struct cpu_overview *all = &overview->all;
	uint64_t lost = 0, whole;
	CLEANUP_FREE char *cpus = NULL;
	const char *cause = "";

	for (size_t i = 0; i < overview->cpus.count; i++) {
		const struct cpu_overview *cpu = &overview->cpus.items[i];

		if (is_above_zero(cpu->totals.lost))
			lost = figure_add(lost, cpu->totals.lost);
	}
	if (!lost)
		return;
	whole = figure_add(lost, all->samples);
	cpus = cpus_describe(overview, offsetof(struct cpu_overview, totals.lost));
	if (all->ring_full && all->dropped)
		cause = ": some in full rings, and some dropped by their source";
	else if (all->ring_full || all->dropped)
		cause = all->ring_full ? ": the ring was full" : ": their source dropped them";
	warnings_add(warnings, "lost", RING_REMEDY, "%s of %s samples (%s) %s lost on %s%s.",
		     text_count(lost).text, text_count(whole).text, text_share(lost, whole).text,
		     plural(lost, "was", "were"), cpus, cause);
}

static void throttles_warn(struct warnings *warnings, const struct overview *overview)
{
	const struct trace_cpu_totals *totals = &overview->all.totals;
	CLEANUP_FREE char *cpus = NULL;
	CLEANUP_FREE char *time = NULL;

	if (!is_above_zero(totals->throttles))
		return;
	cpus = cpus_describe(overview, offsetof(struct cpu_overview, totals.throttles));
	time = is_above_zero(totals->throttled_ns) ?
		       xasprintf("%s of CPU time", text_duration(totals->throttled_ns).text) :
		       xstrdup("some time");
	warnings_add(warnings, "throttled", "Record with a lower -F, or a larger -c.",
		     "Sampling was throttled %s %s on %s: the rate was too high, so %s has no "
		     "samples.",
		     text_count(totals->throttles).text, plural(totals->throttles, "time", "times"),
		     cpus, time);
}

static void turns_warn(struct warnings *warnings, const struct overview *overview)
{
	uint64_t partial = 0, uneven = 0;

	for (uint32_t i = 0; i < overview->nr_events; i++) {
		const struct event_overview *entry = &overview->events[i];

		if (trace_times_are_uncounted(&entry->times))
			warnings_add(warnings, "not-counted",
				     "Record for longer, or fewer events at a time.",
				     "%s was not counted: it never had a turn on a counter.",
				     entry->event.name);
		else if (entry->has_uneven_turns)
			uneven++;
		else
			partial += trace_times_are_partial(&entry->times);
	}
	if (uneven)
		warnings_add(
			warnings, "uneven-turns",
			"Record fewer events at once, or name each for one type: cpu_core/EVENT/.",
			"%s %s turns on several core types, each at its own pace. So no total is "
			"given, and the shares favour the type that counted for longer.",
			text_count(uneven).text, plural(uneven, "event took", "events took"));
	if (partial)
		warnings_add(warnings, "multiplexed",
			     "To count all the time, record fewer events at once.",
			     "%s %s turns on the counters, so %s scaled up from part of the time.",
			     text_count(partial).text, plural(partial, "event took", "events took"),
			     plural(partial, "its total is", "their totals are"));
}

static void pauses_warn(struct warnings *warnings, const struct overview *overview)
{
	bool timed = overview->paused_ns != TRACE_UNKNOWN;

	if (overview->paused_ns)
		warnings_add(warnings, "paused", "",
			     "Sampling was paused on request for %s. That time has no samples.",
			     timed ? text_duration(overview->paused_ns).text : "some time");
}

static void suspends_warn(struct warnings *warnings, const struct overview *overview)
{
	bool timed = overview->suspended_ns != TRACE_UNKNOWN;

	if (overview->nr_suspends)
		warnings_add(warnings, "suspended", "",
			     "The machine was suspended for %s. That time has no samples, and the "
			     "trace's clock leaves it out.",
			     timed ? text_duration(overview->suspended_ns).text : "some time");
}

static void offline_warn(struct warnings *warnings, const struct overview *overview)
{
	uint64_t offline_ns = overview->all.offline_ns;
	CLEANUP_FREE char *cpus = NULL;

	if (!offline_ns)
		return;
	cpus = cpus_describe(overview, offsetof(struct cpu_overview, offline_ns));
	if (offline_ns == TRACE_UNKNOWN)
		warnings_add(warnings, "offline", "sep info --format json shows which.",
			     "A CPU was offline or not sampled for some time.");
	else
		warnings_add(warnings, "offline", "",
			     "Up to %s of CPU time was offline or not sampled, on %s.",
			     text_duration(offline_ns).text, cpus);
}

/* The inputs of metrics are many, and their tables say which core type they are of. */
static void coverage_warn(struct warnings *warnings, const struct overview *overview)
{
	bool is_input[TRACE_MAX_EVENTS] = { false };

	vec_for_each(metric, &overview->metrics)
		for (uint32_t i = 0; i < metric->nr_inputs; i++)
			is_input[metric->inputs[i]] = true;
	for (uint32_t i = 0; i < overview->nr_events; i++) {
		const struct trace_event *event = &overview->events[i].event;

		if (trace_event_is_partial(event) && !is_input[i])
			warnings_add(warnings, "core-types", "",
				     "%s covers only the core type %s. What ran on other CPUs was "
				     "not measured for it.",
				     event->name, event->core_types);
	}
}

static void notes_warn(struct warnings *warnings, const struct overview *overview)
{
	for (size_t i = 0; i < overview->notes.count; i++) {
		const struct trace_note *note = &overview->notes.items[i];
		size_t length = strlen(note->text);

		warnings_add(warnings, note->kind == TRACE_NOTE_FALLBACK ? "fallback" : "note",
			     note->remedy, "While recording: %s%s", note->text,
			     length && note->text[length - 1] == '.' ? "" : ".");
	}
}

void warnings_of_stacks(struct warnings *warnings, const struct overview *overview,
			const struct stack_ends *ends)
{
	uint64_t all = stack_ends_sum(ends);

	for (size_t end = TRACE_STACK_WHOLE + 1; end < NR_STACK_ENDS; end++) {
		uint64_t count = ends->samples[end];

		if (count && overview_has_stacks(overview))
			warnings_add(warnings, "cut-stacks",
				     stack_end_remedy(end, overview->session.stacks),
				     "%s %s (%s) %s cut, as %s: %s.", text_count(count).text,
				     plural(count, "stack", "stacks"), text_share(count, all).text,
				     plural(count, "is", "are"), stack_end_texts[end].word,
				     stack_end_texts[end].reason);
	}
}

void warnings_of_health(struct warnings *warnings, const struct overview *overview)
{
	incomplete_warn(warnings, overview);
	damage_warn(warnings, overview);
	if (!overview->all.samples && !overview_waits(overview))
		warnings_add(warnings, "empty",
			     overview->complete ?
				     "Record for longer or with a higher -F, and check "
				     "that the workload is busy on the sampled CPUs." :
				     "",
			     "The trace has no samples.");
	accounts_warn(warnings, overview);
	losses_warn(warnings, overview);
	if (overview->all.lost_task_records)
		warnings_add(warnings, "lost-tasks", "Record with a larger --ring-size.",
			     "Records of tasks and mappings were lost (%s), so some samples may "
			     "have no names.",
			     text_count(overview->all.lost_task_records).text);
	throttles_warn(warnings, overview);
	if (is_above_zero(overview->all.stalled_ns))
		warnings_add(warnings, "stalled",
			     "Run tools that program the PMU under 'sep pax hold'.",
			     "Something else took or cleared the counters, so up to %s of CPU time "
			     "has no samples.",
			     text_duration(overview->all.stalled_ns).text);
	pauses_warn(warnings, overview);
	suspends_warn(warnings, overview);
	offline_warn(warnings, overview);
	coverage_warn(warnings, overview);
	turns_warn(warnings, overview);
	notes_warn(warnings, overview);
	if (overview->session.source == TRACE_SOURCE_TIMER)
		warnings_add(warnings, "timer",
			     "For cycles, record on bare metal or in a virtual machine with a PMU.",
			     "A timer took these samples, so kernel code that runs with interrupts "
			     "off is not seen.");
}

void warnings_of_waits(struct warnings *warnings, const struct overview *overview)
{
	if (!overview->session.waits && !overview_waits(overview))
		warnings_add(warnings, "no-waits", "Record with --switches.",
			     "The trace has no waits.");
	else if (overview->session.waits == TRACE_WAITS_SWITCHES)
		warnings_add(
			warnings, "no-wake-ups", "Record through the driver to tell them apart.",
			"Wake-ups were not recorded, so the time from one until the thread had "
			"a CPU counts as blocked.");
}
