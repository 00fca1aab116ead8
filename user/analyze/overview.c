// SPDX-License-Identifier: MIT
#include "analyze/overview.h"

#include <string.h>

static const char *string_keep(struct overview *overview, const char *text)
{
	char *copy = xstrdup(text);

	vec_push(&overview->strings, copy);
	return copy;
}

static struct trace_cpu_totals totals_unknown(uint32_t cpu)
{
	struct trace_cpu_totals totals = { .cpu = cpu };

	totals.taken = totals.stored = totals.lost = totals.filtered = TRACE_UNKNOWN;
	totals.throttles = totals.throttled_ns = totals.handler_ns = TRACE_UNKNOWN;
	return totals;
}

static struct cpu_overview *cpu_find(struct overview *overview, uint32_t cpu)
{
	struct u64map_entry *entry = u64map_insert(&overview->cpu_indexes, cpu);

	if (!entry->value) {
		vec_push(&overview->cpus, (struct cpu_overview){ .totals = totals_unknown(cpu) });
		entry->value = overview->cpus.count;
	}
	return &overview->cpus.items[entry->value - 1];
}

static void on_session(void *context, const struct trace_session *session)
{
	struct overview *overview = context;
	struct trace_session *copy = &overview->session;
	const char **strings[] = { &copy->command, &copy->pids,	       &copy->cpus,
				   &copy->host,	   &copy->kernel,      &copy->cpu_model,
				   &copy->pmu,	   &copy->sep_version, &copy->driver_version,
				   &copy->cgroup,  &copy->preset };

	*copy = *session;
	copy->core_types = NULL;
	copy->nr_core_types = 0;
	core_map_read(&overview->core_types, session);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		*strings[i] = string_keep(overview, *strings[i] ?: "");
	overview->has_session = true;
}

static void on_event(void *context, uint32_t index, const struct trace_event *event)
{
	struct overview *overview = context;
	struct event_overview *entry = &overview->events[index];

	entry->event = *event;
	entry->event.name = string_keep(overview, event->name);
	entry->event.core_types = string_keep(overview, event->core_types ?: "");
	entry->described = true;
}

static void on_metric(void *context, uint32_t index, const struct trace_metric *metric)
{
	struct overview *overview = context;
	uint32_t *inputs = xcalloc(metric->nr_inputs + 1, sizeof(*inputs));

	while (overview->metrics.count <= index)
		vec_push(&overview->metrics, (struct trace_metric){ 0 });
	free((void *)overview->metrics.items[index].inputs);
	overview->metrics.items[index] = (struct trace_metric){
		.name = string_keep(overview, metric->name),
		.title = string_keep(overview, *metric->title ? metric->title : metric->name),
		.unit = string_keep(overview, metric->unit),
		.formula = string_keep(overview, metric->formula),
		.inputs = memcpy(inputs, metric->inputs, metric->nr_inputs * sizeof(*inputs)),
		.nr_inputs = metric->nr_inputs,
	};
}

static void on_note(void *context, const struct trace_note *note)
{
	struct overview *overview = context;

	if (overview->notes.count == OVERVIEW_MAX_NOTES)
		return;
	vec_for_each(known, &overview->notes)
		if (!strcmp(known->text, note->text))
			return;
	vec_push(&overview->notes,
		 (struct trace_note){ note->kind, string_keep(overview, note->text),
				      string_keep(overview, note->remedy) });
}

static void on_uncore(void *context, const struct trace_uncore *uncore)
{
	struct overview *overview = context;

	overview->uncore =
		(struct trace_uncore){ uncore->backend, string_keep(overview, uncore->platform),
				       string_keep(overview, uncore->left_out) };
	overview->has_bandwidth = true;
}

/* NULL once there are too many. */
static struct socket_overview *socket_find(struct overview *overview, uint32_t number)
{
	vec_for_each(socket, &overview->sockets)
		if (socket->socket == number)
			return socket;
	if (overview->sockets.count == TRAFFIC_MAX_SOCKETS)
		return NULL;
	vec_push(&overview->sockets, (struct socket_overview){ .socket = number });
	return &overview->sockets.items[overview->sockets.count - 1];
}

static void on_traffic(void *context, const struct traffic_interval *interval)
{
	struct overview *overview = context;
	struct traffic machine = traffic_of_machine(interval);
	uint64_t length_ns = interval->end_ns - interval->start_ns;

	overview->has_bandwidth = true;
	traffic_summary_add(&overview->traffic, &machine, length_ns, interval->planned_ns);
	for (uint32_t i = 0; i < interval->nr_sockets; i++) {
		struct socket_overview *socket = socket_find(overview, interval->sockets[i].socket);

		if (socket)
			traffic_summary_add(&socket->traffic, &interval->sockets[i].traffic,
					    length_ns, interval->planned_ns);
	}
}

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	struct overview *overview = context;
	struct cpu_overview *cpu = NULL;

	for (const struct trace_sample *sample = samples; count; sample++, count--) {
		struct event_overview *event = &overview->events[sample->event];

		if (!cpu || cpu->totals.cpu != sample->cpu)
			cpu = cpu_find(overview, sample->cpu);
		cpu->samples++;
		event->samples++;
		overview->stacks.samples[stack_end_of(sample)]++;
		event->weight = figure_add(event->weight, sample->weight);
		overview->last_sample_ns = MAX(overview->last_sample_ns, sample->time_ns);
	}
}

static void on_waits(void *context, const struct trace_sample *waits, size_t count)
{
	struct overview *overview = context;

	for (const struct trace_sample *wait = waits; count; wait++, count--) {
		struct event_overview *event = &overview->events[wait->event];

		event->samples++;
		event->weight = figure_add(event->weight, wait->weight);
	}
}

static uint64_t span_ns(uint64_t start_ns, uint64_t end_ns)
{
	return end_ns == TRACE_UNKNOWN || end_ns < start_ns ? TRACE_UNKNOWN : end_ns - start_ns;
}

static void moment_add(struct overview *overview, enum moment_kind kind, uint64_t time_ns,
		       uint64_t length_ns, const char *text)
{
	overview->mark_bytes += strlen(text);
	if (overview->nr_moments++ < OVERVIEW_MAX_MOMENTS &&
	    overview->mark_bytes <= OVERVIEW_MAX_MARK_BYTES)
		vec_push(&overview->moments,
			 (struct moment){ kind, time_ns, length_ns, string_keep(overview, text),
					  overview->nr_moments });
}

static void on_mark(void *context, const struct trace_mark *mark)
{
	moment_add(context, MOMENT_MARK, mark->time_ns, TRACE_UNKNOWN, mark->text);
}

static void on_gap(void *context, const struct trace_gap *gap)
{
	struct overview *overview = context;
	struct cpu_overview *cpu;

	if (gap->cause == TRACE_GAP_PAUSED) {
		vec_push(&overview->pauses, *gap);
		return;
	}
	if (gap->cause == TRACE_GAP_SUSPENDED) {
		overview->nr_suspends++;
		overview->suspended_ns = figure_add(overview->suspended_ns, gap->count);
		moment_add(overview, MOMENT_SUSPEND, gap->start_ns, gap->count, "");
		return;
	}
	if (gap->cpu == TRACE_ALL_CPUS)
		return;
	cpu = cpu_find(overview, gap->cpu);
	if (gap->cause == TRACE_GAP_RING_FULL) {
		cpu->ring_full = figure_add(cpu->ring_full, gap->count);
	} else if (gap->cause == TRACE_GAP_DROPPED) {
		cpu->dropped = figure_add(cpu->dropped, gap->count);
	} else if (gap->cause == TRACE_GAP_TASK_RECORDS) {
		cpu->lost_task_records = figure_add(cpu->lost_task_records, gap->count);
	} else if (gap->cause == TRACE_GAP_THROTTLED) {
		cpu->throttles++;
		cpu->throttled_ns =
			figure_add(cpu->throttled_ns, span_ns(gap->start_ns, gap->end_ns));
	} else if (gap->cause == TRACE_GAP_STALLED) {
		cpu->stalled_ns = figure_add(cpu->stalled_ns, span_ns(gap->start_ns, gap->end_ns));
	} else if (gap->cause == TRACE_GAP_OFFLINE) {
		cpu->offline_ns = figure_add(cpu->offline_ns, span_ns(gap->start_ns, gap->end_ns));
	}
}

static void on_cpu_totals(void *context, const struct trace_cpu_totals *totals)
{
	cpu_find(context, totals->cpu)->totals = *totals;
}

static void on_event_times(void *context, const struct trace_event_times *times)
{
	struct overview *overview = context;

	if (times->event < TRACE_WAIT_BLOCKED && times->enabled_ns != TRACE_UNKNOWN &&
	    times->running_ns != TRACE_UNKNOWN)
		overview->events[times->event].times = *times;
}

static void on_end(void *context, const struct trace_end *end)
{
	struct overview *overview = context;

	overview->end = *end;
	overview->has_end = true;
}

static void on_damage(void *context, const struct trace_damage *damage)
{
	struct overview *overview = context;

	if (overview->damage.count < OVERVIEW_MAX_DAMAGE)
		vec_push(&overview->damage, *damage);
	if (damage->kind != TRACE_DAMAGE_CUT) {
		overview->nr_damaged++;
		overview->damaged_bytes += damage->size;
	}
}

struct trace_visitor overview_visitor(struct overview *overview)
{
	return (struct trace_visitor){
		.context = overview,
		.session = on_session,
		.event = on_event,
		.metric = on_metric,
		.note = on_note,
		.uncore = on_uncore,
		.samples = on_samples,
		.waits = on_waits,
		.traffic = on_traffic,
		.mark = on_mark,
		.gap = on_gap,
		.cpu_totals = on_cpu_totals,
		.event_times = on_event_times,
		.end = on_end,
		.damage = on_damage,
	};
}

/* The gaps say at least how much it was; if none can be missing, their silence says zero. */
static void total_mend(uint64_t *total, uint64_t by_gaps, bool trust_silence)
{
	if (*total == TRACE_UNKNOWN ? by_gaps || trust_silence :
				      by_gaps != TRACE_UNKNOWN && by_gaps > *total)
		*total = by_gaps;
}

static void cpu_mend(struct cpu_overview *cpu, bool cut_only)
{
	struct trace_cpu_totals *totals = &cpu->totals;

	total_mend(&totals->lost, figure_add(cpu->ring_full, cpu->dropped), cut_only);
	total_mend(&totals->throttles, cpu->throttles, cut_only);
	total_mend(&totals->throttled_ns, cpu->throttled_ns, cut_only);
}

static void cpu_add(struct cpu_overview *sum, const struct cpu_overview *cpu)
{
#define ADD(field) (sum->field = figure_add(sum->field, cpu->field))
	ADD(totals.taken);
	ADD(totals.stored);
	ADD(totals.lost);
	ADD(totals.filtered);
	ADD(totals.throttles);
	ADD(totals.throttled_ns);
	ADD(totals.handler_ns);
	ADD(samples);
	ADD(ring_full);
	ADD(dropped);
	ADD(lost_task_records);
	ADD(throttles);
	ADD(throttled_ns);
	ADD(stalled_ns);
	ADD(offline_ns);
#undef ADD
}

static int cpu_compare(const void *left, const void *right)
{
	const struct cpu_overview *a = left, *b = right;

	return COMPARE(a->totals.cpu, b->totals.cpu);
}

static void cpus_finish(struct overview *overview)
{
	bool cut_only = !overview->has_end && !overview->nr_damaged;

	u64map_free(&overview->cpu_indexes);
	vec_sort(&overview->cpus, cpu_compare);
	if (!overview->cpus.count)
		overview->all.totals = totals_unknown(0);
	vec_for_each(cpu, &overview->cpus) {
		/* A CPU that was not sampled has no totals, and may still lose task records. */
		bool unsampled = overview->complete && !cpu->samples && cpu->lost_task_records &&
				 cpu->totals.stored == TRACE_UNKNOWN;

		if (unsampled)
			cpu->totals = (struct trace_cpu_totals){ .cpu = cpu->totals.cpu };
		cpu_mend(cpu, cut_only);
		cpu_add(&overview->all, cpu);
	}
	cpu_mend(&overview->all, false);
}

/* The core types that counted an event. CPUs that were offline at the start may be of another. */
static size_t types_count(const struct overview *overview, const struct trace_event *event)
{
	const struct core_map *map = &overview->core_types;
	size_t count = core_map_count_covered(map, event, overview->session.cpus);

	vec_for_each(cpu, &overview->cpus)
		if (cpu->samples && !trace_event_is_partial(event) &&
		    !core_map_find(map, cpu->totals.cpu))
			return count + 1;
	return count;
}

static void events_finish(struct overview *overview)
{
	overview->events[TRACE_WAIT_BLOCKED].event =
		(struct trace_event){ "blocked", .flags = TRACE_EVENT_NANOSECONDS };
	overview->events[TRACE_WAIT_RUNNABLE].event =
		(struct trace_event){ "runnable", .flags = TRACE_EVENT_NANOSECONDS };
	for (uint32_t i = 0; i < TRACE_WAIT_BLOCKED; i++)
		if (overview->events[i].described || overview->events[i].samples)
			overview->nr_events = i + 1;
	for (uint32_t i = 0; i < overview->nr_events; i++) {
		struct event_overview *entry = &overview->events[i];
		struct trace_event *event = &entry->event;
		CLEANUP_FREE char *name = xasprintf("event %u", i);

		if (!event->name || !*event->name)
			event->name = string_keep(overview, name);
		entry->has_uneven_turns =
			trace_times_are_partial(&entry->times) && types_count(overview, event) > 1;
	}
}

static int socket_compare(const void *left, const void *right)
{
	const struct socket_overview *a = left, *b = right;

	return COMPARE(a->socket, b->socket);
}

static int pause_compare(const void *left, const void *right)
{
	const struct trace_gap *a = left, *b = right;

	return COMPARE(a->start_ns, b->start_ns);
}

static int moment_compare(const void *left, const void *right)
{
	const struct moment *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->order, b->order);
}

/* Time in several pauses counts once, and a pause without an end lasts to the trace's. */
static void pauses_finish(struct overview *overview)
{
	uint64_t last_ns = overview->end.end_ns, counted_ns = overview->session.start_ns;

	vec_sort(&overview->pauses, pause_compare);
	vec_for_each(pause, &overview->pauses) {
		uint64_t start_ns = MAX(pause->start_ns, counted_ns);
		uint64_t end_ns = MIN(pause->end_ns, last_ns);

		if (end_ns <= start_ns)
			continue;
		overview->paused_ns = figure_add(overview->paused_ns, span_ns(start_ns, end_ns));
		moment_add(overview, MOMENT_PAUSE, start_ns, span_ns(start_ns, end_ns), "");
		counted_ns = end_ns;
	}
}

void overview_finish(struct overview *overview)
{
	if (!overview->has_end)
		overview->end = (struct trace_end){ TRACE_UNKNOWN, TRACE_UNKNOWN, TRACE_UNKNOWN };
	overview->complete = overview->has_end && !overview->damage.count;
	cpus_finish(overview);
	events_finish(overview);
	pauses_finish(overview);
	vec_sort(&overview->moments, moment_compare);
	vec_sort(&overview->sockets, socket_compare);

	overview->duration_ns = TRACE_UNKNOWN;
	if (overview->has_session && overview->end.end_ns != TRACE_UNKNOWN)
		overview->duration_ns = span_ns(overview->session.start_ns, overview->end.end_ns);
	else if (overview->has_session && overview->all.samples)
		overview->duration_ns =
			span_ns(overview->session.start_ns, overview->last_sample_ns);
}

void overview_free(struct overview *overview)
{
	vec_for_each(string, &overview->strings)
		free(*string);
	vec_free(&overview->strings);
	vec_for_each(metric, &overview->metrics)
		free((void *)metric->inputs);
	vec_free(&overview->metrics);
	u64map_free(&overview->cpu_indexes);
	vec_free(&overview->cpus);
	vec_free(&overview->sockets);
	vec_free(&overview->damage);
	vec_free(&overview->notes);
	vec_free(&overview->pauses);
	vec_free(&overview->moments);
	core_map_free(&overview->core_types);
}

uint64_t overview_estimate(const struct event_overview *event, uint64_t weight)
{
	const struct trace_event_times *times = &event->times;
	unsigned __int128 scaled = (unsigned __int128)weight * times->enabled_ns;

	if (weight == TRACE_UNKNOWN || trace_times_are_uncounted(times) || event->has_uneven_turns)
		return TRACE_UNKNOWN;
	if (!trace_times_are_partial(times))
		return weight;
	scaled /= times->running_ns;
	return (uint64_t)MIN(scaled, TRACE_UNKNOWN);
}

bool overview_has_event(const struct overview *overview, uint32_t flags)
{
	for (uint32_t i = 0; i < overview->nr_events; i++)
		if (overview->events[i].event.flags & flags)
			return true;
	return false;
}

static const char *backend_word(enum trace_backend backend)
{
	if (backend == TRACE_BACKEND_DRIVER)
		return "driver";
	return backend == TRACE_BACKEND_PERF ? "perf" : NULL;
}

const char *overview_backend(const struct overview *overview)
{
	return backend_word(overview->session.backend);
}

const char *overview_uncore_backend(const struct overview *overview)
{
	return backend_word(overview->uncore.backend);
}

const char *overview_stacks(const struct overview *overview)
{
	if (overview->session.stacks == TRACE_STACKS_FRAME_POINTER)
		return "fp";
	if (overview->session.stacks == TRACE_STACKS_LBR)
		return "lbr";
	return overview->session.stacks == TRACE_STACKS_DWARF ? "dwarf" : NULL;
}

const char *overview_source(const struct overview *overview)
{
	if (overview->session.source == TRACE_SOURCE_PMU)
		return "pmu";
	return overview->session.source == TRACE_SOURCE_TIMER ? "timer" : NULL;
}
