/* SPDX-License-Identifier: MIT */
/* Why perf_event_open refused, and what to do about it. */
#ifndef SEP_COLLECT_PERF_ERROR_H
#define SEP_COLLECT_PERF_ERROR_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "util/error.h"

int perf_paranoia(void);

/* Whether the kernel has found PEBS. */
bool perf_has_pebs(void);

/* The errno means that the event cannot be counted here. */
bool perf_is_unsupported(int number);

/* what is the event's name or its purpose. tid is as for perf_event_open. */
struct error *perf_open_error(int number, const char *what, const struct perf_event_attr *attr,
			      pid_t tid, uint32_t cpu);

/* The same for the mmap() of a ring. */
struct error *perf_ring_error(int number, size_t size);

/* Sets the remedy for EMFILE. */
struct error *perf_descriptors_remedy(struct error *error);

#endif
