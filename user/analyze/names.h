/* SPDX-License-Identifier: MIT */
/* A trace's names: from an address to a function and line, or to the reason for none. */
#ifndef SEP_ANALYZE_NAMES_H
#define SEP_ANALYZE_NAMES_H

#include "analyze/jit_names.h"
#include "analyze/string_pool.h"
#include "analyze/task_spans.h"
#include "trace/reader.h"

struct unnamed {
	const char *reason; /* a clause */
	const char *remedy; /* whole sentences, or empty */
};

/* As in struct trace_location, with strings from the pool, and NULL for empty ones. */
struct location {
	uint32_t number; /* unique in the trace */
	uint32_t count;
	struct trace_line lines[];
};

struct module {
	uint64_t id; /* from names_module_id(); a stand-in's is above all of those */
	const char *name; /* short: "libc.so.6", "[kernel]" */
	const char *path; /* NULL unless it is a file */
	const char *identity; /* "build-id:HEX" or "hash:HEX"; or NULL */
	struct unnamed unnamed; /* why an offset that no symbol covers has no name */
	enum trace_module_kind kind;
	bool per_process; /* one offset is different code in different processes */
	bool addressless; /* its offsets mean nothing */
	bool may_be_jit;
	bool goes_by_name; /* kernel code of several traces, whose addresses differ between them */
	const struct module *canonical; /* the first of those with the same content and path */
	struct claims symbols;
	struct claims variables, data_extents; /* the symbols of data, with names and without */
	struct u64map locations; /* by offset */
};

/* Start with zeros, read each trace with the visitor, then call names_finish. */
struct names {
	uint32_t trace; /* of several, the one whose names or samples are at hand */
	struct u64map modules;
	struct jit_names jit, jit_doubts;
	bool doubts_all_jit;
	VEC(struct task_spans) tasks; /* for each trace */
	struct string_pool strings;
	uint32_t nr_locations;
};

/* What ran at an address. */
struct site {
	const struct module *module;
	uint64_t offset;
	const char *jit_name; /* or NULL */
	uint64_t from_ns, until_ns; /* for how long this holds */
};

/* A trace's own ids mean nothing in another. */
static inline uint64_t names_module_id(const struct names *names, uint32_t id)
{
	return (uint64_t)names->trace << 32 | id;
}

static inline uint64_t names_process_id(const struct names *names, uint64_t process)
{
	return process + ((uint64_t)names->trace << 48);
}

struct trace_visitor names_visitor(struct names *names);
void names_finish(struct names *names);
void names_free(struct names *names);

/* After names_finish, for a frame of the sample. */
struct site names_site(struct names *names, const struct trace_frame *frame,
		       const struct trace_sample *sample);

/* The module of the trace at hand that has this id, which is not 0. */
const struct module *names_module(struct names *names, uint32_t id);

/* After names_finish: the one symbol that covers the offset; else NULL, and why. */
struct claim *names_resolve(const struct module *module, uint64_t offset,
			    const struct unnamed **why);

/* The name of the innermost task around the sample, or NULL. */
const char *names_task(const struct names *names, const struct trace_sample *sample);

/* Whether a user means this module by text: its name, its path, or the start of its identity. */
bool module_is_called(const struct module *module, const char *text);

#endif
