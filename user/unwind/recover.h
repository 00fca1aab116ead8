/* SPDX-License-Identifier: MIT */
/* Finishes the pending stacks of a trace from the spool that its killed collector left. */
#ifndef SEP_UNWIND_RECOVER_H
#define SEP_UNWIND_RECOVER_H

#include "symbols/elf.h"
#include "trace/model.h"

struct recovery {
	void *context;
	/* Whether the trace has a stack with this ticket that is still pending. */
	bool (*is_pending)(void *context, uint64_t ticket);
	/*
	 * The file of one of the trace's modules, if it is found and is that very content. Asked once
	 * for each. The reader is used until the next call of any of these three.
	 */
	bool (*module_open)(void *context, uint32_t module, struct elf_reader *reader);
	/* For trace_write_later_stack(). The mappings last until spool_recover() returns. */
	void (*stack)(void *context, uint64_t ticket, const struct trace_stack *stack);
};

/*
 * start_ns is the session's. Without a spool of that recording there is nothing to do, and no
 * error; a damaged one is read up to the damage.
 */
struct error *spool_recover(const char *trace_path, uint64_t start_ns,
			    const struct recovery *recovery);

/* Removes that recording's spool, if there is one. Call it once the stacks are safely written. */
void spool_remove(const char *trace_path, uint64_t start_ns);

#endif
