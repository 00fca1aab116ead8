/* SPDX-License-Identifier: MIT */
/* What to ask of perf_event_open: the user's events, as far as this machine and user allow. */
#ifndef SEP_COLLECT_PERF_PLAN_H
#define SEP_COLLECT_PERF_PLAN_H

#include <linux/perf_event.h>

#include "collect/nodes.h"
#include "collect/perf_trial.h"
#include "events/events.h"
#include "util/cpus.h"

/* PERF_FORMAT_LOST, which the headers of Linux 5 lack. */
#define PERF_READ_LOST (1U << 4)
/* Where a generic event's config names the PMU of one core type. */
#define PERF_CONFIG_PMU_SHIFT 32

/* What the attributes make the kernel write. With accesses, an address comes before the id. */
struct perf_sample_record {
	struct perf_event_header header;
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time_ns, id, period;
};

/* What they make read() give. Older kernels lack the last. */
struct perf_reading {
	uint64_t count, enabled_ns, running_ns, lost;
};

/* The events that report context switches. One that is not to be had has a size of 0. */
struct perf_switch_plan {
	struct perf_event_attr moves; /* a record as a thread comes and goes; on every CPU */
	struct perf_event_attr stacks; /* a sample just before it goes; on the sampled CPUs */
	struct perf_event_attr wake_ups; /* a sample as any thread is woken; on every CPU */
	uint32_t woken_offset; /* of that thread's id in the sample's raw data */
	size_t record_size_max;
};

struct perf_plan {
	struct perf_event_attr events[EVENTS_MAX];
	const struct event *asked; /* the caller's: valid until the source stops */
	size_t leaders[EVENTS_MAX]; /* the first event of each one's group, or else itself */
	uint32_t partial_types[EVENTS_MAX]; /* the core types that have it, or 0 if all do */
	size_t event_count, slowed_events;
	struct perf_event_attr tracker; /* reports tasks and mappings */
	/* Reports mappings again, with a build ID in place of the inode; size 0 if it cannot. */
	struct perf_event_attr twin;
	/* Where tasks are followed, reports the machine's cgroups and BPF code; size 0 if it may not. */
	struct perf_event_attr herald;
	struct perf_switch_plan switches;
	bool follows_bpf;
	const char *cgroup; /* the caller's, as the events are; NULL for none */
	int cgroup_fd;
	struct cpus tracked, sampled; /* tasks are tracked on every CPU */
	struct cpus offline; /* those of them that were so at the start */
	size_t sample_size_max; /* of a record */
	struct perf_trial trial;
	struct nodes nodes; /* if it has accesses */
	bool has_stacks, is_timer, user_only;
	bool has_details; /* the samples need more reading than their address and their stack */
	bool has_accesses, hides_nodes;
	char *note;
};

/* Tries each event. Free the plan after a failure too. */
struct error *perf_plan_make(struct perf_plan *plan, const struct source_config *config);
void perf_plan_free(struct perf_plan *plan);

/* Gives it the event's code for that CPU's core type. A timer that stands in stays as it is. */
void perf_attr_aim(struct perf_event_attr *attr, const struct event *event, uint32_t cpu);
/* The first sampled CPU that counts the event. There is one, if event_check_cpus() agrees. */
uint32_t perf_plan_first_cpu(const struct perf_plan *plan, const struct event *event);

/* Adds a sentence to the note. */
void perf_plan_note(struct perf_plan *plan, const char *format, ...) PRINTF_LIKE(2, 3);

/* A user-mode event that counts nothing, on the clock of all the others. */
struct perf_event_attr perf_plan_dummy(void);

/* perf_event_open itself, close-on-exec. Returns a descriptor or -errno. */
int perf_attr_open(struct perf_event_attr *attr, pid_t tid, int cpu, int group_fd,
		   unsigned long flags);

/*
 * Opens it for one thread (0: this one, -1: all) on one CPU. Returns a descriptor or -errno. To an
 * event that samples, but for a tracepoint, all are those of the plan's cgroup.
 */
int perf_plan_open(const struct perf_plan *plan, const struct perf_event_attr *attr, pid_t tid,
		   uint32_t cpu, int group_fd);

#endif
