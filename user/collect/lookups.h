/* SPDX-License-Identifier: MIT */
/* The part of naming that reads files. It runs on the worker, and never touches the trace. */
#ifndef SEP_COLLECT_LOOKUPS_H
#define SEP_COLLECT_LOOKUPS_H

#include "collect/contents.h"
#include "symbols/debug_file.h"
#include "util/u64map.h"

struct offsets {
	VEC(uint64_t) all;
};

struct found_location {
	uint64_t offset;
	size_t first_line;
	uint32_t count;
};

/* For one module. The collector fills in the questions, and takes the answers, between calls. */
struct lookup {
	struct elf_reader reader;
	struct trace_module module;
	struct elf_identity identity;
	struct content *content; /* NULL before the first call, and if the file cannot be read */
	struct error *error;
	struct fetched fetched; /* a question: use these too */
	struct u64map named,
		located; /* the starts of functions, and the offsets, answered so far */
	struct u64map variables_named, segments_named; /* likewise */

	struct offsets offsets, data_offsets; /* the questions */
	VEC(struct trace_symbol) variables; /* and the segments that they lie in */
	VEC(struct elf_symbol) functions;
	VEC(struct found_location) locations;
	VEC(struct trace_line) lines;
	bool module_changed, has_dwarf, lines_are_dear;
	const char *why_no_lines;
};

/* Answers with the functions and variables that are new. It leaves the offsets of code. */
void lookup_functions(struct lookup *lookup, struct contents *contents);
/* Answers with locations. So that other files get their turn, it may leave some offsets undone. */
void lookup_lines(struct lookup *lookup);

void lookup_clear_answers(struct lookup *lookup);
void lookup_free(struct lookup *lookup);

#endif
