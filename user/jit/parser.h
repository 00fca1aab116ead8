/* SPDX-License-Identifier: MIT */
/* The formats in which runtimes name their code. These parsers do no I/O, and trust no byte. */
#ifndef SEP_JIT_PARSER_H
#define SEP_JIT_PARSER_H

#include "util/base.h"

#define JIT_MAX_NAME (60U << 10)
#define JIT_MAX_CODE_SIZE (64U << 20)
/* A parser leaves fewer bytes than this unused. */
#define JIT_MAX_RECORD (JIT_MAX_NAME + 256)

struct jit_record {
	uint64_t start, size;
	uint64_t time_ns; /* 0 if the format has none */
	uint64_t id; /* by which a later record may mean this one; 0 for none */
	const char *name; /* not terminated. Empty if the code is gone; NULL for that of the id */
	size_t name_size;
};

/* All but found start as zeros. */
struct jit_parser {
	void (*found)(struct jit_parser *parser, const struct jit_record *record);
	uint64_t offset; /* in the file, of the next byte to be given */
	uint64_t malformed; /* records that were left out */
	const char *refusal; /* why the whole file is useless, as a clause; or NULL */
	bool midway; /* the bytes so far end inside a record */

	bool in_long_line;
	bool has_foreign_clock;
	uint32_t pid;
	uint64_t next_record; /* where the sizes say that it starts; 0 after a bad one */
};

/*
 * Each takes the file's bytes from parser->offset on, and moves that past those which it has used.
 * With last, no more will come.
 */
void perf_map_parse(struct jit_parser *parser, const char *data, size_t size, bool last);
void jitdump_parse(struct jit_parser *parser, const char *data, size_t size, bool last);

static inline bool jit_range_is_sane(uint64_t start, uint64_t size)
{
	return size <= JIT_MAX_CODE_SIZE && start <= UINT64_MAX - size;
}

#endif
