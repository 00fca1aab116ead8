/* SPDX-License-Identifier: MIT */
/* The collector's end of itt_channel.h. What a client writes is checked as any input is. */
#ifndef SEP_JIT_ITT_H
#define SEP_JIT_ITT_H

#include "jit/itt_offer.h"
#include "jit/itt_pauses.h"
#include "jit/process.h"

#define ITT_MAX_CLIENTS 1024 /* at once */

struct itt;

struct error *itt_create(struct jit_processes *processes, const struct itt_offer *offer,
			 struct itt **itt);
/* NULL is allowed. */
void itt_destroy(struct itt *itt);

/* Looks at a file that a process has mapped, which may be its ring. */
void itt_see_mapping(struct itt *itt, uint32_t pid, const char *path);
/* Takes new clients, and all records from before the watermark. It never waits. */
void itt_advance(struct itt *itt, uint64_t watermark_ns);
void itt_store_pauses(struct itt *itt, uint64_t watermark_ns);
/* Ends the open tasks and pause. */
void itt_finish(struct itt *itt, uint64_t end_ns);

const struct itt_pauses *itt_pauses(const struct itt *itt);

#endif
