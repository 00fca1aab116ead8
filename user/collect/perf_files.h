/* SPDX-License-Identifier: MIT */
/* Holds mapped files open, having proved that each is the file that was mapped. */
#ifndef SEP_COLLECT_PERF_FILES_H
#define SEP_COLLECT_PERF_FILES_H

#include "collect/source.h"
#include "symbols/elf.h"
#include "util/u64map.h"

/* A mapping as the kernel describes it, in a record or in /proc. */
struct perf_mapping {
	uint64_t time_ns;
	uint32_t pid;
	uint64_t start, end, file_offset;
	const char *path;
	struct elf_identity build_id; /* or else the next three */
	dev_t device;
	uint64_t inode;
	uint32_t generation; /* 0 if unknown */
};

/* All zeros is an empty set. */
struct perf_files {
	struct u64map by_id, by_key;
	uint64_t last_id;
};

/* Hands the mapping over. A file that cannot be had gets an id too, whose reads say why. */
void perf_files_report(struct perf_files *files, const struct perf_mapping *mapping,
		       struct source_sink *sink);

/* As read_file and release_file of a source. */
ssize_t perf_files_read(struct perf_files *files, uint64_t id, void *buffer, size_t size,
			uint64_t offset);
bool perf_files_release(struct perf_files *files, uint64_t id, uint64_t seen_until_ns);

void perf_files_free(struct perf_files *files);

#endif
