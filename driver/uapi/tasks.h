/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/* /dev/sep: the tasks and the code that samples fall in. sep.h has the session and its rules. */
#ifndef _UAPI_SEP_TASKS_H
#define _UAPI_SEP_TASKS_H

#include "record.h"

/*
 * With SEP_FEATURE_PER_USER a session is told only of dumpable tasks that have the user ids, group
 * ids and user namespace of whoever opened the device, no further capability, and an id in the
 * opener's pid namespace. A process that ceases to be one gets, at its next event, a PROCESS record
 * without a name or mappings and a last EXIT; its JIT files give EACCES. One that becomes one need
 * not have a FORK. No module is reported, and SEP_IOC_KERNEL_SYMBOL fails with EPERM.
 */

/* Records */

#define SEP_TASK_LAST (1U << 0) /* in an exit: the process has no thread left */

struct sep_task {
	struct sep_record header;
	__u64 time_ns;
	__u32 pid;
	__u32 tid;
	__u32 parent_pid; /* in a fork, the task that called it; else 0 */
	__u32 parent_tid;
	char name[16];
};

#define SEP_RECORD_PLACE 16 /* struct sep_place */

#define SEP_PLACE_CGROUPS (1U << 0) /* it has paths; else the cgroups are those of the last fork */
#define SEP_PLACE_PATHS_MAX 3072

/*
 * Where a thread is. It follows each FORK, EXEC and listed task, and each move between cgroups.
 *
 * paths has the thread's version 2 cgroup, and then each different one in a version 1 hierarchy
 * that has a controller, as the machine's own cgroup namespace shows them. A zero ends each, and an
 * empty one ends the list. There are none if together they exceed SEP_PLACE_PATHS_MAX.
 */
struct sep_place {
	struct sep_record header;
	__u64 time_ns;
	__u32 pid;
	__u32 tid;
	__u32 inner_pid; /* in the thread's own pid namespace; both 0 if it has just ended */
	__u32 inner_tid;
	char paths[];
};

#define SEP_MAPPING_FILE (1U << 0) /* it has a file; path is its name as it was then */
#define SEP_MAPPING_VDSO (1U << 1)
#define SEP_MAPPING_DATA (1U << 2) /* it is not executable */
#define SEP_MAPPING_HEAP (1U << 3) /* with that flag: the memory of brk() */
#define SEP_MAPPING_STACK (1U << 4) /* with that flag: the first thread's stack */
#define SEP_MAPPING_GUARD (1U << 5) /* with that flag: it allows no access at all */
#define SEP_MAPPING_SHARED \
	(1U << 6) /* with that flag; shared memory has a file, such as /dev/zero */

/*
 * Executable memory. It replaces whatever was at those addresses; unmapping is not reported.
 *
 * With SEP_CONFIG_DATA_MAPPINGS, other memory too. The heap and the stack are reported anew as they
 * grow, but not what mremap() adds in place. A file that is mapped as data is not held, and has a
 * file_id of 0: a program's variables are found from the mapping of its code.
 *
 * One file_id is one content, and is never used for another in the session. It is 0 for a file that
 * is not a regular one, or that came when the driver already held as many as it may.
 */
struct sep_mapping {
	struct sep_record header;
	__u64 time_ns;
	__u32 pid;
	__u32 reserved;
	__u64 start;
	__u64 end;
	__u64 file_offset;
	__u64 file_id;
	__u64 file_size;
	char path[]; /* ends with a zero; empty where there is none or it is too long */
};

#define SEP_KERNEL_MODULE_GONE (1U << 0) /* else it has come */

struct sep_kernel_module {
	struct sep_record header;
	__u64 time_ns;
	char name[64];
};

/* Names */

#define SEP_LIST_BUFFER_MIN (1U << 13)
#define SEP_LIST_DONE (1U << 0)

/*
 * Lists the session's live tasks as PROCESS, NAME, PLACE and MAPPING records, each true at its own
 * time: merge them by time with those in the rings. Start with a cursor of zeros and repeat the
 * call until SEP_LIST_DONE. Listing again repairs a loss in a task ring.
 */
struct sep_task_list {
	__u64 buffer; /* in: its address */
	__u32 buffer_size; /* in */
	__u32 used; /* out: bytes of whole records */
	__u32 only_pid; /* in: list just this process and its first thread; else 0 */
	__u32 flags; /* out */
	__u64 cursor[2]; /* in and out */
};

#define SEP_FILE_READ_MAX (1U << 20)

/*
 * Reads a mapped file, even one that was deleted or lies in another mount namespace, and returns
 * the number of bytes. ENOENT: no such id. EACCES: the file's mode forbids the caller to read it,
 * or it is another user's memfd or shared memory, whose mode nobody chose.
 * ENOEXEC: not an ELF file. ESTALE: it was written to after it was mapped. That is missed if its
 * size and modification time were put back and its name, links, mode or owner have changed too.
 */
struct sep_file_read {
	__u64 file_id;
	__u64 offset;
	__u64 buffer;
	__u32 size;
	__u32 reserved;
};

/*
 * A held file pins its mount, so let each go once no live mapping or unnamed sample needs it.
 * seen_until_ns is the watermark of the last drain. EAGAIN: it stays held, since a mapping record
 * that was not in a ring by then has named it; if that one does not need it either, ask again.
 */
struct sep_file_release {
	__u64 file_id;
	__u64 seen_until_ns;
};

#define SEP_MAX_JITS 256

/* The types of file system that wait for a server or a daemon, which may never answer. */
#define SEP_REMOTE_FILE_SYSTEMS                                                             \
	"9p", "afs", "autofs", "beegfs", "ceph", "cifs", "coda", "fuse", "fuseblk", "gfs2", \
		"gpfs", "lustre", "nfs", "nfs4", "ocfs2", "pvfs2", "smb3", "vboxsf", "virtiofs"

/*
 * Holds the way to the file in which a process names the code that it makes, until
 * SEP_IOC_CLOSE_JIT is given the id. With a file_id that is the mapped file, whose name must be
 * jit-*.dump (EINVAL). Without, it is the folder /tmp under the process's own root, where
 * perf-INNER_PID.map is looked up at each read. EMFILE: SEP_MAX_JITS are open. EREMOTE: the file,
 * or the way to it, is on one of SEP_REMOTE_FILE_SYSTEMS.
 *
 * A process that had executable memory without a file is still found after its end (else ESRCH),
 * and its root stays busy, until SEP_IOC_FORGET_ENDED is given a later time. ENOBUFS: too many
 * had ended for this one to be kept.
 */
struct sep_jit_open {
	__u32 pid;
	__u32 reserved;
	__u64 file_id;
	__u64 jit_id; /* out */
	__u64 process_start_ns; /* out: on CLOCK_BOOTTIME; 0 if unknown */
};

/*
 * Returns the number of bytes, of at most SEP_FILE_READ_MAX. EBADF: no such id. EACCES: as for a
 * mapped file. For a perf map, ENOENT: there is none yet. EINVAL: it is not a regular file, or is a
 * link or a mount. EPERM: neither the process's user nor root owns it.
 */
struct sep_jit_read {
	__u64 jit_id;
	__u64 offset;
	__u64 buffer;
	__u32 size;
	__u32 reserved;

	/* Out: the file as it was after the read */
	__u64 file_size;
	__u64 device;
	__u64 inode;
	__u64 modified_unix_ns;
};

enum sep_symbol_owner {
	SEP_SYMBOL_KERNEL = 0,
	SEP_SYMBOL_MODULE = 1,
	SEP_SYMBOL_DYNAMIC = 2, /* BPF programs and trampolines, which come and go unreported */
};

/*
 * Names the kernel function that is at an address now. ENOENT: there is none. Dynamic code keeps
 * that name only from loaded_ns until now, and with a loaded_ns of 0 only now.
 */
struct sep_kernel_symbol {
	__u64 address; /* in; all else is out */
	__u64 start;
	__u64 size;
	__u64 loaded_ns; /* the name is wrong for a sample before this time */
	__u32 owner; /* enum sep_symbol_owner */
	__u32 reserved;
	char module[64];
	char name[512];
};

#define SEP_IOC_LIST_TASKS _IOWR(SEP_IOC_TYPE, 0x14, struct sep_task_list)
#define SEP_IOC_READ_FILE _IOW(SEP_IOC_TYPE, 0x15, struct sep_file_read)
#define SEP_IOC_RELEASE_FILE _IOW(SEP_IOC_TYPE, 0x16, struct sep_file_release)
#define SEP_IOC_KERNEL_SYMBOL _IOWR(SEP_IOC_TYPE, 0x17, struct sep_kernel_symbol)
#define SEP_IOC_OPEN_JIT _IOWR(SEP_IOC_TYPE, 0x30, struct sep_jit_open)
#define SEP_IOC_READ_JIT _IOWR(SEP_IOC_TYPE, 0x31, struct sep_jit_read)
#define SEP_IOC_CLOSE_JIT _IOW(SEP_IOC_TYPE, 0x32, __u64)
#define SEP_IOC_FORGET_ENDED _IOW(SEP_IOC_TYPE, 0x33, __u64)

#endif
