/* SPDX-License-Identifier: MIT */
/*
 * The cache lines that CPUs fight over. One reading finds those that a core had to fetch from
 * another's cache, and a second gathers every access to them, so that the others take no memory.
 */
#ifndef SEP_ANALYZE_CACHE_LINES_H
#define SEP_ANALYZE_CACHE_LINES_H

#include "analyze/access_sum.h"
#include "analyze/instructions.h"
#include "util/cpus.h"

#define CACHE_LINE_BYTES 64

enum sharing {
	SHARING_UNKNOWN,
	SHARING_FALSE, /* the threads use different bytes */
	SHARING_TRUE,
	SHARING_BOTH,
};

/* Some accesses, and who made them. */
struct line_users {
	struct access_sum sum;
	struct cpus cpus, writer_cpus;
	uint32_t nr_threads;
	uint32_t tid; /* of the first */
};

/* What one line of source, or else one instruction, did at one offset of a cache line. */
struct line_part {
	uint32_t line, offset;
	uint32_t instruction; /* the first */
	struct data_object object;
	struct line_users users;
};

struct cache_line {
	uint64_t address;
	uint32_t pid; /* of the first process that was seen to fight for it */
	struct line_users users;
	/* These are set in the end. */
	enum sharing sharing;
	const struct line_part *parts, *worst; /* by offset; and the most contended of them */
	size_t nr_parts;
};

/* All zeros is an empty set. */
struct cache_lines {
	VEC(struct cache_line) lines; /* in the end the most contended first */
	VEC(struct line_part) parts;

	struct row_set line_keys, part_keys; /* beside those two */
	struct u64map line_threads, part_threads;
	struct u64map numbers; /* of the lines, in any address space */
};

/* The first reading. */
void cache_lines_note(struct cache_lines *set, struct names *names,
		      const struct trace_detail *detail);

/* The second: the line of an access, or NULL; and what is done if there is one. */
struct cache_line *cache_lines_find(struct cache_lines *set, struct names *names,
				    const struct trace_detail *detail);
void cache_lines_add(struct cache_lines *set, struct cache_line *line,
		     const struct trace_detail *detail, const struct data_object *object,
		     const struct instructions *instructions, uint32_t instruction, double weight);

void cache_lines_finish(struct cache_lines *set);
void cache_lines_free(struct cache_lines *set);

#endif
