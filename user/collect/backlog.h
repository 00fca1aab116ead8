/* SPDX-License-Identifier: MIT */
/* The stacks that wait to be unwound: their memory in the spool, and their mappings here. */
#ifndef SEP_COLLECT_BACKLOG_H
#define SEP_COLLECT_BACKLOG_H

#include "collect/space.h"
#include "unwind/spool.h"

/* Whose stack it is. */
struct stack_owner {
	const struct space *space;
	uint64_t process_id, time_ns;
	uint32_t pid;
};

struct held_stack;

struct waiting_stack {
	struct stack_owner owner; /* with a space that is the backlog's own */
	uint64_t place; /* in the spool; 0 once it is finished */
	uint64_t ticket;
	const struct image *awaited;
	struct held_stack *held; /* with a reference, if the rest goes there and not to the trace */
};

struct backlog {
	struct spool *spool;
	VEC(struct waiting_stack) stacks; /* by ticket */
	struct u64map copies; /* of spaces, by the original's address, since the last sweep */
	uint64_t last_ticket;
};

/* Returns the ticket, or 0 if there is no room. written is as in a spool_stack. */
uint64_t backlog_add(struct backlog *backlog, const struct stack_owner *owner,
		     const struct walk_input *input, uint32_t written, const struct image *awaited);
/* Drops the finished stacks. Call it also between any change to a space and the next addition. */
void backlog_sweep(struct backlog *backlog);
/* Removes the spool. */
void backlog_free(struct backlog *backlog);

#endif
