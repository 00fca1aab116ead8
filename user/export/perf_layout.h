/* SPDX-License-Identifier: MIT */
/*
 * Places a capture's code so that perf finds the trace's names for it, or none. perf knows one
 * name for an offset of a build ID, and one for an address of the kernel, whatever the time. Code
 * that does not fit that, as JIT code does not, is moved to offsets that no real code has.
 */
#ifndef SEP_EXPORT_PERF_LAYOUT_H
#define SEP_EXPORT_PERF_LAYOUT_H

#include "export/capture.h"

#define PERF_BUILD_ID_SIZE 20
#define PERF_KERNEL 0 /* the index of its file and of its table */
#define PERF_NO_REGION UINT32_MAX

/* Each file has a window of addresses that no process can have, for frames that lose their own. */
#define PERF_WINDOW_SIZE (UINT64_C(1) << 36)
#define PERF_FIRST_WINDOW (UINT64_C(1) << 60)

struct perf_symbol {
	uint64_t start, size;
	uint32_t function;
};

/* The names of one build ID. They do not overlap. */
struct perf_table {
	uint8_t id[PERF_BUILD_ID_SIZE];
	uint8_t id_size;
	VEC(struct perf_symbol) symbols;
	uint64_t moved_size; /* of the offsets given to moved code */
};

struct perf_file {
	char *path; /* printable, and with a base name of its own */
	uint32_t table;
	uint32_t window; /* a region */
};

/* A part of a file at some addresses, in whichever process. */
struct perf_region {
	uint64_t start, end, offset;
	uint32_t file;
};

struct perf_frame {
	uint64_t address, offset;
	uint32_t file;
	uint32_t region; /* PERF_NO_REGION in the kernel */
};

struct perf_layout {
	VEC(struct perf_table) tables;
	VEC(struct perf_file) files;
	VEC(struct perf_region) regions;
	struct perf_frame *frames; /* for each of the capture's */
	uint64_t kernel_start, kernel_end; /* equal if no frame is there */
};

void perf_layout_make(struct perf_layout *layout, const struct capture *capture);
void perf_layout_free(struct perf_layout *layout);

/* The address of a frame outside the kernel in its file's window. */
uint64_t perf_layout_window(const struct perf_layout *layout, const struct perf_frame *frame);

/* Writes, below folder, an ELF file for each table, where perf's --symfs looks for its build ID. */
struct error *perf_layout_save(const struct perf_layout *layout, const struct capture *capture,
			       const char *folder);

#endif
