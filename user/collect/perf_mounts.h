/* SPDX-License-Identifier: MIT */
/* Which file system a file is on, learnt without asking it: even statfs() can stall. */
#ifndef SEP_COLLECT_PERF_MOUNTS_H
#define SEP_COLLECT_PERF_MOUNTS_H

#include <stdbool.h>
#include <stdint.h>

/* 0 if unknown. */
uint64_t perf_mount_id(int fd);

/* process is a folder in /proc, or negative. False if neither it nor the caller sees the mount. */
bool perf_mount_is_remote(int process, int fd);

#endif
