// SPDX-License-Identifier: GPL-2.0-only
/* Each section compiles only on a kernel that has the interface. Never linked: see probes.mk. */
#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/namei.h>
#include <linux/sched/isolation.h>
#include <linux/security.h>
#include <linux/syscore_ops.h>
#include <asm/msr.h>
#ifdef PROBE_CPUID_API
#include <asm/cpuid/api.h>
#endif
#if defined(PROBE_EXIT_GROUP_DEAD) || defined(PROBE_SWITCH_STATE)
#include <trace/events/sched.h>
#endif

/* No header here stands in for these, so a kernel that lacks one is too old. */
static inline int require(void)
{
	mmap_read_lock(current->mm);
	return CAP_PERFMON + LOCKDOWN_PERF + LOOKUP_NO_MAGICLINKS;
}

static inline void probe(void)
{
#ifdef PROBE_EXEC_STATE
	(void)current->exec_state;
#endif
#ifdef PROBE_EXIT_GROUP_DEAD
	trace_sched_process_exit(NULL, false);
#endif
#ifdef PROBE_FILE_USER_PATH
	file_user_path(NULL);
#endif
#ifdef PROBE_GET_KRETPROBE
	get_kretprobe(NULL);
#endif
#ifdef PROBE_HK_TYPE
	housekeeping_cpu(0, HK_TYPE_TIMER);
#endif
#ifdef PROBE_HRTIMER_SETUP
	hrtimer_setup(NULL, NULL, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
#endif
#ifdef PROBE_INODE_GET_CTIME
	inode_get_ctime(NULL);
#endif
#ifdef PROBE_INODE_GET_MTIME
	inode_get_mtime(NULL);
#endif
#ifdef PROBE_REAL_FS
	(void)current->real_fs;
#endif
#ifdef PROBE_REGISTER_SYSCORE
	register_syscore(NULL);
#endif
#ifdef PROBE_SIG_ON_UACCESS_ERR
	current->thread.sig_on_uaccess_err = 0;
#endif
#ifdef PROBE_SWITCH_STATE
	trace_sched_switch(false, NULL, NULL, 0);
#endif
#ifdef PROBE_VFS_PATH_LOOKUP
	vfs_path_lookup(NULL, NULL, "", 0, NULL);
#endif
#ifdef PROBE_VM_FLAGS_SET
	vm_flags_set(NULL, 0);
#endif
#ifdef PROBE_WRMSRQ
	wrmsrq(0, 0);
#endif
}
