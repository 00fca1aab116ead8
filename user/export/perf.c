// SPDX-License-Identifier: MIT
/* A perf.data: its header, the events, the records, and then the facts that perf calls features. */
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>

#include "export/formats.h"
#include "export/perf_records.h"
#include "trace/buffer.h"

#define ATTR_SIZE PERF_ATTR_SIZE_VER5
#define NAME_ALIGNMENT 64
#define MISC_BUILD_ID_SIZE (1U << 15)

/* Bits of the header. Their sections follow the data in this order. */
enum feature {
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_KERNEL = 4,
	FEATURE_ARCH = 6,
	FEATURE_CPU_MODEL = 8,
	FEATURE_COMMAND = 11,
	FEATURE_EVENTS = 12,
};

static const enum feature features[] = { FEATURE_BUILD_IDS, FEATURE_HOST,      FEATURE_KERNEL,
					 FEATURE_ARCH,	    FEATURE_CPU_MODEL, FEATURE_COMMAND,
					 FEATURE_EVENTS };

struct file_section {
	uint64_t offset, size;
};

struct file_header {
	char magic[8];
	uint64_t size, attr_size;
	struct file_section attrs, data, unused;
	uint64_t features[4];
};

struct perf {
	const struct export_job *job;
	struct perf_layout layout;
	VEC(uint8_t) events;
	struct buffer bytes;
};

/* The trace has an event's name and not its encoding, so any other is the raw event 0. */
static void attr_encode(struct perf_event_attr *attr, const struct trace_event *event,
			uint8_t index)
{
	size_t length = strcspn(event->name, ":");

	attr->type = PERF_TYPE_RAW;
	if (event->flags & TRACE_EVENT_NANOSECONDS) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = event_is_wait(index) ? PERF_COUNT_SW_CONTEXT_SWITCHES :
						      PERF_COUNT_SW_CPU_CLOCK;
	} else if (length == strlen("cycles") && !strncmp(event->name, "cycles", length)) {
		attr->type = PERF_TYPE_HARDWARE;
		attr->config = PERF_COUNT_HW_CPU_CYCLES;
	}
}

static void attr_put(struct perf *perf, uint8_t index)
{
	const struct trace_event *event = selection_event(perf->job->capture->selection, index);
	uint32_t modes = event->flags & (TRACE_EVENT_USER | TRACE_EVENT_KERNEL);
	struct perf_event_attr attr = {
		.size = ATTR_SIZE,
		.sample_period = event->frequency_hz   ?:
					 event->period ?:
							 1,
		.sample_type = perf_records_sample_type(perf->job->capture),
		.exclude_user = modes == TRACE_EVENT_KERNEL,
		.exclude_kernel = modes == TRACE_EVENT_USER,
		.freq = event->frequency_hz != 0,
		.sample_id_all = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};

	attr_encode(&attr, event, index);
	buffer_put(&perf->bytes, &attr, ATTR_SIZE);
}

static void padded_put(struct buffer *bytes, const char *text)
{
	size_t length = strlen(text);

	buffer_put(bytes, text, length);
	buffer_put_numbers(bytes, 0, roundup(length + 1, NAME_ALIGNMENT) - length);
}

static void string_put(struct buffer *bytes, const char *text)
{
	CLEANUP_FREE char *printable = text_printable(text ?: "");

	buffer_put_fixed(bytes, roundup(strlen(printable) + 1, NAME_ALIGNMENT), sizeof(uint32_t));
	padded_put(bytes, printable);
}

static void build_id_put(struct perf *perf, const struct perf_file *file)
{
	const struct perf_table *table = &perf->layout.tables.items[file->table];
	struct perf_event_header header = {
		.misc = MISC_BUILD_ID_SIZE | (file->table == PERF_KERNEL ? PERF_RECORD_MISC_KERNEL :
									   PERF_RECORD_MISC_USER),
		.size = (uint16_t)(sizeof(header) + 2 * sizeof(uint32_t) + sizeof(table->id) +
				   roundup(strlen(file->path) + 1, NAME_ALIGNMENT)),
	};

	buffer_put(&perf->bytes, &header, sizeof(header));
	buffer_put_fixed(&perf->bytes, UINT32_MAX, sizeof(uint32_t)); /* the host, and no guest */
	buffer_put(&perf->bytes, table->id, sizeof(table->id));
	buffer_put_fixed(&perf->bytes, table->id_size, sizeof(uint32_t));
	padded_put(&perf->bytes, file->path);
}

static void events_describe(struct perf *perf)
{
	struct buffer *bytes = &perf->bytes;

	buffer_put_fixed(bytes, perf->events.count, sizeof(uint32_t));
	buffer_put_fixed(bytes, ATTR_SIZE, sizeof(uint32_t));
	vec_for_each(event, &perf->events) {
		attr_put(perf, *event);
		buffer_put_fixed(bytes, 1, sizeof(uint32_t)); /* so many ids */
		string_put(bytes, selection_event(perf->job->capture->selection, *event)->name);
		buffer_put_fixed(bytes, perf_event_id(*event), sizeof(uint64_t));
	}
}

static void feature_put(struct perf *perf, enum feature feature)
{
	const struct trace_session *session = &perf->job->capture->selection->overview->session;

	switch (feature) {
	case FEATURE_BUILD_IDS:
		vec_for_each(file, &perf->layout.files)
			build_id_put(perf, file);
		break;
	case FEATURE_HOST:
		string_put(&perf->bytes, session->host);
		break;
	case FEATURE_KERNEL:
		string_put(&perf->bytes, session->kernel);
		break;
	case FEATURE_ARCH:
		string_put(&perf->bytes, "x86_64");
		break;
	case FEATURE_CPU_MODEL:
		string_put(&perf->bytes, session->cpu_model);
		break;
	case FEATURE_COMMAND:
		buffer_put_fixed(&perf->bytes, 1, sizeof(uint32_t)); /* so many words */
		string_put(&perf->bytes, perf->job->title);
		break;
	case FEATURE_EVENTS:
		events_describe(perf);
		break;
	}
}

static void features_write(struct perf *perf, struct file_header *header)
{
	struct file_section sections[ARRAY_SIZE(features)];
	uint64_t start = header->data.offset + header->data.size + sizeof(sections);

	perf->bytes.count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		size_t before = perf->bytes.count;

		feature_put(perf, features[i]);
		sections[i] = (struct file_section){ start + before, perf->bytes.count - before };
		header->features[0] |= UINT64_C(1) << features[i];
	}
	fwrite(sections, sizeof(sections), 1, perf->job->out);
	fwrite(perf->bytes.items, 1, perf->bytes.count, perf->job->out);
}

/* Room for the header, each event's id, and the events, which point to their ids. */
static void events_write(struct perf *perf, struct file_header *header)
{
	struct buffer *bytes = &perf->bytes;

	buffer_put_numbers(bytes, 0, sizeof(*header));
	vec_for_each(event, &perf->events)
		buffer_put_fixed(bytes, perf_event_id(*event), sizeof(uint64_t));
	header->attrs =
		(struct file_section){ bytes->count, perf->events.count * header->attr_size };
	for (size_t i = 0; i < perf->events.count; i++) {
		struct file_section ids = { sizeof(*header) + i * sizeof(uint64_t),
					    sizeof(uint64_t) };

		attr_put(perf, perf->events.items[i]);
		buffer_put(bytes, &ids, sizeof(ids));
	}
	header->data.offset = bytes->count;
	fwrite(bytes->items, 1, bytes->count, perf->job->out);
}

static void perf_free(struct perf *perf)
{
	vec_free(&perf->bytes);
	vec_free(&perf->events);
	perf_layout_free(&perf->layout);
}

struct error *perf_export(const struct export_job *job)
{
	struct file_header header = { .magic = { 'P', 'E', 'R', 'F', 'I', 'L', 'E', '2' },
				      .size = sizeof(header),
				      .attr_size = ATTR_SIZE + sizeof(struct file_section) };
	CLEANUP_FREE char *folder = xasprintf("%s" PERF_SYMBOLS_SUFFIX, job->path);
	CLEANUP(perf_free) struct perf perf = { .job = job };

	for (uint32_t i = 0; i < TRACE_MAX_EVENTS; i++)
		if (job->capture->events[i].samples || i == job->event)
			vec_push(&perf.events, (uint8_t)i);
	perf_layout_make(&perf.layout, job->capture);
	events_write(&perf, &header);
	perf_records_write(job->out, job->capture, &perf.layout, job->event);
	header.data.size = (uint64_t)ftello(job->out) - header.data.offset;
	features_write(&perf, &header);
	if (ferror(job->out) || fseeko(job->out, 0, SEEK_SET))
		return error_remedy(error_system(errno, "cannot write %s", job->path),
				    "Make room, or give -o another file.");
	fwrite(&header, sizeof(header), 1, job->out);
	return perf_layout_save(&perf.layout, job->capture, folder);
}
