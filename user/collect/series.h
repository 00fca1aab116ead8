/* SPDX-License-Identifier: MIT */
/* The files of a recording: one, a rotating series or a flight recorder's, and its snapshots. */
#ifndef SEP_COLLECT_SERIES_H
#define SEP_COLLECT_SERIES_H

#include "collect/recording.h"
#include "collect/spread.h"
#include "collect/stream.h"

struct series {
	/* The caller sets these, and leaves the rest zero. */
	const struct recording_plan *plan;
	const struct backend *backend;
	struct stream *stream; /* is opened if the output is no regular file */
	void *context;
	/* A request is answered, by the file or else the error. */
	void (*on_snapshot)(void *context, uint64_t request, const char *name,
			    const struct error *error);

	struct spread spread;
	struct collector *collector;
	struct worker *syncer;
	struct ledger start; /* of the current part, unless in flight */
	uint64_t next_sync_ns, next_rotation_ns;
	unsigned int part_number, snapshot_number;
	uint64_t requests, requests_taken; /* for snapshots; those of one step share a number */
	bool is_cut; /* the current part has all its samples */
	uint64_t closed_bytes, files;
	uint64_t kept_ns, kept_samples; /* of a flight, once it is cut */
};

/* Checks the first file, or waits for the reader of a FIFO. Close it even after an error. */
struct error *series_check(struct series *series);
/* Creates that file, and spread.writer for the collector. */
struct error *series_open(struct series *series);
/* Sampling began at start_ns. */
void series_start(struct series *series, struct collector *collector, uint64_t start_ns);

/* After each of the collector's steps. */
struct error *series_step(struct series *series);
/* Asks for a whole trace of what there is at the next step, and numbers the request. */
struct error *series_request_snapshot(struct series *series, uint64_t *request);

/* After the collector has stopped, at end_ns: writes what is left, with the totals. */
struct error *series_stop(struct series *series, uint64_t end_ns);
/* Then closes the other files. With a command_status, the last becomes complete too. */
struct error *series_finish(struct series *series, const uint64_t *command_status);
/* After the collector is destroyed. Undoes a start that was not kept. */
void series_close(struct series *series);

/* In all files but the snapshots, or in a flight recorder's memory. */
uint64_t series_bytes(const struct series *series);

#endif
