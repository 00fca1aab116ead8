// SPDX-License-Identifier: MIT
#include "collect/driver_tasks.h"

#include <string.h>

#include "collect/cgroups.h"

size_t driver_task_record_size_min(uint16_t type)
{
	switch (type) {
	case SEP_RECORD_FORK:
	case SEP_RECORD_EXEC:
	case SEP_RECORD_NAME:
	case SEP_RECORD_EXIT:
	case SEP_RECORD_PROCESS:
		return sizeof(struct sep_task);
	case SEP_RECORD_MAPPING:
		return sizeof(struct sep_mapping) + 1;
	case SEP_RECORD_PLACE:
		return sizeof(struct sep_place);
	case SEP_RECORD_KERNEL_MODULE:
		return sizeof(struct sep_kernel_module);
	default:
		return sizeof(struct sep_record);
	}
}

static struct task_event event_of_task(enum task_event_kind kind, const struct sep_task *task)
{
	struct task_event event = {
		.kind = kind,
		.time_ns = task->time_ns,
		.pid = task->pid,
		.tid = task->tid,
		.parent_pid = task->parent_pid,
		.parent_tid = task->parent_tid,
		.last = kind == TASK_EXIT && (task->header.flags & SEP_TASK_LAST),
	};

	memcpy(event.name, task->name, sizeof(event.name) - 1);
	return event;
}

static enum mapping_use mapping_use_of(uint16_t flags)
{
	if (!(flags & SEP_MAPPING_DATA))
		return MAPPING_CODE;
	if (flags & SEP_MAPPING_GUARD)
		return MAPPING_GUARD;
	if (flags & SEP_MAPPING_HEAP)
		return MAPPING_HEAP;
	return flags & SEP_MAPPING_STACK ? MAPPING_STACK : MAPPING_DATA;
}

static struct task_event event_of_mapping(const struct sep_mapping *mapping)
{
	struct task_event event = {
		.kind = TASK_MAPPING,
		.time_ns = mapping->time_ns,
		.pid = mapping->pid,
		.mapping = {
			.kind = MAPPING_ANONYMOUS,
			.use = mapping_use_of(mapping->header.flags),
			.is_shared = mapping->header.flags & SEP_MAPPING_SHARED,
			.start = mapping->start,
			.end = mapping->end,
			.file_offset = mapping->file_offset,
			.file_id = mapping->file_id,
			.file_size = mapping->file_size,
		},
	};

	if (mapping->header.flags & SEP_MAPPING_VDSO)
		event.mapping.kind = MAPPING_VDSO;
	else if (mapping->header.flags & SEP_MAPPING_FILE)
		event.mapping.kind = MAPPING_FILE;
	if (memchr(mapping->path, 0, mapping->header.size - sizeof(*mapping)))
		event.mapping.path = mapping->path;
	return event;
}

/* The path that says most about the thread, or an empty one if the driver could give none. */
static const char *place_best_path(const struct sep_place *place)
{
	const char *path = place->paths, *end = (const char *)place + place->header.size;
	const char *best = NULL;

	for (; path < end && path[0] && memchr(path, 0, (size_t)(end - path));
	     path += strlen(path) + 1)
		if (cgroup_is_better(path, best))
			best = path;
	return best ? best : "";
}

static struct task_event event_of_place(const struct sep_place *place)
{
	struct task_event event = {
		.kind = TASK_PLACE,
		.time_ns = place->time_ns,
		.pid = place->pid,
		.tid = place->tid,
		.place = { .inner_pid = place->inner_pid, .inner_tid = place->inner_tid },
	};

	if (place->header.flags & SEP_PLACE_CGROUPS)
		event.place.cgroup = place_best_path(place);
	return event;
}

uint64_t driver_task_record_read(const struct sep_record *record, struct source_sink *sink)
{
	static const enum task_event_kind kinds[] = {
		[SEP_RECORD_FORK] = TASK_FORK,	     [SEP_RECORD_EXEC] = TASK_EXEC,
		[SEP_RECORD_NAME] = TASK_NAME,	     [SEP_RECORD_EXIT] = TASK_EXIT,
		[SEP_RECORD_PROCESS] = TASK_PROCESS,
	};
	struct task_event event = { .kind = TASK_KERNEL_MODULE };

	if (record->type >= SEP_RECORD_FORK && record->type <= SEP_RECORD_PROCESS)
		event = event_of_task(kinds[record->type], (const struct sep_task *)record);
	else if (record->type == SEP_RECORD_MAPPING)
		event = event_of_mapping((const struct sep_mapping *)record);
	else if (record->type == SEP_RECORD_PLACE)
		event = event_of_place((const struct sep_place *)record);
	else if (record->type == SEP_RECORD_KERNEL_MODULE)
		event.time_ns = ((const struct sep_kernel_module *)record)->time_ns;
	else
		return 0;
	sink->task(sink, &event);
	return event.time_ns;
}
