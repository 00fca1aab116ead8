/* SPDX-License-Identifier: MIT */
/* Debug files from the servers in DEBUGINFOD_URLS. Only one thread at a time may fetch. */
#ifndef SEP_SYMBOLS_DEBUGINFOD_H
#define SEP_SYMBOLS_DEBUGINFOD_H

#include <stdatomic.h>

#include "symbols/debug_file.h"

/* Whether the user has named a server. */
bool fetch_is_enabled(void);

/*
 * Blocks until a build's files are in the cache, or cannot be had, or a second or so after *stop
 * (which may be NULL) is set. After a server has stalled once, no more is asked.
 */
void fetch_debug_files(const struct elf_identity *identity, const atomic_bool *stop,
		       struct fetched *fetched);
void fetched_free(struct fetched *fetched);

#endif
