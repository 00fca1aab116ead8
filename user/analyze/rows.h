/* SPDX-License-Identifier: MIT */
/* A profile's rows: what tells them apart, their order, and their labels. */
#ifndef SEP_ANALYZE_ROWS_H
#define SEP_ANALYZE_ROWS_H

#include "analyze/figures.h"
#include "analyze/names.h"

enum profile_by {
	PROFILE_BY_FUNCTION,
	PROFILE_BY_MODULE,
	PROFILE_BY_PROCESS,
	PROFILE_BY_THREAD,
	PROFILE_BY_CPU,
	PROFILE_BY_LINE,
	PROFILE_BY_CONTAINER,
	PROFILE_BY_CGROUP,
	PROFILE_BY_TASK,
	PROFILE_BY_CORE_TYPE,
	PROFILE_BY_HOST,
	/* No grouping, but a kind of row: a name in brackets, such as the root of cut stacks. */
	PROFILE_MARK,
};

/* The words for the groupings, and NULL. */
extern const char *const profile_by_words[];

static inline bool profile_by_is_code(enum profile_by by)
{
	return by == PROFILE_BY_FUNCTION || by == PROFILE_BY_MODULE || by == PROFILE_BY_LINE;
}

/* Its container's id; else "[host]", or "[unknown]". */
const char *thread_container(const struct trace_thread *thread);

/* A process or thread, under the names that it had at its last sample. */
struct task {
	uint32_t pid, tid, inner_pid, inner_tid;
	const char *name, *process_name, *container; /* or NULL */
	const char *host; /* in a report of several traces; else NULL */
	uint64_t named_ns;
	const void *named_by; /* the thread that gave them, in the batch of this number */
	uint64_t named_in;
};

/* A row's samples by the memory bandwidth of their time. */
struct row_phases {
	uint64_t high_samples, high_weight, low_samples, low_weight;
	double mb_s_sum; /* over the samples of both */
	double excess; /* see phases.c */
};

/* Whatever a kind of row ignores is zero. Strings are compared as pointers. */
struct row_key {
	const struct module *module;
	const char *
		name; /* of a function, container, cgroup, task, core type, host or mark; a CPU's host */
	const char *file;
	uint64_t place; /* a function's start, an offset without a name, a CPU, or pid and tid */
	uint64_t process;
	uint32_t line;
	uint8_t event;
	uint8_t kind; /* enum profile_by */
	bool inlined;
	bool placeless; /* inlined or JIT code, which is known by its name alone */
};

struct profile_row {
	struct row_key key;
	const struct unnamed *unnamed; /* why a function or line has no name */
	struct task *task; /* the process that it belongs to, or its busiest one; or NULL */
	struct amount self;
	struct amount total; /* with what it called; zeros without stacks */
	struct row_phases *phases; /* NULL without a timeline */
	uint32_t depth; /* in a tree */
};

/* All zeros is an empty list. */
struct rows {
	struct profile_row *items;
	size_t count, capacity;
};

/* Rows with distinct keys. All zeros is an empty set. */
struct row_set {
	struct rows rows;
	uint32_t *slots; /* a hash table of indexes plus 1 */
	size_t nr_slots;
};

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0xff51afd7ed558ccd);
	return hash ^ hash >> 32;
}

/* The index of the key's row, which is added if it is new. */
uint32_t row_set_find(struct row_set *set, const struct row_key *key);
/* The same, and sooner if the hint holds what it last gave for the key. */
uint32_t row_set_find_hinted(struct row_set *set, const struct row_key *key, uint32_t *hint);
void row_set_free(struct row_set *set);

/* For qsort(): by event, then the heaviest first, by self or by total. */
int profile_row_compare(const void *left, const void *right);
int profile_row_compare_totals(const void *left, const void *right);

/* What a row is called as a frame: a function's name, or "xz+0x4321". The caller frees it. */
char *profile_row_label(const struct profile_row *row);

#endif
