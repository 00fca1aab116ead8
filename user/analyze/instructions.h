/* SPDX-License-Identifier: MIT */
/* Single instructions, each with a number and its names. */
#ifndef SEP_ANALYZE_INSTRUCTIONS_H
#define SEP_ANALYZE_INSTRUCTIONS_H

#include "analyze/rows.h"

struct instruction {
	const struct module *module;
	uint64_t offset; /* an address in JIT code */
	uint64_t process; /* 0 unless the code is that one's own */
	const char *function; /* NULL if it has no name */
	uint64_t function_start; /* TRACE_UNKNOWN without a symbol */
	const char *file; /* of the innermost inlined function; NULL unless the line is known */
	uint32_t line;
};

/* All zeros is an empty set. */
struct instructions {
	VEC(struct instruction) all;
	struct row_set keys; /* beside all */
	struct known_instruction *cache;
};

/* The number of the one at a frame of the sample. The names must be finished. */
uint32_t instructions_find(struct instructions *instructions, struct names *names,
			   const struct trace_frame *frame, const struct trace_sample *sample);
void instructions_free(struct instructions *instructions);

/* Those of one module and process follow each other, by their offsets. */
int instruction_compare(const struct instruction *a, const struct instruction *b);

#endif
