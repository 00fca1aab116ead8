// SPDX-License-Identifier: MIT
#include "collect/perf_detail.h"

#include <asm/perf_regs.h>

#include "collect/perf_stack.h"

#define BRANCH_WORDS 3
#define BRANCH_DEPTH 32 /* no CPU has more */
/* The last word of a branch. Older headers lack the field that tells of speculation. */
#define BRANCH_MISPREDICTED (1U << 0)
#define BRANCH_PREDICTED (1U << 1)
#define BRANCH_CYCLES(word) ((word) >> 4 & 0xffff)
#define BRANCH_IS_WRONG_PATH(word) (((word) >> 24 & 3) == 1)

/* The address, the registers' ABI and SP, the weight, the source and the physical address. */
#define ACCESS_WORDS 6
#define LEVEL_NUMBERS 16

void perf_access_ask(struct perf_event_attr *attr, bool physical)
{
	attr->sample_type |= PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_REGS_USER |
			     (physical ? PERF_SAMPLE_PHYS_ADDR : 0);
	attr->sample_regs_user |= UINT64_C(1) << PERF_REG_X86_SP;
}

void perf_branches_ask(struct perf_event_attr *attr, uint32_t modes, enum source_stacks stacks)
{
	if (stacks == SOURCE_STACKS_CALLS)
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK;
	else if (modes)
		attr->branch_sample_type =
			PERF_SAMPLE_BRANCH_ANY |
			(modes & SOURCE_BRANCHES_USER ? PERF_SAMPLE_BRANCH_USER : 0) |
			(modes & SOURCE_BRANCHES_KERNEL ? PERF_SAMPLE_BRANCH_KERNEL : 0);
	if (attr->branch_sample_type)
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
}

size_t perf_detail_size_max(const struct perf_event_attr *attr)
{
	size_t words = attr->sample_type & PERF_SAMPLE_ADDR ? ACCESS_WORDS : 0;

	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		words += 1 + BRANCH_DEPTH * BRANCH_WORDS;
	return words * sizeof(uint64_t);
}

/* Two generations of fields tell the level, and either may be empty. */
static enum source_level level_decode(union perf_mem_data_src source)
{
	static const struct {
		uint32_t bits;
		enum source_level level;
	} by_bits[] = {
		{ PERF_MEM_LVL_L1, SOURCE_LEVEL_L1 },
		{ PERF_MEM_LVL_LFB, SOURCE_LEVEL_FILL_BUFFER },
		{ PERF_MEM_LVL_L2, SOURCE_LEVEL_L2 },
		{ PERF_MEM_LVL_L3, SOURCE_LEVEL_L3 },
		{ PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2,
		  SOURCE_LEVEL_DRAM },
		{ PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2, SOURCE_LEVEL_OTHER_CACHE },
		{ PERF_MEM_LVL_IO, SOURCE_LEVEL_IO },
		{ PERF_MEM_LVL_UNC, SOURCE_LEVEL_UNCACHED },
	};
	static const uint8_t by_number[LEVEL_NUMBERS] = {
		[0x1] = SOURCE_LEVEL_L1,	  [0x2] = SOURCE_LEVEL_L2,
		[0x3] = SOURCE_LEVEL_L3,	  [0x4] = SOURCE_LEVEL_OTHER_CACHE,
		[0x5] = SOURCE_LEVEL_FILL_BUFFER, [0x6] = SOURCE_LEVEL_OTHER_CACHE,
		[0x8] = SOURCE_LEVEL_UNCACHED,	  [0x9] = SOURCE_LEVEL_FAR_MEMORY,
		[0xa] = SOURCE_LEVEL_IO,	  [0xb] = SOURCE_LEVEL_OTHER_CACHE,
		[0xc] = SOURCE_LEVEL_FILL_BUFFER, [0xd] = SOURCE_LEVEL_DRAM,
		[0xe] = SOURCE_LEVEL_FAR_MEMORY,
	};

	if (source.mem_lvl & PERF_MEM_LVL_MISS) {
		if (source.mem_snoop & PERF_MEM_SNOOP_HITM)
			return SOURCE_LEVEL_OTHER_CACHE;
		return source.mem_lvl & PERF_MEM_LVL_L1 ? SOURCE_LEVEL_BEYOND_L1 :
							  SOURCE_LEVEL_UNKNOWN;
	}
	for (size_t i = 0; i < ARRAY_SIZE(by_bits); i++)
		if (source.mem_lvl & by_bits[i].bits)
			return by_bits[i].level;
	return by_number[source.mem_lvl_num];
}

void perf_access_decode(uint64_t word, struct source_access *access)
{
	union perf_mem_data_src source = { .val = word };
	bool is_remote = source.mem_remote ||
			 source.mem_lvl & (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2);

	access->level = level_decode(source);
	access->flags = (source.mem_op & PERF_MEM_OP_LOAD ? SOURCE_ACCESS_LOAD : 0) |
			(source.mem_op & PERF_MEM_OP_STORE ? SOURCE_ACCESS_STORE : 0) |
			(is_remote ? SOURCE_ACCESS_REMOTE : 0) |
			(source.mem_snoop & PERF_MEM_SNOOP_HITM ? SOURCE_ACCESS_CONTENDED : 0) |
			(source.mem_lock & PERF_MEM_LOCK_LOCKED ? SOURCE_ACCESS_LOCKED : 0) |
			(source.mem_dtlb & PERF_MEM_TLB_MISS ? SOURCE_ACCESS_TLB_MISS : 0);
}

/* Some kernels pass on the way back from the kernel as a branch of user mode. */
static bool branch_is_wanted(const struct perf_event_attr *attr, const uint64_t *words)
{
	uint64_t modes = 0;

	for (size_t i = 0; i < 2; i++)
		modes |= address_is_kernel(words[i]) ? PERF_SAMPLE_BRANCH_KERNEL :
						       PERF_SAMPLE_BRANCH_USER;
	return !(modes & ~attr->branch_sample_type) && words[0] && words[0] != UINT64_MAX &&
	       !BRANCH_IS_WRONG_PATH(words[2]);
}

/* Returns the word after them, or NULL. */
static const uint64_t *branches_parse(const struct perf_event_attr *attr, const uint64_t *at,
				      const uint64_t *end, struct perf_detail *detail)
{
	const uint64_t *after = perf_array_skip(at, end, BRANCH_WORDS);

	for (at++; after && at < after && detail->found.branch_count < TRACE_MAX_BRANCHES;
	     at += BRANCH_WORDS)
		if (branch_is_wanted(attr, at))
			detail->branches[detail->found.branch_count++] = (struct source_branch){
				.from = at[0],
				.to = at[1],
				.flags = (at[2] & BRANCH_MISPREDICTED ? SOURCE_BRANCH_MISPREDICTED :
									0) |
					 (at[2] & BRANCH_PREDICTED ? SOURCE_BRANCH_PREDICTED : 0),
				.cycles = BRANCH_CYCLES(at[2]),
			};
	return after;
}

/* at is where the user's registers begin. The rest lies a known way from the end. */
static void access_parse(const struct perf_event_attr *attr, const struct nodes *nodes,
			 const uint64_t *at, const uint64_t *end, struct perf_detail *detail)
{
	bool has_physical = attr->sample_type & PERF_SAMPLE_PHYS_ADDR;
	ptrdiff_t words = 2 + has_physical + !!(attr->sample_type & PERF_SAMPLE_CGROUP);
	struct source_access *access = &detail->access;

	if (end - at <= words)
		return;
	end -= words;
	perf_access_decode(end[1], access);
	if (!(access->flags & (SOURCE_ACCESS_LOAD | SOURCE_ACCESS_STORE)))
		return;
	access->latency = (uint32_t)MIN(end[0], UINT32_MAX);
	access->node = nodes_find_address(nodes, has_physical ? end[2] : 0);
	if (detail->found.stack)
		access->user_sp = detail->stack.registers[SOURCE_SP];
	else if (end - at > 1)
		access->user_sp = at[1];
	detail->found.access = access;
}

void perf_detail_parse(const struct perf_event_attr *attr, const struct nodes *nodes,
		       uint64_t address, const uint64_t *at, const uint64_t *end,
		       struct perf_detail *detail)
{
	detail->found = (struct source_detail){ .branches = detail->branches };
	detail->access = (struct source_access){ .address = address };
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN) {
		const uint64_t *after = perf_array_skip(at, end, 1);

		perf_stack_parse(attr, at, end, &detail->stack);
		detail->found.stack = &detail->stack;
		/* A chain begins with a mark, and the address at which the interrupt came. */
		detail->found.is_late = attr->precise_ip;
		detail->found.origin = after && *at >= 2 ? at[2] : 0;
		at = after;
	}
	if (at && attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		at = branches_parse(attr, at, end, detail);
	if (at && attr->sample_type & PERF_SAMPLE_DATA_SRC)
		access_parse(attr, nodes, at, end, detail);
}
