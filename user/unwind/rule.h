/* SPDX-License-Identifier: MIT */
/* How to get from the registers at one instruction to those of its caller. */
#ifndef SEP_UNWIND_RULE_H
#define SEP_UNWIND_RULE_H

#include <string.h>

#include "collect/source.h"

#define REGISTER_BIT(number) (1U << (number))
#define RULE_OPERATIONS_MAX 128

enum value_kind {
	VALUE_SAME, /* the function left the register alone */
	VALUE_AT_CFA, /* in memory, at offset from the canonical frame address */
	VALUE_REGISTER, /* base plus offset */
	VALUE_AT_EXPRESSION,
	VALUE_EXPRESSION,
};

struct value_rule {
	uint8_t kind; /* enum value_kind */
	uint8_t base;
	uint8_t first, count; /* of the rule's operations */
	int32_t offset;
};

/* As in DWARF, but every constant is DW_OP_constu and every register DW_OP_bregx. */
struct rule_operation {
	uint64_t number;
	uint8_t atom, base;
};

/* Registers have the numbers of enum source_register, also for 32-bit code. */
struct rule {
	bool is_first; /* the function has no caller, and the rest means nothing */
	bool is_start_up; /* the C library's caller of main(), or of a thread's function */
	bool is_signal; /* the caller did not call, but was interrupted */
	bool is_framed; /* BP points at the caller's BP, and the return address follows it */
	bool is_simple; /* as rule_is_simple() says; false is always right */
	uint32_t changed; /* a bit for each value that is not VALUE_SAME */
	uint32_t operation_count;
	struct value_rule cfa, values[SOURCE_REGISTERS];
	struct rule_operation operations[RULE_OPERATIONS_MAX]; /* only those in use are kept */
};

static inline size_t rule_size(const struct rule *rule)
{
	return offsetof(struct rule, operations) +
	       rule->operation_count * sizeof(*rule->operations);
}

struct registers {
	uint32_t known; /* a bit for each */
	uint64_t values[SOURCE_REGISTERS];
};

struct stack_memory {
	const uint8_t *bytes;
	uint64_t start;
	uint32_t size;
	uint32_t word_size;
};

enum rule_result {
	RULE_DONE,
	RULE_PAST_COPY, /* it needs memory that was not copied */
	RULE_FAILED,
};

static inline bool stack_memory_read(const struct stack_memory *memory, uint64_t address,
				     uint64_t *word)
{
	uint64_t offset = address - memory->start;
	uint32_t narrow;

	if (offset >= memory->size || memory->size - offset < memory->word_size)
		return false;
	if (memory->word_size == sizeof(*word)) {
		memcpy(word, memory->bytes + offset, sizeof(*word));
	} else {
		memcpy(&narrow, memory->bytes + offset, sizeof(narrow));
		*word = narrow;
	}
	return true;
}

/* Whether the frame lies at a register plus an offset, and holds IP and all else that changed. */
bool rule_is_simple(const struct rule *rule);

/* Leaves the caller's registers, with IP and SP known; or changes nothing. */
enum rule_result rule_apply(const struct rule *rule, const struct stack_memory *memory,
			    struct registers *registers);

#endif
