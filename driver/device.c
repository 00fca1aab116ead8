// SPDX-License-Identifier: GPL-2.0-only
/* /dev/sep: the module, its file operations, and the copying of each ioctl's argument. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat/compat.h"
#include "deferred.h"
#include "lacks.h"
#include "list.h"
#include "pmu/pmu.h"
#include "pmu/source.h"
#include "precise/machine.h"
#include "sampling.h"
#include "session.h"

static long ioctl_info(struct sep_session *session, void *argument)
{
	struct sep_info *info = argument;

	info->abi_version = SEP_ABI_VERSION;
	info->features = SEP_FEATURE_STACKS | SEP_FEATURE_CONTAINERS | SEP_FEATURE_SWITCHES |
			 SEP_FEATURE_DATA_MAPPINGS;
	if (session->opener.confined)
		info->features |= SEP_FEATURE_PER_USER;
	info->max_rate_hz = sep_max_rate_hz();
	info->min_timer_period_ns = sep_timer_min_period_ns(info->max_rate_hz);
	strscpy(info->driver_version, SEP_VERSION, sizeof(info->driver_version));
	sep_pmu_describe(info);
	sep_precise_describe(info);
	return 0;
}

static long ioctl_configure(struct sep_session *session, void *argument)
{
	return sep_session_configure(session, argument);
}

static long ioctl_start(struct sep_session *session, void *argument)
{
	return sep_session_start(session);
}

static long ioctl_stop(struct sep_session *session, void *argument)
{
	return sep_session_stop(session);
}

static long ioctl_list_tasks(struct sep_session *session, void *argument)
{
	return sep_list_tasks(session->plan->targets, &session->names, argument);
}

static long ioctl_read_file(struct sep_session *session, void *argument)
{
	return sep_files_read(session->names.files, argument);
}

static long ioctl_release_file(struct sep_session *session, void *argument)
{
	return sep_files_release(session->names.files, argument);
}

static long ioctl_open_jit(struct sep_session *session, void *argument)
{
	const struct sep_names *names = &session->names;

	return sep_jits_open(names->jits, names->files, names->origins, argument);
}

static long ioctl_read_jit(struct sep_session *session, void *argument)
{
	return sep_jits_read(session->names.jits, argument);
}

static long ioctl_close_jit(struct sep_session *session, void *argument)
{
	return sep_jits_close(session->names.jits, *(u64 *)argument);
}

static long ioctl_forget_ended(struct sep_session *session, void *argument)
{
	sep_origins_forget(session->names.origins, *(u64 *)argument);
	return 0;
}

static long ioctl_kernel_symbol(struct sep_session *session, void *argument)
{
	struct sep_kernel_symbol *symbol = argument;

	if (symbol->reserved)
		return -EINVAL;
	memset_after(symbol, 0, address);
	return sep_ksyms_find(session->names.ksyms, symbol);
}

static long ioctl_event_times(struct sep_session *session, void *argument)
{
	return sep_session_times(session, argument);
}

static long ioctl_flush(struct sep_session *session, void *argument)
{
	return sep_session_flush(session);
}

static long ioctl_units(struct sep_session *session, void *argument)
{
	return sep_units_list(argument);
}

static long ioctl_count_configure(struct sep_session *session, void *argument)
{
	return sep_session_configure_counting(session, argument);
}

static long ioctl_count_read(struct sep_session *session, void *argument)
{
	return sep_session_read_counts(session, argument);
}

struct sep_ioctl {
	unsigned int command;
	long (*run)(struct sep_session *session, void *argument);
	bool needs_rings;
	u16 first_size; /* of an argument that has grown since its first release */
};

static const struct sep_ioctl ioctls[] = {
	{ SEP_IOC_INFO, ioctl_info, .first_size = offsetof(struct sep_info, features) },
	{ SEP_IOC_CONFIGURE, ioctl_configure,
	  .first_size = offsetof(struct sep_config, stack_copy_size) },
	{ SEP_IOC_START, ioctl_start },
	{ SEP_IOC_STOP, ioctl_stop },
	{ SEP_IOC_LIST_TASKS, ioctl_list_tasks, true },
	{ SEP_IOC_READ_FILE, ioctl_read_file, true },
	{ SEP_IOC_RELEASE_FILE, ioctl_release_file, true },
	{ SEP_IOC_OPEN_JIT, ioctl_open_jit, true },
	{ SEP_IOC_READ_JIT, ioctl_read_jit, true },
	{ SEP_IOC_CLOSE_JIT, ioctl_close_jit, true },
	{ SEP_IOC_FORGET_ENDED, ioctl_forget_ended, true },
	{ SEP_IOC_KERNEL_SYMBOL, ioctl_kernel_symbol, true },
	{ SEP_IOC_EVENT_TIMES, ioctl_event_times, true },
	{ SEP_IOC_FLUSH, ioctl_flush, true },
	{ SEP_IOC_UNITS, ioctl_units },
	{ SEP_IOC_COUNT_CONFIGURE, ioctl_count_configure },
	{ SEP_IOC_COUNT_READ, ioctl_count_read },
};

static const struct sep_ioctl *ioctl_find(unsigned int command)
{
	u32 i;

	for (i = 0; i < ARRAY_SIZE(ioctls); i++)
		if (!((ioctls[i].command ^ command) & ~IOCSIZE_MASK))
			return &ioctls[i];
	return NULL;
}

/* The caller's structure may be older and shorter, or newer and longer. We write it whole. */
static long ioctl_run(const struct sep_ioctl *ioctl, struct sep_session *session, void *argument,
		      void __user *user, size_t user_size)
{
	size_t size = _IOC_SIZE(ioctl->command);
	size_t shared = min(size, user_size);
	long result;

	if (ioctl->command & IOC_IN) {
		result = copy_struct_from_user(argument, size, user, user_size);
		if (result)
			return result;
	}
	result = ioctl->run(session, argument);
	if (ioctl->command & IOC_OUT &&
	    (copy_to_user(user, argument, shared) || clear_user(user + shared, user_size - shared)))
		return -EFAULT;
	return result;
}

/* These give nothing that a session has gathered. A configuration has a refusal of its own. */
static bool ioctl_outlasts_lockdown(unsigned int command)
{
	return command == SEP_IOC_INFO || command == SEP_IOC_UNITS || command == SEP_IOC_STOP ||
	       command == SEP_IOC_CONFIGURE || command == SEP_IOC_COUNT_CONFIGURE;
}

static long sep_ioctl(struct file *file, unsigned int command, unsigned long user)
{
	const struct sep_ioctl *ioctl = ioctl_find(command);
	struct sep_session *session = file->private_data;
	void *argument;
	long result;

	if (!ioctl)
		return -ENOTTY;
	if (_IOC_SIZE(command) < (ioctl->first_size ?: _IOC_SIZE(ioctl->command)))
		return -EINVAL;
	if (ioctl->command != SEP_IOC_INFO && ioctl->command != SEP_IOC_UNITS &&
	    !(file->f_mode & FMODE_WRITE))
		return -EBADF;
	if (!sep_opener_admits_caller(&session->opener))
		return -EACCES;
	if (!ioctl_outlasts_lockdown(ioctl->command) && sep_is_locked_down())
		return -EPERM;
	if (ioctl->needs_rings && !sep_session_has_rings(session))
		return -EBADFD;

	argument = kzalloc(_IOC_SIZE(ioctl->command), GFP_KERNEL);
	if (!argument)
		return -ENOMEM;
	result = ioctl_run(ioctl, session, argument, (void __user *)user, _IOC_SIZE(command));
	kfree(argument);
	return result;
}

static int sep_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct sep_session *session = file->private_data;

	if (!sep_opener_admits_caller(&session->opener))
		return -EACCES;
	if (sep_is_locked_down())
		return -EPERM;
	return sep_session_has_rings(session) ? sep_area_mmap(session->area, vma) : -EBADFD;
}

static __poll_t sep_poll(struct file *file, poll_table *table)
{
	struct sep_session *session = file->private_data;

	poll_wait(file, &session->readers, table);
	if (!sep_session_has_rings(session))
		return EPOLLERR;
	return sep_area_is_filling(session->area) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int sep_open(struct inode *inode, struct file *file)
{
	file->private_data = sep_session_create();
	return file->private_data ? nonseekable_open(inode, file) : -ENOMEM;
}

static int sep_release(struct inode *inode, struct file *file)
{
	sep_session_destroy(file->private_data);
	return 0;
}

static const struct file_operations sep_operations = {
	.owner = THIS_MODULE,
	.open = sep_open,
	.release = sep_release,
	.unlocked_ioctl = sep_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = sep_mmap,
	.poll = sep_poll,
};

static struct miscdevice sep_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "sep",
	.fops = &sep_operations,
	.mode = 0600,
};

static int __init sep_init(void)
{
	int err;

	/* There the locks of the file system sleep, and the mapping hook may not. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT)) {
		pr_err("real-time kernels are not supported: use the perf back end\n");
		return -EOPNOTSUPP;
	}
	sep_lacks_announce();
	sep_pmu_probe();
	sep_precise_probe();
	err = sep_deferred_init();
	if (err)
		return err;
	err = sep_sampling_init();
	if (err)
		goto exit_deferred;
	err = misc_register(&sep_device);
	if (err)
		goto exit_sampling;
	return 0;

exit_sampling:
	sep_sampling_exit();
exit_deferred:
	sep_deferred_exit();
	return err;
}
module_init(sep_init);

static void __exit sep_exit(void)
{
	misc_deregister(&sep_device);
	sep_sampling_exit();
	sep_deferred_exit();
}
module_exit(sep_exit);

MODULE_DESCRIPTION("System-wide sampling profiler");
MODULE_VERSION(SEP_VERSION);
MODULE_LICENSE("GPL");
