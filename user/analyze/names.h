/* SPDX-License-Identifier: MIT */
/* A trace's modules and symbols: from an offset to a name, or to the reason for none. */
#ifndef SEP_ANALYZE_NAMES_H
#define SEP_ANALYZE_NAMES_H

#include "trace/reader.h"
#include "util/u64map.h"
#include "util/vec.h"

struct unnamed {
	const char *reason; /* a clause */
	const char *remedy; /* whole sentences, or empty */
};

struct symbol {
	uint64_t start, end;
	char *name;
	/* Of this symbol and those before it: which ends last, and where the runner-up ends. */
	size_t furthest;
	uint64_t second_end;
};

struct module {
	uint64_t id; /* the trace's; above 32 bits for the stand-ins that have none */
	const char *name; /* short: "libc.so.6", "[kernel]" */
	const char *path; /* NULL unless it is a file */
	const char *identity; /* "build-id:HEX" or "hash:HEX"; or NULL */
	struct unnamed unnamed; /* why an offset that no symbol covers has no name */
	enum trace_module_kind kind;
	bool per_process; /* one offset is different code in different processes */
	bool addressless; /* its offsets mean nothing */
	const struct module *canonical; /* the first of those with the same content and path */
	VEC(struct symbol) symbols;
};

/* Start with zeros, read the trace with the visitor, then call names_finish before names_resolve. */
struct names {
	struct u64map modules;
	VEC(char *) strings;
};

struct trace_visitor names_visitor(struct names *names);
void names_finish(struct names *names);
void names_free(struct names *names);

/* The module that a sample fell in. It stays where it is, and is filled in as the trace is read. */
const struct module *names_module(struct names *names, const struct trace_sample *sample);

/* The one symbol that covers the offset; else NULL, and why. */
const struct symbol *names_resolve(const struct module *module, uint64_t offset,
				   const struct unnamed **why);

#endif
