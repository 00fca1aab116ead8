/* SPDX-License-Identifier: MIT */
/* The constants of the .tb format, which docs/trace-format.md specifies. */
#ifndef SEP_TRACE_FORMAT_H
#define SEP_TRACE_FORMAT_H

#include "trace/model.h"

#define TRACE_VERSION 1

#define FILE_MAGIC "\x89SEPTB\r\n"
#define FILE_MAGIC_SIZE 8
#define FILE_HEADER_SIZE 16

#define BLOCK_MARKER "\xb7TBK"
#define BLOCK_MARKER_SIZE 4
#define BLOCK_HEADER_SIZE 36
#define BLOCK_MAX_SIZE (8U << 20) /* compressed or not */
#define BLOCK_MAX_SAMPLES 65536U

/* A sample's offset is its site's page, followed by this many bits of its own. */
#define PAGE_BITS 16
/* In the column of times: the step is the next of the long ones. */
#define TIME_STEP_LONG 0xffffU

enum block_kind {
	BLOCK_NAMES = 1,
	BLOCK_SAMPLES = 2,
	BLOCK_HEALTH = 3,
	BLOCK_END = 4,
	BLOCK_NAMES_COPY = 5,
};

enum record_type {
	RECORD_SESSION = 1,
	RECORD_EVENT = 2,
	RECORD_NOTE = 3,
	RECORD_MODULE = 4,
	RECORD_SYMBOL = 5,
	RECORD_GAP = 6,
	RECORD_CPU_TOTALS = 7,
	RECORD_END = 8,
	RECORD_EVENT_TIMES = 9,
	RECORD_UNCORE = 10,
	RECORD_TRAFFIC = 11,

	RECORD_THREAD = 16,
	RECORD_MAPPING = 17,
	RECORD_SITE = 18,
	RECORD_RUNS = 19,
	RECORD_WEIGHTS = 20,
	RECORD_LONG_STEPS = 21,
	RECORD_TIME_STEPS = 22,
	RECORD_SITE_INDEXES = 23,
	RECORD_OFFSETS = 24,
};

static inline uint64_t zigzag_encode(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t zigzag_decode(uint64_t code)
{
	return code >> 1 ^ -(code & 1);
}

#endif
