/* SPDX-License-Identifier: MIT */
/* The names that a recording has found, kept to be stated again in each file that needs them. */
#ifndef SEP_COLLECT_LEXICON_H
#define SEP_COLLECT_LEXICON_H

#include "trace/writer.h"
#include "util/u64map.h"

/* Names are grouped by topic: a module's id, a process for its JIT code, or this for the rest. */
#define TOPIC_GENERAL 0
#define TOPIC_PROCESS (UINT64_C(1) << 63)

/* All zeros is an empty one. */
struct lexicon {
	struct u64map topics;
};

uint64_t name_topic(const struct trace_name *name);

/* Copies the name. False if it is known already. */
bool lexicon_add(struct lexicon *lexicon, const struct trace_name *name);
/* Notes the pid of a process's topic. */
void lexicon_set_pid(struct lexicon *lexicon, uint64_t topic, uint32_t pid);
void lexicon_write(const struct lexicon *lexicon, uint64_t topic, struct trace_writer *writer);

/* Forgets the files and processes that are not among used, and that cannot be sampled again. */
void lexicon_prune(struct lexicon *lexicon, const struct u64map *used,
		   bool (*lives)(void *context, uint64_t process, uint32_t pid), void *context);
void lexicon_free(struct lexicon *lexicon);

#endif
