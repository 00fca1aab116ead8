/* SPDX-License-Identifier: MIT */
/* Follows a perf map or a jitdump as it grows, or is written anew. */
#ifndef SEP_JIT_FILE_H
#define SEP_JIT_FILE_H

#include "jit/context.h"

#define JIT_MAX_OPEN_FILES 256
#define JIT_MAX_MAP_SIZE (UINT64_C(256) << 20)
#define JIT_MAX_DUMP_SIZE (UINT64_C(2) << 30)

/* When a process can have written to a perf map. Another one may have had its pid. */
struct jit_life {
	uint64_t from_ns, until_ns;
};

struct jit_file;

/* The jitdump with this id, or for 0 the perf map. NULL if it cannot be had. */
struct jit_file *jit_file_open(struct jit_context *context, struct jit_code *code, uint32_t pid,
			       uint64_t file_id);
/* NULL is allowed. */
void jit_file_close(struct jit_file *file);

/* Looks for a change. True if there is a file, and it is not the one that was there before. */
bool jit_file_check(struct jit_file *file);
/* Reads a piece of what the last check found. True if there is more. With last, it has ended. */
bool jit_file_read(struct jit_file *file, struct jit_life life, bool last);

bool jit_file_is_same(const struct jit_file *one, const struct jit_file *other);

#endif
