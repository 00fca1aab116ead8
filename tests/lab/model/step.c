// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Stepped code calls the model before each instruction. That call retires the instruction before,
 * whose successor and results are only then known, and so does an interrupt.
 */
#include "lab.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"

#define EVENT(name) BIT_ULL(LAB_EVENT_##name)

/*
 * Only after WRMSR, which ends its block without chaining it to the next: a chain between blocks
 * of the two kinds would last.
 */
void lab_stepping_update(struct lab_cpu *cpu)
{
	CPUX86State *env = cpu->env;
	bool was_stepped = env->hflags & LAB_HF_STEPPED;

	cpu->sees_memory = cpu->pebs.enable || lab_ibs_is_enabled(cpu);
	if (was_stepped == (cpu->sees_memory || cpu->lbr.is_enabled))
		return;
	env->hflags ^= LAB_HF_STEPPED;
	if (was_stepped)
		env->lab_retired[LAB_KERNEL]++; /* the WRMSR itself */
	cpu->instruction.is_pending = false;
}

static uint64_t branch_events(struct lab_cpu *cpu, struct lab_instruction *instruction)
{
	enum lab_branch branch = LAB_SHAPE_BRANCH(instruction->shape);

	instruction->is_taken =
		branch != LAB_CONDITIONAL ||
		instruction->next != instruction->ip + LAB_SHAPE_LENGTH(instruction->shape);
	lab_predictor_judge(cpu, instruction);
	if (cpu->lbr.is_enabled)
		lab_lbr_record(cpu, instruction);
	if (branch == LAB_FAR)
		return EVENT(BRANCHES) | EVENT(FAR_BRANCHES);
	return EVENT(BRANCHES) | (instruction->is_taken ? EVENT(TAKEN_BRANCHES) : 0) |
	       (instruction->is_mispredicted ? EVENT(BRANCH_MISSES) : 0) |
	       (branch == LAB_RETURN ? EVENT(RETURNS) : 0);
}

static uint64_t memory_events(struct lab_cpu *cpu, struct lab_instruction *instruction)
{
	struct lab_access *load = &instruction->access[LAB_READ];
	struct lab_access *store = &instruction->access[LAB_WRITE];
	uint64_t events = 0;

	if (load->size) {
		lab_caches_access(cpu, load, LAB_READ, instruction->ring);
		events = EVENT(LOADS) | (load->level > LAB_L1 ? EVENT(L1_MISSES) : 0) |
			 (load->level > LAB_L2 ? EVENT(L2_MISSES) : 0) |
			 (lab_missed_l3(load) ? EVENT(CACHE_MISSES) : 0) |
			 (load->missed_tlb ? EVENT(TLB_MISSES) : 0);
	}
	if (store->size) {
		lab_caches_access(cpu, store, LAB_WRITE, instruction->ring);
		events |= EVENT(STORES);
	}
	return events;
}

static void instruction_retire(struct lab_cpu *cpu, uint64_t next)
{
	struct lab_instruction *instruction = &cpu->instruction;
	CPUX86State *env = cpu->env;
	uint64_t events = 0;
	bool is_due;

	instruction->next = next;
	instruction->next_ring = lab_ring_now(cpu);
	if (LAB_SHAPE_BRANCH(instruction->shape))
		events = branch_events(cpu, instruction);
	else if (next == instruction->ip && !(instruction->shape & LAB_SHAPE_REPEATS))
		return; /* QEMU has begun it again */
	if (instruction->is_interrupt)
		return;
	events |= memory_events(cpu, instruction);
	cpu->tally[LAB_TALLY_STEPPED]++;
	is_due = ++env->lab_retired[instruction->ring] >= env->lab_due[instruction->ring];
	if (events & cpu->observed_events)
		is_due |= lab_counters_observe(cpu, instruction, events);
	if (cpu->sees_memory && lab_ibs_is_enabled(cpu))
		is_due |= lab_ibs_count(cpu, instruction);
	if (!is_due && !cpu->pebs.triggered)
		return;
	lab_counters_sync(cpu);
	if (cpu->pebs.triggered)
		lab_pebs_record(cpu, instruction);
	lab_counters_arm(cpu);
}

static void instruction_begin(struct lab_cpu *cpu, uint64_t ip, uint32_t shape)
{
	struct lab_instruction *instruction = &cpu->instruction;
	bool fuses = instruction->is_pending && instruction->shape & LAB_SHAPE_COMPARES &&
		     LAB_SHAPE_BRANCH(shape) == LAB_CONDITIONAL;

	instruction->fused_ip = fuses ? instruction->ip : ip;
	instruction->ip = ip;
	instruction->shape = shape;
	instruction->stall = 0;
	instruction->ring = lab_ring_now(cpu);
	instruction->is_pending = true;
	instruction->is_interrupt = false;
	instruction->access[LAB_READ].size = 0;
	instruction->access[LAB_WRITE].size = 0;
}

void helper_lab_step(CPUX86State *env, target_ulong ip, uint32_t shape)
{
	struct lab_cpu *cpu = env->lab;

	if (cpu->instruction.is_pending)
		instruction_retire(cpu, ip);
	instruction_begin(cpu, ip, shape);
}

void lab_interrupt_enter(CPUX86State *env, bool is_int, uint64_t after_int, bool is_hardware)
{
	struct lab_cpu *cpu = env->lab;
	bool has_faulted = !is_int && !is_hardware && env->eip == cpu->instruction.ip;

	if (!(env->hflags & LAB_HF_STEPPED))
		return;
	if (cpu->instruction.is_pending && !has_faulted)
		instruction_retire(cpu, is_int ? after_int : env->eip);
	instruction_begin(cpu, env->eip, LAB_SHAPE(LAB_FAR, 0));
	cpu->instruction.is_interrupt = true;
}

/* An instruction has its first load and its first store. A wide one comes in pieces. */
static void access_note(struct lab_cpu *cpu, struct lab_access *access, uint64_t address,
			uint32_t flags)
{
	CPUTLBEntryFull *page;
	void *host;
	int found;

	if (access->size) {
		if (address == access->address + access->size)
			access->size += flags & LAB_ACCESS_SIZE;
		return;
	}
	found = probe_access_full(cpu->env, address, MMU_DATA_LOAD, cpu_mmu_index(cpu->env, false),
				  true, &host, &page, 0);
	if (found & TLB_INVALID_MASK)
		return; /* it is about to fault */
	access->size = flags & LAB_ACCESS_SIZE;
	access->address = address;
	access->physical = deposit64(page->phys_addr, 0, TARGET_PAGE_BITS, address);
	access->is_uncached = found & TLB_MMIO;
	access->is_locked = flags & LAB_ACCESS_LOAD && flags & LAB_ACCESS_STORE;
}

void helper_lab_access(CPUX86State *env, target_ulong address, uint32_t flags)
{
	struct lab_cpu *cpu = env->lab;

	if (!cpu->sees_memory)
		return;
	if (flags & LAB_ACCESS_LOAD)
		access_note(cpu, &cpu->instruction.access[LAB_READ], address, flags);
	if (flags & LAB_ACCESS_STORE)
		access_note(cpu, &cpu->instruction.access[LAB_WRITE], address, flags);
}
