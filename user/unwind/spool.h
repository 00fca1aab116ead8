/* SPDX-License-Identifier: MIT */
/*
 * A private file for the stacks that wait to be unwound. It holds stack memory, so only its owner
 * may read it, and it is gone after a clean end. Only the same build of sep reads it.
 */
#ifndef SEP_UNWIND_SPOOL_H
#define SEP_UNWIND_SPOOL_H

#include "unwind/walk.h"
#include "util/vec.h"

/* The place of the first record. No record is at 0. */
#define SPOOL_START 16

/* Executable memory, for from_ns <= time < until_ns. */
struct spool_mapping {
	uint64_t start, end, file_offset;
	uint64_t from_ns, until_ns;
	uint32_t module; /* 0 if the trace did not have it yet */
	uint32_t is_anonymous;
};

struct spool_stack {
	uint64_t ticket, time_ns;
	uint64_t space; /* the place of its process's mappings */
	uint32_t written; /* of its callers, which the sample has already */
	struct walk_input input;
};

/* Holds mappings or a stack, which point into bytes. All zeros is an empty one. */
struct spool_record {
	uint64_t next; /* the place of the following one */
	const struct spool_mapping *mappings;
	size_t mapping_count;
	struct spool_stack *stack;
	VEC(uint8_t) bytes;
};

struct spool;

/*
 * The file is made with the first record: beside the trace, or without a name where that is not
 * possible or trace_path is NULL. start_ns ties it to one recording.
 */
struct spool *spool_create(const char *trace_path, uint64_t start_ns);
/* To read what a killed recording left. *spool is NULL if it left none. */
struct error *spool_open(const char *trace_path, uint64_t start_ns, struct spool **spool);
/* Leaves the file, unless spool_unlink() was called. NULL is allowed. */
void spool_close(struct spool *spool);
void spool_unlink(struct spool *spool);

/* Each returns the record's place, or 0 if there is no room. */
uint64_t spool_add_space(struct spool *spool, const struct spool_mapping *mappings, size_t count);
uint64_t spool_add_stack(struct spool *spool, const struct spool_stack *stack);
/* Drops every record. */
void spool_clear(struct spool *spool);

/* False at the end, and where the file is damaged. */
bool spool_read(const struct spool *spool, uint64_t place, struct spool_record *record);

#endif
