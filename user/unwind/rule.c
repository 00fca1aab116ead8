// SPDX-License-Identifier: MIT
#include "unwind/rule.h"

#include <dwarf.h>

#define OPERANDS_MAX 8
/* What a call keeps. The 32-bit convention adds SI and DI. */
#define KEPT_64 (REGISTER_BIT(SOURCE_BX) | REGISTER_BIT(SOURCE_BP) | 0xfU << (SOURCE_R8 + 4))
#define KEPT_32                                                                        \
	(REGISTER_BIT(SOURCE_BX) | REGISTER_BIT(SOURCE_BP) | REGISTER_BIT(SOURCE_SI) | \
	 REGISTER_BIT(SOURCE_DI))

struct evaluation {
	const struct rule *rule;
	const struct stack_memory *memory;
	const struct registers *registers;
	uint64_t cfa;
};

static enum rule_result memory_load(const struct evaluation *at, uint64_t address, uint64_t *value)
{
	return stack_memory_read(at->memory, address, value) ? RULE_DONE : RULE_PAST_COPY;
}

static enum rule_result register_add(const struct evaluation *at, uint8_t base, uint64_t offset,
				     uint64_t *value)
{
	*value = at->registers->values[base] + offset;
	return at->registers->known & REGISTER_BIT(base) ? RULE_DONE : RULE_FAILED;
}

static enum rule_result operands_combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		break;
	case DW_OP_minus:
		*left -= right;
		break;
	case DW_OP_mul:
		*left *= right;
		break;
	case DW_OP_and:
		*left &= right;
		break;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		break;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		break;
	default:
		return RULE_FAILED;
	}
	return RULE_DONE;
}

/* Knows what compilers, linkers and C libraries write. It has no branch, so it always ends. */
static enum rule_result expression_run(const struct evaluation *at, const struct value_rule *how,
				       uint64_t *value)
{
	uint64_t operands[OPERANDS_MAX + 1] = { 0 }, *top = operands;
	enum rule_result result = RULE_DONE;

	for (unsigned int i = 0; i < how->count && result == RULE_DONE; i++) {
		const struct rule_operation *operation = &at->rule->operations[how->first + i];
		uint8_t atom = operation->atom;

		if (top == operands + OPERANDS_MAX)
			return RULE_FAILED;
		if (atom == DW_OP_constu)
			*++top = operation->number;
		else if (atom == DW_OP_call_frame_cfa)
			*++top = at->cfa;
		else if (atom == DW_OP_bregx)
			result = register_add(at, operation->base, operation->number, ++top);
		else if (top == operands)
			return RULE_FAILED;
		else if (atom == DW_OP_plus_uconst)
			*top += operation->number;
		else if (atom == DW_OP_deref)
			result = memory_load(at, *top, top);
		else if (--top, atom != DW_OP_drop)
			result = operands_combine(atom, top, top[1]);
	}
	*value = *top;
	return result == RULE_DONE && top == operands ? RULE_FAILED : result;
}

static inline enum rule_result value_find(const struct evaluation *at, const struct value_rule *how,
					  uint64_t *value)
{
	uint64_t offset = (uint64_t)(int64_t)how->offset;
	enum rule_result result;

	if (how->kind == VALUE_AT_CFA)
		return memory_load(at, at->cfa + offset, value);
	if (how->kind == VALUE_REGISTER)
		return register_add(at, how->base, offset, value);
	result = expression_run(at, how, value);
	if (result == RULE_DONE && how->kind == VALUE_AT_EXPRESSION)
		result = memory_load(at, *value, value);
	return result;
}

static uint32_t registers_kept(const struct rule *rule, const struct stack_memory *memory)
{
	return (memory->word_size == sizeof(uint64_t) ? KEPT_64 : KEPT_32) & ~rule->changed;
}

static __attribute__((noinline)) enum rule_result
any_apply(const struct rule *rule, const struct stack_memory *memory, struct registers *registers)
{
	struct evaluation at = { rule, memory, registers, 0 };
	struct registers caller = *registers;
	enum rule_result result = value_find(&at, &rule->cfa, &caller.values[SOURCE_SP]);

	if (result != RULE_DONE)
		return result;
	at.cfa = caller.values[SOURCE_SP];
	caller.known &= registers_kept(rule, memory);
	caller.known |= REGISTER_BIT(SOURCE_SP);
	for (uint32_t left = rule->changed; left; left &= left - 1) {
		int number = __builtin_ctz(left);

		result = value_find(&at, &rule->values[number], &caller.values[number]);
		if (result == RULE_DONE)
			caller.known |= REGISTER_BIT(number);
		else if (number == SOURCE_IP || number == SOURCE_SP)
			return result;
	}
	*registers = caller;
	return RULE_DONE;
}

bool rule_is_simple(const struct rule *rule)
{
	for (uint32_t left = rule->changed; left; left &= left - 1)
		if (rule->values[__builtin_ctz(left)].kind != VALUE_AT_CFA)
			return false;
	return rule->cfa.kind == VALUE_REGISTER && rule->changed & REGISTER_BIT(SOURCE_IP) &&
	       !(rule->changed & REGISTER_BIT(SOURCE_SP));
}

static uint64_t offset_add(uint64_t address, const struct value_rule *how)
{
	return address + (uint64_t)(int64_t)how->offset;
}

/* In a simple rule no value depends on another, so they can be replaced where they are. */
enum rule_result rule_apply(const struct rule *rule, const struct stack_memory *memory,
			    struct registers *registers)
{
	const struct stack_memory copy = *memory;
	uint64_t *values = registers->values, cfa;
	uint32_t known;

	if (!rule->is_simple)
		return any_apply(rule, memory, registers);
	if (!(registers->known & REGISTER_BIT(rule->cfa.base)))
		return RULE_FAILED;
	cfa = offset_add(values[rule->cfa.base], &rule->cfa);
	if (!stack_memory_read(&copy, offset_add(cfa, &rule->values[SOURCE_IP]),
			       &values[SOURCE_IP]))
		return RULE_PAST_COPY;
	values[SOURCE_SP] = cfa;
	known = (registers->known & registers_kept(rule, &copy)) | rule->changed |
		REGISTER_BIT(SOURCE_SP);
	for (uint32_t left = rule->changed & ~REGISTER_BIT(SOURCE_IP); left; left &= left - 1) {
		int number = __builtin_ctz(left);

		if (!stack_memory_read(&copy, offset_add(cfa, &rule->values[number]),
				       &values[number]))
			known &= ~REGISTER_BIT(number);
	}
	registers->known = known;
	return RULE_DONE;
}
