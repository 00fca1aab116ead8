/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hardware that sees single instructions: PEBS, IBS and branch records. */
#ifndef LAB_PRECISE_H
#define LAB_PRECISE_H

#include "part.h"
#include "step.h"

#define LAB_LBR_ENTRIES 32
#define LAB_AMD_LBR_ENTRIES 16
#define LAB_EXTENDED_LVTS 4

#define LAB_STATUS_FROZEN BIT_ULL(58)
#define LAB_STATUS_BUFFER BIT_ULL(62)

struct lab_cpu;
struct lab_caches;
struct lab_predictor;

/* What served an access. A peer is another core, which had written the line. */
enum lab_level {
	LAB_L1,
	LAB_L2,
	LAB_L3,
	LAB_PEER,
	LAB_RAM,
	LAB_REMOTE_RAM,
	LAB_REMOTE_PEER,
	LAB_DEVICE,
	LAB_LEVEL_COUNT
};

struct lab_access {
	unsigned int size; /* 0 if there was none */
	uint64_t address, physical;
	bool is_locked, is_uncached;
	/* From the caches: */
	enum lab_level level;
	unsigned int latency;
	bool missed_tlb;
};

struct lab_instruction {
	uint64_t ip, next;
	uint64_t fused_ip; /* of the comparison before it, or else its own */
	uint64_t wrong_target; /* where it was wrongly predicted to go, or 0 */
	uint32_t shape;
	uint32_t stall; /* in cycles */
	enum lab_ring ring, next_ring;
	bool is_pending; /* it has begun, and not retired */
	bool is_interrupt; /* no instruction, but the way to a handler */
	bool is_taken, is_mispredicted;
	struct lab_access access[LAB_DIRECTION_COUNT];
};

struct lab_pebs {
	uint64_t enable, groups, threshold, area;
	uint64_t armed; /* slots that have overflowed */
	uint64_t triggered; /* slots that want a record of the current instruction */
};

/* As its registers read. */
struct lab_lbr_entry {
	uint64_t from, to, info;
};

struct lab_lbr {
	enum lab_lbr_kind kind;
	uint64_t debug_control, select, control;
	unsigned int depth, top;
	struct lab_lbr_entry entries[LAB_LBR_ENTRIES];
	uint64_t last_cycle;
	bool is_frozen;
	/* What the controls say: */
	bool is_enabled, is_call_stack, rings[LAB_RING_COUNT], branches[LAB_BRANCH_COUNT];
};

struct lab_ibs {
	uint64_t registers[13];
	uint64_t count; /* in fine units */
	uint64_t delay; /* from the period's end to the tag */
	uint32_t lvt[LAB_EXTENDED_LVTS];
	bool in_flight;
	uint64_t arrival;
};

static inline bool lab_missed_l3(const struct lab_access *access)
{
	return access->size && access->level >= LAB_RAM;
}

/* step.c */
void lab_stepping_update(struct lab_cpu *cpu);

/* cache.c */
void lab_caches_create(struct lab_cpu *cpu);
void lab_caches_access(struct lab_cpu *cpu, struct lab_access *access, enum lab_direction direction,
		       enum lab_ring ring);

/* predictor.c */
void lab_predictor_create(struct lab_cpu *cpu);
void lab_predictor_judge(struct lab_cpu *cpu, struct lab_instruction *instruction);

/* pebs.c */
uint64_t lab_pebs_capabilities(const struct lab_cpu *cpu);
bool lab_pebs_is_adaptive(const struct lab_cpu *cpu);
void lab_pebs_record(struct lab_cpu *cpu, const struct lab_instruction *instruction);

/* lbr.c */
void lab_lbr_reset(struct lab_cpu *cpu);
uint64_t lab_lbr_capabilities(const struct lab_cpu *cpu);
void lab_lbr_freeze(struct lab_cpu *cpu);
void lab_lbr_record(struct lab_cpu *cpu, const struct lab_instruction *instruction);
struct lab_lbr_entry *lab_lbr_entry(struct lab_cpu *cpu, unsigned int age);

/* ibs.c */
void lab_ibs_reset(struct lab_cpu *cpu);
uint32_t lab_ibs_capabilities(const struct lab_cpu *cpu);
bool lab_ibs_is_enabled(const struct lab_cpu *cpu);
uint32_t lab_ibs_lvt(const struct lab_cpu *cpu);
bool lab_ibs_count(struct lab_cpu *cpu, const struct lab_instruction *instruction);

#endif
