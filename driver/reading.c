// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cred.h>
#include <linux/mount.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "reading.h"

#define CHUNK_SIZE SZ_16K

/* A memfd or shared memory has mode 0777 whoever made it: other rules guard the way to it. */
static int path_check_readable(const struct path *path)
{
	if (path->mnt->mnt_flags & MNT_INTERNAL &&
	    !uid_eq(d_inode(path->dentry)->i_uid, current_fsuid()) && !capable(CAP_SYS_PTRACE))
		return -EACCES;
	return path_permission(path, MAY_READ);
}

struct file *sep_reading_open(const struct path *path)
{
	int err = path_check_readable(path);

	if (err)
		return ERR_PTR(err);
	/* O_NONBLOCK: do not wait for the owner of a lease on it. */
	return dentry_open(path, O_RDONLY | O_LARGEFILE | O_NONBLOCK, current_cred());
}

static long chunks_copy(struct file *file, loff_t offset, u8 __user *buffer, u32 size, void *chunk)
{
	ssize_t length = 1;
	u32 done;

	for (done = 0; length && done < size; done += length) {
		if (fatal_signal_pending(current))
			return -EINTR;
		length = kernel_read(file, chunk, min_t(u32, size - done, CHUNK_SIZE), &offset);
		if (length < 0)
			return length;
		if (copy_to_user(buffer + done, chunk, length))
			return -EFAULT;
	}
	return done;
}

long sep_reading_copy(struct file *file, loff_t offset, u64 buffer, u32 size)
{
	/* Most reads are of a small header, and many kernels clear all that they allocate. */
	void *chunk = kmalloc(min_t(u32, size, CHUNK_SIZE), GFP_KERNEL);
	long result;

	if (!chunk)
		return -ENOMEM;
	result = chunks_copy(file, offset, u64_to_user_ptr(buffer), size, chunk);
	kfree(chunk);
	return result;
}
