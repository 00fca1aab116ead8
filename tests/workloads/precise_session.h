/* SPDX-License-Identifier: MIT */
/* A session with precise events or branch records, and its samples taken apart. */
#ifndef PRECISE_SESSION_H
#define PRECISE_SESSION_H

#include <sched.h>
#include <stdio.h>
#include <time.h>

#include "session.h"

#define KERNEL_START (UINT64_C(1) << 63)

/* A sample, and those of its parts that it has. */
struct parts {
	uint32_t cpu;
	const struct sep_sample *sample;
	const struct sep_stack_sample *stack;
	const struct sep_origin *origin;
	const struct sep_access *access;
	const struct sep_branches *branches;
};

static struct sep_event events[SEP_MAX_EVENTS];
static void (*sample_judge)(const struct parts *parts);

/* What the rings of this session have had. */
static struct {
	uint64_t stored, throttles, stalls, ends, end_reason;
	uint64_t last_ns[64];
} seen;

static inline bool is_amd(void)
{
	return !strcmp(info.pmu_name, "AMD");
}

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline void cpu_keep_to(uint32_t cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	CHECK(!sched_setaffinity(0, sizeof(set), &set));
}

/* Begins a configuration without events, for the CPU that the caller is bound to. */
static inline void precise_open(uint32_t flags)
{
	if (area)
		CHECK(!munmap(area, config.map_size));
	if (device)
		CHECK(!close(device));
	area = NULL;
	session_open();
	CHECK(info.features & SEP_FEATURE_PRECISE);
	memset(&seen, 0, sizeof(seen));
	session_cpus = UINT64_C(1) << sched_getcpu();
	config = (struct sep_config){ .source = SEP_SOURCE_PMU,
				      .flags = flags,
				      .events = ADDRESS(events),
				      .sample_ring_size = 1 << 22,
				      .task_ring_size = 1 << 16 };
}

static inline struct sep_event *event_add(uint64_t code, uint64_t period, uint32_t flags)
{
	struct sep_event *added = &events[config.nr_events++];

	*added = (struct sep_event){ .period = period, .flags = flags };
	for (uint32_t type = 0; type < info.nr_core_types; type++)
		added->code[type] = code;
	return added;
}

static inline struct sep_event *cycles_add(uint64_t period, uint32_t flags)
{
	return event_add(is_amd() ? 0x76 : 0x3c, period, flags);
}

static inline const void *part_take(const char **at, bool is_there, size_t size)
{
	const char *part = *at;

	*at += is_there ? size : 0;
	return is_there ? part : NULL;
}

static inline void sample_take_apart(uint32_t cpu, const struct sep_sample *sample)
{
	struct parts parts = { .cpu = cpu, .sample = sample };
	const char *at = (const char *)(sample + 1);
	uint16_t flags = sample->header.flags;

	if (sample->header.type == SEP_RECORD_STACK_SAMPLE) {
		parts.stack = (const void *)sample;
		at = (const char *)(parts.stack->words + parts.stack->nr_kernel +
				    parts.stack->nr_user) +
		     parts.stack->copy_size;
	}
	parts.origin = part_take(&at, flags & SEP_SAMPLE_ORIGIN, sizeof(*parts.origin));
	parts.access = part_take(&at, flags & SEP_SAMPLE_ACCESS, sizeof(*parts.access));
	parts.branches = part_take(&at, flags & SEP_SAMPLE_BRANCHES, sizeof(*parts.branches));
	if (parts.branches) {
		CHECK(parts.branches->count && parts.branches->count <= info.branch_depth);
		at += parts.branches->count * sizeof(struct sep_branch);
	}
	CHECK(at == (const char *)sample + sample->header.size);
	CHECK(sample->header.event < config.nr_events && sample->time_ns >= seen.last_ns[cpu]);
	CHECK(events[sample->header.event].flags & SEP_EVENT_KERNEL || sample->ip < KERNEL_START);
	seen.last_ns[cpu] = sample->time_ns;
	seen.stored++;
	if (sample_judge)
		sample_judge(&parts);
}

static inline void ring_drain(uint32_t cpu)
{
	const struct sep_ring_layout *ring = sample_ring(cpu);
	volatile struct sep_ring_control *control = sample_control_of(cpu);
	uint64_t tail = control->tail;

	for (uint64_t head = control->head; tail < head;) {
		const struct sep_gap *gap =
			(void *)(area + ring->data_offset + tail % ring->data_size);
		uint16_t type = gap->header.type;

		CHECK(gap->header.size);
		if (type == SEP_RECORD_SAMPLE || type == SEP_RECORD_STACK_SAMPLE)
			sample_take_apart(cpu, (const void *)gap);
		seen.throttles += type == SEP_RECORD_THROTTLE;
		seen.stalls += type == SEP_RECORD_STALL;
		if (type == SEP_RECORD_PRECISE_END) {
			seen.ends++;
			seen.end_reason = gap->count;
		}
		tail += gap->header.size;
	}
	control->tail = tail;
}

static inline void rings_drain(void)
{
	CHECK(!ioctl(device, SEP_IOC_FLUSH));
	for (uint64_t cpus = session_cpus; cpus; cpus &= cpus - 1)
		ring_drain((uint32_t)__builtin_ctzll(cpus));
}

/* Stops, judges what is left, and sees that every sample is accounted for. */
static inline void precise_finish(void)
{
	uint64_t kept = 0;

	CHECK(!ioctl(device, SEP_IOC_STOP));
	rings_drain();
	for (uint64_t cpus = session_cpus; cpus; cpus &= cpus - 1) {
		volatile struct sep_ring_control *control =
			sample_control_of((uint32_t)__builtin_ctzll(cpus));

		kept += control->taken - control->lost - control->filtered;
	}
	CHECK(kept == seen.stored);
}

static inline void check_between(const char *what, double found, double low, double high)
{
	printf("%s: %g\n", what, found);
	if (!(found >= low && found <= high))
		errx(1, "%s: found %g, wanted %g to %g", what, found, low, high);
}

/* For a label and one at the end of its code. */
#define WITHIN(address, label) ((address) >= ADDRESS(label) && (address) < ADDRESS(label##_end))

#endif
