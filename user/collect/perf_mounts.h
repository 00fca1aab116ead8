/* SPDX-License-Identifier: MIT */
/* Which file system a file is on, learnt without asking it: even statfs() can stall. */
#ifndef SEP_COLLECT_PERF_MOUNTS_H
#define SEP_COLLECT_PERF_MOUNTS_H

#include <sys/types.h>

#include "util/u64map.h"
#include "util/vec.h"

/* This process's own mounts. All zeros before the first use. */
struct perf_mounts {
	FILE *table; /* kept open, since it tells of changes */
	struct u64map is_local; /* by device */
	VEC(char *) remote_points;
};

/* False only if a mapped file is known to be local, and its path to cross no remote mount. */
bool perf_mounts_may_stall(struct perf_mounts *mounts, dev_t device, const char *path);
void perf_mounts_free(struct perf_mounts *mounts);

/* 0 if unknown. */
uint64_t perf_mount_id(int fd);

/* process is a folder in /proc, or negative. False if neither it nor the caller sees the mount. */
bool perf_mount_is_remote(int process, int fd);

#endif
