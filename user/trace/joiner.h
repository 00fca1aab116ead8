/* SPDX-License-Identifier: MIT */
/*
 * Joins pending stacks with their later parts. It notes where the blocks of either kind are, and
 * when all are known, reads them again, a bounded number at a time.
 */
#ifndef SEP_TRACE_JOINER_H
#define SEP_TRACE_JOINER_H

#include "trace/reader.h"
#include "trace/shelf.h"
#include "trace/stack_decoder.h"

struct joiner;

/* Before anything is read from fd. */
struct joiner *joiner_create(int fd, const char *path, ZSTD_DCtx *zstd,
			     const struct trace_visitor *visitors, size_t nr_visitors);
void joiner_destroy(struct joiner *joiner);

/* A block of samples or of later stacks, which has tickets; stacks is what it decoded to. */
void joiner_hold(struct joiner *joiner, const struct block *block,
		 const struct stack_decoder *stacks);
/* Shows the visitors the samples of all the blocks that are held. */
struct error *joiner_deliver(struct joiner *joiner);

/* Shows samples, and waits apart from them, to every visitor that wants them. */
void samples_deliver(const struct trace_visitor *visitors, size_t nr_visitors,
		     const struct trace_sample *samples, size_t count, bool may_have_waits);

#endif
