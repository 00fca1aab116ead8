/* SPDX-License-Identifier: MIT */
/* The BPF functions that are loaded, from perf's records and from the kernel's list. */
#ifndef SEP_COLLECT_PERF_BPF_H
#define SEP_COLLECT_PERF_BPF_H

#include "collect/source.h"
#include "symbols/kallsyms.h"
#include "util/vec.h"

struct perf_bpf_function {
	uint64_t start, size;
	uint64_t time_ns; /* when it came, or went */
	char *name; /* NULL once it has gone */
};

/* All zeros is an empty set. */
struct perf_bpf {
	VEC(struct perf_bpf_function) functions;
};

/* These may come in any order of time. */
void perf_bpf_loaded(struct perf_bpf *bpf, uint64_t start, uint64_t size, const char *name,
		     uint64_t time_ns);
void perf_bpf_unloaded(struct perf_bpf *bpf, uint64_t start, uint64_t time_ns);

/* Adds those that are loaded now, which needs CAP_SYS_ADMIN. kallsyms has their whole names. */
void perf_bpf_list(struct perf_bpf *bpf, const struct kallsyms *kallsyms);

/* False if no function is known to be at the address now. */
bool perf_bpf_code(const struct perf_bpf *bpf, uint64_t address, struct kernel_code *code);

/* Empties the set, which may then be used again. */
void perf_bpf_free(struct perf_bpf *bpf);

#endif
