// SPDX-License-Identifier: MIT
#include "collect/perf_drain.h"

#include <string.h>
#include <sys/sysmacros.h>

#include "collect/perf_stack.h"

#define BATCH_MAX 256
/* A mapping with the longest path. */
#define TASK_RECORD_MAX (PATH_MAX + 128)
/* perf throttles until the next tick, and says so only when the event next runs. */
#define TICK_MAX_NS (10 * NS_PER_MS)

struct lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

struct throttle_record {
	struct perf_event_header header;
	uint64_t time_ns;
};

struct fork_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

struct mmap2_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, file_offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		};
		struct {
			uint8_t build_id_size, reserved[3], build_id[20];
		};
	};
	uint32_t protection, flags;
	char path[];
};

/* Every record but a sample ends with its time, and in a sample ring then with an id. */
static uint64_t word_from_end(const struct perf_event_header *record, size_t index)
{
	return ((const uint64_t *)record)[record->size / sizeof(uint64_t) - 1 - index];
}

/* Tasks */

static void mapping_report(const struct mmap2_record *record, uint64_t time_ns,
			   struct perf_files *files, struct source_sink *sink)
{
	struct perf_mapping mapping = {
		.time_ns = time_ns,
		.pid = record->pid,
		.start = record->start,
		.end = record->start + record->size,
		.file_offset = record->file_offset,
		.path = record->path,
	};

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		mapping.build_id.kind = ELF_IDENTITY_BUILD_ID;
		mapping.build_id.size = MIN(record->build_id_size, sizeof(record->build_id));
		memcpy(mapping.build_id.bytes, record->build_id, mapping.build_id.size);
	} else {
		mapping.device = makedev(record->major, record->minor);
		mapping.inode = record->inode;
		mapping.generation = (uint32_t)record->generation;
	}
	perf_files_report(files, &mapping, sink);
}

static void name_report(const struct comm_record *record, uint64_t time_ns,
			struct source_sink *sink)
{
	struct task_event event = {
		.kind = record->header.misc & PERF_RECORD_MISC_COMM_EXEC ? TASK_EXEC : TASK_NAME,
		.time_ns = time_ns,
		.pid = record->pid,
		.tid = record->tid,
	};

	memcpy(event.name, record->name, strnlen(record->name, sizeof(event.name) - 1));
	sink->task(sink, &event);
}

static void fork_report(const struct fork_record *record, uint64_t time_ns,
			struct source_sink *sink)
{
	bool is_fork = record->header.type == PERF_RECORD_FORK;
	struct task_event event = {
		.kind = is_fork ? TASK_FORK : TASK_EXIT,
		.time_ns = time_ns,
		.pid = record->pid,
		.tid = record->tid,
		.parent_pid = is_fork ? record->parent_pid : 0,
		.parent_tid = is_fork ? record->parent_tid : 0,
	};

	sink->task(sink, &event);
}

static void task_loss_report(const struct perf_task_ring *tasks, uint64_t end_ns, uint64_t count,
			     struct source_sink *sink)
{
	struct task_event event = {
		.kind = TASK_LOST,
		.time_ns = tasks->last_ns,
		.end_ns = end_ns,
		.lost = { tasks->cpu, count },
	};

	sink->task(sink, &event);
}

static void task_record_report(struct perf_task_ring *tasks, const struct perf_event_header *record,
			       struct perf_files *files, struct source_sink *sink)
{
	uint64_t time_ns = word_from_end(record, 0);
	/* All of these go on with a pid, which is 0 for a task outside our namespace. */
	bool is_visible = ((const struct comm_record *)record)->pid != 0;

	if (record->type == PERF_RECORD_LOST) {
		if (tasks->last_ns > tasks->reported_until_ns)
			task_loss_report(tasks, time_ns,
					 ((const struct lost_record *)record)->count, sink);
	} else if (is_visible && record->type == PERF_RECORD_MMAP2) {
		mapping_report((const struct mmap2_record *)record, time_ns, files, sink);
	} else if (is_visible && record->type == PERF_RECORD_COMM) {
		name_report((const struct comm_record *)record, time_ns, sink);
	} else if (is_visible &&
		   (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)) {
		fork_report((const struct fork_record *)record, time_ns, sink);
	}
	tasks->last_ns = time_ns;
}

/* Returns whether the ring was so full that a record may not have fitted. */
static bool task_ring_empty(struct perf_task_ring *tasks, struct perf_files *files,
			    struct source_sink *sink)
{
	struct perf_ring *ring = &tasks->ring;
	const struct perf_event_header *record;
	uint64_t first = ring->tail;
	struct perf_scratch scratch;

	perf_ring_begin(ring);
	for (; (record = perf_ring_peek(ring, &scratch)); ring->tail += record->size)
		task_record_report(tasks, record, files, sink);
	perf_ring_end(ring);
	perf_ring_begin(ring);
	return ring->head - first > ring->size - TASK_RECORD_MAX;
}

/* The kernel tells of a loss only with its next record: too late for the samples in between. */
void perf_drain_tasks(struct perf_task_ring *tasks, struct perf_files *files,
		      struct source_sink *sink)
{
	if (!task_ring_empty(tasks, files, sink))
		return;
	tasks->reported_until_ns = clock_ns(CLOCK_MONOTONIC);
	task_loss_report(tasks, tasks->reported_until_ns, 0, sink);
}

/* Samples */

static void loss_report(struct perf_sample_ring *samples, uint64_t end_ns, uint64_t count,
			struct source_sink *sink)
{
	struct source_gap gap = { SOURCE_GAP_RING_FULL, samples->totals.cpu,
				  MIN(samples->last_ns, end_ns), end_ns, count };

	samples->totals.lost += count;
	sink->gap(sink, &gap);
}

static void throttle_end(struct perf_sample_ring *samples, uint64_t end_ns,
			 struct source_sink *sink)
{
	uint64_t start_ns = samples->throttled_since_ns;
	struct source_gap gap = { SOURCE_GAP_THROTTLE, samples->totals.cpu, start_ns,
				  MIN(MAX(end_ns, start_ns), start_ns + TICK_MAX_NS), 0 };

	if (!start_ns)
		return;
	samples->throttled_since_ns = 0;
	samples->totals.throttles++;
	samples->totals.throttled_ns += gap.end_ns - gap.start_ns;
	sink->gap(sink, &gap);
}

static void gap_record_report(struct perf_sample_ring *samples,
			      const struct perf_event_header *record, struct source_sink *sink)
{
	uint64_t time_ns = ((const struct throttle_record *)record)->time_ns;

	if (record->type == PERF_RECORD_LOST) {
		if (samples->ring.tail >= samples->full_at)
			samples->full_at = 0;
		loss_report(samples, word_from_end(record, 1),
			    ((const struct lost_record *)record)->count, sink);
	} else if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE) {
		throttle_end(samples, time_ns, sink);
		if (record->type == PERF_RECORD_THROTTLE)
			samples->throttled_since_ns = time_ns;
	}
}

static inline struct source_sample sample_convert(const struct perf_session *session,
						  const struct perf_sample_record *record)
{
	const struct u64map_entry *event = session->plan.event_count > 1 ?
						   u64map_find(&session->event_of_id, record->id) :
						   NULL;
	struct source_sample sample = {
		.event = event ? (uint16_t)event->value : 0,
		.time_ns = record->time_ns,
		.pid = record->pid,
		.tid = record->tid,
		.ip = record->ip,
		.period = record->period,
	};

	switch (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_USER:
		break;
	case PERF_RECORD_MISC_GUEST_KERNEL:
	case PERF_RECORD_MISC_GUEST_USER:
		sample.flags = SOURCE_SAMPLE_GUEST;
		sample.ip = 0;
		break;
	default:
		sample.flags = SOURCE_SAMPLE_KERNEL;
		/* The interrupt came late, in a kernel that was not to be counted. */
		if (session->plan.events[sample.event].exclude_kernel)
			sample.ip = 0;
	}
	return sample;
}

static void stack_sample_report(const struct perf_session *session, uint32_t cpu,
				const struct perf_sample_record *record, struct source_sink *sink)
{
	struct source_sample sample = sample_convert(session, record);
	struct source_stack stack = { .flags = SOURCE_STACK_KERNEL_CUT | SOURCE_STACK_NO_USER };

	if (!(sample.flags & SOURCE_SAMPLE_GUEST))
		perf_stack_parse(
			&session->plan.events[sample.event], (const uint64_t *)(record + 1),
			(const uint64_t *)record + record->header.size / sizeof(uint64_t), &stack);
	if (sample.flags & SOURCE_SAMPLE_KERNEL && !sample.ip)
		stack.flags |= SOURCE_STACK_KERNEL_CUT;
	sink->stack_sample(sink, cpu, &sample, &stack);
}

static void gaps_close(struct perf_sample_ring *samples, struct source_sink *sink)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	throttle_end(samples, now_ns, sink);
	/* The kernel's total has other causes too, so it counts only after a full ring. */
	if (samples->full_at && samples->lost_by_kernel > samples->totals.lost)
		loss_report(samples, now_ns, samples->lost_by_kernel - samples->totals.lost, sink);
}

void perf_drain_samples(const struct perf_session *session, struct perf_sample_ring *samples,
			uint64_t until_ns, struct source_sink *sink)
{
	struct perf_ring *ring = &samples->ring;
	const struct perf_event_header *record;
	struct source_sample batch[BATCH_MAX];
	struct perf_scratch scratch;
	uint64_t first = ring->tail;
	bool has_stacks = session->plan.has_stacks && sink->stack_sample;
	size_t count = 0;

	perf_ring_begin(ring);
	for (; (record = perf_ring_peek(ring, &scratch)); ring->tail += record->size) {
		const struct perf_sample_record *sample = (const void *)record;

		if (record->type != PERF_RECORD_SAMPLE) {
			gap_record_report(samples, record, sink);
			continue;
		}
		if (sample->time_ns >= until_ns)
			break;
		samples->last_ns = sample->time_ns;
		if (has_stacks) {
			stack_sample_report(session, samples->totals.cpu, sample, sink);
			continue;
		}
		batch[count++] = sample_convert(session, sample);
		if (count == BATCH_MAX) {
			sink->samples(sink, samples->totals.cpu, batch, count);
			count = 0;
		}
	}
	perf_ring_end(ring);
	perf_ring_begin(ring);
	if (ring->head - first + 2 * session->plan.sample_size_max >= ring->size)
		samples->full_at = ring->head;
	if (count)
		sink->samples(sink, samples->totals.cpu, batch, count);
	if (until_ns == UINT64_MAX)
		gaps_close(samples, sink);
}
