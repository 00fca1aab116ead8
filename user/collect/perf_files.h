/* SPDX-License-Identifier: MIT */
/* Holds mapped files for as long as their names are needed. Any thread may call. */
#ifndef SEP_COLLECT_PERF_FILES_H
#define SEP_COLLECT_PERF_FILES_H

#include <pthread.h>

#include "collect/perf_lookup.h"
#include "collect/perf_mounts.h"
#include "collect/source.h"
#include "util/u64map.h"

#define PERF_FILES_MAX 65536

/* All zeros is an empty set. */
struct perf_files {
	pthread_mutex_t lock;
	struct u64map by_id, by_key, by_build;
	struct perf_lookups lookups;
	struct perf_mounts mounts;
	bool lists_data; /* a listing has the mappings of data too */
	uint64_t last_id;
	uint64_t root_mount; /* the id of our own; 0 if unknown */
	size_t descriptor_limit; /* 0 for PERF_FILES_MAX */
	size_t descriptor_count, copied_size;
};

/* Hands the mapping over. A file that cannot be had gets an id too, whose reads say why. */
enum mapping_kind perf_files_report(struct perf_files *files, const struct perf_mapping *mapping,
				    struct source_sink *sink);

/*
 * As read_file and release_file of a source. ESRCH: the process or its mapping went before the file
 * was opened. EPERM: only privilege would lead to it. EMFILE: too many were held. ETIMEDOUT: its
 * file system did not answer.
 */
ssize_t perf_files_read(struct perf_files *files, uint64_t id, void *buffer, size_t size,
			uint64_t offset);
bool perf_files_release(struct perf_files *files, uint64_t id, uint64_t seen_until_ns);

/* A descriptor of a jitdump, which may be O_PATH and which the caller closes; or -errno. */
int perf_files_duplicate(struct perf_files *files, uint64_t id);

void perf_files_free(struct perf_files *files);

#endif
