// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reports forks, execs, names, exits, cgroups, mappings and modules as they happen.
 *
 * Every hook runs in process context and writes with preemption off, so a task ring has one writer
 * at a time. Samples have rings of their own, and cannot crowd these records out.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#ifdef CONFIG_CGROUPS
#include <trace/events/cgroup.h>
#endif
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "compat/tracing.h"
#include "hooks.h"
#include "records.h"
#include "targets.h"
#include "tracepoints.h"

/* Moves of code that may be under way at once. The kernel gives each CPU room for them all. */
#define MAX_MREMAPS 256

struct path_scratch {
	char bytes[PATH_MAX];
};

struct sep_hooks {
	struct sep_targets *targets;
	struct sep_area *area;
	const struct sep_names *names;
	struct path_scratch __percpu *scratch;
	struct kprobe mmap_probe;
	struct kretprobe mremap_probe;
	atomic_t misses_reported;
	struct notifier_block module_notifier;
};

static struct sep_ring *hooks_get_ring(const struct sep_hooks *hooks)
{
	return sep_area_ring(hooks->area, get_cpu(), SEP_RING_TASKS);
}

static void hooks_put_ring(void)
{
	put_cpu();
}

/* Stamps a record of fixed size, here where the ring's order is that of time, and writes it. */
static void hooks_write(const struct sep_hooks *hooks, const void *record, u32 size, u64 *time_ns)
{
	struct sep_ring *ring = hooks_get_ring(hooks);
	void *room;

	*time_ns = ktime_get_ns();
	room = sep_ring_reserve(ring, size, *time_ns);
	if (room) {
		memcpy(room, record, size);
		sep_ring_commit(ring, size);
	}
	hooks_put_ring();
}

/* The ring is held. */
static void ring_write_place(struct sep_ring *ring, const struct sep_place_draft *draft,
			     struct task_struct *task, u64 now_ns)
{
	struct sep_place *record = sep_ring_reserve(ring, draft->size, now_ns);

	if (record) {
		sep_place_fill(record, draft, task, now_ns);
		sep_ring_commit(ring, draft->size);
	}
}

/* Stamped first: a move between cgroups that this misses has a later record. */
static void hooks_write_place(const struct sep_hooks *hooks, struct task_struct *task,
			      bool with_cgroups)
{
	struct sep_ring *ring = hooks_get_ring(hooks);
	u64 now_ns = ktime_get_ns();
	struct sep_place_draft draft =
		sep_place_draft(task, with_cgroups ? this_cpu_ptr(hooks->scratch)->bytes : NULL);

	ring_write_place(ring, &draft, task, now_ns);
	hooks_put_ring();
}

/*
 * Whether to report an event of this task; mm is as for sep_view_admit(). A process that has gone
 * out of view ends here, without mappings, since they would miss what it does from now on.
 */
static bool hooks_follow(const struct sep_hooks *hooks, struct task_struct *task,
			 struct mm_struct *mm)
{
	struct sep_task record;

	if (!sep_targets_include(hooks->targets, task))
		return false;
	if (sep_view_admit(hooks->names->view, task, mm))
		return true;
	if (sep_view_forget(hooks->names->view, task->tgid)) {
		sep_task_fill(&record, SEP_RECORD_PROCESS, task, "", 0);
		record.tid = record.pid;
		hooks_write(hooks, &record, sizeof(record), &record.time_ns);
		record.header.type = SEP_RECORD_EXIT;
		record.header.flags = SEP_TASK_LAST;
		hooks_write(hooks, &record, sizeof(record), &record.time_ns);
	}
	return false;
}

static void hook_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	const struct sep_hooks *hooks = data;
	struct sep_task record;

	sep_targets_inherit(hooks->targets, parent, child);
	if (child->tgid != parent->tgid)
		sep_view_forget(hooks->names->view, child->tgid);
	if (!hooks_follow(hooks, child, child->mm))
		return;
	sep_origins_note_fork(hooks->names->origins, parent->tgid, child->tgid);
	sep_task_fill(&record, SEP_RECORD_FORK, child, child->comm, 0);
	record.parent_pid = parent->tgid;
	record.parent_tid = parent->pid;
	hooks_write(hooks, &record, sizeof(record), &record.time_ns);
	/* They differ after CLONE_INTO_CGROUP, and where one of the two has just been moved. */
	hooks_write_place(hooks, child, sep_cgroups_token(child) != sep_cgroups_token(parent));
}

static void hooks_write_name(const struct sep_hooks *hooks, struct task_struct *task,
			     const char *name, bool exec)
{
	struct sep_task record;

	sep_task_fill(&record, exec ? SEP_RECORD_EXEC : SEP_RECORD_NAME, task, name, 0);
	hooks_write(hooks, &record, sizeof(record), &record.time_ns);
	if (exec) {
		sep_origins_note_exec(hooks->names->origins);
		hooks_write_place(hooks, task, true);
	}
}

/*
 * An exec renames its task after the old address space has gone and before the new program is
 * mapped. The exec tracepoint comes after those mappings, too late to say "forget the others".
 */
static void hook_rename(void *data, struct task_struct *task, const char *name)
{
	const struct sep_hooks *hooks = data;
	bool exec = task == current && task->in_execve;

	if (exec && hooks->names->view)
		sep_view_defer_exec(hooks->names->view);
	else if (hooks_follow(hooks, task, same_thread_group(task, current) ? current->mm : NULL))
		hooks_write_name(hooks, task, name, exec);
}

/* Interrupts are off here, so threads that share their cgroups share the work on the paths. */
static void __maybe_unused hook_move(void *data, struct cgroup *cgroup, const char *path,
				     struct task_struct *task, bool whole_process)
{
	const struct sep_hooks *hooks = data;
	struct sep_place_draft draft = { 0 };
	const void *described = NULL;
	struct task_struct *thread;
	struct sep_ring *ring;
	u64 now_ns;

	if (!hooks_follow(hooks, task, NULL))
		return;
	if (!whole_process) {
		hooks_write_place(hooks, task, true);
		return;
	}
	ring = hooks_get_ring(hooks);
	now_ns = ktime_get_ns();
	rcu_read_lock();
	for_each_thread(task, thread) {
		if (described != sep_cgroups_token(thread)) {
			described = sep_cgroups_token(thread);
			draft = sep_place_draft(thread, this_cpu_ptr(hooks->scratch)->bytes);
		}
		ring_write_place(ring, &draft, thread, now_ns);
	}
	rcu_read_unlock();
	hooks_put_ring();
}

static EXIT_HOOK(hook_exit)
{
	const struct sep_hooks *hooks = data;
	struct sep_task record;

	if (!hooks_follow(hooks, task, task->mm))
		return;
	sep_task_fill(&record, SEP_RECORD_EXIT, task, task->comm, 0);
	if (!atomic_read(&task->signal->live)) {
		record.header.flags = SEP_TASK_LAST;
		sep_origins_note_exit(hooks->names->origins);
		sep_view_forget(hooks->names->view, task->tgid);
	}
	hooks_write(hooks, &record, sizeof(record), &record.time_ns);
}

/* A call that a probe missed may have mapped code. The next call, or the stop, says so. */
static void hooks_report_misses(struct sep_hooks *hooks)
{
	int reported = atomic_read(&hooks->misses_reported);
	int missed = READ_ONCE(hooks->mmap_probe.nmissed) + READ_ONCE(hooks->mremap_probe.nmissed) +
		     READ_ONCE(hooks->mremap_probe.kp.nmissed);
	struct sep_ring *ring;

	if (missed <= reported || !atomic_try_cmpxchg(&hooks->misses_reported, &reported, missed))
		return;
	ring = hooks_get_ring(hooks);
	for (; reported < missed; reported++)
		sep_ring_count_loss(ring, ktime_get_ns());
	hooks_put_ring();
}

/* Returns where the part that it wrote ends. */
static unsigned long hooks_write_mapping(const struct sep_hooks *hooks, struct vm_area_struct *vma,
					 unsigned long start)
{
	struct sep_ring *ring = hooks_get_ring(hooks);
	struct sep_mapping_draft draft =
		sep_mapping_draft(vma, start, this_cpu_ptr(hooks->scratch)->bytes);
	u64 now_ns = ktime_get_ns();
	struct sep_mapping *record = sep_ring_reserve(ring, draft.size, now_ns);

	/* Hold the file only if the collector will hear of it, and so let it go. */
	if (record) {
		u64 id = sep_names_hold(hooks->names, vma, current->tgid);

		sep_mapping_fill(record, &draft, current->tgid, id, now_ns);
		sep_ring_commit(ring, draft.size);
		sep_files_reported(hooks->names->files, id);
	}
	hooks_put_ring();
	return draft.end;
}

static void hooks_consider_mapping(struct sep_hooks *hooks, struct vm_area_struct *vma)
{
	unsigned long start;

	hooks_report_misses(hooks);
	if (sep_view_take_exec(hooks->names->view) && hooks_follow(hooks, current, current->mm))
		hooks_write_name(hooks, current, current->comm, true);
	if (!vma || !sep_names_want(hooks->names, vma) || vma->vm_mm != current->mm ||
	    !hooks_follow(hooks, current, current->mm))
		return;
	for (start = vma->vm_start; start < vma->vm_end;)
		start = hooks_write_mapping(hooks, vma, start);
}

/* perf_event_mmap() is called for every new or reprotected mapping, with its mm locked. */
static int hook_mmap(struct kprobe *probe, struct pt_regs *regs)
{
	struct sep_hooks *hooks = container_of(probe, struct sep_hooks, mmap_probe);

	BUILD_BUG_ON(!__same_type(perf_event_mmap, void(struct vm_area_struct *)));
	hooks_consider_mapping(hooks, (struct vm_area_struct *)regs_get_kernel_argument(regs, 0));
	return 0;
}

/* No header that a module sees declares copy_vma(), so a newer kernel may pass it anything. */
static struct vm_area_struct *mapping_if_own(struct vm_area_struct *vma)
{
	struct mm_struct *mm;

	return !get_kernel_nofault(mm, &vma->vm_mm) && mm && mm == current->mm ? vma : NULL;
}

/* NULL once the probe is being taken away. */
static struct sep_hooks *hooks_of_move(struct kretprobe_instance *instance)
{
	struct kretprobe *probe = get_kretprobe(instance);

	return probe ? container_of(probe, struct sep_hooks, mremap_probe) : NULL;
}

static void hooks_consider_move(struct kretprobe_instance *instance, struct vm_area_struct *vma)
{
	struct sep_hooks *hooks = hooks_of_move(instance);

	if (hooks)
		hooks_consider_mapping(hooks, vma);
}

/* Where the return cannot be followed: the new mapping, from the next three arguments. */
static void hooks_foresee_move(struct kretprobe_instance *instance, struct pt_regs *regs,
			       const struct vm_area_struct *old)
{
	struct vm_area_struct moved = *old;

	moved.vm_start = regs_get_kernel_argument(regs, 1);
	moved.vm_end = moved.vm_start + regs_get_kernel_argument(regs, 2);
	moved.vm_pgoff = regs_get_kernel_argument(regs, 3);
	hooks_consider_move(instance, &moved);
}

/* copy_vma() is given the address of a pointer to the old mapping. Nonzero skips the return. */
static int hook_mremap_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct vm_area_struct **old = (void *)regs_get_kernel_argument(regs, 0);
	const struct sep_hooks *hooks = hooks_of_move(instance);
	struct vm_area_struct *vma;

	if (get_kernel_nofault(vma, old) || !mapping_if_own(vma))
		return !KRETPROBE_MAY_LOCK;
	if (!hooks || !sep_names_want(hooks->names, vma))
		return 1;
	if (!KRETPROBE_MAY_LOCK)
		hooks_foresee_move(instance, regs, vma);
	return !KRETPROBE_MAY_LOCK;
}

/* copy_vma() returns the mapping to which mremap() is about to move memory, with its mm locked. */
static int hook_mremap(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	hooks_consider_move(instance, mapping_if_own((void *)regs_return_value(regs)));
	return 0;
}

static int hook_module(struct notifier_block *notifier, unsigned long state, void *data)
{
	const struct sep_hooks *hooks = container_of(notifier, struct sep_hooks, module_notifier);
	struct sep_kernel_module record = {
		.header = { .type = SEP_RECORD_KERNEL_MODULE, .size = sizeof(record) },
	};
	const struct module *module = data;

	if (hooks->names->view)
		return NOTIFY_DONE;
	if (state == MODULE_STATE_GOING)
		record.header.flags = SEP_KERNEL_MODULE_GONE;
	else if (state != MODULE_STATE_COMING)
		return NOTIFY_DONE;
	strscpy(record.name, module->name, sizeof(record.name));
	hooks_write(hooks, &record, sizeof(record), &record.time_ns);
	return NOTIFY_OK;
}

static const struct sep_tracepoint tracepoints[] = {
	SEP_TRACEPOINT(sched_process_fork, hook_fork),
	SEP_TRACEPOINT(task_rename, hook_rename),
	SEP_TRACEPOINT(sched_process_exit, hook_exit),
#ifdef CONFIG_CGROUPS
	SEP_TRACEPOINT(cgroup_attach_task, hook_move),
	SEP_TRACEPOINT(cgroup_transfer_tasks, hook_move),
#endif
};

static int hooks_attach(struct sep_hooks *hooks)
{
	int err = sep_tracepoints_attach(tracepoints, ARRAY_SIZE(tracepoints), hooks);

	if (err)
		return err;
	hooks->mmap_probe.symbol_name = "perf_event_mmap";
	hooks->mmap_probe.pre_handler = hook_mmap;
	err = register_kprobe(&hooks->mmap_probe);
	if (err)
		goto detach_tracepoints;
	hooks->mremap_probe.kp.symbol_name = "copy_vma";
	hooks->mremap_probe.entry_handler = hook_mremap_entry;
	hooks->mremap_probe.handler = hook_mremap;
	hooks->mremap_probe.maxactive = MAX_MREMAPS;
	err = register_kretprobe(&hooks->mremap_probe);
	if (err)
		goto detach_kprobe;
	hooks->module_notifier.notifier_call = hook_module;
	err = register_module_notifier(&hooks->module_notifier);
	if (err)
		goto detach_kretprobe;
	return 0;

detach_kretprobe:
	unregister_kretprobe(&hooks->mremap_probe);
detach_kprobe:
	unregister_kprobe(&hooks->mmap_probe);
detach_tracepoints:
	sep_tracepoints_detach(tracepoints, ARRAY_SIZE(tracepoints), hooks);
	return err;
}

struct sep_hooks *sep_hooks_create(struct sep_targets *targets, struct sep_area *area,
				   const struct sep_names *names, struct sep_config *config)
{
	struct sep_hooks *hooks = kzalloc(sizeof(*hooks), GFP_KERNEL_ACCOUNT);
	int err;

	if (!hooks)
		return ERR_PTR(-ENOMEM);
	hooks->targets = targets;
	hooks->area = area;
	hooks->names = names;
	hooks->scratch = alloc_percpu_gfp(struct path_scratch, GFP_KERNEL_ACCOUNT);
	err = hooks->scratch ? hooks_attach(hooks) : -ENOMEM;
	if (!err)
		return hooks;

	free_percpu(hooks->scratch);
	kfree(hooks);
	return ERR_PTR(err == -ENOMEM ? err : sep_refuse(config, err, SEP_REFUSAL_HOOKS, 0));
}

/* Each step waits for the hooks of its kind that are still running. */
void sep_hooks_destroy(struct sep_hooks *hooks)
{
	unregister_module_notifier(&hooks->module_notifier);
	unregister_kretprobe(&hooks->mremap_probe);
	unregister_kprobe(&hooks->mmap_probe);
	hooks_report_misses(hooks);
	sep_tracepoints_detach(tracepoints, ARRAY_SIZE(tracepoints), hooks);
	free_percpu(hooks->scratch);
	kfree(hooks);
}
