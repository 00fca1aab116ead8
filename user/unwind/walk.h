/* SPDX-License-Identifier: MIT */
/* Finds the callers in user mode, from what a source found of a stack. docs/stacks.md says how. */
#ifndef SEP_UNWIND_WALK_H
#define SEP_UNWIND_WALK_H

#include "trace/model.h"
#include "unwind/rule.h"

/* In place of an address: one or more callers are missing here. */
#define WALK_SKIPPED 0

enum code_kind {
	CODE_NONE,
	CODE_ANONYMOUS,
	CODE_FILE,
	CODE_LATER, /* its rule cannot be had just now */
};

/* The process, as it was at the sample. */
struct walk_code {
	/* Sets *rule, to NULL if there is none. Without rule it is never CODE_LATER. */
	enum code_kind (*find)(struct walk_code *code, uint64_t address, const struct rule **rule);
	/* Whether another address lies in the same function as one whose rule has been found. */
	bool (*joins)(struct walk_code *code, uint64_t address, uint64_t other);
};

struct walk_input {
	struct source_stack stack; /* its kernel part is not looked at */
	bool by_copy; /* the stack has all registers and no chain of frame pointers */
	bool in_kernel; /* so the user's IP is the first caller */
	uint32_t limit; /* of callers */
};

/* Each address is in executable memory, or is WALK_SKIPPED. */
struct walk_result {
	enum trace_stack_end
		end; /* pending after CODE_LATER: another walk starts in the same way */
	uint32_t count;
	uint64_t addresses[TRACE_MAX_FRAMES];
};

void walk_run(const struct walk_input *input, struct walk_code *code, struct walk_result *result);

#endif
