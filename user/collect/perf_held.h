/* SPDX-License-Identifier: MIT */
/* One mapped file that is kept for its names: as a copy, a descriptor or a path. */
#ifndef SEP_COLLECT_PERF_HELD_H
#define SEP_COLLECT_PERF_HELD_H

#include "collect/perf_proof.h"

struct held_file {
	uint64_t id;
	uint64_t key, build_key;
	int fd; /* or -1 */
	bool is_handle; /* the descriptor is O_PATH, and the file is opened for each read */
	char *copy; /* in place of a descriptor */
	char *path; /* likewise, where descriptors are short */
	int failure; /* why there is none of them */
	struct statx status;
	uint64_t fingerprint;

	/* Only under the lock of the set */
	uint64_t mapped_ns; /* most recently */
	uint64_t proof; /* of the last mapping that it was proved for, if that can be reused */
};

/* What a new file may take. */
struct held_allowance {
	size_t copy_size;
	bool descriptor;
	bool prefers_path; /* to a descriptor */
	bool may_stall; /* then it is not kept open, since even close() can wait for its server */
};

/* One that holds nothing yet. */
struct held_file *held_file_create(void);
void held_file_destroy(struct held_file *file);

/* Holds what handle and fd, which stay the caller's, stand for. NULL if there is no way. */
struct held_file *held_file_take(const struct perf_mapping *mapping, int handle, int fd,
				 const struct statx *status,
				 const struct held_allowance *allowance);

/* Whether an open file, whose status is now, has the content that was held. */
bool held_file_is_same(const struct held_file *file, int fd, const struct statx *now,
		       bool trusts_times);

/* As pread(), but a failure is a negative errno. */
ssize_t held_file_read(const struct held_file *file, void *buffer, size_t size, uint64_t offset);

#endif
