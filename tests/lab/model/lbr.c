// SPDX-License-Identifier: GPL-2.0-or-later
/* Branch records: Intel's legacy and architectural ones, and AMD's LbrExtV2. All are a ring here. */
#include "lab.h"

#define DEBUG_CONTROL 0x1d9
#define LEGACY_SELECT 0x1c8
#define LEGACY_TOP 0x1c9
#define LEGACY_FROM0 0x680
#define LEGACY_TO0 0x6c0
#define LEGACY_INFO0 0xdc0
#define ARCH_INFO0 0x1200
#define ARCH_CONTROL 0x14ce
#define ARCH_DEPTH 0x14cf
#define ARCH_FROM0 0x1500
#define ARCH_TO0 0x1600
#define AMD_SELECT 0xc000010e
#define AMD_CONTROL 0xc000010f
#define AMD_FROM0 0xc0010300 /* sources and targets alternate */

#define DEBUG_RECORD BIT(0)
#define DEBUG_FREEZE BIT(11)
#define DEBUG_INTEL_BITS 0xffc7
#define SELECT_CALL_STACK BIT(9)
#define ARCH_ENABLE BIT(0)
#define ARCH_CALL_STACK BIT(3)
#define ARCH_BITS 0x7f000f
#define AMD_ENABLE BIT(6)

#define MISPREDICTED BIT_ULL(63)
#define ARCH_CYCLES_VALID BIT_ULL(60)
#define AMD_VALID BIT_ULL(63)
#define AMD_SPECULATIVE BIT_ULL(62)

/* The bit that suppresses a kind in a selector, that admits it in the control, and its type. */
static const struct {
	uint8_t select, control, type;
} branch_bits[LAB_BRANCH_COUNT] = {
	[LAB_CONDITIONAL] = { 2, 16, 0 },   [LAB_JUMP] = { 7, 17, 2 },
	[LAB_INDIRECT_JUMP] = { 6, 18, 1 }, [LAB_CALL] = { 3, 19, 4 },
	[LAB_INDIRECT_CALL] = { 4, 20, 3 }, [LAB_RETURN] = { 5, 21, 5 },
	[LAB_FAR] = { 8, 22, 8 },
};

void lab_lbr_reset(struct lab_cpu *cpu)
{
	uint64_t version = cpu->knob[LAB_KNOB_VERSION];

	cpu->lbr = (struct lab_lbr){ .kind = LAB_LBR_NONE, .depth = LAB_LBR_ENTRIES };
	if (cpu->vendor == &lab_intel && version) {
		cpu->lbr.kind = cpu->kind->lbr;
	} else if (version >= 2) {
		cpu->lbr.kind = LAB_LBR_AMD;
		cpu->lbr.depth = LAB_AMD_LBR_ENTRIES;
	}
}

uint64_t lab_lbr_capabilities(const struct lab_cpu *cpu)
{
	if (cpu->lbr.kind == LAB_LBR_ARCHITECTURAL)
		return 0x3f;
	return cpu->lbr.kind == LAB_LBR_LEGACY ? 5 : 0;
}

struct lab_lbr_entry *lab_lbr_entry(struct lab_cpu *cpu, unsigned int age)
{
	return &cpu->lbr.entries[(cpu->lbr.top - age) % cpu->lbr.depth];
}

static void controls_decode(struct lab_lbr *lbr)
{
	bool is_arch = lbr->kind == LAB_LBR_ARCHITECTURAL;

	lbr->is_enabled = (lbr->kind == LAB_LBR_LEGACY && lbr->debug_control & DEBUG_RECORD) ||
			  lbr->control & (is_arch ? ARCH_ENABLE : AMD_ENABLE);
	lbr->is_call_stack =
		is_arch ? lbr->control & ARCH_CALL_STACK : lbr->select & SELECT_CALL_STACK;
	for (int ring = 0; ring < LAB_RING_COUNT; ring++)
		lbr->rings[ring] =
			is_arch ? lbr->control & BIT(1 + ring) : !(lbr->select & BIT(ring));
	for (int i = LAB_CONDITIONAL; i < LAB_BRANCH_COUNT; i++)
		lbr->branches[i] = is_arch ? lbr->control & BIT(branch_bits[i].control) :
					     !(lbr->select & BIT(branch_bits[i].select));
}

static uint64_t *legacy_find(struct lab_lbr *lbr, uint32_t msr, uint64_t *writable)
{
	struct lab_lbr_entry *entry = &lbr->entries[msr % LAB_LBR_ENTRIES];

	switch (msr) {
	case LEGACY_SELECT:
		*writable = 0x3ff;
		return &lbr->select;
	case LEGACY_FROM0 ... LEGACY_FROM0 + LAB_LBR_ENTRIES - 1:
		return &entry->from;
	case LEGACY_TO0 ... LEGACY_TO0 + LAB_LBR_ENTRIES - 1:
		return &entry->to;
	case LEGACY_INFO0 ... LEGACY_INFO0 + LAB_LBR_ENTRIES - 1:
		return &entry->info;
	default:
		return NULL;
	}
}

static uint64_t *arch_find(struct lab_cpu *cpu, uint32_t msr, uint64_t *writable)
{
	struct lab_lbr_entry *entry = lab_lbr_entry(cpu, msr % LAB_LBR_ENTRIES);

	if (msr == ARCH_CONTROL) {
		*writable = ARCH_BITS;
		return &cpu->lbr.control;
	}
	if (lab_in_range(msr, ARCH_FROM0, cpu->lbr.depth))
		return &entry->from;
	if (lab_in_range(msr, ARCH_TO0, cpu->lbr.depth))
		return &entry->to;
	return lab_in_range(msr, ARCH_INFO0, cpu->lbr.depth) ? &entry->info : NULL;
}

static uint64_t *amd_find(struct lab_cpu *cpu, uint32_t msr, uint64_t *writable)
{
	struct lab_lbr_entry *entry = lab_lbr_entry(cpu, (msr - AMD_FROM0) / 2);

	if (msr == AMD_SELECT) {
		*writable = 0x1ff;
		return &cpu->lbr.select;
	}
	if (msr == AMD_CONTROL)
		return &cpu->lbr.control;
	if (!lab_in_range(msr, AMD_FROM0, 2ULL * LAB_AMD_LBR_ENTRIES))
		return NULL;
	return msr & 1 ? &entry->to : &entry->from;
}

/* Returns NULL where the register is absent, or is the top or the depth. */
static uint64_t *register_find(struct lab_cpu *cpu, uint32_t msr, uint64_t *writable)
{
	*writable = UINT64_MAX;
	if (msr == DEBUG_CONTROL) {
		if (cpu->vendor == &lab_intel)
			*writable = DEBUG_INTEL_BITS;
		return &cpu->lbr.debug_control;
	}
	switch (cpu->lbr.kind) {
	case LAB_LBR_LEGACY:
		return legacy_find(&cpu->lbr, msr, writable);
	case LAB_LBR_ARCHITECTURAL:
		return arch_find(cpu, msr, writable);
	case LAB_LBR_AMD:
		return amd_find(cpu, msr, writable);
	default:
		return NULL;
	}
}

static bool lbr_read(struct lab_cpu *cpu, uint32_t msr, uint64_t *value)
{
	uint64_t writable, *found = register_find(cpu, msr, &writable);

	if (found)
		*value = *found;
	else if (msr == LEGACY_TOP && cpu->lbr.kind == LAB_LBR_LEGACY)
		*value = cpu->lbr.top;
	else if (msr == ARCH_DEPTH && cpu->lbr.kind == LAB_LBR_ARCHITECTURAL)
		*value = cpu->lbr.depth;
	else if (msr < LEGACY_INFO0 && cpu->lbr.kind == LAB_LBR_IDLE)
		*value = 0;
	else
		return false;
	return true;
}

static bool lbr_write(struct lab_cpu *cpu, uint32_t msr, uint64_t value)
{
	uint64_t writable, *found = register_find(cpu, msr, &writable);
	struct lab_lbr *lbr = &cpu->lbr;

	if (found && !(value & ~writable)) {
		*found = value;
		controls_decode(lbr);
	} else if (msr == LEGACY_TOP && lbr->kind == LAB_LBR_LEGACY && value < LAB_LBR_ENTRIES) {
		lbr->top = value;
	} else if (msr == ARCH_DEPTH && lbr->kind == LAB_LBR_ARCHITECTURAL &&
		   (value == 8 || value == 16 || value == 32)) {
		lbr->depth = value;
		memset(lbr->entries, 0, sizeof(lbr->entries));
	} else {
		return !found && msr < LEGACY_INFO0 && lbr->kind == LAB_LBR_IDLE;
	}
	return true;
}

#define ROW(first)                                     \
	{                                              \
		(first), (first) + LAB_LBR_ENTRIES - 1 \
	}

const struct lab_registers lab_lbr = {
	.ranges = LAB_RANGES({ LEGACY_SELECT, LEGACY_TOP }, { DEBUG_CONTROL, DEBUG_CONTROL },
			     ROW(LEGACY_FROM0), ROW(LEGACY_TO0), ROW(LEGACY_INFO0), ROW(ARCH_INFO0),
			     { ARCH_CONTROL, ARCH_DEPTH }, ROW(ARCH_FROM0), ROW(ARCH_TO0),
			     { AMD_SELECT, AMD_CONTROL }, ROW(AMD_FROM0)),
	.read = lbr_read,
	.write = lbr_write,
};

/* A counter has asked for an interrupt. */
void lab_lbr_freeze(struct lab_cpu *cpu)
{
	if (!cpu->lbr.is_enabled || !(cpu->lbr.debug_control & DEBUG_FREEZE) ||
	    (cpu->lbr.kind == LAB_LBR_AMD && !cpu->knob[LAB_KNOB_LBR_FREEZES]))
		return;
	cpu->lbr.is_frozen = true;
	cpu->status |= LAB_STATUS_FROZEN;
}

static struct lab_lbr_entry amd_entry(const struct lab_cpu *cpu,
				      const struct lab_instruction *instruction)
{
	uint64_t from = cpu->knob[LAB_KNOB_LBR_FUSES] ? instruction->fused_ip : instruction->ip;
	uint64_t to = instruction->is_taken ? instruction->next : instruction->wrong_target;

	return (struct lab_lbr_entry){
		.from = extract64(from, 0, 63) | (instruction->is_mispredicted ? MISPREDICTED : 0),
		.to = extract64(to, 0, 61) | (instruction->is_taken ? AMD_VALID : AMD_SPECULATIVE),
	};
}

static struct lab_lbr_entry intel_entry(struct lab_cpu *cpu,
					const struct lab_instruction *instruction)
{
	uint64_t cycle = lab_cycles_now(cpu), type;
	struct lab_lbr_entry entry = {
		.from = instruction->ip,
		.to = instruction->next,
		.info = MIN(cycle - cpu->lbr.last_cycle, UINT16_MAX) |
			(instruction->is_mispredicted ? MISPREDICTED : 0),
	};

	cpu->lbr.last_cycle = cycle;
	if (cpu->lbr.kind == LAB_LBR_LEGACY)
		return entry;
	type = branch_bits[LAB_SHAPE_BRANCH(instruction->shape)].type;
	entry.info |= ARCH_CYCLES_VALID | type << 56;
	if (!cpu->lbr.rings[instruction->ring])
		entry.from = UINT64_MAX;
	return entry;
}

void lab_lbr_record(struct lab_cpu *cpu, const struct lab_instruction *instruction)
{
	enum lab_branch branch = LAB_SHAPE_BRANCH(instruction->shape);
	struct lab_lbr *lbr = &cpu->lbr;
	bool is_amd = lbr->kind == LAB_LBR_AMD;

	if (lbr->is_frozen || !lbr->rings[instruction->next_ring] || !lbr->branches[branch])
		return;
	if (!instruction->is_taken &&
	    !(is_amd && instruction->wrong_target && cpu->knob[LAB_KNOB_LBR_WRONG_PATHS]))
		return;
	if (lbr->is_call_stack && branch == LAB_RETURN) {
		*lab_lbr_entry(cpu, 0) = (struct lab_lbr_entry){ 0 };
		lbr->top = (lbr->top - 1) % LAB_LBR_ENTRIES;
		return;
	}
	if (lbr->is_call_stack && branch == LAB_CALL &&
	    instruction->next == instruction->ip + LAB_SHAPE_LENGTH(instruction->shape))
		return;
	lbr->top = (lbr->top + 1) % LAB_LBR_ENTRIES;
	*lab_lbr_entry(cpu, 0) =
		is_amd ? amd_entry(cpu, instruction) : intel_entry(cpu, instruction);
	cpu->tally[LAB_TALLY_BRANCH_RECORDS]++;
}
