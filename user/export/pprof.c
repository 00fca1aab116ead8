// SPDX-License-Identifier: MIT
/* pprof's format: the protocol buffer perftools.profiles.Profile, in gzip. */
#include <string.h>
#include <zlib.h>

#include "export/formats.h"
#include "trace/buffer.h"

#define PACK_SIZE (64U << 10)
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define ZLIB_MEMORY_LEVEL 8

enum {
	WIRE_NUMBER = 0,
	WIRE_BYTES = 2
};

/* The numbers of the fields of each message. */
enum {
	FIELD_SAMPLE_TYPE = 1,
	FIELD_SAMPLE = 2,
	FIELD_MAPPING = 3,
	FIELD_LOCATION = 4,
	FIELD_FUNCTION = 5,
	FIELD_STRING = 6,
	FIELD_TIME = 9,
	FIELD_DURATION = 10,
	FIELD_PERIOD_TYPE = 11,
	FIELD_PERIOD = 12,
	FIELD_COMMENT = 13,
	FIELD_DEFAULT_TYPE = 14,
};
enum {
	TYPE_NAME = 1,
	TYPE_UNIT = 2
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3
};
enum {
	LABEL_KEY = 1,
	LABEL_TEXT = 2
};
enum {
	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_FILES = 8,
	MAPPING_HAS_LINES = 9,
	MAPPING_HAS_INLINED = 10,
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4
};

struct pprof_mapping {
	const struct module *module;
	uint64_t limit, samples;
};

struct pprof {
	const struct export_job *job;
	const struct capture *capture;
	z_stream zip;
	/* The profile's fields that are not packed yet, one of them, and a part of that. */
	struct buffer profile, message, part;

	struct string_pool pool;
	struct u64map strings; /* indexes, by the address in the pool */
	struct u64map functions; /* ids, by the capture's function and the file's string */
	struct u64map mapping_ids; /* by module */
	VEC(uint8_t) events; /* each has two values in a sample */
};

static void number_put(struct buffer *buffer, uint64_t field, uint64_t value)
{
	if (!value)
		return;
	buffer_put_number(buffer, field << 3 | WIRE_NUMBER);
	buffer_put_number(buffer, value);
}

static void bytes_put(struct buffer *buffer, uint64_t field, const void *bytes, size_t size)
{
	buffer_put_number(buffer, field << 3 | WIRE_BYTES);
	buffer_put_number(buffer, size);
	buffer_put(buffer, bytes, size);
}

/* Empties inner. */
static void inner_put(struct buffer *buffer, uint64_t field, struct buffer *inner)
{
	bytes_put(buffer, field, inner->items, inner->count);
	inner->count = 0;
}

static void profile_pack(struct pprof *pprof, int flush)
{
	uint8_t packed[PACK_SIZE];

	pprof->zip.next_in = pprof->profile.items;
	pprof->zip.avail_in = (uInt)pprof->profile.count;
	do {
		pprof->zip.next_out = packed;
		pprof->zip.avail_out = sizeof(packed);
		deflate(&pprof->zip, flush);
		fwrite(packed, 1, sizeof(packed) - pprof->zip.avail_out, pprof->job->out);
	} while (!pprof->zip.avail_out);
	pprof->profile.count = 0;
}

static void message_finish(struct pprof *pprof, uint64_t field)
{
	inner_put(&pprof->profile, field, &pprof->message);
	if (pprof->profile.count >= PACK_SIZE)
		profile_pack(pprof, Z_NO_FLUSH);
}

/* A new string joins the table at once: the fields of a message may come in any order. */
static uint64_t string_find(struct pprof *pprof, const char *text)
{
	const char *kept = string_pool_add(&pprof->pool, text);
	struct u64map_entry *entry = u64map_insert(&pprof->strings, (uintptr_t)kept);

	if (!entry->value) {
		CLEANUP_FREE char *printable = text_printable(text);

		entry->value = pprof->strings.count;
		bytes_put(&pprof->profile, FIELD_STRING, printable, strlen(printable));
	}
	return entry->value - 1;
}

static void type_put(struct pprof *pprof, uint64_t field, const char *name, const char *unit)
{
	number_put(&pprof->message, TYPE_NAME, string_find(pprof, name));
	number_put(&pprof->message, TYPE_UNIT, string_find(pprof, unit));
	message_finish(pprof, field);
}

static const char *event_unit(const struct trace_event *event)
{
	return event->flags & TRACE_EVENT_NANOSECONDS ? "nanoseconds" : "count";
}

/* pprof refuses to merge or show types that have one name. */
static char *type_name(struct pprof *pprof, uint8_t index)
{
	const char *name = selection_event(pprof->capture->selection, index)->name;

	for (const uint8_t *other = pprof->events.items; *other != index; other++)
		if (!strcmp(name, selection_event(pprof->capture->selection, *other)->name))
			return xasprintf("%s#%u", name, index);
	return xstrdup(name);
}

static void types_put(struct pprof *pprof)
{
	const struct capture *capture = pprof->capture;
	const struct trace_event *first = selection_event(capture->selection, pprof->job->event);
	struct amount all = capture->events[pprof->job->event];

	vec_push(&pprof->events, (uint8_t)pprof->job->event);
	for (uint32_t i = 0; i < TRACE_MAX_EVENTS; i++)
		if (capture->events[i].samples && i != pprof->job->event)
			vec_push(&pprof->events, (uint8_t)i);
	vec_for_each(event, &pprof->events) {
		CLEANUP_FREE char *name = type_name(pprof, *event);
		CLEANUP_FREE char *samples = xasprintf("%s_samples", name);

		type_put(pprof, FIELD_SAMPLE_TYPE,
			 event == pprof->events.items ? "samples" : samples, "count");
		type_put(pprof, FIELD_SAMPLE_TYPE, name,
			 event_unit(selection_event(capture->selection, *event)));
	}
	number_put(&pprof->profile, FIELD_DEFAULT_TYPE, string_find(pprof, first->name));
	type_put(pprof, FIELD_PERIOD_TYPE, first->name, event_unit(first));
	number_put(&pprof->profile, FIELD_PERIOD,
		   MIN(first->period ?: all.weight / MAX(all.samples, 1), INT64_MAX));
}

static void facts_put(struct pprof *pprof)
{
	const struct overview *overview = pprof->capture->selection->overview;

	number_put(&pprof->profile, FIELD_TIME, overview->session.start_unix_ns);
	if (overview->duration_ns <= INT64_MAX)
		number_put(&pprof->profile, FIELD_DURATION, overview->duration_ns);
	number_put(&pprof->profile, FIELD_COMMENT, string_find(pprof, pprof->job->title));
	vec_for_each(warning, pprof->job->warnings)
		number_put(&pprof->profile, FIELD_COMMENT, string_find(pprof, warning->message));
}

/* pprof takes the first mapping for the program, so that is the busiest file. */
static int mapping_compare(const void *left, const void *right)
{
	const struct pprof_mapping *a = left, *b = right;
	int order = COMPARE(!a->module->path, !b->module->path) ?: COMPARE(b->samples, a->samples);

	return order ?: COMPARE(a->module->id, b->module->id);
}

/* It says that it has its names, or pprof would look for others in whatever file has the path. */
static void mapping_put(struct pprof *pprof, const struct pprof_mapping *mapping, uint64_t id)
{
	static const char prefix[] = "build-id:";
	const struct module *module = mapping->module;
	struct buffer *message = &pprof->message;

	number_put(message, MAPPING_ID, id);
	number_put(message, MAPPING_LIMIT, mapping->limit);
	number_put(message, MAPPING_FILE, string_find(pprof, module->path ?: module->name));
	if (module->identity && !strncmp(module->identity, prefix, strlen(prefix)))
		number_put(message, MAPPING_BUILD_ID,
			   string_find(pprof, module->identity + strlen(prefix)));
	number_put(message, MAPPING_HAS_FUNCTIONS, true);
	number_put(message, MAPPING_HAS_FILES, true);
	number_put(message, MAPPING_HAS_LINES, true);
	number_put(message, MAPPING_HAS_INLINED, pprof->capture->selection->inlined);
	message_finish(pprof, FIELD_MAPPING);
}

/* A module has one mapping, from 0, whatever its addresses were in each process. */
static void mappings_put(struct pprof *pprof)
{
	const struct capture *capture = pprof->capture;
	CLEANUP_FREE uint64_t *samples = xcalloc(capture->frames.count + 1, sizeof(*samples));
	VEC(struct pprof_mapping) mappings = { 0 };

	vec_for_each(sum, &capture->sums)
		samples[capture->stacks.nodes.items[sum->key.stack].frame] += sum->amount.samples;
	vec_reserve(&mappings, 1);
	for (size_t i = 0; i < capture->frames.count; i++) {
		const struct capture_place *place = &capture->frames.items[i].place;
		struct pprof_mapping *mapping;
		struct u64map_entry *entry;

		if (!place->module)
			continue;
		entry = u64map_insert(&pprof->mapping_ids, (uintptr_t)place->module->canonical);
		if (!entry->value) {
			vec_push(&mappings,
				 (struct pprof_mapping){ .module = place->module->canonical });
			entry->value = mappings.count;
		}
		mapping = &mappings.items[entry->value - 1];
		mapping->limit = MAX(mapping->limit, figure_add(place->offset, 1));
		mapping->samples += samples[i];
	}
	vec_sort(&mappings, mapping_compare);
	for (size_t i = 0; i < mappings.count; i++) {
		u64map_insert(&pprof->mapping_ids, (uintptr_t)mappings.items[i].module)->value =
			i + 1;
		mapping_put(pprof, &mappings.items[i], i + 1);
	}
	vec_free(&mappings);
}

/* It has no system name, which pprof would demangle and shorten in place of the name. */
static uint64_t function_find(struct pprof *pprof, const struct capture_line *line)
{
	uint64_t file = string_find(pprof, line->file ?: "");
	struct u64map_entry *entry = u64map_insert(&pprof->functions, file << 32 | line->function);

	if (!entry->value) {
		CLEANUP_FREE char *label = capture_label(pprof->capture, line->function);
		struct buffer function = { 0 };

		entry->value = pprof->functions.count;
		number_put(&function, FUNCTION_ID, entry->value);
		number_put(&function, FUNCTION_NAME, string_find(pprof, label));
		number_put(&function, FUNCTION_FILE, file);
		inner_put(&pprof->profile, FIELD_FUNCTION, &function);
		vec_free(&function);
	}
	return entry->value;
}

static void location_put(struct pprof *pprof, size_t index)
{
	const struct capture_frame *frame = &pprof->capture->frames.items[index];
	const struct module *module = frame->place.module;

	number_put(&pprof->message, LOCATION_ID, index + 1);
	if (module)
		number_put(&pprof->message, LOCATION_MAPPING,
			   u64map_insert(&pprof->mapping_ids, (uintptr_t)module->canonical)->value);
	number_put(&pprof->message, LOCATION_ADDRESS, frame->place.offset);
	for (uint32_t i = 0; i < frame->nr_lines; i++) {
		const struct capture_line *line =
			&pprof->capture->lines.items[frame->first_line + i];

		number_put(&pprof->part, LINE_FUNCTION, function_find(pprof, line));
		number_put(&pprof->part, LINE_NUMBER, line->line);
		inner_put(&pprof->message, LOCATION_LINE, &pprof->part);
	}
	message_finish(pprof, FIELD_LOCATION);
}

static void label_put(struct pprof *pprof, struct buffer *labels, const char *key, const char *text)
{
	if (!*text)
		return;
	number_put(&pprof->part, LABEL_KEY, string_find(pprof, key));
	number_put(&pprof->part, LABEL_TEXT, string_find(pprof, text));
	inner_put(labels, SAMPLE_LABEL, &pprof->part);
}

/* Ids are text too: pprof takes a number for a quantity, and drops one that is 0. */
static void labels_make(struct pprof *pprof, struct buffer *labels,
			const struct capture_thread *thread)
{
	CLEANUP_FREE char *pid = xasprintf("%u", thread->pid);
	CLEANUP_FREE char *tid = xasprintf("%u", thread->tid);

	label_put(pprof, labels, "pid", pid);
	label_put(pprof, labels, "tid", tid);
	label_put(pprof, labels, "process", thread->process_name);
	label_put(pprof, labels, "thread", thread->name);
	label_put(pprof, labels, "container", thread->container);
	label_put(pprof, labels, "cgroup", thread->cgroup);
}

static void sample_put(struct pprof *pprof, const struct capture_sum *sum,
		       const struct buffer *labels)
{
	const struct call_node *nodes = pprof->capture->stacks.nodes.items;

	for (uint32_t node = sum->key.stack; node != CALL_ROOT; node = nodes[node].parent)
		buffer_put_number(&pprof->part, nodes[node].frame + 1);
	inner_put(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);
	vec_for_each(event, &pprof->events) {
		struct amount amount =
			*event == sum->key.event ? sum->amount : (struct amount){ 0 };

		buffer_put_number(&pprof->part, amount.samples);
		buffer_put_number(&pprof->part, MIN(amount.weight, INT64_MAX));
	}
	inner_put(&pprof->message, SAMPLE_VALUES, &pprof->part);
	buffer_put(&pprof->message, labels->items, labels->count);
	message_finish(pprof, FIELD_SAMPLE);
}

static void samples_put(struct pprof *pprof)
{
	const struct capture *capture = pprof->capture;
	CLEANUP_FREE struct buffer *labels = xcalloc(capture->threads.count + 1, sizeof(*labels));

	for (size_t i = 0; i < capture->threads.count; i++)
		labels_make(pprof, &labels[i], &capture->threads.items[i]);
	vec_for_each(sum, &capture->sums)
		sample_put(pprof, sum, &labels[sum->key.thread]);
	for (size_t i = 0; i < capture->threads.count; i++)
		vec_free(&labels[i]);
}

static void pprof_free(struct pprof *pprof)
{
	vec_free(&pprof->events);
	u64map_free(&pprof->mapping_ids);
	u64map_free(&pprof->functions);
	u64map_free(&pprof->strings);
	string_pool_free(&pprof->pool);
	vec_free(&pprof->part);
	vec_free(&pprof->message);
	vec_free(&pprof->profile);
	deflateEnd(&pprof->zip);
}

struct error *pprof_export(const struct export_job *job)
{
	CLEANUP(pprof_free) struct pprof pprof = { .job = job, .capture = job->capture };
	int status = deflateInit2(&pprof.zip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
				  ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);

	if (status != Z_OK)
		return error_create("cannot start zlib: %s", zError(status));
	string_find(&pprof, "");
	types_put(&pprof);
	facts_put(&pprof);
	mappings_put(&pprof);
	for (size_t i = 0; i < job->capture->frames.count; i++)
		location_put(&pprof, i);
	samples_put(&pprof);
	profile_pack(&pprof, Z_FINISH);
	return NULL;
}
