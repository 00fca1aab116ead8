/* SPDX-License-Identifier: MIT */
/*
 * Which code a process had at which address, and from when; and which of it was sampled.
 *
 * Names and samples come in either order. A function is handed over, once, when both are there. It
 * has no end in time: of two that claim an address, the trace's reader takes the later.
 */
#ifndef SEP_JIT_CODE_H
#define SEP_JIT_CODE_H

#include "jit/parser.h"
#include "trace/model.h"
#include "util/u64map.h"
#include "util/vec.h"

struct jit_entry;

/* A table that names a process's code: its own, or an ancestor's as it was at the fork. */
struct jit_origin {
	const struct jit_code *code;
	uint64_t until_ns;
	size_t checked; /* of its entries, against the samples */
	uint64_t missed_ns; /* as last handed over */
};

/* It must stay in place, and outlive those that inherit from it. */
struct jit_code {
	uint64_t process;
	uint64_t forked_ns; /* 0 if it inherits nothing */
	VEC(struct jit_origin) origins; /* its own first */

	VEC(struct jit_entry *) entries;
	struct u64map by_page, by_id;
	size_t bytes; /* of memory for those three, roughly */
	bool reuses_addresses;
	uint64_t missed_ns; /* when records were last missed; 0 for never */
	size_t entries_at_miss;

	struct u64map sampled; /* by page, a bit for each address */
	size_t sampled_count;
	VEC(uint64_t) unchecked; /* addresses */
	struct u64map handed_over; /* entries */
};

/* parent may be NULL. */
void jit_code_init(struct jit_code *code, uint64_t process, const struct jit_code *parent,
		   uint64_t forked_ns);
void jit_code_free(struct jit_code *code);

/* A record without a time was written between earliest_ns and latest_ns. Its range is sane. */
void jit_code_add(struct jit_code *code, const struct jit_record *record, uint64_t earliest_ns,
		  uint64_t latest_ns);
/* Records were missed from this time on. A process that reuses addresses loses its older names. */
void jit_code_miss(struct jit_code *code, uint64_t time_ns);
void jit_code_sample(struct jit_code *code, uint64_t address);

typedef void jit_code_store(void *context, const struct trace_jit_code *code);

/* Hands over the sampled functions that are new. */
void jit_code_flush(struct jit_code *code, jit_code_store *store, void *context);

#endif
