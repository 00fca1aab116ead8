// SPDX-License-Identifier: MIT
/* speedscope's own JSON. For each event: a profile of all threads, then one of each in time order. */
#include <inttypes.h>

#include "export/formats.h"
#include "export/json_text.h"

/* Samples of one stack, which the format spells out each time. */
struct run {
	uint32_t node;
	uint64_t figure;
};

struct speedscope {
	const struct export_job *job;
	struct call_tree tree; /* of functions */
	uint32_t *nodes; /* in it, for each of the capture's */
	struct capture_tracks tracks;
	VEC(struct run) runs; /* of the profile that comes next */
	VEC(char) line;
	size_t nr_profiles;
};

static uint32_t function_of(void *context, const struct capture_line *line)
{
	(void)context;
	return line->function;
}

static bool event_has_weights(const struct speedscope *scope, uint32_t event)
{
	return scope->job->weights || event_is_wait(event);
}

static uint64_t sample_figure(const struct speedscope *scope, const struct capture_sample *sample)
{
	return event_has_weights(scope, sample->event) ? sample->weight : 1;
}

static void frames_print(FILE *out, const struct capture *capture)
{
	for (size_t i = 0; i < capture->functions.rows.count; i++) {
		const struct module *module = capture->functions.rows.items[i].key.module;
		const char *file = capture->files.items[i];
		CLEANUP_FREE char *label = capture_label(capture, i);

		fprintf(out, "%s\n{\"name\":", json_text_comma(i));
		json_text_print(out, label);
		if (module) {
			fputs(",\"file\":", out);
			json_text_print(out, file ?: module->path ?: module->name);
		}
		fputc('}', out);
	}
}

/* The outermost frame comes first, so the line is filled from its end. */
static void stack_print(struct speedscope *scope, uint32_t leaf)
{
	const struct call_node *nodes = scope->tree.nodes.items;
	size_t size = 1;
	char *at;

	for (uint32_t node = leaf; node != CALL_ROOT; node = nodes[node].parent)
		size += sizeof("4294967295");
	at = vec_reserve(&scope->line, size);
	at += size;
	*--at = ']';
	for (uint32_t node = leaf; node != CALL_ROOT; node = nodes[node].parent) {
		uint32_t frame = nodes[node].frame;

		do {
			*--at = (char)('0' + frame % 10);
			frame /= 10;
		} while (frame);
		*--at = nodes[node].parent == CALL_ROOT ? '[' : ',';
	}
	fwrite(at, 1, (size_t)(scope->line.items + size - at), scope->job->out);
}

/* Prints the runs, and empties them. */
static void profile_print(struct speedscope *scope, uint32_t index, const char *whose)
{
	const struct trace_event *event = selection_event(scope->job->capture->selection, index);
	bool is_time = event_has_weights(scope, index) && event->flags & TRACE_EVENT_NANOSECONDS;
	CLEANUP_FREE char *name = xasprintf("%s: %s", event->name, whose);
	FILE *out = scope->job->out;
	uint64_t total = 0;

	fprintf(out, "%s\n{\"type\":\"sampled\",\"name\":", json_text_comma(scope->nr_profiles++));
	json_text_print(out, name);
	fputs(",\"samples\":[", out);
	for (size_t i = 0; i < scope->runs.count && !ferror(out); i++) {
		fputs(json_text_comma(i), out);
		stack_print(scope, scope->runs.items[i].node);
	}
	fputs("],\"weights\":[", out);
	for (size_t i = 0; i < scope->runs.count; i++) {
		fprintf(out, "%s%" PRIu64, json_text_comma(i), scope->runs.items[i].figure);
		total = figure_add(total, scope->runs.items[i].figure);
	}
	fprintf(out, "],\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRIu64 "}",
		is_time ? "nanoseconds" : "none", total);
	scope->runs.count = 0;
}

static void track_print(struct speedscope *scope, const struct capture_track *track)
{
	const struct capture_thread *thread = track->thread;
	CLEANUP_FREE char *whose = xasprintf("%s %u/%u", *thread->name ? thread->name : "[unknown]",
					     thread->pid, thread->tid);
	struct run *last = NULL;

	for (size_t i = 0; i < track->count; i++) {
		uint32_t node = scope->nodes[track->samples[i].stack];

		if (!last || last->node != node) {
			vec_push(&scope->runs, (struct run){ .node = node });
			last = &scope->runs.items[scope->runs.count - 1];
		}
		last->figure = figure_add(last->figure, sample_figure(scope, &track->samples[i]));
	}
	profile_print(scope, track->event, whose);
}

static void event_print(struct speedscope *scope, uint32_t event)
{
	const struct call_node *nodes = scope->tree.nodes.items;
	size_t count = scope->tree.nodes.count;
	CLEANUP_FREE uint64_t *figures = xcalloc(count + 1, sizeof(*figures));
	CLEANUP(call_tree_free) struct call_tree sorted = { 0 };
	CLEANUP_FREE uint32_t *copies = xcalloc(count + 1, sizeof(*copies));

	vec_for_each(sample, &scope->job->capture->samples) {
		uint64_t *figure = &figures[scope->nodes[sample->stack]];

		if (sample->event == event)
			*figure = figure_add(*figure, sample_figure(scope, sample));
	}
	/* Depth first, so that the view in time order is a flame graph too. */
	for (uint32_t i = 1; i < count; i++) {
		copies[i] = call_tree_child(&sorted, copies[nodes[i].parent], i);
		sorted.nodes.items[copies[i]].self.weight = figures[i];
	}
	call_tree_finish(&sorted, CALL_ORDER_WEIGHT);
	vec_for_each(node, &sorted.nodes)
		if (node->self.weight)
			vec_push(&scope->runs, (struct run){ node->frame, node->self.weight });
	profile_print(scope, event, "all threads");
	vec_for_each(track, &scope->tracks)
		if (track->event == event)
			track_print(scope, track);
}

static int track_compare(const void *left, const void *right)
{
	const struct capture_track *a = left, *b = right;

	return COMPARE(b->weight, a->weight) ?: COMPARE(a->samples, b->samples);
}

struct error *speedscope_export(const struct export_job *job)
{
	struct speedscope scope = { .job = job, .tracks = capture_split(job->capture) };
	FILE *out = job->out;

	scope.nodes = capture_unfold(job->capture, &scope.tree, function_of, NULL);
	vec_sort(&scope.tracks, track_compare);
	fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
	      "\"exporter\":\"sep " SEP_VERSION "\",\"activeProfileIndex\":0,\"name\":",
	      out);
	json_text_print(out, job->title);
	fputs(",\n\"shared\":{\"frames\":[", out);
	frames_print(out, job->capture);
	fputs("]},\n\"profiles\":[", out);
	event_print(&scope, job->event);
	for (uint32_t event = 0; event < TRACE_MAX_EVENTS; event++)
		if (event != job->event && job->capture->events[event].samples)
			event_print(&scope, event);
	fputs("]}\n", out);
	vec_free(&scope.line);
	vec_free(&scope.runs);
	vec_free(&scope.tracks);
	free(scope.nodes);
	call_tree_free(&scope.tree);
	return NULL;
}
