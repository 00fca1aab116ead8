// SPDX-License-Identifier: MIT
#include "analyze/stack_ends.h"

#define END(word, reason)                       \
	{                                       \
		word, "[cut: " word "]", reason \
	}

const struct stack_end_text stack_end_texts[NR_STACK_ENDS] = {
	[TRACE_STACK_TOO_DEEP] = END("too-deep", "there were more frames than are recorded"),
	[TRACE_STACK_BROKEN] = END("broken", "a frame pointer or return address led nowhere"),
	[TRACE_STACK_NO_RULE] = END("no-rule", "some code has no readable unwinding information"),
	[TRACE_STACK_COPY_ENDED] = END("copy-ended", "a caller lay past the copy of the stack"),
	[TRACE_STACK_DENIED] = END("denied", "the user who recorded may not read that memory"),
	[TRACE_STACK_PENDING] = END("pending", "the collector had not finished unwinding"),
	[TRACE_STACK_RECORDS_ENDED] =
		END("records-ended", "the CPU's branch records held no further call"),
	[TRACE_STACK_SKID] =
		END("skid", "the interrupt came in another function than the precise address"),
	[STACK_END_UNKNOWN] = END("unknown", "the trace gives no reason that this sep knows"),
};

const char *stack_end_remedy(size_t end, enum trace_stacks method)
{
	switch (end) {
	case TRACE_STACK_TOO_DEEP:
		return "The innermost frames are kept. Look for deep recursion with --callers.";
	case TRACE_STACK_BROKEN:
		if (method == TRACE_STACKS_DWARF)
			return "If the code keeps frame pointers, record with -g.";
		return "Record with --stacks dwarf, or build with -fno-omit-frame-pointer.";
	case TRACE_STACK_NO_RULE:
		return "Build it with -fasynchronous-unwind-tables. If it keeps frame pointers, as "
		       "JIT code may, record with -g.";
	case TRACE_STACK_COPY_ENDED:
		return "Record with a larger --stack-size.";
	case TRACE_STACK_DENIED:
		return "Record as the program's user or with CAP_PERFMON, or use -g.";
	case TRACE_STACK_PENDING:
		return "Once sep record has ended, run sep seal on the trace where it was recorded.";
	case TRACE_STACK_RECORDS_ENDED:
		return "They hold only the innermost calls made while recording. For whole stacks, "
		       "record with -g or --stacks dwarf.";
	case TRACE_STACK_SKID:
		return "The callers would have been another function's. Without :p, every sample "
		       "has its own.";
	default:
		return "";
	}
}

uint64_t stack_ends_sum(const struct stack_ends *ends)
{
	uint64_t sum = 0;

	for (size_t end = 0; end < NR_STACK_ENDS; end++)
		sum += ends->samples[end];
	return sum;
}
