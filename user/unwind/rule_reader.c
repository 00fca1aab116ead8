// SPDX-License-Identifier: MIT
#include "unwind/rule_reader.h"

#include <dwarf.h>
#include <string.h>

/* By their DWARF numbers. The last is the return address. */
static const uint8_t i386_registers[] = {
	SOURCE_AX, SOURCE_CX, SOURCE_DX, SOURCE_BX, SOURCE_SP,
	SOURCE_BP, SOURCE_SI, SOURCE_DI, SOURCE_IP,
};

struct reading {
	struct rule *rule;
	bool is_i386;
};

/* False past the registers that a sample has. */
static bool register_translate(const struct reading *reading, uint64_t number, uint8_t *source)
{
	if (number >= (reading->is_i386 ? ARRAY_SIZE(i386_registers) : SOURCE_REGISTERS))
		return false;
	*source = reading->is_i386 ? i386_registers[number] : (uint8_t)number;
	return true;
}

static bool operation_translate(const struct reading *reading, const Dwarf_Op *op,
				struct rule_operation *out)
{
	out->atom = op->atom;
	out->number = op->number;
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		out->number = op->atom - DW_OP_lit0;
		out->atom = DW_OP_constu;
		return true;
	case DW_OP_const1u ... DW_OP_consts:
		out->atom = DW_OP_constu;
		return true;
	case DW_OP_breg0 ... DW_OP_breg31:
		out->atom = DW_OP_bregx;
		return register_translate(reading, op->atom - DW_OP_breg0, &out->base);
	case DW_OP_bregx:
		out->number = op->number2;
		return register_translate(reading, op->number, &out->base);
	default:
		return true;
	}
}

static bool expression_translate(const struct reading *reading, const Dwarf_Op *ops, size_t count,
				 enum value_kind kind, struct value_rule *value)
{
	struct rule *rule = reading->rule;

	if (count > RULE_OPERATIONS_MAX - rule->operation_count)
		return false;
	*value = (struct value_rule){
		.kind = (uint8_t)kind,
		.first = (uint8_t)rule->operation_count,
		.count = (uint8_t)count,
	};
	for (size_t i = 0; i < count; i++)
		if (!operation_translate(reading, &ops[i],
					 &rule->operations[rule->operation_count++]))
			return false;
	return true;
}

static bool offset_set(struct value_rule *value, enum value_kind kind, uint64_t offset)
{
	value->kind = (uint8_t)kind;
	value->offset = (int32_t)offset;
	return value->offset == (int64_t)offset;
}

static bool cfa_read(const struct reading *reading, Dwarf_Frame *frame)
{
	struct value_rule *cfa = &reading->rule->cfa;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) || !count)
		return false;
	if (count == 1 && ops->atom == DW_OP_bregx)
		return register_translate(reading, ops->number, &cfa->base) &&
		       offset_set(cfa, VALUE_REGISTER, ops->number2);
	return expression_translate(reading, ops, count, VALUE_EXPRESSION, cfa);
}

static bool value_translate(const struct reading *reading, const Dwarf_Op *ops, size_t count,
			    struct value_rule *value)
{
	if (count == 1 && ops->atom == DW_OP_regx) {
		value->kind = VALUE_REGISTER;
		return register_translate(reading, ops->number, &value->base);
	}
	if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst)
		return offset_set(value, VALUE_AT_CFA, ops[1].number);
	if (ops[count - 1].atom == DW_OP_stack_value)
		return expression_translate(reading, ops, count - 1, VALUE_EXPRESSION, value);
	return expression_translate(reading, ops, count, VALUE_AT_EXPRESSION, value);
}

/* In an epilogue, compilers go on describing a register that has been popped as saved. */
static bool value_is_popped(const struct rule *rule, const struct value_rule *value)
{
	return value->kind == VALUE_AT_CFA && rule->cfa.kind == VALUE_REGISTER &&
	       rule->cfa.base == SOURCE_SP && (int64_t)rule->cfa.offset + value->offset < 0;
}

static bool value_read(const struct reading *reading, Dwarf_Frame *frame, int number,
		       uint8_t source)
{
	struct rule *rule = reading->rule;
	struct value_rule *value = &rule->values[source];
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return false;
	/* Some versions of libdw call BX undefined by default, so only IP is taken at its word. */
	if (!count) {
		rule->is_first = source == SOURCE_IP && ops;
		return source != SOURCE_IP || ops;
	}
	if (source == SOURCE_SP && count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
	    ops[1].atom == DW_OP_stack_value)
		return true;
	if (!value_translate(reading, ops, count, value))
		return false;
	if (source != SOURCE_IP && value_is_popped(rule, value))
		*value = (struct value_rule){ .kind = VALUE_SAME };
	else
		rule->changed |= REGISTER_BIT(source);
	return true;
}

static bool rule_is_framed(const struct rule *rule, int32_t word_size)
{
	const struct value_rule *bp = &rule->values[SOURCE_BP];
	const struct rule_operation *last;

	if (bp->kind == VALUE_AT_CFA)
		return rule->cfa.kind == VALUE_REGISTER && rule->cfa.base == SOURCE_BP &&
		       rule->cfa.offset == 2 * word_size && bp->offset == -2 * word_size;
	if (bp->kind != VALUE_AT_EXPRESSION)
		return false;
	/* A function that aligns its stack repeats the return address in the usual place. */
	last = &rule->operations[bp->first + bp->count - 1];
	return last->atom == DW_OP_bregx && last->base == SOURCE_BP && !last->number;
}

bool rule_read(Dwarf_CFI *table, bool is_i386, uint64_t address, struct rule *rule)
{
	const struct reading reading = { rule, is_i386 };
	CLEANUP_FREE Dwarf_Frame *frame = NULL;
	uint8_t source;
	int column;

	memset(rule, 0, sizeof(*rule));
	if (!table || dwarf_cfi_addrframe(table, address, &frame))
		return false;
	column = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal);
	if (!register_translate(&reading, (uint64_t)column, &source) || source != SOURCE_IP ||
	    !cfa_read(&reading, frame))
		return false;
	for (int number = 0; register_translate(&reading, (uint64_t)number, &source); number++)
		if (!value_read(&reading, frame, number, source))
			return false;
	rule->is_framed = rule_is_framed(rule, is_i386 ? sizeof(uint32_t) : sizeof(uint64_t));
	return true;
}
