/* SPDX-License-Identifier: GPL-2.0-only */
/* Teaches older kernels the interfaces of the newest, as probes.c finds them missing. */
#ifndef SEP_COMPAT_H
#define SEP_COMPAT_H

#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/namei.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/sched/isolation.h>
#include <linux/string.h>

#include "cpu.h"
#include "sep-probes.h"

#ifndef HAVE_FILE_USER_PATH
static inline const struct path *file_user_path(const struct file *file)
{
	return &file->f_path;
}
#endif

#ifndef HAVE_FIND_GE_PID
/* Declared all along, but not exported. Under RCU. */
static inline struct pid *sep_find_ge_pid(int number, struct pid_namespace *namespace)
{
	return idr_get_next(&namespace->idr, &number);
}

#define find_ge_pid sep_find_ge_pid
#endif

#ifndef HAVE_HK_TYPE
#define HK_TYPE_DOMAIN HK_FLAG_DOMAIN
#define HK_TYPE_TIMER HK_FLAG_TIMER
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *timer),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef HAVE_INODE_GET_CTIME
static inline struct timespec64 inode_get_ctime(const struct inode *inode)
{
	return inode->i_ctime;
}
#endif

#ifndef HAVE_INODE_GET_MTIME
static inline struct timespec64 inode_get_mtime(const struct inode *inode)
{
	return inode->i_mtime;
}
#endif

#ifndef LOOKUP_CACHED
#define LOOKUP_CACHED 0 /* there is no such look-up */
#endif

#ifndef memset_after
#define memset_after(object, byte, member)                                 \
	({                                                                 \
		typeof(object) whole = (object);                           \
		size_t kept = offsetofend(typeof(*whole), member);         \
		memset((char *)whole + kept, byte, sizeof(*whole) - kept); \
	})
#endif

#ifndef task_is_running
#define task_is_running(task) (READ_ONCE((task)->state) == TASK_RUNNING)
#endif

/*
 * Whether a failed access to user memory, outside an interrupt, would send the task a signal. That
 * takes locks. Some kernels ask for it while they emulate a vsyscall.
 */
static inline bool failed_access_signals(void)
{
#ifdef HAVE_SIG_ON_UACCESS_ERR
	return current->thread.sig_on_uaccess_err;
#else
	return false;
#endif
}

#ifndef HAVE_VFS_PATH_LOOKUP
/* Exported all along, but declared only within the file system's own folder. */
int vfs_path_lookup(struct dentry *dentry, struct vfsmount *mnt, const char *name,
		    unsigned int flags, struct path *path);
#endif

#ifdef PG_kmemcg
/*
 * Here a page that is charged to a cgroup has that mark in the place of its count of mappings, and
 * vm_insert_page() refuses it. This takes no reference, so the page must outlive the mapping.
 */
static inline int sep_vm_insert_page(struct vm_area_struct *vma, unsigned long address,
				     struct page *page)
{
	return remap_pfn_range(vma, address, page_to_pfn(page), PAGE_SIZE, vma->vm_page_prot);
}

#define vm_insert_page sep_vm_insert_page
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}
#endif

#endif
