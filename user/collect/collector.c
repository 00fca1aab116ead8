// SPDX-License-Identifier: MIT
#include "collect/collector.h"

#include <string.h>

#include "collect/details.h"
#include "collect/machine_watch.h"
#include "collect/switches.h"
#include "jit/itt_pauses.h"
#include "util/text.h"

/* With a step every 100 ms, a flush comes every half second. */
#define FLUSH_INTERVAL_NS (400 * NS_PER_MS)
#define PRUNE_INTERVAL_NS (500 * NS_PER_MS)
#define LISTING_SLICE_NS (10 * NS_PER_MS)
#define JIT_SLICE_NS (5 * NS_PER_MS)
/* Listing may take one part in this many of the time, so that repairs do not cause losses. */
#define LISTING_SHARE 10
#define LISTING_PAUSE_NS (50 * NS_PER_MS)
/* Likewise for reading the events' times, which with perf is a call for each thread and CPU. */
#define TIMES_SHARE 200

struct collector {
	struct source_sink sink;
	struct source *source;
	struct trace_writer *writer;
	struct images images;
	struct naming naming;
	struct tasks *tasks;
	struct kernel_names *kernel;
	struct resolver *resolver;
	struct stacks *stacks;
	struct details details;
	struct jit *jit;
	struct switches *switches; /* NULL unless the source has them */
	struct machine_watch machine;

	struct collector_counts counts;
	struct u64map stored, paused; /* samples, by CPU */
	struct itt_pauses pauses; /* by sep ctl; the workload's are the jit's */
	struct cap cap;
	bool may_leave_out; /* samples, in this drain, for any of those */
	struct trace_event_times base_times[SEP_MAX_EVENTS];
	struct job round_job;
	uint64_t rounds, start_ns, watermark_ns;
	bool must_list, is_in_round, has_times, is_stopped;
	uint64_t next_flush_ns, next_prune_ns, next_listing_ns, next_times_ns;
};

static void collector_on_task(struct source_sink *sink, const struct task_event *event)
{
	struct collector *collector = container_of(sink, struct collector, sink);

	if (event->kind == TASK_KERNEL_MODULE || event->kind == TASK_LOST)
		kernel_names_expire(collector->kernel);
	if (event->kind == TASK_LOST) {
		collector->must_list = true;
		if (event->lost.was_offline)
			collector->counts.hotplug_losses++;
		else
			collector->counts.task_losses++;
		trace_write_gap(collector->writer, &(struct trace_gap){
							   .cause = TRACE_GAP_TASK_RECORDS,
							   .cpu = event->lost.cpu,
							   .start_ns = event->time_ns,
							   .end_ns = event->end_ns,
							   .count = event->lost.count,
						   });
	}
	tasks_queue(collector->tasks, event);
	if (event->kind == TASK_MAPPING && event->mapping.use != MAPPING_CODE)
		return;
	jit_queue(collector->jit, event);
	if (collector->switches && collector->source->switches_outlast_exit)
		switches_queue_task(collector->switches, event);
}

static void collector_count(struct collector *collector, uint32_t cpu, size_t count, bool paused)
{
	u64map_insert(paused ? &collector->paused : &collector->stored, cpu)->value += count;
	collector->counts.stored += paused ? 0 : count;
}

/* How many of the first samples are, like the very first, *paused or to be stored. At least 1. */
static size_t collector_split(struct collector *collector, const struct source_sample *samples,
			      size_t count, bool *paused)
{
	size_t admitted;

	count = jit_split_paused(collector->jit, samples, count, paused);
	if (!*paused && collector->pauses.recent.count)
		count = itt_pauses_split(&collector->pauses, samples, count, paused);
	if (*paused || !collector->cap.writer)
		return count;
	admitted = cap_admit(&collector->cap, count);
	*paused = !admitted;
	return admitted ?: count;
}

static void collector_on_samples(struct source_sink *sink, uint32_t cpu,
				 const struct source_sample *samples, size_t count)
{
	struct collector *collector = container_of(sink, struct collector, sink);
	bool paused;

	for (size_t part; count; samples += part, count -= part) {
		part = collector_split(collector, samples, count, &paused);
		if (!paused)
			resolver_write(collector->resolver, cpu, samples, part);
		collector_count(collector, cpu, part, paused);
	}
}

static bool collector_on_stack_sample(struct source_sink *sink, uint32_t cpu,
				      const struct source_sample *sample,
				      const struct source_stack *stack)
{
	struct collector *collector = container_of(sink, struct collector, sink);
	bool paused = false;

	if (collector->may_leave_out)
		collector_split(collector, sample, 1, &paused);
	collector_count(collector, cpu, 1, paused);
	return !paused && stacks_write(collector->stacks, cpu, sample, stack) &&
	       !collector->may_leave_out;
}

static void collector_on_detailed_sample(struct source_sink *sink, uint32_t cpu,
					 const struct source_sample *sample,
					 const struct source_detail *detail)
{
	struct collector *collector = container_of(sink, struct collector, sink);
	bool left_out = !detail->access && collector->source->sifted_events >> sample->event & 1;

	collector->counts.accesses += detail->access != NULL;
	collector->counts.sifted += left_out;
	if (!left_out && collector->may_leave_out)
		collector_split(collector, sample, 1, &left_out);
	collector_count(collector, cpu, 1, left_out);
	if (!left_out)
		details_write(&collector->details, cpu, sample, detail);
}

/* In a session whose samples should have more: a stack, or an access. */
static void collector_on_bare_samples(struct source_sink *sink, uint32_t cpu,
				      const struct source_sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		collector_on_detailed_sample(sink, cpu, &samples[i], &(struct source_detail){ 0 });
}

/* Likewise, where they should have an access or the open calls. */
static bool collector_on_bare_stack(struct source_sink *sink, uint32_t cpu,
				    const struct source_sample *sample,
				    const struct source_stack *stack)
{
	collector_on_detailed_sample(sink, cpu, sample, &(struct source_detail){ .stack = stack });
	return false;
}

static void collector_on_precise_end(struct source_sink *sink, uint64_t time_ns, const char *why)
{
	struct collector *collector = container_of(sink, struct collector, sink);
	CLEANUP_FREE char *text = NULL;

	if (collector->counts.precise_end)
		return;
	collector->counts.precise_end = why;
	text = xasprintf("precise sampling stopped after %s, since %s",
			 text_duration(time_ns - MIN(time_ns, collector->start_ns)).text, why);
	trace_write_note(collector->writer,
			 &(struct trace_note){ TRACE_NOTE_OTHER, text, PRECISE_END_REMEDY });
}

static size_t collector_on_stack_repeats(struct source_sink *sink, uint32_t cpu,
					 const struct source_series *series)
{
	struct collector *collector = container_of(sink, struct collector, sink);
	size_t count = resolver_repeat(collector->resolver, series);

	collector_count(collector, cpu, count, false);
	return count;
}

static void collector_on_gap(struct source_sink *sink, const struct source_gap *gap)
{
	static const enum trace_gap_cause causes[] = {
		[SOURCE_GAP_RING_FULL] = TRACE_GAP_RING_FULL,
		[SOURCE_GAP_THROTTLE] = TRACE_GAP_THROTTLED,
		[SOURCE_GAP_STALL] = TRACE_GAP_STALLED,
		[SOURCE_GAP_OFFLINE] = TRACE_GAP_OFFLINE,
	};
	struct collector *collector = container_of(sink, struct collector, sink);
	bool lost = gap->kind == SOURCE_GAP_RING_FULL;

	collector->counts.lost += lost ? gap->count : 0;
	trace_write_gap(collector->writer, &(struct trace_gap){
						   .cause = causes[gap->kind],
						   .cpu = gap->cpu,
						   .start_ns = gap->start_ns,
						   .end_ns = gap->end_ns,
						   .count = lost ? gap->count : 0,
					   });
}

static void collector_on_switch(struct source_sink *sink, const struct source_switch *event)
{
	switches_queue(container_of(sink, struct collector, sink)->switches, event);
}

static void collector_on_switches_lost(struct source_sink *sink,
				       const struct source_switch_loss *loss)
{
	switches_queue_loss(container_of(sink, struct collector, sink)->switches, loss);
}

static struct error *collector_drain(struct collector *collector, uint64_t watermark_ns)
{
	struct source *source = collector->source;
	struct error *error = source->ops->read_tasks(source, &collector->sink);

	if (error)
		return error;
	machine_watch_step(&collector->machine, source, collector->writer,
			   watermark_ns == UINT64_MAX);
	tasks_advance(collector->tasks, watermark_ns);
	jit_advance(collector->jit, watermark_ns);
	collector->watermark_ns = MIN(watermark_ns, clock_ns(CLOCK_MONOTONIC));
	itt_pauses_advance(&collector->pauses, collector->watermark_ns, false, collector->writer);
	collector->may_leave_out = jit_has_pauses(collector->jit) ||
				   collector->pauses.recent.count || collector->cap.writer;
	resolver_forget(collector->resolver);
	stacks_begin_drain(collector->stacks);
	error = source->ops->read_samples(source, watermark_ns, &collector->sink);
	if (collector->switches && !error)
		switches_advance(collector->switches, collector->watermark_ns);
	return error;
}

static struct error *collector_list_all(struct collector *collector)
{
	struct source *source = collector->source;
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	struct error *error;

	collector->must_list = false;
	error = source->ops->list_tasks(source, 0, &collector->sink);
	tasks_listed(collector->tasks, start_ns, clock_ns(CLOCK_MONOTONIC));
	return error;
}

/* Lists everything after a loss, or else the processes that ran code in no known mapping. */
static struct error *collector_repair(struct collector *collector)
{
	struct source *source = collector->source;
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC), now_ns = start_ns;
	struct error *error = NULL;
	uint32_t pid;

	if (start_ns < collector->next_listing_ns)
		return NULL;
	if (collector->must_list) {
		error = collector_list_all(collector);
		now_ns = clock_ns(CLOCK_MONOTONIC);
	}
	while (!error && now_ns - start_ns < LISTING_SLICE_NS &&
	       (pid = tasks_next_doubted(collector->tasks))) {
		error = source->ops->list_tasks(source, pid, &collector->sink);
		now_ns = clock_ns(CLOCK_MONOTONIC);
	}
	if (now_ns > start_ns)
		collector->next_listing_ns =
			now_ns + MAX((now_ns - start_ns) * LISTING_SHARE, LISTING_PAUSE_NS);
	return error;
}

static void collector_prune(struct collector *collector, uint64_t watermark_ns)
{
	collector->next_prune_ns = watermark_ns + PRUNE_INTERVAL_NS;
	tasks_prune(collector->tasks, watermark_ns);
	images_release(&collector->images, collector->source, watermark_ns);
	/* A module's init code is freed without an event, and other code may take its place. */
	kernel_names_expire(collector->kernel);
}

static void collector_store_times(struct collector *collector)
{
	struct source *source = collector->source;
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct source_times times[SEP_MAX_EVENTS];

	if (!source->ops->event_times(source, times))
		return;
	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
	collector->next_times_ns = clock_ns(CLOCK_MONOTONIC) + cpu_ns * TIMES_SHARE;
	for (uint32_t i = 0; i < source->event_count; i++) {
		struct trace_event_times *stored = &collector->counts.times[i], since;

		*stored = (struct trace_event_times){ i, times[i].enabled_ns, times[i].running_ns };
		since = event_times_since(&collector->base_times[i], stored);
		trace_write_event_times(collector->writer, &since);
	}
	collector->has_times = true;
}

struct error *collector_step(struct collector *collector, bool *busy)
{
	uint64_t watermark_ns = clock_ns(CLOCK_MONOTONIC);
	struct error *error = collector_drain(collector, watermark_ns);

	if (!error)
		error = collector_repair(collector);
	if (error)
		return error;
	*busy = stacks_run(collector->stacks);
	*busy |= jit_run(collector->jit, clock_ns(CLOCK_MONOTONIC) + JIT_SLICE_NS);
	naming_step(&collector->naming);
	if (watermark_ns >= collector->next_prune_ns)
		collector_prune(collector, watermark_ns);
	if (watermark_ns >= collector->next_flush_ns) {
		collector->next_flush_ns = watermark_ns + FLUSH_INTERVAL_NS;
		if (collector->source->may_multiplex && watermark_ns >= collector->next_times_ns)
			collector_store_times(collector);
		error = trace_writer_flush(collector->writer);
		collector->cap.unflushed = 0;
		resolver_reset(collector->resolver);
		stacks_flushed(collector->stacks);
	}
	return error;
}

struct error *collector_listen(struct collector *collector, const struct itt_offer *offer)
{
	return jit_listen(collector->jit, offer);
}

struct error *collector_start(struct collector *collector, enum source_stacks stacks,
			      const char *trace_path, uint64_t *start_ns)
{
	struct error *error = collector_list_all(collector);

	*start_ns = collector->start_ns = clock_ns(CLOCK_MONOTONIC);
	collector->next_flush_ns = *start_ns + FLUSH_INTERVAL_NS;
	machine_watch_step(&collector->machine, collector->source, collector->writer, false);
	stacks_start(collector->stacks, stacks, trace_path, *start_ns);
	details_start(&collector->details, stacks, collector->source->has_accesses);
	if (stacks != SOURCE_STACKS_NONE || collector->source->sifted_events)
		collector->sink.samples = collector_on_bare_samples;
	if (stacks == SOURCE_STACKS_CALLS || collector->source->sifted_events)
		collector->sink.stack_sample = collector_on_bare_stack;
	if (collector->source->has_switches)
		collector->switches = switches_create(&(struct switches_setup){
			.resolver = collector->resolver,
			.stacks = collector->stacks,
			.writer = collector->writer,
			.jit = collector->jit,
			.pauses = &collector->pauses,
			.cap = &collector->cap,
			.counts = &collector->counts.waits,
			.start_ns = *start_ns,
		});
	return error ? error : collector->source->ops->start(collector->source);
}

void collector_halt(struct collector *collector)
{
	if (collector->is_stopped)
		return;
	if (collector->switches)
		switches_halt(collector->switches, clock_ns(CLOCK_MONOTONIC));
	collector->source->ops->stop(collector->source);
	collector->is_stopped = true;
}

struct error *collector_stop(struct collector *collector)
{
	struct source *source = collector->source;
	struct error *error;

	collector_halt(collector);
	error = collector_drain(collector, UINT64_MAX);
	/* The room that is left for names is known only once the samples are written. */
	if (collector->cap.writer)
		error_destroy(trace_writer_flush(collector->writer));
	stacks_finish(collector->stacks);
	jit_finish(collector->jit);
	naming_finish(&collector->naming);
	collector->counts.lost = 0;
	for (size_t i = 0; i < source->cpu_count; i++)
		collector->counts.lost += collector_totals(collector, i).lost;
	return error ?: trace_writer_flush(collector->writer);
}

void collector_pause(struct collector *collector, bool paused, uint64_t since_ns)
{
	vec_push(&collector->pauses.requests, (struct itt_request){ since_ns, paused });
}

void collector_cap(struct collector *collector, uint64_t max_bytes, struct cap_parts parts)
{
	cap_init(&collector->cap, collector->writer, max_bytes, collector->source->cpu_count,
		 parts);
}

bool collector_is_full(const struct collector *collector)
{
	return cap_is_reached(&collector->cap);
}

void collector_take_stock(struct collector *collector, struct ledger *ledger)
{
	struct source *source = collector->source;

	if (collector->switches)
		switches_cut(collector->switches);
	jit_store_pauses(collector->jit);
	itt_pauses_advance(&collector->pauses, collector->watermark_ns, true, collector->writer);
	if (!source->is_timer)
		collector_store_times(collector);
	*ledger = (struct ledger){
		.time_ns = collector->watermark_ns,
		.collector_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID),
		.stored = collector->counts.stored,
		.waits = collector->counts.waits.spans,
		.time_count = collector->has_times ? source->event_count : 0,
	};
	memcpy(ledger->times, collector->counts.times, sizeof(ledger->times));
	for (size_t i = 0; i < source->cpu_count; i++) {
		struct trace_cpu_totals totals = collector_totals(collector, i);

		/* What is still in the ring belongs to the time to come. */
		if (!collector->is_stopped && totals.taken != TRACE_UNKNOWN)
			totals.taken = totals.stored + totals.lost + totals.filtered;
		vec_push(&ledger->cpus, totals);
	}
}

void collector_rebase(struct collector *collector, const struct ledger *ledger)
{
	memcpy(collector->base_times, ledger->times, sizeof(collector->base_times));
}

/* It only has to come after the jobs that were submitted before it. */
static void round_run(struct job *job)
{
	(void)job;
}

static void round_finish(struct job *job)
{
	struct collector *collector = container_of(job, struct collector, round_job);

	collector->is_in_round = false;
	collector->rounds++;
}

uint64_t collector_naming_round(struct collector *collector)
{
	if (!collector->is_in_round) {
		collector->is_in_round = true;
		collector->round_job = (struct job){ .run = round_run, .finish = round_finish };
		worker_submit(collector->naming.worker, &collector->round_job);
	}
	return collector->rounds;
}

void collector_list_modules(const struct collector *collector, struct u64map *modules)
{
	const struct u64map *tables[] = { &collector->images.by_file, &collector->images.by_path };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		u64map_for_each(entry, tables[i])
			u64map_insert(modules, ((const struct image *)entry->pointer)->module);
}

bool collector_has_process(struct collector *collector, uint64_t process, uint32_t pid)
{
	uint64_t from_ns;

	return tasks_process_at(collector->tasks, pid, collector->watermark_ns, &from_ns) ==
	       process;
}

const struct collector_counts *collector_counts(const struct collector *collector)
{
	return &collector->counts;
}

struct trace_cpu_totals collector_totals(const struct collector *collector, size_t index)
{
	struct source_totals totals = { 0 };
	const struct u64map_entry *stored, *paused;

	collector->source->ops->totals(collector->source, index, &totals);
	stored = u64map_find(&collector->stored, totals.cpu);
	paused = u64map_find(&collector->paused, totals.cpu);
	totals.filtered += paused ? paused->value : 0;
	return (struct trace_cpu_totals){
		.cpu = totals.cpu,
		.taken = totals.has_taken ? totals.taken : TRACE_UNKNOWN,
		.stored = stored ? stored->value : 0,
		.lost = totals.lost,
		.filtered = totals.has_taken || totals.filtered ? totals.filtered : TRACE_UNKNOWN,
		.throttles = totals.throttles,
		.throttled_ns = totals.throttled_ns,
		.handler_ns = totals.has_handler_time ? totals.handler_ns : TRACE_UNKNOWN,
	};
}

struct collector *collector_create(struct source *source, struct trace_writer *writer,
				   const char *idle_name)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));

	collector->sink.task = collector_on_task;
	collector->sink.samples = collector_on_samples;
	collector->sink.stack_sample = collector_on_stack_sample;
	collector->sink.stack_repeats = collector_on_stack_repeats;
	collector->sink.detailed_sample = collector_on_detailed_sample;
	collector->sink.precise_end = collector_on_precise_end;
	collector->sink.gap = collector_on_gap;
	collector->sink.switched = collector_on_switch;
	collector->sink.switches_lost = collector_on_switches_lost;
	collector->source = source;
	collector->writer = writer;
	naming_init(&collector->naming, &collector->images, source, writer);
	collector->tasks = tasks_create(&collector->images, idle_name);
	if (source->has_accesses)
		tasks_keep_memory(collector->tasks);
	collector->kernel = kernel_names_create(&collector->naming);
	collector->jit = jit_create(source, collector->tasks, writer);
	collector->resolver = resolver_create(collector->tasks, &collector->naming,
					      collector->kernel, collector->jit);
	collector->stacks = stacks_create(collector->resolver, &collector->naming, collector->jit);
	collector->details = (struct details){ .resolver = collector->resolver,
					       .stacks = collector->stacks,
					       .naming = &collector->naming,
					       .tasks = collector->tasks,
					       .jit = collector->jit };
	return collector;
}

bool collector_destroy(struct collector *collector)
{
	if (!collector)
		return true;
	switches_destroy(collector->switches);
	details_free(&collector->details);
	stacks_destroy(collector->stacks);
	resolver_destroy(collector->resolver);
	jit_destroy(collector->jit);
	kernel_names_destroy(collector->kernel);
	tasks_destroy(collector->tasks);
	machine_watch_free(&collector->machine);
	if (!naming_settle(&collector->naming))
		return false;
	images_free(&collector->images);
	naming_free(&collector->naming);
	u64map_free(&collector->stored);
	u64map_free(&collector->paused);
	itt_pauses_free(&collector->pauses);
	free(collector);
	return true;
}
