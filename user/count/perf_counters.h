/* SPDX-License-Identifier: MIT */
/* The descriptors that count through perf_event_open, and the readings that they add up to. */
#ifndef SEP_COUNT_PERF_COUNTERS_H
#define SEP_COUNT_PERF_COUNTERS_H

#include "count/source.h"

#define NO_SLOT SIZE_MAX

/* One event on one unit: the sum of a descriptor for each thread. */
struct perf_slot {
	struct sep_reading reading; /* the event and the unit; the rest is in the kernel's terms */
	double scale;
	bool is_of_threads, is_of_cpu, is_clock;
	/*
	 * perf takes a thread's event on one CPU to be enabled while the thread runs on any. The
	 * true time is the running time of an event that needs no counter, in a slot that is hidden.
	 */
	size_t presence;
	bool is_hidden;
	uint64_t lost_ns; /* after the kernel gave the event up with its CPU */
};

struct perf_descriptor {
	int fd;
	size_t slot;
	bool leads; /* its group, which may have no other member */
};

struct perf_counters {
	struct count_source source;
	VEC(struct perf_slot) slots;
	VEC(struct perf_descriptor) descriptors;
	bool threads_have_cpus; /* a thread has slots for each CPU */
	bool awaits_exec; /* the threads' events enable themselves */
};

struct perf_counters *perf_counters_create(void);
/* Closes all but the first count descriptors. */
void perf_counters_truncate(struct perf_counters *counters, size_t count);

#endif
