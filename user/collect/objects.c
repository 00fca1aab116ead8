// SPDX-License-Identifier: MIT
#include "collect/objects.h"

#include <string.h>

static uint64_t mapping_base(const struct mapping *mapping)
{
	return mapping->start - mapping->file_offset;
}

/* Code stays in its own space after it was unmapped, until other code takes its place. */
static bool code_is_of(const struct task_view *view, const struct mapping *code,
		       const struct mapping *file, uint64_t time_ns)
{
	const struct mapping *then;

	if (code->image->kind != IMAGE_FILE || strcmp(code->image->path, file->image->path) != 0)
		return false;
	then = space_find(view->memory, code->start, time_ns);
	return then && then->image == code->image && mapping_base(then) == mapping_base(code);
}

/* A loader puts no other code amid a file's segments, so that file's is the next on one side. */
static const struct mapping *code_find(const struct task_view *view, const struct mapping *file,
				       uint64_t time_ns)
{
	const struct mapping *all = view->space->live.items;
	size_t at = vec_count_upto(&view->space->live, start, file->start);

	if (file->image->kind != IMAGE_FILE && file->image->kind != IMAGE_DATA_FILE)
		return NULL;
	/* What is left of the loader's first mapping, which spans them all, may pass for code. */
	for (; at && all[at - 1].image->kind == IMAGE_FILE; at--) {
		const struct mapping *code = &all[at - 1];

		if (code_is_of(view, code, file, time_ns)) {
			while (code > all && code[-1].file_offset < code->file_offset &&
			       code_is_of(view, code - 1, file, time_ns))
				code--;
			return code;
		}
		if (strcmp(code->image->path, file->image->path) != 0)
			break;
	}
	at = vec_count_upto(&view->space->live, start, file->start);
	return at < view->space->live.count && code_is_of(view, &all[at], file, time_ns) ?
		       &all[at] :
		       NULL;
}

/*
 * The kernel does not know the stacks of later threads. A guard below tells them from the heap of a
 * runtime that keeps its stacks there.
 */
static bool mapping_is_stack(const struct mapping *mapping, const struct mapping *below,
			     uint64_t sp)
{
	return mapping->use == MAPPING_STACK ||
	       (below && below->use == MAPPING_GUARD && sp >= mapping->start && sp < mapping->end);
}

struct object object_find(const struct task_view *view, const struct source_access *access,
			  uint64_t time_ns)
{
	const struct mapping *mapping, *below;

	if (!access->address)
		return (struct object){ .kind = TRACE_OBJECT_HIDDEN };
	if (address_is_kernel(access->address))
		return (struct object){ .kind = TRACE_OBJECT_KERNEL };
	mapping = view->memory ? space_find(view->memory, access->address, time_ns) : NULL;
	/* Nothing reads a guard, so something that was not reported has taken its place. */
	if (!mapping || mapping->use == MAPPING_GUARD)
		return (struct object){ .kind = TRACE_OBJECT_UNKNOWN };
	if (mapping->image->kind != IMAGE_ANONYMOUS)
		return (struct object){ TRACE_OBJECT_FILE, mapping,
					code_find(view, mapping, time_ns) };
	below = space_find(view->memory, mapping->start - 1, time_ns);
	if (mapping_is_stack(mapping, below, access->user_sp))
		return (struct object){ TRACE_OBJECT_STACK, mapping, NULL };
	return (struct object){
		.kind = mapping->use == MAPPING_HEAP ? TRACE_OBJECT_HEAP : TRACE_OBJECT_ANONYMOUS,
		.mapping = mapping,
		.code = below ? code_find(view, below, time_ns) : NULL,
	};
}
