/* SPDX-License-Identifier: MIT */
/* Says what lies at an address of data, from the mappings alone. */
#ifndef SEP_COLLECT_OBJECTS_H
#define SEP_COLLECT_OBJECTS_H

#include "collect/tasks.h"

struct object {
	enum trace_object kind;
	const struct mapping *mapping; /* that has the address, or NULL */
	/*
	 * The first mapping of code of the program or library whose variable it may be, or NULL. Only
	 * that file can tell, since its zeroed variables merge with the anonymous memory after them.
	 */
	const struct mapping *code;
};

/* The view is of the thread that made the access, at that time. */
struct object object_find(const struct task_view *view, const struct source_access *access,
			  uint64_t time_ns);

#endif
