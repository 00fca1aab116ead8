// SPDX-License-Identifier: GPL-2.0-only
/* Describes tasks and mappings in the ABI's terms. */
#include <linux/dcache.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>

#include "cgroups.h"
#include "compat/compat.h"
#include "records.h"

void sep_task_fill(struct sep_task *record, enum sep_record_type type,
		   const struct task_struct *task, const char *name, u64 now_ns)
{
	*record = (struct sep_task){
		.header = { .type = type, .size = sizeof(*record) },
		.time_ns = now_ns,
		.pid = task->tgid,
		.tid = task->pid,
	};
	memcpy(record->name, name, strnlen(name, sizeof(record->name) - 1));
}

pid_t sep_task_inner_id(struct task_struct *task, enum pid_type type)
{
	struct pid_namespace *namespace;
	pid_t id;

	rcu_read_lock();
	namespace = task_active_pid_ns(task);
	id = namespace ? __task_pid_nr_ns(task, type, namespace) : 0;
	rcu_read_unlock();
	return id;
}

struct sep_place_draft sep_place_draft(struct task_struct *task, char *scratch)
{
	struct sep_place_draft draft = { .paths = scratch, .size = sizeof(struct sep_place) };

	if (scratch) {
		draft.paths_length = sep_cgroups_describe(task, scratch, SEP_PLACE_PATHS_MAX);
		draft.size += ALIGN(draft.paths_length + 1, 8);
	}
	return draft;
}

void sep_place_fill(struct sep_place *record, const struct sep_place_draft *draft,
		    struct task_struct *task, u64 now_ns)
{
	struct sep_place fixed = {
		.header = { .type = SEP_RECORD_PLACE, .size = draft->size },
		.time_ns = now_ns,
		.pid = task->tgid,
		.tid = task->pid,
		.inner_pid = sep_task_inner_id(task, PIDTYPE_TGID),
		.inner_tid = sep_task_inner_id(task, PIDTYPE_PID),
	};

	if (draft->paths) {
		fixed.header.flags = SEP_PLACE_CGROUPS;
		memcpy_and_pad(record->paths, draft->size - sizeof(*record), draft->paths,
			       draft->paths_length, 0);
	}
	*record = fixed;
}

static const char *mapping_path(struct vm_area_struct *vma, char *scratch)
{
	const char *path = NULL;

	if (vma->vm_file)
		path = d_path(file_user_path(vma->vm_file), scratch, PATH_MAX);
	else if (vma->vm_ops && vma->vm_ops->name)
		path = vma->vm_ops->name(vma);
	return IS_ERR_OR_NULL(path) ? "" : path;
}

/* While brk() reports the heap's growth, the break may still be the old one. */
static bool mapping_holds_heap(struct vm_area_struct *vma)
{
	const struct mm_struct *mm = vma->vm_mm;

	return vma_is_anonymous(vma) && vma->vm_start <= PAGE_ALIGN(mm->brk) &&
	       vma->vm_end > mm->start_brk;
}

static void mapping_classify_data(struct sep_mapping_draft *draft)
{
	struct vm_area_struct *vma = draft->vma;
	unsigned long heap_start = READ_ONCE(vma->vm_mm->start_brk);

	draft->flags = SEP_MAPPING_DATA | (vma->vm_flags & VM_MAYSHARE ? SEP_MAPPING_SHARED : 0);
	if (!(vma->vm_flags & (VM_READ | VM_WRITE)))
		draft->flags |= SEP_MAPPING_GUARD;
	else if (vma->vm_flags & VM_GROWSDOWN)
		draft->flags |= SEP_MAPPING_STACK;
	else if (mapping_holds_heap(vma) && draft->start < heap_start)
		draft->end = min(draft->end, heap_start);
	else if (mapping_holds_heap(vma))
		draft->flags |= SEP_MAPPING_HEAP;
}

struct sep_mapping_draft sep_mapping_draft(struct vm_area_struct *vma, unsigned long start,
					   char *scratch)
{
	struct sep_mapping_draft draft = {
		.vma = vma,
		.start = start,
		.end = vma->vm_end,
		.path = mapping_path(vma, scratch),
	};

	if (!(vma->vm_flags & VM_EXEC))
		mapping_classify_data(&draft);
	draft.path_length = strnlen(draft.path, PATH_MAX - 1);
	draft.size = ALIGN(sizeof(struct sep_mapping) + draft.path_length + 1, 8);
	return draft;
}

void sep_mapping_fill(struct sep_mapping *record, const struct sep_mapping_draft *draft, pid_t pid,
		      u64 file_id, u64 now_ns)
{
	const struct vm_area_struct *vma = draft->vma;
	struct sep_mapping fixed = {
		.header = { .type = SEP_RECORD_MAPPING,
			    .size = draft->size,
			    .flags = draft->flags },
		.time_ns = now_ns,
		.pid = pid,
		.start = draft->start,
		.end = draft->end,
		.file_id = file_id,
	};

	if (vma->vm_file) {
		fixed.header.flags |= SEP_MAPPING_FILE;
		fixed.file_offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
		fixed.file_size = i_size_read(file_inode(vma->vm_file));
	} else if (!strcmp(draft->path, "[vdso]")) {
		fixed.header.flags |= SEP_MAPPING_VDSO;
	}
	*record = fixed;
	memcpy_and_pad(record->path, draft->size - sizeof(*record), draft->path, draft->path_length,
		       0);
}
