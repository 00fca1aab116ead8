/* SPDX-License-Identifier: MIT */
/* Kernel names without the driver. perf does not report modules, so /proc/modules is watched. */
#ifndef SEP_COLLECT_PERF_KERNEL_H
#define SEP_COLLECT_PERF_KERNEL_H

#include "collect/source.h"
#include "collect/worker.h"
#include "symbols/kallsyms.h"
#include "symbols/kernel_modules.h"
#include "util/u64map.h"

/* All zeros is the state before the first look. */
struct perf_kernel {
	struct worker *worker;
	struct job head_start;
	struct kallsyms_reading *reading; /* the worker's, while there is one */
	struct kallsyms *kallsyms; /* or NULL */
	int failure; /* why it cannot be had */
	bool is_outdated; /* for modules */
	struct loaded_modules modules;
	struct u64map folders; /* the inode of each one's folder in /sys, by a hash of its name */
	bool has_named_module;
	uint64_t looked_ns;
	uint64_t changed_ns; /* when a change began that has not been handed over, or 0 */
};

/*
 * Hands over TASK_KERNEL_MODULE if one has come or gone. The first call reads kallsyms: make it
 * before sampling begins, since the rings could fill in that time.
 */
void perf_kernel_watch(struct perf_kernel *kernel, struct source_sink *sink);

/* As kernel_code of a source. */
int perf_kernel_code(struct perf_kernel *kernel, uint64_t address, struct kernel_code *code);

/* Begins to read the symbols beside the rest of the start, if that is called before the others. */
void perf_kernel_prepare(struct perf_kernel *kernel);
void perf_kernel_free(struct perf_kernel *kernel);

#endif
