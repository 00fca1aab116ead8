/* SPDX-License-Identifier: GPL-2.0-only */
/* Kprobes and tracepoints. With control-flow integrity, a hook of another prototype is an oops. */
#ifndef SEP_COMPAT_TRACING_H
#define SEP_COMPAT_TRACING_H

#include <linux/kprobes.h>
#include <linux/tracepoint.h>

#include "sep-probes.h"

#ifdef HAVE_EXIT_GROUP_DEAD
#define EXIT_HOOK(name) void name(void *data, struct task_struct *task, bool group_dead)
#else
#define EXIT_HOOK(name) void name(void *data, struct task_struct *task)
#endif

#ifdef HAVE_SWITCH_STATE
#define SWITCH_HOOK(name)                                                 \
	void name(void *data, bool preempt, struct task_struct *previous, \
		  struct task_struct *next, unsigned int previous_state)
#else
#define SWITCH_HOOK(name) \
	void name(void *data, bool preempt, struct task_struct *previous, struct task_struct *next)
#endif

#ifdef HAVE_GET_KRETPROBE
#define KRETPROBE_MAY_LOCK true
#else
/* A handler runs under a lock that all return probes share, and that nests inside any other. */
#define KRETPROBE_MAY_LOCK false

static inline struct kretprobe *get_kretprobe(struct kretprobe_instance *instance)
{
#ifdef CONFIG_KPROBES
	return instance->rp;
#else
	return NULL;
#endif
}
#endif

#endif
