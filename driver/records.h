/* SPDX-License-Identifier: GPL-2.0-only */
/* Task and mapping records, whether they go to a ring or to a list. Nothing here sleeps. */
#ifndef SEP_RECORDS_H
#define SEP_RECORDS_H

#include <linux/mm_types.h>
#include <linux/sched.h>

#include "uapi/sep.h"

void sep_task_fill(struct sep_task *record, enum sep_record_type type,
		   const struct task_struct *task, const char *name, u64 now_ns);

/* As the task itself sees it; 0 once it has been waited for. */
pid_t sep_task_inner_id(struct task_struct *task, enum pid_type type);

/* A thread's place on its way into a record. */
struct sep_place_draft {
	const char *paths; /* NULL where the cgroups go without saying */
	u32 paths_length;
	u32 size; /* of the record */
};

/* The paths are built in scratch, which has PATH_MAX bytes, or is NULL for a draft without any. */
struct sep_place_draft sep_place_draft(struct task_struct *task, char *scratch);
void sep_place_fill(struct sep_place *record, const struct sep_place_draft *draft,
		    struct task_struct *task, u64 now_ns);

/* A mapping on its way into a record. The address space stays locked meanwhile. */
struct sep_mapping_draft {
	struct vm_area_struct *vma;
	unsigned long start;
	unsigned long end;
	u16 flags;
	const char *path;
	u32 path_length;
	u32 size; /* of the record */
};

/*
 * For the part from start on, up to where memory of another kind begins: the kernel merges the heap
 * with the variables below it. The path is built in scratch, which has PATH_MAX bytes.
 */
struct sep_mapping_draft sep_mapping_draft(struct vm_area_struct *vma, unsigned long start,
					   char *scratch);
void sep_mapping_fill(struct sep_mapping *record, const struct sep_mapping_draft *draft, pid_t pid,
		      u64 file_id, u64 now_ns);

#endif
