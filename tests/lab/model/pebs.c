// SPDX-License-Identifier: GPL-2.0-or-later
/* Intel's precise sampling: its registers, its records, and their way into the buffer. */
#include "lab.h"
#include "qemu/error-report.h"

enum {
	ENABLE = 0x3f1,
	GROUPS = 0x3f2,
	THRESHOLD = 0x3f6,
	AREA = 0x600,
};

#define CAPABILITY_TRAP BIT_ULL(6)
#define CAPABILITY_REGISTERS BIT_ULL(7)
#define CAPABILITY_BASELINE BIT_ULL(14)

#define GROUP_MEMORY BIT(0)
#define GROUP_REGISTERS BIT(1)
#define GROUP_XMM BIT(2)
#define GROUP_BRANCHES BIT(3)
#define GROUP_BRANCH_COUNT MAKE_64BIT_MASK(24, 8) /* less one */

/* In the DS area, after the four words of the branch trace store. */
#define AREA_BUFFER 0x20
#define AREA_RESETS 0x40

#define LOADS_AUXILIARY 0x8203
#define INSTRUCTION_LATENCY 3 /* beyond that of its access */

struct buffer {
	uint64_t base, index, end, threshold;
};

struct record {
	size_t count;
	uint64_t words[4 + 4 + 18 + 32 + 3 * 256];
};

bool lab_pebs_is_adaptive(const struct lab_cpu *cpu)
{
	return cpu->knob[LAB_KNOB_PEBS_FORMAT] >= 4;
}

uint64_t lab_pebs_capabilities(const struct lab_cpu *cpu)
{
	uint64_t format = cpu->knob[LAB_KNOB_PEBS_FORMAT];

	if (!format)
		return 0;
	return format << 8 | CAPABILITY_TRAP | CAPABILITY_REGISTERS |
	       (lab_pebs_is_adaptive(cpu) ? CAPABILITY_BASELINE : 0);
}

/* Returns NULL where the register is absent. */
static uint64_t *register_find(struct lab_cpu *cpu, uint32_t msr, uint64_t *writable)
{
	if (!cpu->knob[LAB_KNOB_PEBS_FORMAT])
		return NULL;
	switch (msr) {
	case ENABLE:
		*writable = lab_pebs_is_adaptive(cpu) ? lab_slots(cpu) : 0xf0000000f;
		return &cpu->pebs.enable;
	case GROUPS:
		*writable = GROUP_MEMORY | GROUP_REGISTERS | GROUP_XMM | GROUP_BRANCHES |
			    GROUP_BRANCH_COUNT;
		return lab_pebs_is_adaptive(cpu) ? &cpu->pebs.groups : NULL;
	case THRESHOLD:
		*writable = UINT16_MAX;
		return &cpu->pebs.threshold;
	default:
		*writable = UINT64_MAX;
		return &cpu->pebs.area;
	}
}

static bool pebs_read(struct lab_cpu *cpu, uint32_t msr, uint64_t *value)
{
	uint64_t writable, *found = register_find(cpu, msr, &writable);

	if (found)
		*value = *found;
	return found;
}

static bool pebs_write(struct lab_cpu *cpu, uint32_t msr, uint64_t value)
{
	uint64_t writable, *found = register_find(cpu, msr, &writable);
	int address_bits = cpu->env->cr[4] & CR4_LA57_MASK ? 57 : 48;

	if (!found || value & ~writable ||
	    (msr == AREA && (uint64_t)sextract64(value, 0, address_bits) != value))
		return false;
	*found = value;
	return true;
}

const struct lab_registers lab_pebs = {
	.ranges = LAB_RANGES({ ENABLE, GROUPS }, { THRESHOLD, THRESHOLD }, { AREA, AREA }),
	.read = pebs_read,
	.write = pebs_write,
};

static void word_add(struct record *record, uint64_t word)
{
	record->words[record->count++] = word;
}

static bool auxiliary_is_counting(const struct lab_cpu *cpu)
{
	lab_for_each_slot(slot, cpu->global_ctrl & 0xf)
	{
		if (cpu->select[slot] & LAB_SELECT_ENABLE &&
		    (uint16_t)cpu->select[slot] == LOADS_AUXILIARY)
			return true;
	}
	return false;
}

static uint64_t source_encode(const struct lab_cpu *cpu, const struct lab_access *access)
{
	static const uint8_t sources[LAB_LEVEL_COUNT] = {
		[LAB_L1] = 0x1,		 [LAB_L2] = 0x3,     [LAB_L3] = 0x4,
		[LAB_PEER] = 0x7,	 [LAB_RAM] = 0xa,    [LAB_REMOTE_RAM] = 0xb,
		[LAB_REMOTE_PEER] = 0xd, [LAB_DEVICE] = 0xf,
	};

	if (!cpu->kind->pebs->is_small)
		return sources[access->level] | access->missed_tlb << 4 | access->is_locked << 5;
	return (access->level == LAB_PEER ? 0x6 : sources[access->level]) | access->is_locked << 4 |
	       access->missed_tlb << 5;
}

/* The address, the source and the latency, as the first counter of a memory event wants them. */
static void access_add(struct record *record, const struct lab_cpu *cpu,
		       const struct lab_instruction *instruction)
{
	const struct lab_pebs_kind *kind = cpu->kind->pebs;
	uint64_t address = 0, source = 0, latency = 0;

	lab_for_each_slot(slot, cpu->pebs.triggered)
	{
		const struct lab_setting *setting = &cpu->setting[slot];
		bool is_store = setting->event == LAB_EVENT_STORES;
		const struct lab_access *access =
			&instruction->access[is_store ? LAB_WRITE : LAB_READ];

		if (!(LAB_MEMORY_EVENTS & BIT_ULL(setting->event)) || !access->size)
			continue;
		address = access->address;
		if (!setting->has_latency) {
			source = is_store && access->level == LAB_L1;
			continue;
		}
		source = source_encode(cpu, access);
		if (!is_store && kind->needs_auxiliary && !auxiliary_is_counting(cpu))
			source = 0;
		latency = access->latency;
		if (kind->splits_latency)
			latency = latency << 32 | (latency + INSTRUCTION_LATENCY);
		break;
	}
	word_add(record, address);
	word_add(record, source);
	word_add(record, latency);
}

static void registers_add(struct record *record, const struct lab_cpu *cpu,
			  const struct lab_instruction *instruction)
{
	static const int fixed_order[] = { R_EAX, R_EBX, R_ECX, R_EDX, R_ESI, R_EDI, R_EBP, R_ESP };

	word_add(record, cpu_compute_eflags(cpu->env));
	word_add(record, instruction->next);
	for (int i = 0; i < CPU_NB_REGS64; i++)
		word_add(record,
			 cpu->env->regs[i < 8 && !lab_pebs_is_adaptive(cpu) ? fixed_order[i] : i]);
}

static uint64_t tsc_read(struct lab_cpu *cpu)
{
	uint32_t could_do_io = current_cpu->can_do_io;
	uint64_t tsc;

	current_cpu->can_do_io = 1; /* exact time aborts on a clock read without it */
	tsc = cpu_get_tsc(cpu->env) + cpu->env->tsc_offset;
	current_cpu->can_do_io = could_do_io;
	return tsc;
}

static void fixed_record_make(struct record *record, struct lab_cpu *cpu,
			      const struct lab_instruction *instruction)
{
	registers_add(record, cpu, instruction);
	word_add(record, cpu->pebs.triggered);
	access_add(record, cpu, instruction);
	word_add(record, instruction->ip);
	word_add(record, 0); /* of transactions */
	word_add(record, tsc_read(cpu));
}

static void branches_add(struct record *record, struct lab_cpu *cpu, unsigned int count)
{
	for (unsigned int age = 0; age < count; age++) {
		struct lab_lbr_entry entry = { 0 };

		if (age < cpu->lbr.depth)
			entry = *lab_lbr_entry(cpu, age);
		word_add(record, entry.from);
		word_add(record, entry.to);
		word_add(record, entry.info);
	}
}

static void adaptive_record_make(struct record *record, struct lab_cpu *cpu,
				 const struct lab_instruction *instruction)
{
	uint64_t groups = 0;

	lab_for_each_slot(slot, cpu->pebs.triggered)
	{
		if (cpu->setting[slot].is_adaptive)
			groups = cpu->pebs.groups;
	}
	word_add(record, groups);
	word_add(record, instruction->ip);
	word_add(record, cpu->pebs.triggered);
	word_add(record, tsc_read(cpu));
	if (groups & GROUP_MEMORY) {
		access_add(record, cpu, instruction);
		word_add(record, 0); /* of transactions */
	}
	if (groups & GROUP_REGISTERS)
		registers_add(record, cpu, instruction);
	for (int i = 0; i < 32 && groups & GROUP_XMM; i++)
		word_add(record, cpu->env->xmm_regs[i / 2].ZMM_Q(i % 2));
	if (groups & GROUP_BRANCHES)
		branches_add(record, cpu, extract64(groups, 24, 8) + 1);
	record->words[0] |= record->count * sizeof(uint64_t) << 48;
}

/* Through the page tables in force, in whichever ring. Silicon would raise a page fault. */
static bool memory_access(struct lab_cpu *cpu, uint64_t address, void *data, size_t size,
			  bool is_write)
{
	static bool has_complained;

	if (!cpu_memory_rw_debug(env_cpu(cpu->env), address, data, size, is_write))
		return true;
	cpu->tally[LAB_TALLY_PEBS_FAULTS]++;
	if (cpu->knob[LAB_KNOB_PEBS_COMPLAINS] && !has_complained) {
		has_complained = true;
		error_report("complaint: on CPU %d a PEBS record of %#" PRIx64 " needs %#" PRIx64
			     ", which is not mapped (DS area %#" PRIx64 ", CR3 %#" PRIx64 ")",
			     env_cpu(cpu->env)->cpu_index, cpu->instruction.ip, address,
			     cpu->pebs.area, (uint64_t)cpu->env->cr[3]);
	}
	return false;
}

/* The events that came with the one that triggered the record belong to the next period. */
static void counter_reload(struct lab_cpu *cpu, int slot)
{
	int first_fixed = cpu->knob[LAB_KNOB_PEBS_FORMAT] >= 5 ? 32 : 8;
	uint64_t index = slot < LAB_FIXED0 ? slot : first_fixed + slot - LAB_FIXED0;
	uint64_t surplus = cpu->value[slot] - !cpu->setting[slot].is_prompt, reset;

	if (memory_access(cpu, cpu->pebs.area + AREA_RESETS + index * sizeof(reset), &reset,
			  sizeof(reset), false))
		cpu->value[slot] = MIN((reset & cpu->counter_mask) + surplus, cpu->counter_mask);
}

static void record_store(struct lab_cpu *cpu, struct record *record)
{
	uint64_t size = record->count * sizeof(uint64_t), at = cpu->pebs.area + AREA_BUFFER;
	struct buffer buffer;
	bool is_in_bounds;

	if (!memory_access(cpu, at, &buffer, sizeof(buffer), false))
		return;
	is_in_bounds = buffer.index >= buffer.base && buffer.index <= buffer.end;
	if (is_in_bounds && size <= buffer.end - buffer.index) {
		if (!memory_access(cpu, buffer.index, record->words, size, true))
			return;
		buffer.index += size;
		memory_access(cpu, at + offsetof(struct buffer, index), &buffer.index,
			      sizeof(buffer.index), true);
		cpu->tally[LAB_TALLY_PEBS_RECORDS]++;
	} else {
		cpu->tally[LAB_TALLY_PEBS_DROPPED]++;
	}
	if (is_in_bounds) {
		lab_for_each_slot(slot, cpu->pebs.triggered) counter_reload(cpu, slot);
	}
	if (!is_in_bounds || buffer.index >= buffer.threshold)
		lab_status_raise(cpu, LAB_STATUS_BUFFER, true);
}

/* One record serves all the counters that the instruction triggered. */
void lab_pebs_record(struct lab_cpu *cpu, const struct lab_instruction *instruction)
{
	struct record record;

	record.count = 0;
	if (lab_pebs_is_adaptive(cpu))
		adaptive_record_make(&record, cpu, instruction);
	else
		fixed_record_make(&record, cpu, instruction);
	lab_status_clear(cpu, cpu->pebs.triggered);
	record_store(cpu, &record);
	cpu->pebs.armed &= ~cpu->pebs.triggered;
	cpu->pebs.triggered = 0;
}
