/* SPDX-License-Identifier: MIT */
/* The trace's file. An earlier trace of that name survives everything but --force. */
#ifndef SEP_COLLECT_OUTPUT_H
#define SEP_COLLECT_OUTPUT_H

#include "collect/worker.h"
#include "util/error.h"

#define OUTPUT_STDOUT "-"
/* With a flush every half second, this leaves the disk half of the five seconds that we promise. */
#define OUTPUT_SYNC_INTERVAL_NS (2 * NS_PER_S)

struct output {
	const char *name; /* as the user gave it */
	bool force;
	int fd;
	char *path; /* of the regular file, past symbolic links; NULL for a pipe or a device */
	bool is_file; /* a regular one, as standard output may be without a path */
	char *aside; /* where the earlier file went */
	bool created, kept;

	struct job sync;
	bool syncing; /* the two below are the worker's meanwhile, and it must not be closed */
	bool folder_is_synced;
	int sync_errno;
};

/*
 * Checks that the trace can be written, and leaves no file. It opens a pipe or a device, but for a
 * FIFO without a reader fd stays -1. Close it even after an error.
 */
struct error *output_check(struct output *output, const char *name, bool force);
/* Tries such a FIFO again. */
struct error *output_connect(struct output *output);
/* Its name in a sentence. */
const char *output_title(const struct output *output);
/* Moves an earlier file aside, and opens fd. For a FIFO that waits until it has a reader. */
struct error *output_open(struct output *output);
/* The recording has begun: says where the earlier trace went, or with force removes it. */
void output_keep(struct output *output);
/* Has the worker bring a regular file and its name to the disk, unless it is at that already. */
void output_sync(struct output *output, struct worker *worker);
/* The failure of a sync that has finished, or NULL. */
struct error *output_sync_error(const struct output *output);
/* Undoes output_open() unless the trace was kept. */
struct error *output_close(struct output *output);

#endif
