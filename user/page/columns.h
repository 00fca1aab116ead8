/* SPDX-License-Identifier: MIT */
/* The columns of a page's data, and the functions that fill them. */
#ifndef SEP_PAGE_COLUMNS_H
#define SEP_PAGE_COLUMNS_H

#include "page/pack.h"
#include "page/page.h"

/*
 * Columns with one first word are a table. A reference is an index into another table, whose rows
 * are numbered as they are first used: 0 stands for the next new row, and N for row N - 1.
 */
#define PAGE_COLUMNS(X)                                                                         \
	X(INFO, "info") /* the JSON of sep info */                                              \
	X(ABOUT, "about") /* JSON: how this page was made */                                    \
	X(MODULE_NAME, "module.name")                                                           \
	X(MODULE_PATH, "module.path")                                                           \
	X(MODULE_IDENTITY, "module.identity")                                                   \
	X(MODULE_KERNEL, "module.kernel")                                                       \
	X(FUNCTION_NAME, "function.name")                                                       \
	X(FUNCTION_KIND, "function.kind") /* enum function_kind */                              \
	X(FUNCTION_MODULE, "function.module") /* a reference; none for a mark */                \
	X(FUNCTION_PID, "function.pid") /* 0 unless its code is one process's own */            \
	X(FILE_PATH, "file.path")                                                               \
	X(LINE_FILE, "line.file") /* a reference; the table lacks LINE_NONE and LINE_RARE */    \
	X(LINE_NUMBER, "line.number")                                                           \
	X(NODE_UP, "node.up") /* depth first: levels from the last node to this one's parent */ \
	X(NODE_IS_LINES, "node.isLines")                                                        \
	X(NODE_FUNCTION, "node.function") /* a reference, for each node of a function */        \
	X(NODE_LINES, "node.lines") /* two references for each other node: inner, outer */      \
	X(HIDDEN, "hidden") /* for each: a reference to a function, event, samples, weight */   \
	X(CONTAINER_ID, "container.id")                                                         \
	X(PROCESS_NAME, "process.name")                                                         \
	X(PROCESS_PID, "process.pid") /* plus 1; 0 for a pool */                                \
	X(THREAD_NAME, "thread.name")                                                           \
	X(THREAD_TID, "thread.tid") /* likewise */                                              \
	X(THREAD_PROCESS, "thread.process") /* a reference */                                   \
	X(THREAD_CONTAINER, "thread.container") /* a reference */                               \
	X(THREAD_LIFE, "thread.life") /* with waits: when first seen, and for how long */       \
	X(RUN_EVENT, "run.event") /* a run is the cells of one event, thread and CPU */         \
	X(RUN_THREAD, "run.thread") /* 0 for that of the last run; else a reference plus 1 */   \
	X(RUN_CPU, "run.cpu") /* less that of the last run, if the thread is 0 */               \
	X(RUN_CELLS, "run.cells")                                                               \
	X(CELL_SLICE, "cell.slice") /* less that of the run's last cell */                      \
	X(CELL_SPAN, "cell.span") /* only for waits */                                          \
	X(CELL_NODE, "cell.node")                                                               \
	X(CELL_SAMPLES, "cell.samples")                                                         \
	X(CELL_WEIGHT, "cell.weight") /* plus 1; 0 for as much a sample as the last had */      \
	X(TRAFFIC, "traffic") /* by socket and slice: ns counted, MB/s, MB/s read plus 1 */     \
	X(GAP, "gap") /* for each: cause, CPU plus 1, start, length, count, gaps merged */      \
	/* A page without sheets lacks the rest. */                                             \
	X(SHEET, "sheet") /* the name of the one that is open at first, or nothing */           \
	X(TOPDOWN,                                                                              \
	  "topdown") /* JSON as of sep report, or nothing; in the order of enum insight */      \
	X(METRICS, "metrics")                                                                   \
	X(MEMORY, "memory")                                                                     \
	X(BRANCHES, "branches")

enum page_column {
#define X(name, text) DATA_##name,
	PAGE_COLUMNS(X)
#undef X
	NR_PAGE_COLUMNS
};

enum function_kind {
	FUNCTION_SYMBOL,
	FUNCTION_INLINED,
	FUNCTION_MARK,
	FUNCTION_POOL,
	FUNCTION_INLINED_POOL,
};

/* Each takes all the columns. The cells must be merged. */
void columns_put_profile(struct buffer *columns, const struct page_content *content);
void columns_put_setting(struct buffer *columns, struct page_content *content,
			 const struct page_frame *frame);

#endif
