// SPDX-License-Identifier: MIT
/* A thread of the Firefox Profiler's format: its samples, its markers, and the tables that they use. */
#include "export/firefox.h"

#define RESOURCE_LIBRARY 1
#define PHASE_INSTANT 0
#define PHASE_INTERVAL 1
#define NONE UINT32_MAX

struct marker {
	uint64_t start_ns, end_ns; /* TRACE_UNKNOWN ends an instant */
	const char *name;
	const char *text; /* or NULL */
	uint32_t stack; /* of a wait; else NONE */
};

/* Each thread has tables of its own, with just what it uses. */
struct thread_tables {
	struct numbering stacks, frames, functions, modules;
	VEC(struct marker) markers;
};

static uint32_t string_find(struct firefox *fox, const char *text)
{
	return numbering_find(&fox->strings, (uintptr_t)string_pool_add(&fox->pool, text));
}

static uint32_t label_find(struct firefox *fox, uint64_t function)
{
	if (!fox->labels[function]) {
		CLEANUP_FREE char *label = capture_label(fox->capture, function);

		fox->labels[function] = string_find(fox, label) + 1;
	}
	return fox->labels[function] - 1;
}

static void index_print(const struct firefox *fox, uint32_t index)
{
	if (index == NONE)
		fputs("null", fox->out);
	else
		fprintf(fox->out, "%u", index);
}

static void table_begin(const struct firefox *fox, const char *key, size_t count)
{
	fprintf(fox->out, ",\n\"%s\":{\"length\":%zu", key, count);
}

/* A stack must come after its prefix. */
static uint32_t stack_find(struct firefox *fox, struct thread_tables *tables, uint32_t captured)
{
	uint32_t leaf = fox->nodes[captured];

	for (uint32_t node = leaf; node != CALL_ROOT && !u64map_find(&tables->stacks.numbers, node);
	     node = fox->tree.nodes.items[node].parent)
		vec_push(&fox->path, node);
	while (fox->path.count)
		numbering_find(&tables->stacks, fox->path.items[--fox->path.count]);
	return numbering_find(&tables->stacks, leaf);
}

static void samples_print(struct firefox *fox, struct thread_tables *tables,
			  const struct capture_sample *samples, size_t count)
{
	const struct trace_event *event = selection_event(fox->capture->selection, fox->job->event);
	bool has_weights = fox->job->weights || event_is_wait(fox->job->event);
	bool is_time = event->flags & TRACE_EVENT_NANOSECONDS;

	table_begin(fox, "samples", count);
	COLUMN(fox, "stack", count, index_print(fox, stack_find(fox, tables, samples[i].stack)));
	COLUMN(fox, "time", count, time_print(fox, samples[i].time_ns));
	if (!has_weights)
		fputs(",\"weight\":null", fox->out);
	else if (is_time)
		COLUMN(fox, "weight", count, length_print(fox, samples[i].weight));
	else
		COLUMN(fox, "weight", count, fprintf(fox->out, "%" PRIu64, samples[i].weight));
	if (event_is_cpu_time(fox))
		COLUMN(fox, "threadCPUDelta", count,
		       fprintf(fox->out, "%" PRIu64,
			       is_time ? samples[i].weight : fox->interval_ns));
	fprintf(fox->out, ",\"weightType\":\"%s\"}",
		has_weights && is_time ? "tracing-ms" : "samples");
}

static void waits_gather(struct firefox *fox, struct thread_tables *tables,
			 const struct capture_track *track)
{
	const char *name = selection_event(fox->capture->selection, track->event)->name;

	for (const struct capture_sample *wait = track->samples;
	     wait < track->samples + track->count; wait++)
		vec_push(&tables->markers,
			 (struct marker){ wait->time_ns, figure_add(wait->time_ns, wait->weight),
					  name, NULL, stack_find(fox, tables, wait->stack) });
}

static void moments_gather(const struct firefox *fox, struct thread_tables *tables)
{
	static const char *const names[] = {
		[MOMENT_MARK] = "mark", [MOMENT_PAUSE] = "pause", [MOMENT_SUSPEND] = "suspend"
	};

	vec_for_each(moment, &fox->overview->moments) {
		/* The clock stands still in a suspend. */
		uint64_t length_ns =
			moment->kind == MOMENT_PAUSE ? moment->length_ns : TRACE_UNKNOWN;

		vec_push(&tables->markers,
			 (struct marker){ moment->time_ns, figure_add(moment->time_ns, length_ns),
					  names[moment->kind], moment->text, NONE });
	}
}

static void payload_print(const struct firefox *fox, const struct marker *marker)
{
	if (marker->stack == NONE) {
		text_print(fox, "{\"type\":\"Moment\",\"text\":", marker->text);
		fputc('}', fox->out);
	} else {
		fprintf(fox->out, "{\"type\":\"Wait\",\"cause\":{\"stack\":%u}}", marker->stack);
	}
}

static void markers_print(struct firefox *fox, const struct marker *markers, size_t count)
{
	table_begin(fox, "markers", count);
	COLUMN(fox, "name", count, index_print(fox, string_find(fox, markers[i].name)));
	COLUMN(fox, "startTime", count, time_print(fox, markers[i].start_ns));
	COLUMN(fox, "endTime", count, time_print(fox, markers[i].end_ns));
	COLUMN(fox, "phase", count,
	       index_print(fox,
			   markers[i].end_ns == TRACE_UNKNOWN ? PHASE_INSTANT : PHASE_INTERVAL));
	COLUMN(fox, "category", count,
	       index_print(fox, markers[i].stack == NONE ? CATEGORY_OTHER : CATEGORY_WAIT));
	COLUMN(fox, "data", count, payload_print(fox, &markers[i]));
	fputc('}', fox->out);
}

static void stacks_print(const struct firefox *fox, struct thread_tables *tables)
{
	const struct call_node *nodes = fox->tree.nodes.items;
	const uint64_t *keys = tables->stacks.keys.items;
	size_t count = tables->stacks.keys.count;

	table_begin(fox, "stackTable", count);
	COLUMN(fox, "prefix", count, {
		uint32_t parent = nodes[keys[i]].parent;

		index_print(fox,
			    parent == CALL_ROOT ? NONE : numbering_find(&tables->stacks, parent));
	});
	COLUMN(fox, "frame", count,
	       index_print(fox, numbering_find(&tables->frames,
					       fox->frames.keys.items[nodes[keys[i]].frame])));
	fputc('}', fox->out);
}

static enum category function_category(const struct row_key *function)
{
	switch (function->module ? function->module->kind : TRACE_MODULE_UNKNOWN) {
	case TRACE_MODULE_FILE:
	case TRACE_MODULE_VDSO:
		return CATEGORY_USER;
	case TRACE_MODULE_KERNEL:
	case TRACE_MODULE_KERNEL_MODULE:
	case TRACE_MODULE_KERNEL_DYNAMIC:
		return CATEGORY_KERNEL;
	case TRACE_MODULE_ANONYMOUS:
		return CATEGORY_JIT;
	default:
		return function->placeless ? CATEGORY_JIT : CATEGORY_OTHER;
	}
}

/* A frame has no address, so the profiler asks nobody for another name. */
static void frames_print(const struct firefox *fox, struct thread_tables *tables)
{
	const struct profile_row *rows = fox->capture->functions.rows.items;
	const uint64_t *keys = tables->frames.keys.items;
	size_t count = tables->frames.keys.count;

	table_begin(fox, "frameTable", count);
	COLUMN(fox, "func", count,
	       index_print(fox, numbering_find(&tables->functions, keys[i] >> 32)));
	COLUMN(fox, "line", count, index_print(fox, (uint32_t)keys[i] ?: NONE));
	COLUMN(fox, "inlineDepth", count, index_print(fox, rows[keys[i] >> 32].key.inlined));
	COLUMN(fox, "category", count,
	       index_print(fox, function_category(&rows[keys[i] >> 32].key)));
	COLUMN(fox, "subcategory", count, fputc('0', fox->out));
	COLUMN(fox, "address", count, fputs("-1", fox->out));
	COLUMN(fox, "nativeSymbol", count, index_print(fox, NONE));
	COLUMN(fox, "innerWindowID", count, index_print(fox, NONE));
	COLUMN(fox, "column", count, index_print(fox, NONE));
	fputc('}', fox->out);
}

static void functions_print(struct firefox *fox, struct thread_tables *tables)
{
	const uint64_t *keys = tables->functions.keys.items;
	size_t count = tables->functions.keys.count;

	table_begin(fox, "funcTable", count);
	COLUMN(fox, "name", count, index_print(fox, label_find(fox, keys[i])));
	COLUMN(fox, "resource", count, {
		const struct module *module =
			fox->capture->functions.rows.items[keys[i]].key.module;

		if (module)
			index_print(fox, numbering_find(&tables->modules, (uintptr_t)module));
		else
			fputs("-1", fox->out);
	});
	COLUMN(fox, "fileName", count, {
		const char *file = fox->capture->files.items[keys[i]];

		index_print(fox, file ? string_find(fox, file) : NONE);
	});
	COLUMN(fox, "isJS", count, fputs("false", fox->out));
	COLUMN(fox, "relevantForJS", count, fputs("false", fox->out));
	COLUMN(fox, "lineNumber", count, index_print(fox, NONE));
	COLUMN(fox, "columnNumber", count, index_print(fox, NONE));
	fputc('}', fox->out);
}

static void resources_print(struct firefox *fox, const struct thread_tables *tables)
{
	const uint64_t *keys = tables->modules.keys.items;
	size_t count = tables->modules.keys.count;

	table_begin(fox, "resourceTable", count);
	COLUMN(fox, "name", count, index_print(fox, string_find(fox, module_of(keys[i])->name)));
	COLUMN(fox, "lib", count, index_print(fox, numbering_find(&fox->libraries, keys[i])));
	COLUMN(fox, "type", count, index_print(fox, RESOURCE_LIBRARY));
	COLUMN(fox, "host", count, index_print(fox, NONE));
	fputs("},\n\"nativeSymbols\":{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],"
	      "\"functionSize\":[]}",
	      fox->out);
}

/* An id stands for one life, so a later life of it is "7.1". */
static void id_print(const struct firefox *fox, const char *key, uint32_t id, uint64_t lives)
{
	if (lives > 1)
		fprintf(fox->out, ",\"%s\":\"%u.%" PRIu64 "\"", key, id, lives - 1);
	else
		fprintf(fox->out, ",\"%s\":\"%u\"", key, id);
}

/* before is the thread that was printed last, or NULL. */
static void thread_begin(struct firefox *fox, const struct capture_thread *thread,
			 const struct capture_thread *before)
{
	struct u64map_entry *process = u64map_insert(&fox->pid_lives, thread->pid);

	process->value +=
		!before || before->pid != thread->pid || before->process != thread->process;
	text_print(fox, before ? ",\n{\"name\":" : "\n{\"name\":",
		   *thread->name ? thread->name : "[unknown]");
	text_print(fox,
		   ",\"processName\":", *thread->process_name ? thread->process_name : "[unknown]");
	id_print(fox, "pid", thread->pid, process->value);
	id_print(fox, "tid", thread->tid, ++u64map_insert(&fox->tid_lives, thread->tid)->value);
	fprintf(fox->out,
		",\"isMainThread\":%s,\"processType\":\"default\",\"processStartupTime\":0,"
		"\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,"
		"\"pausedRanges\":[]",
		thread->pid == thread->tid ? "true" : "false");
}

size_t firefox_thread_print(struct firefox *fox, const struct capture_tracks *tracks, size_t first)
{
	const struct capture_thread *thread = tracks->items[first].thread;
	struct capture_track sampled = { 0 };
	struct thread_tables tables = { 0 };
	size_t next = first;

	thread_begin(fox, thread, first ? tracks->items[first - 1].thread : NULL);
	if (!first)
		moments_gather(fox, &tables);
	for (; next < tracks->count && capture_same_life(tracks->items[next].thread, thread);
	     next++) {
		if (tracks->items[next].event == fox->job->event)
			sampled = tracks->items[next];
		if (event_is_wait(tracks->items[next].event))
			waits_gather(fox, &tables, &tracks->items[next]);
	}
	samples_print(fox, &tables, sampled.samples, sampled.count);
	markers_print(fox, tables.markers.items, tables.markers.count);
	stacks_print(fox, &tables);
	frames_print(fox, &tables);
	functions_print(fox, &tables);
	resources_print(fox, &tables);
	fputc('}', fox->out);
	vec_free(&tables.markers);
	numbering_free(&tables.modules);
	numbering_free(&tables.functions);
	numbering_free(&tables.frames);
	numbering_free(&tables.stacks);
	return next;
}
