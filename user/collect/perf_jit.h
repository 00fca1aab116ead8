/* SPDX-License-Identifier: MIT */
/* The way to a process's JIT names: its own /tmp, or the jitdump that it mapped. */
#ifndef SEP_COLLECT_PERF_JIT_H
#define SEP_COLLECT_PERF_JIT_H

#include "collect/perf_files.h"

struct perf_jit_way;

/* All zeros is an empty set. */
struct perf_jit {
	struct u64map prepared; /* by pid */
	size_t descriptor_limit; /* for those, and as many for the ways in use; 0 for none */
};

/* Holds the /tmp of a process that has made code, since it may end before it is asked for. */
void perf_jit_prepare(struct perf_jit *jit, uint32_t pid);
/* Lets go of those that were held before then. */
void perf_jit_expire(struct perf_jit *jit, uint64_t before_ns);
void perf_jit_free(struct perf_jit *jit);

/* As open_jit, read_jit and close_jit of a source. A way does not depend on the set. */
int perf_jit_open_map(struct perf_jit *jit, uint32_t pid, struct perf_jit_way **way);
int perf_jit_open_dump(struct perf_files *files, uint32_t pid, uint64_t file_id,
		       struct perf_jit_way **way);
ssize_t perf_jit_read(const struct perf_jit_way *way, void *buffer, size_t size, uint64_t offset,
		      struct source_jit_status *status);
void perf_jit_close(struct perf_jit_way *way);

#endif
