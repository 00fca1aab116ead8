// SPDX-License-Identifier: MIT
#include "collect/perf_tasks.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "collect/perf_pids.h"

/* A mapping with the longest path. */
#define TASK_RECORD_MAX (PATH_MAX + 128)
/* No heap begins above this, and most of what mmap() places does. */
#define HEAP_START_MAX UINT64_C(0x700000000000)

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

struct cgroup_record {
	struct perf_event_header header;
	uint64_t id;
	char path[];
};

struct symbol_record {
	struct perf_event_header header;
	uint64_t start;
	uint32_t size;
	uint16_t type, flags;
	char name[];
};

static void identity_add(struct perf_mapping *mapping, const struct mmap2_record *record)
{
	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		mapping->build_id.kind = ELF_IDENTITY_BUILD_ID;
		mapping->build_id.size = MIN(record->build_id_size, sizeof(record->build_id));
		memcpy(mapping->build_id.bytes, record->build_id, mapping->build_id.size);
	} else {
		mapping->device = makedev(record->major, record->minor);
		mapping->inode = record->inode;
		mapping->generation = (uint32_t)record->generation;
	}
}

/* The two trackers write one after the other. Consumes the second record if it is there already. */
static void twin_add(struct perf_mapping *mapping, const struct mmap2_record *record,
		     struct perf_ring *ring)
{
	struct perf_ring ahead = *ring;
	const struct mmap2_record *twin;
	struct perf_scratch scratch;

	ahead.tail += record->header.size;
	perf_ring_begin(&ahead);
	twin = (const void *)perf_ring_peek(&ahead, &scratch);
	if (!twin || twin->header.type != PERF_RECORD_MMAP2 ||
	    twin->header.size != record->header.size || twin->tid != record->tid ||
	    twin->start != record->start || twin->size != record->size ||
	    twin->file_offset != record->file_offset || strcmp(twin->path, record->path) != 0)
		return;
	/* Two of a kind that differ are two mappings. */
	if (twin->header.misc == record->header.misc &&
	    memcmp(&twin->major, &record->major,
		   offsetof(struct mmap2_record, protection) -
			   offsetof(struct mmap2_record, major)) != 0)
		return;
	identity_add(mapping, twin);
	ring->tail += twin->header.size;
}

/* The kernel names the heap only from its second growth on. */
static bool mapping_is_new_heap(const struct mmap2_record *record)
{
	uint64_t start;

	if (record->start >= HEAP_START_MAX || record->protection != (PROT_READ | PROT_WRITE) ||
	    strcmp(record->path, "//anon") != 0)
		return false;
	start = perf_pid_heap_start(record->pid);
	return start && start - record->start < record->size;
}

static void mapping_report(struct perf_tracked *tracked, struct perf_ring *ring,
			   const struct mmap2_record *record, uint64_t time_ns,
			   struct source_sink *sink)
{
	struct perf_mapping mapping = {
		.time_ns = time_ns,
		.pid = record->pid,
		.parent_pid = perf_places_parent(&tracked->places, record->pid),
		.is_data = record->header.misc & PERF_RECORD_MISC_MMAP_DATA,
		.is_guard = record->protection == PROT_NONE,
		.is_shared = record->flags & MAP_SHARED,
		.start = record->start,
		.end = record->start + record->size,
		.file_offset = record->file_offset,
		.path = record->path,
	};

	if (mapping.is_data) {
		if (mapping_is_new_heap(record))
			mapping.path = "[heap]";
		perf_files_report(&tracked->files, &mapping, sink);
		return;
	}
	identity_add(&mapping, record);
	twin_add(&mapping, record, ring);
	if (perf_files_report(&tracked->files, &mapping, sink) == MAPPING_ANONYMOUS)
		perf_jit_prepare(&tracked->jit, record->pid);
}

/* Whatever reports mappings also reports forks and exits. */
static bool fork_is_twin(struct perf_task_ring *tasks, const struct fork_record *record)
{
	bool is_twin = tasks->last_type == record->header.type && tasks->last_tid == record->tid;

	tasks->last_type = is_twin ? 0 : record->header.type;
	tasks->last_tid = record->tid;
	return is_twin && tasks->has_twins;
}

static void name_report(struct perf_tracked *tracked, const struct comm_record *record,
			uint64_t time_ns, struct source_sink *sink)
{
	struct task_event event = {
		.kind = record->header.misc & PERF_RECORD_MISC_COMM_EXEC ? TASK_EXEC : TASK_NAME,
		.time_ns = time_ns,
		.pid = record->pid,
		.tid = record->tid,
	};

	memcpy(event.name, record->name, strnlen(record->name, sizeof(event.name) - 1));
	sink->task(sink, &event);
	if (event.kind == TASK_EXEC)
		perf_places_exec(&tracked->places, &event, sink);
}

static void fork_report(struct perf_tracked *tracked, const struct fork_record *record,
			uint64_t time_ns, struct source_sink *sink)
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
	if (is_fork)
		perf_places_fork(&tracked->places, &event, sink);
}

static void symbol_report(struct perf_tracked *tracked, const struct symbol_record *record,
			  uint64_t time_ns, struct source_sink *sink)
{
	if (record->type != PERF_RECORD_KSYMBOL_TYPE_BPF)
		return;
	if (record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		perf_bpf_unloaded(&tracked->bpf, record->start, time_ns);
	else
		perf_bpf_loaded(&tracked->bpf, record->start, record->size, record->name, time_ns);
	sink->task(sink, &(struct task_event){ .kind = TASK_KERNEL_MODULE, .time_ns = time_ns });
}

void perf_tracked_forget(struct perf_tracked *tracked)
{
	perf_places_forget(&tracked->places, UINT64_MAX);
	perf_bpf_free(&tracked->bpf);
}

static void task_loss_report(struct perf_tracked *tracked, const struct perf_task_ring *tasks,
			     uint64_t end_ns, uint64_t count, struct source_sink *sink)
{
	struct task_event event = {
		.kind = TASK_LOST,
		.time_ns = tasks->last_ns,
		.end_ns = end_ns,
		.lost = { tasks->cpu, count },
	};

	perf_tracked_forget(tracked);
	sink->task(sink, &event);
}

static void task_record_report(struct perf_task_ring *tasks, const struct perf_event_header *record,
			       struct perf_tracked *tracked, struct source_sink *sink)
{
	uint64_t time_ns = perf_record_word(record, 0);
	/* Those of a task go on with a pid, which is 0 for a task outside our namespace. */
	bool is_visible = ((const struct comm_record *)record)->pid != 0;

	if (record->type == PERF_RECORD_LOST) {
		if (tasks->last_ns > tasks->reported_until_ns)
			task_loss_report(tracked, tasks, time_ns,
					 ((const struct perf_lost_record *)record)->count, sink);
	} else if (record->type == PERF_RECORD_CGROUP) {
		const struct cgroup_record *cgroup = (const void *)record;

		perf_cgroups_created(&tracked->places.cgroups, cgroup->id, cgroup->path);
	} else if (record->type == PERF_RECORD_KSYMBOL) {
		symbol_report(tracked, (const struct symbol_record *)record, time_ns, sink);
	} else if (is_visible && record->type == PERF_RECORD_MMAP2) {
		mapping_report(tracked, &tasks->ring, (const struct mmap2_record *)record, time_ns,
			       sink);
	} else if (is_visible && record->type == PERF_RECORD_COMM) {
		name_report(tracked, (const struct comm_record *)record, time_ns, sink);
	} else if (is_visible &&
		   (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) &&
		   !fork_is_twin(tasks, (const struct fork_record *)record)) {
		fork_report(tracked, (const struct fork_record *)record, time_ns, sink);
	}
	tasks->last_ns = time_ns;
}

/* Returns whether the ring was so full that a record may not have fitted. */
static bool task_ring_empty(struct perf_task_ring *tasks, struct perf_tracked *tracked,
			    struct source_sink *sink)
{
	struct perf_ring *ring = &tasks->ring;
	const struct perf_event_header *record;
	uint64_t first = ring->tail;
	struct perf_scratch scratch;

	perf_ring_begin(ring);
	for (; (record = perf_ring_peek(ring, &scratch)); ring->tail += record->size)
		task_record_report(tasks, record, tracked, sink);
	perf_ring_end(ring);
	perf_ring_begin(ring);
	return ring->head - first > ring->size - TASK_RECORD_MAX;
}

/* The kernel tells of a loss only with its next record: too late for the samples in between. */
void perf_tasks_drain(struct perf_task_ring *tasks, struct perf_tracked *tracked,
		      struct source_sink *sink)
{
	if (!task_ring_empty(tasks, tracked, sink))
		return;
	tasks->reported_until_ns = clock_ns(CLOCK_MONOTONIC);
	task_loss_report(tracked, tasks, tasks->reported_until_ns, 0, sink);
}
