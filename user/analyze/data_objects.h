/* SPDX-License-Identifier: MIT */
/* From an access to what it touched: a variable, a heap, a stack or a mapping. */
#ifndef SEP_ANALYZE_DATA_OBJECTS_H
#define SEP_ANALYZE_DATA_OBJECTS_H

#include "analyze/names.h"

struct data_object {
	enum trace_object kind; /* one that this sep knows; a hidden address is unknown */
	const char *name; /* a variable's, a file's, or a word in brackets */
	const struct module *module; /* of a global or a file; else NULL */
	uint64_t start; /* a variable's offset, or an anonymous mapping's address; or 0 */
	uint64_t size; /* of a variable, or 0 */
	uint64_t offset; /* of the access in it, or TRACE_UNKNOWN */
	bool per_process;
};

/* The names must be finished. */
struct data_object data_object_of(struct names *names, const struct trace_access *access);

/* Words for programs. Any value is allowed. */
const char *data_object_word(enum trace_object kind);
const char *access_kind_word(enum trace_access_kind kind);
const char *access_level_word(enum trace_level level);
/* For people: "remote DRAM". */
const char *access_level_title(enum trace_level level);

#define NR_ACCESS_LEVELS (TRACE_LEVEL_PAST_L1 + 1)

static inline enum trace_level access_level(const struct trace_access *access)
{
	return access->level < NR_ACCESS_LEVELS ? access->level : TRACE_LEVEL_UNKNOWN;
}

#endif
