// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lists the tasks and mappings that exist, a buffer at a time.
 *
 * The hooks report changes meanwhile, and the collector merges both by time. So each record is
 * stamped under the lock that its hook runs under, and is true at that instant. A name is the
 * exception on kernels that rename without a lock: one that is changing just then may be the old.
 */
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat/compat.h"
#include "list.h"
#include "records.h"

#define BUFFER_MAX SZ_256K
#define PROCESS_TRIES 4

static_assert(sizeof(struct sep_task) + sizeof(struct sep_place) + SEP_PLACE_PATHS_MAX + 8 +
		      sizeof(struct sep_mapping) + PATH_MAX <=
	      SEP_LIST_BUFFER_MIN);

struct listing {
	const struct sep_names *names;
	u64 next_address; /* in the current process; 0 before its PROCESS record */
	u32 size;
	u32 used;
	char scratch[PATH_MAX];
	u8 buffer[] __aligned(8);
};

static void *listing_reserve(struct listing *listing, u32 size)
{
	void *record = listing->buffer + listing->used;

	if (size > listing->size - listing->used)
		return NULL;
	listing->used += size;
	return record;
}

/* A task in an exec may have its new name and its old credentials. Its hooks will tell of it. */
static bool listing_admits(const struct listing *listing, struct task_struct *task)
{
	struct sep_view *view = listing->names->view;
	bool admitted;

	if (!view)
		return true;
	task_lock(task);
	admitted = task->mm && !task->in_execve && sep_view_admit(view, task, task->mm);
	task_unlock(task);
	return admitted;
}

/*
 * Describes task, if witness is alive and still has the address space mm. Otherwise its exit or
 * exec has been reported already or is about to be, and this record would undo that.
 */
static int list_task(struct listing *listing, enum sep_record_type type, struct task_struct *task,
		     struct task_struct *witness, struct mm_struct *mm)
{
	struct sep_place_draft draft;
	struct sep_task record, *room;

	task_lock(task);
	sep_task_fill(&record, type, task, task->comm, ktime_get_ns());
	task_unlock(task);
	if (READ_ONCE(witness->flags) & PF_EXITING || (mm && READ_ONCE(witness->mm) != mm))
		return -ESRCH;
	/* After the name was read, so that it cannot be one from out of view. */
	if (!listing_admits(listing, witness))
		return -ESRCH;

	/* Read after the stamp: a move between cgroups that this misses has a later record. */
	draft = sep_place_draft(task, listing->scratch);
	room = listing_reserve(listing, sizeof(record) + draft.size);
	if (!room)
		return -ENOSPC;
	*room = record;
	sep_place_fill((struct sep_place *)(room + 1), &draft, task, record.time_ns);
	return 0;
}

static int list_mapping(struct listing *listing, struct vm_area_struct *vma, pid_t pid, u64 now_ns)
{
	struct sep_mapping_draft draft = { .end = vma->vm_start };

	while (draft.end < vma->vm_end) {
		struct sep_mapping *record;
		u64 id;

		draft = sep_mapping_draft(vma, draft.end, listing->scratch);
		record = listing_reserve(listing, draft.size);
		if (!record)
			return -ENOSPC;
		id = sep_names_hold(listing->names, vma, pid);
		sep_mapping_fill(record, &draft, pid, id, now_ns);
		sep_files_reported(listing->names->files, id);
	}
	return 0;
}

/*
 * The mappings share the time of the record before them, so that no instant sees the process with
 * none. Where they continue from an earlier buffer, that record is only a NAME.
 */
static int list_locked_mappings(struct listing *listing, struct task_struct *leader,
				struct task_struct *thread, struct mm_struct *mm)
{
	const struct sep_task *first = (void *)listing->buffer + listing->used;
	enum sep_record_type type = listing->next_address ? SEP_RECORD_NAME : SEP_RECORD_PROCESS;
	int err = list_task(listing, type, leader, thread, mm);
	struct vm_area_struct *vma;

	if (err)
		return err;
	for (vma = find_vma(mm, listing->next_address); vma; vma = find_vma(mm, vma->vm_end)) {
		if (sep_names_want(listing->names, vma)) {
			err = list_mapping(listing, vma, leader->tgid, first->time_ns);
			if (err)
				return err;
		}
		listing->next_address = vma->vm_end;
		cond_resched();
	}
	return 0;
}

/* The leader may have exited before the other threads. */
static struct task_struct *process_get_live_thread(struct task_struct *leader)
{
	struct task_struct *thread, *found = NULL;

	rcu_read_lock();
	if (pid_alive(leader)) {
		for_each_thread(leader, thread) {
			if (!(thread->flags & PF_EXITING)) {
				found = get_task_struct(thread);
				break;
			}
		}
	}
	rcu_read_unlock();
	return found;
}

static int list_process_once(struct listing *listing, struct task_struct *leader)
{
	struct task_struct *thread = process_get_live_thread(leader);
	struct mm_struct *mm;
	int err;

	if (!thread)
		return -ESRCH;
	/* A stranger is not worth the lock on its memory. */
	mm = listing_admits(listing, thread) ? get_task_mm(thread) : NULL;
	if (mm) {
		err = mmap_read_lock_killable(mm);
		if (!err) {
			err = list_locked_mappings(listing, leader, thread, mm);
			mmap_read_unlock(mm);
		}
		mmput(mm);
	} else if (listing->names->view) {
		err = -ESRCH;
	} else {
		err = list_task(listing, SEP_RECORD_PROCESS, leader, thread, NULL);
	}
	put_task_struct(thread);
	return err;
}

/* The thread through which it is read may exit meanwhile, and leave others alive. */
static int list_process(struct listing *listing, struct task_struct *leader)
{
	int err = -ESRCH;
	u32 i;

	for (i = 0; err == -ESRCH && i < PROCESS_TRIES; i++)
		err = list_process_once(listing, leader);
	return err;
}

/* The task with the lowest id from *id on, which is set to that id. */
static struct task_struct *task_get_next(u64 *id)
{
	struct task_struct *task = NULL;

	rcu_read_lock();
	while (!task && *id < PID_MAX_LIMIT) {
		struct pid *pid = find_ge_pid(*id, &init_pid_ns);

		if (!pid)
			break;
		task = get_pid_task(pid, PIDTYPE_PID);
		*id = pid_nr(pid) + !task;
	}
	rcu_read_unlock();
	return task;
}

/* -ENOSPC: the buffer is full, and the cursor says where to go on. */
static int list_from_cursor(struct listing *listing, const struct sep_targets *targets,
			    struct sep_task_list *request)
{
	u64 last_id = request->only_pid ?: PID_MAX_LIMIT;
	u64 *id = &request->cursor[0];

	for (*id = max_t(u64, *id, request->only_pid); *id <= last_id; ++*id) {
		u64 expected_id = *id;
		struct task_struct *task = task_get_next(id);
		int err = 0;

		if (!task)
			break;
		if (*id != expected_id)
			listing->next_address = 0;
		if (*id > last_id || !sep_targets_include(targets, task))
			err = -ESRCH;
		else if (thread_group_leader(task))
			err = list_process(listing, task);
		else
			err = list_task(listing, SEP_RECORD_NAME, task, task, NULL);
		put_task_struct(task);
		if (err && err != -ESRCH)
			return err;
		listing->next_address = 0;
		cond_resched();
	}
	return 0;
}

int sep_list_tasks(const struct sep_targets *targets, const struct sep_names *names,
		   struct sep_task_list *request)
{
	u32 size = min_t(u32, request->buffer_size, BUFFER_MAX);
	struct listing *listing;
	int err;

	if (size < SEP_LIST_BUFFER_MIN)
		return -EINVAL;
	listing = kvmalloc(struct_size(listing, buffer, size), GFP_KERNEL_ACCOUNT);
	if (!listing)
		return -ENOMEM;
	listing->names = names;
	listing->next_address = request->cursor[1];
	listing->size = size;
	listing->used = 0;

	/* Into our own buffer: a fault on the caller's would need a lock that we may hold. */
	err = list_from_cursor(listing, targets, request);
	request->flags = err ? 0 : SEP_LIST_DONE;
	request->cursor[1] = listing->next_address;
	request->used = listing->used;
	if (err == -ENOSPC)
		err = 0;
	else /* it may have stopped at a task that the caller is not to know of */
		memset(request->cursor, 0, sizeof(request->cursor));
	if (!err && copy_to_user(u64_to_user_ptr(request->buffer), listing->buffer, listing->used))
		err = -EFAULT;
	kvfree(listing);
	return err;
}
