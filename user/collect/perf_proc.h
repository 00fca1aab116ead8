/* SPDX-License-Identifier: MIT */
/* The tasks and mappings that exist already, from /proc. */
#ifndef SEP_COLLECT_PERF_PROC_H
#define SEP_COLLECT_PERF_PROC_H

#include "collect/perf_files.h"

typedef void perf_mapping_visitor(void *context, const struct perf_mapping *mapping);

/* Visits the lines of a maps file, without time and pid, and returns how many it visited. */
size_t perf_proc_mappings(int at, const char *path, bool only_code, perf_mapping_visitor *visit,
			  void *context);

/* Adds the ids of a process's threads as keys. Returns 0 or an errno. */
int perf_proc_threads(uint32_t pid, struct u64map *threads);

/* Hands over one process, or all for 0. What has ended or is hidden is left out. */
void perf_proc_list(uint32_t pid, struct perf_files *files, struct source_sink *sink);

#endif
