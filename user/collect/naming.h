/* SPDX-License-Identifier: MIT */
/* Puts the modules, functions and lines of sampled user code into the trace. A worker reads them. */
#ifndef SEP_COLLECT_NAMING_H
#define SEP_COLLECT_NAMING_H

#include "collect/contents.h"
#include "collect/images.h"
#include "collect/worker.h"
#include "trace/writer.h"

struct naming {
	struct source *source;
	struct trace_writer *writer;
	uint32_t last_module;
	VEC(struct subject *) waiting; /* those that may have offsets left */
	struct worker *worker, *fetcher;
	struct contents contents; /* the worker's */
	atomic_bool stop_lines, stop_fetching;
	uint64_t now_ns; /* at the last step */
	bool ending;
	bool stuck; /* a job was left behind: the naming, its images and the source must stay */
	unsigned int notes;

	struct u64map samples; /* by module: an estimate, without the collector's own */
	uint64_t all_samples;
	size_t uncounted; /* samples to pass before the next one is looked at */
	uint32_t own_pid; /* in its own pid namespace */
	char own_name[16];
};

/* Free the images first. */
void naming_init(struct naming *naming, struct images *images, struct source *source,
		 struct trace_writer *writer);
void naming_free(struct naming *naming);

/* An id for a module of the trace. */
uint32_t naming_new_module(struct naming *naming);
/* The image's id in the trace. Reads nothing. */
uint32_t naming_module(struct naming *naming, struct image *image);
/* Notes that an offset was sampled. Reads nothing. */
void naming_want(struct naming *naming, struct image *image, uint64_t offset);
/* The same for an offset in a stack, whose file gets its lines however few its samples are. */
void naming_want_frame(struct naming *naming, struct image *image, uint64_t offset);
/* The same for the offset of an access, which may be that of a variable. */
void naming_want_data(struct naming *naming, struct image *image, uint64_t offset);
/* Notes which modules have the samples, from a few of them. Their mappings must be resolved. */
void naming_count(struct naming *naming, const struct trace_sample *samples, size_t count);
/* The same for so many samples in the thread and mapping of one. */
void naming_count_alike(struct naming *naming, const struct trace_sample *model, size_t count);

/* Writes the answers that are ready, and asks for what was noted. Never waits. */
void naming_step(struct naming *naming);
/* The same until nothing is left, but lines, servers and blocked reads get a limited time. */
void naming_finish(struct naming *naming);
/* Ends the jobs that a failure has left, whose answers still go to the writer. False if stuck. */
bool naming_settle(struct naming *naming);

#endif
