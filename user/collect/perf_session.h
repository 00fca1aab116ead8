/* SPDX-License-Identifier: MIT */
/* The descriptors and rings that carry out a plan. */
#ifndef SEP_COLLECT_PERF_SESSION_H
#define SEP_COLLECT_PERF_SESSION_H

#include "collect/perf_plan.h"
#include "collect/perf_ring.h"
#include "util/u64map.h"

struct perf_sample_ring {
	struct perf_ring ring;
	struct source_totals totals;
	uint64_t last_ns; /* of the newest record read */
	uint64_t throttled_since_ns; /* or 0 */
	uint64_t
		full_at; /* the head when the ring was full, until a loss is read behind it; or 0 */
	uint64_t lost_by_kernel; /* its own total, read at the stop */
};

/* Task records have their own rings, so that a flood of samples costs no names. */
struct perf_task_ring {
	struct perf_ring ring;
	uint32_t cpu;
	uint64_t last_ns;
	bool has_twins;
	uint32_t last_type, last_tid; /* of the newest fork or exit, until its twin is read */
	uint64_t reported_until_ns; /* a loss up to here was reported before the kernel could */
};

struct perf_switch_ring {
	struct perf_ring ring;
	uint32_t cpu;
	bool is_sampled;
	VEC(uint64_t) wake_up_ids; /* one more each time that the CPU comes back */
	uint32_t left_tid; /* of the last stack, until the record of its switch is read; or 0 */
	uint64_t left_ns;
	uint64_t sound_ns; /* no record before this time was lost, unless that has been reported */
};

/* The events for the ends of waits start first, so that no wait lacks its end. */
enum perf_switch_role {
	PERF_SWITCH_NONE,
	PERF_SWITCH_ENDS,
	PERF_SWITCH_BEGINS,
};

struct perf_counter {
	int fd;
	pid_t tid; /* or -1 for every task; those of one thread are neighbours */
	uint32_t cpu;
	struct perf_sample_ring *ring; /* NULL but for a sampler */
	bool is_twin, is_companion;
	bool is_presence; /* it begins with the samplers, and needs no counter */
	enum perf_switch_role switch_role;
	size_t event;
	struct perf_reading reading; /* the latest */
	uint64_t early_ns; /* that a tracker ran before sampling began */
};

struct perf_session {
	struct perf_plan plan;
	VEC(struct perf_sample_ring) sample_rings; /* one for each sampled CPU */
	VEC(struct perf_task_ring) task_rings; /* one for each tracked CPU */
	VEC(struct perf_switch_ring) switch_rings; /* likewise, or none */
	VEC(struct perf_counter) counters;
	struct u64map event_of_id;
	int poll_fd; /* readable when a sample ring is a quarter full */
	int task_poll_fd; /* readable at each task record */
	bool follows_tasks; /* rather than the whole machine */
	bool stopped;
};

/* Task records begin at once. Close the session after a failure too. */
struct error *perf_session_open(struct perf_session *session, const struct source_config *config);
struct error *perf_session_start(struct perf_session *session);
/* NULL if the CPU is not sampled. */
struct perf_sample_ring *perf_session_samples(const struct perf_session *session, uint32_t cpu);
/* Of a tracked CPU, start and close the events that are for every task. */
struct error *perf_session_attach_cpu(struct perf_session *session, uint32_t cpu);
void perf_session_detach_cpu(struct perf_session *session, uint32_t cpu);
/* As source_ops.event_times. */
void perf_session_times(struct perf_session *session, struct source_times *times);
/* Closes the counters. The rings and the last readings stay. */
void perf_session_stop(struct perf_session *session);
void perf_session_close(struct perf_session *session);

/* Call it once the workload has been forked, so that it keeps its own limit. */
void descriptor_limit_raise(void);

#endif
