/* SPDX-License-Identifier: MIT */
/* What the two files that write the Firefox Profiler's format share. */
#ifndef SEP_EXPORT_FIREFOX_H
#define SEP_EXPORT_FIREFOX_H

#include <inttypes.h>
#include <string.h>

#include "export/formats.h"
#include "export/json_text.h"

enum category {
	CATEGORY_OTHER,
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_JIT,
	CATEGORY_WAIT
};

/* Numbers keys from 0, in the order in which they come. */
struct numbering {
	struct u64map numbers;
	VEC(uint64_t) keys;
};

struct firefox {
	const struct export_job *job;
	const struct capture *capture;
	const struct overview *overview;
	FILE *out;

	struct call_tree tree; /* of frames */
	uint32_t *nodes; /* in it, for each of the capture's */
	struct numbering frames; /* a function, and a line in the lower half */
	struct numbering strings, libraries; /* by address */
	struct string_pool pool;
	uint32_t *labels; /* for each function, its string plus 1 */
	struct u64map pid_lives, tid_lives;
	VEC(uint32_t) path;
	uint64_t interval_ns;
};

/* A table's column of count values. The statement prints the one of index i. */
#define COLUMN(fox, key, count, ...)                           \
	do {                                                   \
		fputs(",\"" key "\":[", (fox)->out);           \
		for (size_t i = 0; i < (count); i++) {         \
			fputs(json_text_comma(i), (fox)->out); \
			__VA_ARGS__;                           \
		}                                              \
		fputc(']', (fox)->out);                        \
	} while (0)

static inline uint32_t numbering_find(struct numbering *numbering, uint64_t key)
{
	struct u64map_entry *entry = u64map_insert(&numbering->numbers, key);

	if (!entry->value) {
		vec_push(&numbering->keys, key);
		entry->value = numbering->keys.count;
	}
	return (uint32_t)entry->value - 1;
}

static inline void numbering_free(struct numbering *numbering)
{
	u64map_free(&numbering->numbers);
	vec_free(&numbering->keys);
}

static inline void length_print(const struct firefox *fox, uint64_t ns)
{
	fprintf(fox->out, "%" PRIu64 ".%03" PRIu64, ns / NS_PER_MS, ns % NS_PER_MS / NS_PER_US);
}

static inline void time_print(const struct firefox *fox, uint64_t time_ns)
{
	uint64_t start_ns = fox->overview->session.start_ns;

	if (time_ns == TRACE_UNKNOWN)
		fputs("null", fox->out);
	else
		length_print(fox, MAX(time_ns, start_ns) - start_ns);
}

static inline void text_print(const struct firefox *fox, const char *before, const char *text)
{
	fputs(before, fox->out);
	json_text_print(fox->out, text ?: "");
}

/* Whether each sample stands for a known time on a CPU, from which the graph of activity is drawn. */
static inline bool event_is_cpu_time(const struct firefox *fox)
{
	const struct trace_event *event = selection_event(fox->capture->selection, fox->job->event);

	return !event_is_wait(fox->job->event) &&
	       (event->flags & TRACE_EVENT_NANOSECONDS ||
		(event->frequency_hz && !strncmp(event->name, "cycles", strlen("cycles"))));
}

static inline const struct module *module_of(uint64_t key)
{
	return (const struct module *)(uintptr_t)key;
}

/* Prints the thread of the first track, and returns the first track of the next. */
size_t firefox_thread_print(struct firefox *fox, const struct capture_tracks *tracks, size_t first);

#endif
