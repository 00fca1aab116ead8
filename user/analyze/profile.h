/* SPDX-License-Identifier: MIT */
/* Adds samples up into rows. Its memory grows with the places sampled, not with the samples. */
#ifndef SEP_ANALYZE_PROFILE_H
#define SEP_ANALYZE_PROFILE_H

#include "analyze/names.h"
#include "analyze/overview.h"
#include "analyze/timeline.h"

enum profile_by {
	PROFILE_BY_FUNCTION,
	PROFILE_BY_MODULE,
	PROFILE_BY_PROCESS,
	PROFILE_BY_THREAD,
	PROFILE_BY_CPU,
};

/* The words for enum profile_by, and NULL. */
extern const char *const profile_by_words[];

/* A process or thread, under the names that it had at its last sample. */
struct task {
	uint32_t pid, tid;
	char *name, *process_name;
	uint64_t named_ns;
};

/* A row's samples by the memory bandwidth of their time. */
struct row_phases {
	uint64_t high_samples, high_weight, low_samples, low_weight;
	double mb_s_sum; /* over the samples of both */
	double excess; /* see phases.c */
};

struct profile_row {
	/* What tells one row from another. Whatever the grouping ignores is zero. */
	const struct module *module;
	uint64_t place; /* a function's start, an offset without a name, a CPU, or pid and tid */
	uint64_t process;
	uint8_t event;
	const struct symbol *symbol;

	const struct unnamed *unnamed; /* why it has no symbol, when grouped by function */
	struct task *task; /* NULL unless the row belongs to one process */
	uint64_t samples, weight;
	struct row_phases phases; /* zeros without a timeline */
};

/* Set the first two, leave the rest zero, read the trace with the visitors, then finish. */
struct profile {
	enum profile_by by;
	const struct timeline
		*timeline; /* or NULL; with one, only busy samples in its spans count */
	struct names names;
	VEC(struct profile_row) rows; /* in the end: by event, and the heaviest first */
	struct u64map row_by_hash;
	VEC(void *) tasks;
};

#define PROFILE_VISITORS 2
void profile_visitors(struct profile *profile, struct trace_visitor visitors[PROFILE_VISITORS]);
void profile_finish(struct profile *profile);
void profile_free(struct profile *profile);

/* The order of a finished profile's rows, for qsort(). */
int profile_row_compare(const void *left, const void *right);

/* Drops the rows of the other events. */
void profile_keep_event(struct profile *profile, uint32_t event);

#endif
