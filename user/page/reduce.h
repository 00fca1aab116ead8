/* SPDX-License-Identifier: MIT */
/* Makes a page's content smaller by pooling what is rare. No sample is dropped. */
#ifndef SEP_PAGE_REDUCE_H
#define SEP_PAGE_REDUCE_H

#include "page/content.h"

/*
 * Pools the call paths, functions and lines with fewer than least samples, and threads and processes
 * too if there are very many. A heavy sample or long wait counts as several. A stack keeps its
 * common outer frames and its sampled function, with "[pruned]" between them; the content's
 * reduction gets what that takes from each function's total. The cells then need a merge.
 */
void page_reduce(struct page_content *content, uint64_t least);

#endif
