// SPDX-License-Identifier: MIT
/* A mapped file's unwinding rules, applied to a stack that holds the file's own bytes. */
#include "fuzz.h"
#include "unwind/cfi.h"
#include "unwind/rule.h"

#define OFFSET_STEP 8
#define STACK_START 0x7000

/* The short way for a simple rule gives what the long one does. */
static void ways_compare(const struct rule *rule, const struct stack_memory *stack,
			 struct registers registers)
{
	struct registers others = registers;
	struct rule any;

	memcpy(&any, rule, rule_size(rule));
	any.is_simple = false;
	assert(rule_apply(rule, stack, &registers) == rule_apply(&any, stack, &others));
	assert(registers.known == others.known);
	for (size_t i = 0; i < SOURCE_REGISTERS; i++)
		assert(!(registers.known & REGISTER_BIT(i)) ||
		       registers.values[i] == others.values[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct stack_memory stack = { data, STACK_START, (uint32_t)size, sizeof(uint64_t) };
	struct elf_reader reader = elf_reader_of_memory(data, size);
	struct cfi *cfi = cfi_load(&reader, "");

	for (uint64_t offset = 0; offset < size; offset += OFFSET_STEP) {
		struct registers registers = { .known = REGISTER_BIT(SOURCE_REGISTERS) - 1 };
		const struct rule *rule = cfi_rule(cfi, offset);

		if (!rule || rule->is_first)
			continue;
		assert(rule->operation_count <= RULE_OPERATIONS_MAX);
		for (size_t i = 0; i < SOURCE_REGISTERS; i++)
			registers.values[i] = STACK_START + offset;
		ways_compare(rule, &stack, registers);
	}
	cfi_destroy(cfi);
	return 0;
}
