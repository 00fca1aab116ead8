/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_TRACEPOINTS_H
#define SEP_TRACEPOINTS_H

#include <linux/types.h>

struct sep_tracepoint {
	const char *name;
	void *hook; /* takes data, and then the tracepoint's arguments */
};

/* Compiles only if the hook has the prototype that the tracepoint's header gives. */
#define SEP_TRACEPOINT(point, function)                                                           \
	{                                                                                         \
		.name = #point,                                                                   \
		.hook = __builtin_choose_expr(                                                    \
			sizeof((check_trace_callback_type_##point((typeof(function) *)NULL), 1)), \
			function, NULL),                                                          \
	}

/* All of them, or none. -ENOENT: the kernel lacks one. */
int sep_tracepoints_attach(const struct sep_tracepoint *points, u32 count, void *data);

/* The function through which a tracepoint calls its hooks while it has several; or 0. */
unsigned long sep_tracepoint_relay(const char *name);

/* Waits for the hooks that are still running. */
void sep_tracepoints_detach(const struct sep_tracepoint *points, u32 count, void *data);

#endif
