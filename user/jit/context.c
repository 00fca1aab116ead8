// SPDX-License-Identifier: MIT
#include "jit/context.h"

#include "util/text.h"

static const char *trouble_remedy(enum jit_trouble trouble)
{
	switch (trouble) {
	case JIT_UNREADABLE:
		return "Make the file readable, or record as its owner.";
	case JIT_NOT_A_FILE:
	case JIT_NOT_OWN:
		return "Remove it, and start the program again.";
	case JIT_REMOTE:
		return "Have the runtime write it to a local file system.";
	case JIT_SNAPSHOT:
		return "Prefer a jitdump, or have the map written more often: see docs/jit.md.";
	case JIT_STALE:
		return "Have the runtime write a new one: see docs/jit.md.";
	case JIT_SHARED:
		return "Give each container a /tmp of its own.";
	case JIT_TOO_MANY_FILES:
	case JIT_TOO_MANY_ENDED:
	case JIT_TOO_MANY_NAMES:
	case JIT_ITT_TOO_MANY_CLIENTS:
		return "Record fewer processes, or for a shorter time.";
	case JIT_ITT_LOST:
	case JIT_ITT_TOO_MANY_TASKS:
		return "Mark fewer and longer tasks.";
	default:
		return "";
	}
}

void jit_note(struct jit_context *context, enum jit_trouble trouble, const char *format, ...)
{
	CLEANUP_FREE char *text = NULL;
	va_list arguments;

	if (context->noted & 1U << trouble)
		return;
	context->noted |= 1U << trouble;
	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	trace_write_note(context->writer,
			 &(struct trace_note){ TRACE_NOTE_OTHER, text, trouble_remedy(trouble) });
}

void jit_add(struct jit_context *context, struct jit_code *code, const struct jit_record *record,
	     uint64_t earliest_ns, uint64_t latest_ns)
{
	size_t before = code->bytes;

	if (context->name_bytes >= JIT_MAX_MEMORY) {
		jit_note(context, JIT_TOO_MANY_NAMES,
			 "the names of JIT code passed the limit of %s, and later ones are missing",
			 text_bytes(JIT_MAX_MEMORY).text);
		jit_code_miss(code, record->time_ns ?: earliest_ns);
		return;
	}
	jit_code_add(code, record, earliest_ns, latest_ns);
	context->name_bytes += code->bytes - before;
}
