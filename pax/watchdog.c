// SPDX-License-Identifier: GPL-2.0-only
/*
 * The NMI watchdog's switch.
 *
 * The kernel exports no control of it, so this goes through the sysctl. A worker does that: the
 * caller may be unprivileged, in a container with no /proc, or dying and without a root folder.
 */
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/workqueue.h>

#include "../driver/compat/init_fs.h"
#include "internal.h"

#define WATCHDOG_SYSCTL "/proc/sys/kernel/nmi_watchdog"

struct sysctl_call {
	struct work_struct work;
	bool write;
	char digit;
	ssize_t result;
};

static void sysctl_work(struct work_struct *work)
{
	struct sysctl_call *call = container_of(work, struct sysctl_call, work);
	loff_t position = 0;
	struct file *file;

	scoped_with_init_fs()
		file = filp_open(WATCHDOG_SYSCTL, call->write ? O_WRONLY : O_RDONLY, 0);
	if (IS_ERR(file)) {
		call->result = PTR_ERR(file);
		return;
	}
	if (file_inode(file)->i_sb->s_magic != PROC_SUPER_MAGIC)
		call->result = -ENOENT;
	else if (call->write)
		call->result = kernel_write(file, &call->digit, 1, &position);
	else
		call->result = kernel_read(file, &call->digit, 1, &position);
	filp_close(file, NULL);
}

static int sysctl_run(struct sysctl_call *call)
{
	INIT_WORK_ONSTACK(&call->work, sysctl_work);
	queue_work(system_long_wq, &call->work);
	flush_work(&call->work);
	destroy_work_on_stack(&call->work);
	return call->result < 0 ? call->result : 0;
}

int pax_watchdog_get(void)
{
	struct sysctl_call call = { .write = false };

	return sysctl_run(&call) ?: call.digit == '1';
}

int pax_watchdog_set(bool on)
{
	struct sysctl_call call = { .write = true, .digit = on ? '1' : '0' };

	return sysctl_run(&call);
}
