/* SPDX-License-Identifier: GPL-2.0-only */
/* The memory that PEBS reads and writes, and its bit in the global status. */
#ifndef SEP_PRECISE_PEBS_FORMAT_H
#define SEP_PRECISE_PEBS_FORMAT_H

#include <linux/bitfield.h>

#include "branches.h"

#define PEBS_STATUS_THRESHOLD BIT_ULL(62)

#define PEBS_NARROW_GENERAL 8
#define PEBS_RELOADS 48

/* The debug store, and our buffer after it. */
struct pebs_area {
	u64 branch_trace[4];
	u64 base;
	u64 index; /* where the next record goes */
	u64 limit;
	u64 threshold;
	u64 reloads[PEBS_RELOADS]; /* the general counters', and then the fixed ones' */
	u8 records[] __aligned(64);
};

/* What an adaptive record has after its first four words, in this order. */
#define PEBS_GROUP_MEMORY BIT_ULL(0)
#define PEBS_GROUP_REGISTERS BIT_ULL(1)
#define PEBS_GROUP_BRANCHES BIT_ULL(3)
#define PEBS_BRANCHES_LESS_ONE GENMASK_ULL(31, 24)

struct pebs_memory {
	u64 address;
	u64 source;
	u64 latency;
};

/* Offsets in a record. Those that can be missing are then 0. */
struct pebs_layout {
	u32 size;
	u32 ip; /* of the instruction with the event; the registers are those after it */
	u32 counters;
	u32 tsc;
	u32 sp;
	u32 memory;
	u32 branches;
};

static inline struct pebs_layout pebs_skylake_layout(void)
{
	return (struct pebs_layout){
		.size = 0xc8,
		.sp = 0x48,
		.counters = 0x90,
		.memory = 0x98,
		.ip = 0xb0,
		.tsc = 0xc0,
	};
}

static inline struct pebs_layout pebs_adaptive_layout(u64 groups)
{
	struct pebs_layout layout = { .size = 0x20, .ip = 0x08, .counters = 0x10, .tsc = 0x18 };

	if (groups & PEBS_GROUP_MEMORY) {
		layout.memory = layout.size;
		layout.size += 0x20;
	}
	if (groups & PEBS_GROUP_REGISTERS) {
		layout.sp = layout.size + 0x30;
		layout.size += 0x90;
	}
	if (groups & PEBS_GROUP_BRANCHES) {
		layout.branches = layout.size;
		layout.size += (FIELD_GET(PEBS_BRANCHES_LESS_ONE, groups) + 1) *
			       sizeof(struct sep_lbr_entry);
	}
	return layout;
}

static inline u64 pebs_word(const void *record, u32 offset)
{
	return *(const u64 *)(record + offset);
}

#endif
