// SPDX-License-Identifier: MIT
#include "collect/perf_stack.h"

#include <asm/perf_regs.h>

#include "trace/model.h"
#include "util/parse.h"

#define REGISTER(name) (UINT64_C(1) << PERF_REG_X86_##name)
#define FRAME_REGISTERS (REGISTER(IP) | REGISTER(SP) | REGISTER(BP))
/* From AX to IP, and from R8 to R15. */
#define ALL_REGISTERS ((REGISTER(FLAGS) - 1) | 0xff * REGISTER(R8))
/* A record's size has 16 bits. The kernel shortens a copy to fit what the call chain leaves. */
#define COPY_MAX 65528
/* Beside a chain of frame pointers, for the caller of a function that has no frame yet. */
#define COPY_TOP 512

static const uint8_t dwarf_numbers[PERF_REG_X86_R8] = {
	[PERF_REG_X86_AX] = SOURCE_AX, [PERF_REG_X86_BX] = SOURCE_BX, [PERF_REG_X86_CX] = SOURCE_CX,
	[PERF_REG_X86_DX] = SOURCE_DX, [PERF_REG_X86_SI] = SOURCE_SI, [PERF_REG_X86_DI] = SOURCE_DI,
	[PERF_REG_X86_BP] = SOURCE_BP, [PERF_REG_X86_SP] = SOURCE_SP, [PERF_REG_X86_IP] = SOURCE_IP,
};

void perf_stack_ask(struct perf_event_attr *attr, const struct source_config *config)
{
	bool copies = config->stacks == SOURCE_STACKS_COPY;
	int64_t depth;

	if (config->stacks == SOURCE_STACKS_NONE)
		return;
	depth = read_number("/proc/sys/kernel/perf_event_max_stack", PERF_MAX_STACK_DEPTH);
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER;
	attr->sample_max_stack = (uint16_t)MIN(depth, TRACE_MAX_FRAMES);
	attr->sample_regs_user = copies ? ALL_REGISTERS : FRAME_REGISTERS;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	/*
	 * Beside a copy or the open calls, the user's chain only shows that a task in the kernel still
	 * has memory, and where the interrupt of a precise sample came.
	 */
	attr->exclude_callchain_user = config->stacks != SOURCE_STACKS_FRAME_POINTER &&
				       attr->exclude_kernel && !attr->precise_ip;
	if (config->stacks != SOURCE_STACKS_CALLS)
		attr->sample_stack_user =
			copies ? MIN(config->stack_copy_size, COPY_MAX) : COPY_TOP;
	if (attr->sample_stack_user)
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
}

size_t perf_stack_size_max(const struct perf_event_attr *attr)
{
	/* The chain's length and two marks, the registers' ABI, and the copy's two sizes. */
	size_t words = 6 + attr->sample_max_stack + __builtin_popcountll(attr->sample_regs_user);

	if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN))
		return 0;
	return words * sizeof(uint64_t) + attr->sample_stack_user;
}

/*
 * Each part is a mark, the address at which that mode stopped, and its callers. The user's part
 * comes last, and may hold anything, even a mark. Returns whether there is one.
 */
static bool chain_parse(const struct perf_event_attr *attr, const uint64_t *at, const uint64_t *end,
			struct source_stack *stack)
{
	uint32_t depth = 0;

	if (at < end && *at == PERF_CONTEXT_KERNEL) {
		stack->kernel = at + 2;
		for (at++; at < end && *at < PERF_CONTEXT_MAX; at++)
			depth++;
		stack->kernel_count = depth ? depth - 1 : 0;
		if (depth >= attr->sample_max_stack)
			stack->flags |= SOURCE_STACK_KERNEL_CUT | SOURCE_STACK_TOO_DEEP;
	}
	if (end - at < 2 || *at != PERF_CONTEXT_USER)
		return false;
	stack->registers[SOURCE_IP] = at[1];
	if (attr->sample_regs_user == ALL_REGISTERS ||
	    attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		return true;
	stack->user = at + 2;
	stack->user_count = (uint32_t)(end - stack->user);
	if (depth + 1 + stack->user_count >= attr->sample_max_stack)
		stack->flags |= SOURCE_STACK_TOO_DEEP;
	return true;
}

/* Returns the word after the registers, or NULL. */
static const uint64_t *registers_parse(uint64_t mask, const uint64_t *at, const uint64_t *end,
				       struct source_stack *stack)
{
	uint64_t abi;

	if (at >= end)
		return NULL;
	abi = *at++;
	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return at;
	if (abi == PERF_SAMPLE_REGS_ABI_32)
		stack->flags |= SOURCE_STACK_32_BIT;
	for (; mask && at < end; mask &= mask - 1) {
		int number = __builtin_ctzll(mask);

		stack->registers[number < PERF_REG_X86_R8 ? dwarf_numbers[number] :
							    number - PERF_REG_X86_R8 + SOURCE_R8] =
			*at++;
	}
	return mask ? NULL : at;
}

/* The room for a copy is followed by how much of it could be read. The rest is old records. */
static bool copy_parse(const uint64_t *at, const uint64_t *end, struct source_stack *stack)
{
	uint64_t words;

	if (at >= end)
		return false;
	words = *at++ / sizeof(*at);
	if (!words)
		return true;
	if (words >= (uint64_t)(end - at))
		return false;
	stack->copy = at;
	stack->copy_size = (uint32_t)MIN(at[words], words * sizeof(*at));
	return true;
}

static bool stack_parse(const struct perf_event_attr *attr, const uint64_t *at, const uint64_t *end,
			struct source_stack *stack)
{
	const uint64_t *chain_end = perf_array_skip(at, end, 1);
	bool has_memory;

	if (!chain_end)
		return false;
	has_memory = chain_parse(attr, at + 1, chain_end, stack) || attr->exclude_callchain_user ||
		     stack->flags & SOURCE_STACK_TOO_DEEP;
	at = chain_end;
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		at = perf_array_skip(at, end, sizeof(struct perf_branch_entry) / sizeof(*at));
	at = at ? registers_parse(attr->sample_regs_user, at, end, stack) : NULL;
	if (!at || (attr->sample_stack_user && !copy_parse(at, end, stack)))
		return false;
	/* io_uring's workers have memory and user registers, but the registers are zero. */
	if (!has_memory || (!stack->registers[SOURCE_IP] && !stack->registers[SOURCE_SP])) {
		stack->flags |= SOURCE_STACK_NO_USER;
		stack->user_count = stack->copy_size = 0;
	}
	return true;
}

void perf_stack_parse(const struct perf_event_attr *attr, const uint64_t *at, const uint64_t *end,
		      struct source_stack *stack)
{
	*stack = (struct source_stack){ 0 };
	if (!stack_parse(attr, at, end, stack))
		*stack = (struct source_stack){ .flags = SOURCE_STACK_KERNEL_CUT };
}
