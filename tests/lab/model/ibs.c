// SPDX-License-Identifier: GPL-2.0-or-later
/* AMD's instruction-based sampling of operations, and the APIC's extended entries. */
#include "lab.h"
#include "hw/i386/apic_internal.h"

#define FIRST_MSR 0xc0011030

/* The three of fetch sampling come first. */
enum {
	OP_CONTROL = 3,
	OP_IP,
	OP_DATA,
	OP_SOURCE,
	OP_ACCESS,
	OP_ADDRESS,
	OP_PHYSICAL,
	CONTROL,
	OP_TARGET,
	FETCH_EXTENSION,
};

#define CAPABILITIES 0x3ff
#define CAPABILITY_ZEN4 BIT(11)

#define LVT_OFFSET 1
#define LVT_OFFSET_VALID BIT(8)
#define APIC_EXTENDED_LVT0 0x50

#define OP_L3_MISSES_ONLY BIT_ULL(16)
#define OP_ENABLE BIT_ULL(17)
#define OP_VALID BIT_ULL(18)
#define OP_COUNTS_OPS BIT_ULL(19)
#define OP_RANDOM_COUNTS 128

#define DATA_RETURN BIT_ULL(34)
#define DATA_TAKEN BIT_ULL(35)
#define DATA_MISPREDICTED BIT_ULL(36)
#define DATA_BRANCH BIT_ULL(37)

#define SOURCE_REMOTE BIT(4)
#define SOURCE_OWNED BIT(5) /* rather than modified */

#define ACCESS_LOAD BIT_ULL(0)
#define ACCESS_STORE BIT_ULL(1)
#define ACCESS_MISSED_TLBS (BIT_ULL(2) | BIT_ULL(3))
#define ACCESS_MISSED_L1 BIT_ULL(7)
#define ACCESS_UNCACHED BIT_ULL(14)
#define ACCESS_LOCKED BIT_ULL(15)
#define ACCESS_ADDRESSES_VALID (BIT_ULL(17) | BIT_ULL(18))
#define ACCESS_MISSED_L2 BIT_ULL(20)

/* From the tag to completion, and from there to retirement. */
#define ISSUE_CYCLES 12
#define RETIRE_CYCLES 3

uint32_t lab_ibs_capabilities(const struct lab_cpu *cpu)
{
	if (cpu->vendor != &lab_amd || !cpu->knob[LAB_KNOB_VERSION])
		return 0;
	return CAPABILITIES | (cpu->knob[LAB_KNOB_VERSION] >= 2 ? CAPABILITY_ZEN4 : 0);
}

static bool is_zen4(const struct lab_cpu *cpu)
{
	return lab_ibs_capabilities(cpu) & CAPABILITY_ZEN4;
}

void lab_ibs_reset(struct lab_cpu *cpu)
{
	cpu->ibs = (struct lab_ibs){ .registers[CONTROL] = LVT_OFFSET_VALID | LVT_OFFSET };
	for (int i = 0; i < LAB_EXTENDED_LVTS; i++)
		cpu->ibs.lvt[i] = APIC_LVT_MASKED;
}

bool lab_ibs_is_enabled(const struct lab_cpu *cpu)
{
	return cpu->ibs.registers[OP_CONTROL] & OP_ENABLE;
}

uint32_t lab_ibs_lvt(const struct lab_cpu *cpu)
{
	return cpu->ibs.lvt[LVT_OFFSET];
}

uint32_t *lab_extended_lvt(CPUX86State *env, int index)
{
	if (!lab_ibs_capabilities(env->lab) ||
	    !lab_in_range(index, APIC_EXTENDED_LVT0, LAB_EXTENDED_LVTS))
		return NULL;
	return &env->lab->ibs.lvt[index - APIC_EXTENDED_LVT0];
}

static bool ibs_read(struct lab_cpu *cpu, uint32_t msr, uint64_t *value)
{
	if (!lab_ibs_capabilities(cpu))
		return false;
	*value = cpu->ibs.registers[msr - FIRST_MSR];
	if (msr - FIRST_MSR == OP_CONTROL)
		*value = deposit64(*value, 32, 27, cpu->ibs.count / LAB_FINE);
	return true;
}

/* The delay stands for a pipeline's jitter. Without it the samples would lock onto a loop. */
static void count_start(struct lab_cpu *cpu, uint64_t count)
{
	cpu->ibs.count = count * LAB_FINE;
	cpu->ibs.delay = lab_random(cpu, OP_RANDOM_COUNTS);
}

static bool ibs_write(struct lab_cpu *cpu, uint32_t msr, uint64_t value)
{
	if (!lab_ibs_capabilities(cpu) || msr - FIRST_MSR == CONTROL)
		return false;
	cpu->ibs.registers[msr - FIRST_MSR] = value;
	if (msr - FIRST_MSR == OP_CONTROL)
		count_start(cpu, extract64(value, 32, 27));
	return true;
}

const struct lab_registers lab_ibs = {
	.ranges = LAB_RANGES({ FIRST_MSR, FIRST_MSR + FETCH_EXTENSION }),
	.read = ibs_read,
	.write = ibs_write,
};

static uint64_t source_encode(const struct lab_cpu *cpu, enum lab_level level)
{
	static const uint8_t sources[LAB_LEVEL_COUNT][2] = {
		[LAB_L3] = { 2 | SOURCE_OWNED, 1 | SOURCE_OWNED },
		[LAB_PEER] = { 2, 1 },
		[LAB_RAM] = { 3, 3 },
		[LAB_REMOTE_RAM] = { 3 | SOURCE_REMOTE, 3 | SOURCE_REMOTE },
		[LAB_REMOTE_PEER] = { 4 | SOURCE_REMOTE, 5 | SOURCE_REMOTE },
		[LAB_DEVICE] = { 7, 7 },
	};

	return sources[level][is_zen4(cpu)];
}

/* An operation may both load and store, but only at one address. Unused addresses stay stale. */
static void access_describe(struct lab_cpu *cpu, const struct lab_instruction *instruction)
{
	const struct lab_access *load = &instruction->access[LAB_READ];
	const struct lab_access *store = &instruction->access[LAB_WRITE];
	const struct lab_access *access = load->size ? load : store;
	uint64_t *registers = cpu->ibs.registers;

	registers[OP_SOURCE] = load->size ? source_encode(cpu, load->level) : 0;
	registers[OP_ACCESS] = 0;
	if (!access->size)
		return;
	registers[OP_ADDRESS] = access->address;
	registers[OP_PHYSICAL] = access->physical;
	registers[OP_ACCESS] =
		ACCESS_ADDRESSES_VALID | (load->size ? ACCESS_LOAD : 0) |
		(store->size && store->address == access->address ? ACCESS_STORE : 0) |
		(access->missed_tlb ? ACCESS_MISSED_TLBS : 0) |
		(access->level > LAB_L1 ? ACCESS_MISSED_L1 : 0) |
		(access->level > LAB_L2 ? ACCESS_MISSED_L2 : 0) |
		(access->is_uncached ? ACCESS_UNCACHED : 0) |
		(access->is_locked ? ACCESS_LOCKED : 0) |
		(uint64_t)(32 - clz32(access->size)) << 22;
	if (load->size && load->level > LAB_L1)
		registers[OP_ACCESS] |= (uint64_t)load->latency << 32;
}

static void operation_describe(struct lab_cpu *cpu, const struct lab_instruction *instruction)
{
	const struct lab_access *load = &instruction->access[LAB_READ];
	enum lab_branch branch = LAB_SHAPE_BRANCH(instruction->shape);
	uint64_t cycles = ISSUE_CYCLES + instruction->stall + (load->size ? load->latency : 0);
	uint64_t *registers = cpu->ibs.registers;

	registers[OP_IP] = instruction->ip;
	registers[OP_DATA] = (cycles + RETIRE_CYCLES) << 16 | RETIRE_CYCLES;
	registers[OP_TARGET] = branch ? instruction->next : 0;
	if (branch)
		registers[OP_DATA] |= DATA_BRANCH | (instruction->is_taken ? DATA_TAKEN : 0) |
				      (instruction->is_mispredicted ? DATA_MISPREDICTED : 0) |
				      (branch == LAB_RETURN ? DATA_RETURN : 0);
	access_describe(cpu, instruction);
}

/* Returns true if the instruction became a sample, whose interrupt is now on its way. */
bool lab_ibs_count(struct lab_cpu *cpu, const struct lab_instruction *instruction)
{
	struct lab_ibs *ibs = &cpu->ibs;
	uint64_t control = ibs->registers[OP_CONTROL];
	uint64_t period = (control & UINT16_MAX) << 4 | (control & MAKE_64BIT_MASK(20, 7));

	if (control & OP_VALID || !period || cpu->knob[LAB_KNOB_BROKEN])
		return false;
	if (control & OP_COUNTS_OPS)
		ibs->count += cpu->events.rate[instruction->ring][LAB_EVENT_UOPS];
	else
		ibs->count += (cpu->knob[LAB_KNOB_CPI] + instruction->stall) * LAB_FINE;
	if (ibs->count / LAB_FINE < period + ibs->delay)
		return false;
	count_start(cpu, lab_random(cpu, OP_RANDOM_COUNTS));
	if (control & OP_L3_MISSES_ONLY && is_zen4(cpu) &&
	    !lab_missed_l3(&instruction->access[LAB_READ]) &&
	    !lab_missed_l3(&instruction->access[LAB_WRITE]))
		return false;
	operation_describe(cpu, instruction);
	ibs->registers[OP_CONTROL] |= OP_VALID;
	cpu->tally[LAB_TALLY_IBS_SAMPLES]++;
	lab_ibs_interrupt_request(cpu);
	return true;
}
