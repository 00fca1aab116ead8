// SPDX-License-Identifier: MIT
#include "unwind/walk.h"

#include <string.h>

#define PAGE_BYTES 4096
#define INSTRUCTION_BYTES_MAX 15
#define BP_AND_SP (REGISTER_BIT(SOURCE_BP) | REGISTER_BIT(SOURCE_SP))

struct walk {
	const struct walk_input *input;
	struct walk_code *code;
	struct walk_result *result;
	struct stack_memory memory;
	struct registers registers;
	bool by_copy;
	bool interrupted; /* IP is that of an instruction, not a return address */
	bool on_chain; /* BP points at the frame from which the source read the address at link */
	uint32_t link;
	bool is_raised; /* if IP is a restorer's, it is one too high */
	bool is_planted; /* IP was put on the stack as a return address, but by no call */
	bool linked; /* the last step passed a link */
	bool skips, has_skipped; /* callers are missing before this frame, or before any */
};

/* Each step moves to the caller, or ends the walk and returns false. */
static bool walk_end(struct walk *walk, enum trace_stack_end end)
{
	walk->result->end =
		end == TRACE_STACK_WHOLE && walk->has_skipped ? TRACE_STACK_BROKEN : end;
	return false;
}

static bool walk_add(struct walk *walk, uint64_t address)
{
	struct walk_result *result = walk->result;

	if (result->count + walk->skips >= MIN(walk->input->limit, TRACE_MAX_FRAMES))
		return walk_end(walk, TRACE_STACK_TOO_DEEP);
	if (walk->skips)
		result->addresses[result->count++] = WALK_SKIPPED;
	result->addresses[result->count++] = address;
	walk->has_skipped |= walk->skips;
	walk->skips = false;
	return true;
}

static bool walk_knows(const struct walk *walk, uint32_t bits)
{
	return (walk->registers.known & bits) == bits;
}

/* Whether BP is known to point at no frame. */
static bool bp_is_astray(const struct walk *walk)
{
	const uint64_t *values = walk->registers.values;

	return walk_knows(walk, BP_AND_SP) && (values[SOURCE_BP] < values[SOURCE_SP] ||
					       values[SOURCE_BP] % walk->memory.word_size);
}

/* Takes BP for a frame pointer. failure is how the stack ends if it is none. */
static bool step_by_bp(struct walk *walk, enum trace_stack_end failure)
{
	const struct source_stack *stack = &walk->input->stack;
	struct registers *registers = &walk->registers;
	uint64_t bp = registers->values[SOURCE_BP], word_size = walk->memory.word_size;
	bool has_bp = walk_knows(walk, REGISTER_BIT(SOURCE_BP));
	bool has_link = walk->on_chain && walk->link < stack->user_count;

	if (has_link)
		registers->values[SOURCE_IP] = stack->user[walk->link++];
	else if (walk->on_chain && stack->flags & SOURCE_STACK_TOO_DEEP)
		return walk_end(walk, TRACE_STACK_TOO_DEEP);
	else if (!has_bp ||
		 !stack_memory_read(&walk->memory, bp + word_size, &registers->values[SOURCE_IP]))
		return walk_end(walk, failure);

	registers->known = REGISTER_BIT(SOURCE_IP);
	if (has_bp && stack_memory_read(&walk->memory, bp, &registers->values[SOURCE_BP])) {
		registers->values[SOURCE_SP] = bp + 2 * word_size;
		registers->known |= BP_AND_SP;
	}
	walk->interrupted = false;
	walk->linked = has_link;
	walk->is_raised = has_link && stack->flags & SOURCE_STACK_SIGNALS;
	return true;
}

/* Whether a return address may lie between SP and BP, so that BP may be a caller's. */
static bool bp_may_skip(struct walk *walk, uint64_t words_max)
{
	const uint64_t *values = walk->registers.values;
	uint64_t word, address = values[SOURCE_SP];

	for (; address < values[SOURCE_BP] && words_max--; address += walk->memory.word_size) {
		if (!stack_memory_read(&walk->memory, address, &word))
			break;
		if (walk->code->find(walk->code, word - 1, NULL) != CODE_NONE)
			return true;
	}
	return false;
}

static bool step_without_rule(struct walk *walk, enum code_kind kind)
{
	const uint64_t *values = walk->registers.values;
	bool may_skip = false;
	uint64_t top;

	if (walk->is_planted || bp_is_astray(walk))
		return walk_end(walk, TRACE_STACK_NO_RULE);
	if (walk->by_copy && !walk_knows(walk, BP_AND_SP))
		return walk_end(walk, TRACE_STACK_NO_RULE);
	if (walk->by_copy || (walk->interrupted && kind == CODE_FILE)) {
		may_skip = bp_may_skip(walk, UINT64_MAX);
	} else if (walk->interrupted) {
		/* A runtime that keeps frames lacks one only on the way into and out of a function. */
		bool pushed = stack_memory_read(&walk->memory, values[SOURCE_SP], &top) &&
			      top == values[SOURCE_BP];

		may_skip = bp_may_skip(walk, 1 + pushed);
	}
	if (may_skip && walk->by_copy && kind == CODE_FILE)
		return walk_end(walk, TRACE_STACK_NO_RULE);
	walk->skips = may_skip;
	return step_by_bp(walk, TRACE_STACK_NO_RULE);
}

/* Whether the chain's next address is that at which a signal came, plus one. */
static bool link_is_signal(const struct walk *walk, const struct rule *rule)
{
	const struct source_stack *stack = &walk->input->stack;

	return rule->is_signal && walk->linked && stack->flags & SOURCE_STACK_SIGNALS &&
	       walk->link < stack->user_count;
}

/* The chain goes on where the copy does not reach, unless the function has put BP to other use. */
static bool step_past_copy(struct walk *walk, const struct rule *rule)
{
	bool keeps_bp = rule->is_signal || !(rule->changed & REGISTER_BIT(SOURCE_BP));

	if (link_is_signal(walk, rule)) {
		walk->registers.values[SOURCE_IP] = walk->input->stack.user[walk->link++] - 1;
		walk->registers.known = REGISTER_BIT(SOURCE_IP);
		walk->interrupted = true;
		walk->linked = false;
		return true;
	}
	if (!walk->on_chain || !(rule->is_framed || keeps_bp) || bp_is_astray(walk))
		return walk_end(walk, TRACE_STACK_BROKEN);
	walk->skips = !rule->is_framed;
	return step_by_bp(walk, TRACE_STACK_BROKEN);
}

static bool step_by_rule(struct walk *walk, const struct rule *rule)
{
	const uint64_t *values = walk->registers.values;
	uint64_t sp = values[SOURCE_SP], bp = values[SOURCE_BP];
	enum rule_result result = rule_apply(rule, &walk->memory, &walk->registers);

	if (result != RULE_DONE && !walk->by_copy)
		return step_past_copy(walk, rule);
	if (result != RULE_DONE)
		return walk_end(walk, result == RULE_PAST_COPY ? TRACE_STACK_COPY_ENDED :
								 TRACE_STACK_NO_RULE);
	/* A handler may have a stack of its own, and vfork() keeps its caller in a register. */
	if (!rule->is_signal && values[SOURCE_SP] < sp + !walk->interrupted)
		return walk_end(walk, TRACE_STACK_BROKEN);
	walk->link += rule->is_framed || link_is_signal(walk, rule);
	if (!rule->is_framed &&
	    (!walk_knows(walk, BP_AND_SP) || values[SOURCE_BP] != bp || bp_is_astray(walk)))
		walk->on_chain = false;
	walk->linked = rule->is_framed && walk->on_chain;
	walk->interrupted = rule->is_signal;
	return true;
}

/*
 * A frame's address is inside its call. A signal handler, though, returns to the first instruction
 * of a restorer that never called it, and whose rule may or may not cover the byte before.
 * makecontext() plants such an address too, and leaves the frame pointer of another stack in BP.
 */
static enum code_kind frame_find(struct walk *walk, uint64_t *address, const struct rule **rule)
{
	uint64_t ip = walk->registers.values[SOURCE_IP];
	const struct rule *restorer = NULL;
	struct walk_code *code = walk->code;
	enum code_kind kind, next;

	*address = ip - !walk->interrupted;
	kind = *address ? code->find(code, *address, rule) : CODE_NONE;
	if (kind != CODE_FILE || walk->interrupted || walk->is_raised)
		return kind;
	if (*rule) {
		if ((*rule)->is_signal && code->find(code, ip, NULL) != CODE_NONE)
			*address = ip;
		return kind;
	}
	next = code->find(code, ip, &restorer);
	walk->is_planted = restorer && !restorer->is_signal;
	if (restorer && restorer->is_signal) {
		*address = ip;
		*rule = restorer;
	}
	return next == CODE_LATER ? next : kind;
}

static bool walk_step(struct walk *walk, bool is_caller)
{
	const struct rule *rule = NULL;
	uint64_t address;
	enum code_kind kind = frame_find(walk, &address, &rule);

	if (kind == CODE_NONE || kind == CODE_LATER)
		return walk_end(walk, kind == CODE_NONE ? TRACE_STACK_BROKEN : TRACE_STACK_PENDING);
	/* A return probe puts the start of a page in the caller's place. Any code may lie before. */
	if (!rule && !walk->interrupted && !((address + 1) % PAGE_BYTES))
		return walk_end(walk, TRACE_STACK_BROKEN);
	walk->is_raised = false;
	if (is_caller && !walk_add(walk, address))
		return false;
	if (!rule)
		return step_without_rule(walk, kind);
	if (rule->is_first || (rule->is_start_up && !walk->by_copy))
		return walk_end(walk, TRACE_STACK_WHOLE);
	return step_by_rule(walk, rule);
}

/* The branch records have the calls themselves, so the rules only tell where a thread began. */
static void calls_walk(struct walk *walk)
{
	const struct source_stack *stack = &walk->input->stack;
	uint64_t address = walk->registers.values[SOURCE_IP];

	for (uint32_t i = 0;; address = stack->user[i++] - 1) {
		const struct rule *rule = NULL;
		enum code_kind kind = walk->code->find(walk->code, address, &rule);

		if (kind == CODE_NONE || kind == CODE_LATER)
			walk_end(walk,
				 kind == CODE_NONE ? TRACE_STACK_BROKEN : TRACE_STACK_PENDING);
		else if ((i || walk->input->in_kernel) && !walk_add(walk, address))
			return;
		else if (rule && (rule->is_first || rule->is_start_up))
			walk_end(walk, TRACE_STACK_WHOLE);
		else if (i == stack->user_count)
			walk_end(walk, TRACE_STACK_RECORDS_ENDED);
		else
			continue;
		return;
	}
}

/* Whether the registers are from just after a call at this address, as those of PEBS may be. */
static bool walk_is_in_call(const struct walk *walk, uint64_t address)
{
	uint64_t top;

	return stack_memory_read(&walk->memory, walk->memory.start, &top) &&
	       top - address - 1 < INSTRUCTION_BYTES_MAX;
}

/*
 * A late stack is the sample's too if both are in one function, with its frame in one place. Then
 * it makes no difference which of the two moments the registers are of.
 */
static bool late_check(struct walk *walk)
{
	uint64_t origin = walk->registers.values[SOURCE_IP];
	uint64_t address = origin - (uint64_t)(int64_t)walk->input->stack.skid;
	const struct rule *rule = NULL;
	struct walk_code *code = walk->code;
	struct value_rule frame;

	if (address == origin)
		return true;
	if (code->find(code, address, &rule) == CODE_LATER)
		return walk_end(walk, TRACE_STACK_PENDING);
	if (!rule || !code->joins(code, address, origin))
		return walk_end(walk, TRACE_STACK_SKID);
	if (walk->input->stack.flags & SOURCE_STACK_CALLS)
		return true;
	frame = rule->cfa;
	if (code->find(code, origin, &rule) == CODE_LATER)
		return walk_end(walk, TRACE_STACK_PENDING);
	if (!rule || memcmp(&frame, &rule->cfa, sizeof(frame)) != 0 ||
	    (!rule->is_framed && walk_is_in_call(walk, address)))
		return walk_end(walk, TRACE_STACK_SKID);
	return true;
}

void walk_run(const struct walk_input *input, struct walk_code *code, struct walk_result *result)
{
	const struct source_stack *stack = &input->stack;
	bool denied = stack->flags & SOURCE_STACK_DENIED, by_copy = input->by_copy && !denied;
	bool is_narrow = stack->flags & SOURCE_STACK_32_BIT;
	struct walk walk = {
		.input = input,
		.code = code,
		.result = result,
		.by_copy = by_copy,
		.interrupted = true,
		.on_chain = !by_copy,
		.registers.known = by_copy ? REGISTER_BIT(SOURCE_REGISTERS) - 1 :
					     REGISTER_BIT(SOURCE_IP) | BP_AND_SP,
	};

	for (size_t i = 0; i < SOURCE_REGISTERS; i++)
		walk.registers.values[i] =
			stack->registers[i] & (is_narrow ? UINT32_MAX : UINT64_MAX);
	walk.memory = (struct stack_memory){
		.bytes = stack->copy,
		.start = walk.registers.values[SOURCE_SP],
		.size = stack->copy_size,
		.word_size = is_narrow ? sizeof(uint32_t) : sizeof(uint64_t),
	};
	result->count = 0;
	if (stack->flags & SOURCE_STACK_LATE && !late_check(&walk))
		return;
	if (stack->flags & SOURCE_STACK_CALLS) {
		calls_walk(&walk);
		return;
	}
	for (bool is_caller = input->in_kernel; walk_step(&walk, is_caller);)
		is_caller = true;
	if (denied && result->end != TRACE_STACK_WHOLE && result->end != TRACE_STACK_PENDING)
		result->end = TRACE_STACK_DENIED;
}
