/* SPDX-License-Identifier: MIT */
/* What a page holds of a trace, gathered in one reading. */
#ifndef SEP_PAGE_CONTENT_H
#define SEP_PAGE_CONTENT_H

#include "analyze/filter.h"
#include "page/cells.h"
#include "page/stacks.h"

#define PAGE_ALL_EVENTS UINT32_MAX

struct page_request {
	struct names *names; /* finished */
	struct filter *filter; /* or NULL */
	uint64_t start_ns; /* what the axis counts from */
	uint32_t event; /* the one whose samples are kept; waits always are */
	bool inlined, has_stacks;
};

/* A thread, for as long as it stays in one process and container. */
struct page_thread {
	uint32_t process; /* an index */
	uint64_t first_ns, last_ns; /* when it was seen, on the axis */
};

struct page_traffic {
	uint64_t start_ns, end_ns; /* on the axis */
	uint32_t socket;
	double total_mb_s, read_mb_s;
};

/* Part of a function's total that lies in pruned stacks. */
struct hidden_total {
	uint32_t function;
	uint8_t event;
	struct amount amount;
};

/* What was given up to make the page fit. See reduce.h. */
struct reduction {
	uint64_t least; /* samples; 0 if nothing was */
	bool stacks, functions, lines, tasks;
	VEC(struct hidden_total) hidden;
};

/* Set the request and the cells' axis, leave the rest zero, and read the trace with the visitor. */
struct page_content {
	struct page_request request;
	struct cells cells;
	struct page_stacks stacks;
	/* The names of both are in their rows' tasks. A thread's key has its container as name. */
	struct row_set process_rows, thread_rows;
	VEC(struct page_thread) threads; /* beside thread_rows */
	VEC(struct page_traffic) traffic; /* the intervals that were counted */
	VEC(struct trace_gap) gaps; /* with times on the axis */
	uint64_t nr_samples, nr_waits;
	struct reduction reduction;

	struct u64map batch_threads;
};

struct trace_visitor page_content_visitor(struct page_content *content);
void page_content_free(struct page_content *content);

/* The index of the thread with this key, which is added to the process if it is new. */
uint32_t page_content_thread(struct page_content *content, const struct row_key *key,
			     uint32_t process);

#endif
