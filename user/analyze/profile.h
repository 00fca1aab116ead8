/* SPDX-License-Identifier: MIT */
/* Adds samples up into rows. Its memory grows with the places sampled, not with the samples. */
#ifndef SEP_ANALYZE_PROFILE_H
#define SEP_ANALYZE_PROFILE_H

#include "analyze/names.h"
#include "analyze/overview.h"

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
};

/* Set by, leave the rest zero, read the trace with the visitors, then call profile_finish. */
struct profile {
	enum profile_by by;
	struct names names;
	VEC(struct profile_row) rows; /* in the end: by event, and the heaviest first */
	struct u64map row_by_hash;
	VEC(void *) tasks;
};

#define PROFILE_VISITORS 2
void profile_visitors(struct profile *profile, struct trace_visitor visitors[PROFILE_VISITORS]);
void profile_finish(struct profile *profile);
void profile_free(struct profile *profile);

/* Drops the rows of the other events. */
void profile_keep_event(struct profile *profile, uint32_t event);

#endif
