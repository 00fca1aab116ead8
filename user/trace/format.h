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
#define BLOCK_MAX_FRAMES (1U << 20) /* summed over its distinct stacks */
#define BLOCK_MAX_BRANCHES (1U << 17)
#define BLOCK_MAX_STRINGS 65536U /* of its locations */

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
	BLOCK_LATER_STACKS = 6,
	BLOCK_LOCATIONS = 7,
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
	RECORD_JIT_CODE = 12,
	RECORD_TASK = 13,
	RECORD_MARK = 14,
	RECORD_JIT_REUSE = 15,

	RECORD_THREAD = 16,
	RECORD_MAPPING = 17,
	RECORD_SITE = 18,
	RECORD_RUNS = 19,
	RECORD_WEIGHTS = 20,
	RECORD_LONG_STEPS = 21,
	RECORD_TIME_STEPS = 22,
	RECORD_SITE_INDEXES = 23,
	RECORD_OFFSETS = 24,

	RECORD_DATA_SYMBOL = 25,
	RECORD_METRIC = 26,

	/* A stream is a record, whose type is its number plus one of these. */
	RECORD_STACK_STREAMS = 32,
	RECORD_LOCATION_STREAMS = 48,
	RECORD_DETAIL_STREAMS = 64,
};

enum stack_stream {
	STREAM_REGIONS,
	STREAM_BASES,
	STREAM_LENGTHS,
	STREAM_CALLS,
	STREAM_FRAME_REGIONS,
	STREAM_FRAME_OFFSETS,
	STREAM_TICKETS,
	NR_STACK_STREAMS
};

/* The first nodes of a block's tree are roots: one for each end that a stack may have. */
#define STACK_ROOTS 32
#define STACK_ROOT_NONE (STACK_ROOTS - 1) /* for a sample without a stack */

/* In the stream of calls. Above these is a frame's number plus 1. */
#define CALL_NEW_FRAME 0U
#define CALL_AS_BEFORE 1U

enum location_stream {
	STREAM_STRINGS,
	STREAM_OFFSETS,
	STREAM_SHAPES,
	STREAM_FUNCTIONS,
	STREAM_FILES,
	STREAM_LINES,
	NR_LOCATION_STREAMS
};

enum detail_stream {
	STREAM_DISTANCES,
	STREAM_CONTENTS,
	STREAM_AREAS,
	STREAM_ACCESS_AREAS,
	STREAM_ACCESS_OFFSETS,
	STREAM_ACCESS_TRAITS,
	STREAM_LATENCIES,
	STREAM_EDGE_REGIONS,
	STREAM_EDGES,
	STREAM_BRANCHES,
	STREAM_OUTCOMES,
	NR_DETAIL_STREAMS
};

/* In the stream of branches. Above these is an edge's number plus 1. */
#define BRANCH_NEW_EDGE 0U
#define BRANCH_AS_BEFORE 1U

/* An outcome is a branch's cycles, followed by this many bits of its prediction. */
#define PREDICTION_BITS 2

static inline uint64_t zigzag_encode(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t zigzag_decode(uint64_t code)
{
	return code >> 1 ^ -(code & 1);
}

#endif
