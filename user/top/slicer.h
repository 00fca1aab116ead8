/* SPDX-License-Identifier: MIT */
/*
 * Cuts what a collector writes into slices: whole traces in memory, each with the names that its
 * samples need. It keeps only the names of code that can still be sampled.
 */
#ifndef SEP_TOP_SLICER_H
#define SEP_TOP_SLICER_H

#include "collect/collector.h"
#include "collect/lexicon.h"
#include "collect/recording.h"

struct slice {
	int fd; /* or -1 */
	struct u64map topics; /* of the lexicon */
};

struct slicer {
	struct trace_watcher watcher;
	const struct recording_plan *plan;
	const struct backend *backend;
	struct collector *collector;
	struct trace_writer *writer; /* the collector's, into the open slice */
	struct lexicon lexicon;
	uint64_t next_prune_ns;
	struct slice open;
	struct ledger start; /* the totals as it began */

	/* The slice before it has all its samples, and waits for their names. */
	struct slice closed;
	struct trace_writer *closed_writer; /* NULL if there is none */
	uint64_t closed_round;
};

/* Close it even after an error. On zeros, that does nothing. */
struct error *slicer_open(struct slicer *slicer, const struct recording_plan *plan,
			  const struct backend *backend);
void slicer_close(struct slicer *slicer);

/* The collector, which has the slicer's writer, began at start_ns. */
void slicer_start(struct slicer *slicer, struct collector *collector, uint64_t start_ns);

/* Closes the open slice. Call it after a step of the collector, and only if none waits. */
struct error *slicer_cut(struct slicer *slicer);

static inline bool slicer_is_waiting(const struct slicer *slicer)
{
	return slicer->closed_writer;
}

/* Whether the slice that waits has its names. Ask after each step of the collector. */
bool slicer_has_names(struct slicer *slicer);
/* Finishes that slice, with the names that there are. The caller closes *fd. */
struct error *slicer_take(struct slicer *slicer, int *fd);

#endif
