/* SPDX-License-Identifier: MIT */
/* Finds the file behind a mapping, and proves that it is the one that was mapped. */
#ifndef SEP_COLLECT_PERF_PROOF_H
#define SEP_COLLECT_PERF_PROOF_H

#include <sys/stat.h>

#include "symbols/elf.h"

/* A mapping as the kernel describes it, in a record or in /proc. */
struct perf_mapping {
	uint64_t time_ns;
	uint32_t pid;
	uint32_t parent_pid; /* or 0. It may still have the same root when the process has gone */
	bool is_listed; /* it is older than time_ns */
	bool is_deleted;
	bool is_data, is_guard, is_shared; /* it is not executable; allows no access at all */
	bool is_growing; /* a jitdump, which is written while it is mapped */
	uint64_t start, end, file_offset;
	const char *path;
	struct elf_identity build_id; /* size 0 if unknown */
	dev_t device;
	uint64_t inode; /* 0 if only the build ID is known */
	uint32_t generation; /* 0 if unknown */
};

/* Judges an O_PATH descriptor of a regular file, and returns 0 to take it, or an errno. It is direct if it was found through the process itself. */
typedef int perf_candidate_judge(void *context, int handle, const struct statx *status,
				 bool is_direct);

/* Offers each file that may be the mapped one, until one is taken. 0, or as read_file's errno. */
int perf_candidates_offer(const struct perf_mapping *mapping, perf_candidate_judge *judge,
			  void *context);

/* 0 if the open file is the mapped one, ESTALE if it was and has been written to, else ENOENT. */
int perf_mapping_prove(const struct perf_mapping *mapping, int fd, const struct statx *status,
		       bool is_direct);

/* The status of any descriptor, with its mount's id if the kernel tells that. */
bool perf_file_status(int fd, struct statx *status);

/* Opens for reading what an O_PATH descriptor stands for. Or returns -errno. */
int perf_file_reopen(int handle);

static inline int64_t statx_ns(struct statx_timestamp time)
{
	return (int64_t)((uint64_t)time.tv_sec * NS_PER_S + time.tv_nsec);
}

#endif
