/* SPDX-License-Identifier: MIT */
/* Gives a runtime's file to its parser in two pieces, and what it names to the table of code. */
#ifndef SEP_TESTS_FUZZ_JIT_H
#define SEP_TESTS_FUZZ_JIT_H

#include "fuzz.h"
#include "jit/code.h"

/* The collector has a limit on the table too, and a larger one only slows the search. */
#define TABLE_BYTES (1U << 20)

struct runtime {
	struct jit_parser parser;
	struct jit_code code;
};

static inline void on_record(struct jit_parser *parser, const struct jit_record *record)
{
	struct jit_code *code = &((struct runtime *)parser)->code;

	assert(record->size && jit_range_is_sane(record->start, record->size));
	assert(record->name_size <= JIT_MAX_NAME);
	assert(!record->name || !memchr(record->name, 0, record->name_size));
	if (code->bytes > TABLE_BYTES || record->size > TABLE_BYTES / 16)
		return;
	jit_code_add(code, record, parser->offset, parser->offset + 1);
	jit_code_sample(code, record->start);
}

static inline void on_code(void *context, const struct trace_jit_code *code)
{
	(void)context;
	assert(code->size && strlen(code->name) <= JIT_MAX_NAME);
}

static inline int runtime_fuzz(void (*parse)(struct jit_parser *, const char *, size_t, bool),
			       const uint8_t *data, size_t size)
{
	struct runtime runtime = { .parser.found = on_record };

	jit_code_init(&runtime.code, 1, NULL, 0);
	for (int last = 0; last < 2; last++) {
		size_t end = last ? size : size / 2, length = end - runtime.parser.offset;
		/* A copy of its own, so that a read past the piece is seen. */
		CLEANUP_FREE char *piece = xcalloc(length, 1);

		parse(&runtime.parser, memcpy(piece, data + end - length, length), length, last);
		assert(end - runtime.parser.offset < JIT_MAX_RECORD);
		jit_code_flush(&runtime.code, on_code, NULL);
	}
	jit_code_free(&runtime.code);
	return 0;
}

#endif
