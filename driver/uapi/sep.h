/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * /dev/sep: sampling of the whole machine. tasks.h is about names, precise.h about precise samples
 * and branch records, and count.h about counting.
 *
 * A session is an open file. Its release stops everything and leaves the machine as it was found.
 * It also stops if the process that configured it is stuck for a second or two in its exit.
 * A lockdown for confidentiality stops it within a second, and calls on it then fail with EPERM.
 * In per-user mode only the user who opened the file may use it (EACCES).
 *
 *	SEP_IOC_INFO        what this machine can do
 *	SEP_IOC_CONFIGURE   takes the lease and makes the rings; task records begin
 *	mmap                the rings: offset 0, sep_config.map_size bytes, shared, read and write
 *	SEP_IOC_LIST_TASKS  the tasks and mappings that were there before
 *	SEP_IOC_START       samples begin
 *	poll                wakes when a ring is half full; use a time-out as well
 *	SEP_IOC_STOP        samples and task records end and the lease is freed; drain once more
 *
 * A call out of this order fails with EBADFD. Reserved fields and unknown flags must be zero
 * (EINVAL). A structure may grow at its end: the size in the ioctl's number says which one the
 * caller has, and bytes that the driver does not know must be zero (E2BIG).
 *
 * Times are nanoseconds on CLOCK_MONOTONIC, and the ids in records are those of the machine's own
 * pid namespace, whatever namespaces the caller is in.
 */
#ifndef _UAPI_SEP_H
#define _UAPI_SEP_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "../../pax/uapi/pax.h"
#include "precise.h"
#include "record.h"
#include "tasks.h"

#define SEP_DEVICE "/dev/sep"
#define SEP_ABI_VERSION 1

#define SEP_MAX_EVENTS 32
#define SEP_MAX_TARGETS 1024
#define SEP_CORE_TYPES 4
#define SEP_RING_SIZE_MIN (1U << 12)
#define SEP_RING_SIZE_MAX (1U << 26)

/* The machine */

enum sep_source {
	SEP_SOURCE_NONE = 0, /* no core events, and no core lease */
	SEP_SOURCE_PMU = 1, /* counters that interrupt as NMIs */
	SEP_SOURCE_TIMER = 2, /* a timer on each CPU; blind where interrupts are off */
};

enum sep_pmu_state {
	SEP_PMU_USABLE = 0,
	SEP_PMU_ABSENT = 1, /* the CPU advertises none, or its registers do not answer */
	SEP_PMU_SHARED = 2, /* the kernel's perf cannot be shut out of it */
	SEP_PMU_HYBRID = 3, /* several core types: usable only with SEP_FEATURE_CORE_TYPES */
};

/* What is wrong with a PMU that the CPU advertises. Each session tries it before it begins. */
enum sep_pmu_fault {
	SEP_PMU_SOUND = 0,
	SEP_PMU_FAULTS = 1, /* its registers do */
	SEP_PMU_NEVER_COUNTS = 2,
	SEP_PMU_NEVER_INTERRUPTS = 3, /* which only sampling minds */
};

/* On a hybrid CPU type 0 is the performance core, and type 1 the efficient one. */
struct sep_core_type {
	__u32 general_counters; /* a bit for each */
	__u32 fixed_counters;
	__u32 counter_bits;
	__u32 reserved;
};

#define SEP_FEATURE_STACKS (1U << 0)
#define SEP_FEATURE_CONTAINERS (1U << 1) /* SEP_CONFIG_CGROUP, PLACE records and JIT files */
#define SEP_FEATURE_CORE_TYPES (1U << 2) /* this hybrid CPU's core types are told apart */
#define SEP_FEATURE_SWITCHES (1U << 3)
#define SEP_FEATURE_PER_USER (1U << 8) /* this file shows only its opener's tasks: see tasks.h */
#define SEP_FEATURE_PRECISE (1U << 9) /* the driver knows all that precise.h describes */
#define SEP_FEATURE_DATA_MAPPINGS (1U << 10)
#define SEP_FEATURE_CALL_STACK (1U << 11) /* this CPU's branch records have that mode */

struct sep_info {
	__u32 abi_version;
	__u32 pmu_state; /* enum sep_pmu_state */
	__u32 pmu_version; /* Intel: the architectural version. AMD: 2 with PerfMonV2, else 1 */
	__u32 nr_core_types;
	struct sep_core_type core_types[SEP_CORE_TYPES];
	__u64 min_period; /* of a PMU event; twice that for retired instructions */
	__u64 max_period;
	__u32 max_rate_hz; /* samples a second on one CPU, above which it is throttled */
	__u32 min_timer_period_ns;
	char driver_version[16];
	char pmu_name[16];

	/* The first release ends here. */
	__u32 features;
	__u32 pmu_fault; /* with SEP_PMU_ABSENT: enum sep_pmu_fault, as found at loading */

	__u32 precise_kind; /* enum sep_precise_kind */
	__u32 precise_state; /* enum sep_precise_state, as of now */
	__u32 branch_kind; /* enum sep_branch_kind */
	__u32 branch_depth;
	__u32 nr_metrics; /* of core type 0: 0, 4 or 8; see SEP_CODE_INTEL_METRIC() */
	__u32 reserved;
};

/* The session */

#define SEP_EVENT_USER (1U << 0) /* count in user mode */
#define SEP_EVENT_KERNEL (1U << 1) /* count in kernel mode */

/* Only for sampling: see precise.h. */
#define SEP_EVENT_PRECISE (1U << 8) /* by PEBS or IBS */
#define SEP_EVENT_ACCESS (1U << 9) /* with that flag: its samples say what memory they touched */
#define SEP_EVENT_BRANCHES (1U << 10) /* they have the session's branch records; not with IBS */

/* Intel's reference cycles, which have no event code and only a fixed counter. */
#define SEP_CODE_INTEL_REF_CYCLES 0x0300

/* Likewise the issue slots, on big cores from Ice Lake on. */
#define SEP_CODE_INTEL_SLOTS 0x0400

/*
 * The slots that went to one cause, by the metrics register: retiring, bad speculation, front end
 * and back end; then heavy operations, mispredicted branches, fetch latency and memory. They can
 * only be counted, in a nonzero group that has the slots with the same flags.
 */
#define SEP_CODE_INTEL_METRIC(number) (0x8000 + 0x100 * (number))

/*
 * code holds the vendor's event fields where perf's raw events have them: event, unit mask, edge,
 * invert and counter mask. The timer has one event, with code 0, that counts nanoseconds.
 *
 * Each period is drawn at random within a quarter either way of the mean. With frequency_hz 0 the
 * mean is period. Otherwise the driver steers the mean on each CPU towards that many samples a
 * second, starting from period and never going below it.
 *
 * Where events outnumber the counters they take turns: see SEP_IOC_EVENT_TIMES.
 */
struct sep_event {
	__u64 code[SEP_CORE_TYPES]; /* for each core type */
	__u64 period;
	__u32 frequency_hz;
	__u32 flags;
	__u64 extra; /* the mask of an Intel offcore or front-end event, or a latency; else 0 */
	__u64 counters; /* 0, or only these will do: general ones from bit 0, fixed ones from 32 */
	__u32 group; /* the events of a nonzero group have their turns together */
	__u32 absent_types; /* a bit for each core type that is to leave it out; its code is 0 */
	__u32 reserved[2];
};

/*
 * For how long each event should have been on a counter, and was, summed over the CPUs that have
 * it; also after the stop. A period goes on where its last turn ended, so an event's weights times
 * enabled_ns / running_ns estimate the whole, unless it is on several core types: each of those has
 * its own turns. A frequency holds while the event is on a counter.
 */
struct sep_event_times {
	struct {
		__u64 enabled_ns;
		__u64 running_ns;
	} events[SEP_MAX_EVENTS];
};

/* Why SEP_IOC_CONFIGURE failed, where the errno leaves doubt. */
enum sep_refusal {
	SEP_REFUSAL_NONE = 0,
	SEP_REFUSAL_HELD = 1, /* EBUSY: see holder */
	SEP_REFUSAL_LOCKDOWN = 2, /* EPERM: the kernel is locked down for confidentiality */
	SEP_REFUSAL_NO_PMU = 3, /* EOPNOTSUPP: see sep_info.pmu_state */
	SEP_REFUSAL_EVENT = 4, /* EINVAL: this CPU cannot count event number culprit */
	SEP_REFUSAL_PERIOD = 5, /* ERANGE: the period or frequency of event number culprit */
	SEP_REFUSAL_COUNTERS = 6, /* ENOSPC: event number culprit, or its group, cannot fit */
	SEP_REFUSAL_CPU = 7, /* ENODEV: CPU number culprit is not present */
	SEP_REFUSAL_TARGET = 8, /* ESRCH: no process has the id culprit */
	SEP_REFUSAL_HOOKS = 9, /* the kernel lacks a tracepoint or kprobe that names depend on */
	SEP_REFUSAL_SESSIONS = 10, /* EUSERS: culprit sessions are open, which is the limit */
	SEP_REFUSAL_MEMORY = 11, /* ENOMEM: all rings together may have culprit MiB */
	SEP_REFUSAL_NO_UNIT = 12, /* ENODEV: no unit is ready to count event number culprit */
	SEP_REFUSAL_UNIT_BUSY = 13, /* EBUSY: others have enabled the counters for that event */
	SEP_REFUSAL_TURNS = 14, /* EOVERFLOW: this CPU's errata forbid its events to take turns */
	SEP_REFUSAL_RING = 15, /* EINVAL: with these samples a sample ring needs culprit bytes */
	SEP_REFUSAL_CGROUP = 16, /* no cgroup; EOPNOTSUPP: of version 1, without a controller */
	SEP_REFUSAL_BROKEN_PMU = 17, /* EIO: culprit is an enum sep_pmu_fault */
	SEP_REFUSAL_PER_USER = 24, /* EPERM: event number culprit would show the kernel or others */
	SEP_REFUSAL_HIDDEN = 25, /* EPERM: per-user mode hides the process with the id culprit */
	SEP_REFUSAL_PRECISE = 32, /* EOPNOTSUPP: culprit is an enum sep_precise_state */
	SEP_REFUSAL_BRANCHES = 33, /* EOPNOTSUPP: see sep_info.branch_kind */
	SEP_REFUSAL_CALL_STACK = 34, /* EOPNOTSUPP: see SEP_FEATURE_CALL_STACK */
	SEP_REFUSAL_NOT_PRECISE = 35, /* EINVAL: event number culprit cannot have its flags here */
};

#define SEP_CONFIG_STACKS (1U << 0) /* samples have the kernel's callers: see sep_stack_sample */
#define SEP_CONFIG_FRAME_POINTERS (1U << 1) /* and, with that flag, the user's */
#define SEP_CONFIG_CGROUP (1U << 8) /* only the tasks in or below the cgroup at cgroup_fd */
#define SEP_CONFIG_SWITCHES (1U << 9) /* with a source: context switches too, see sep_switch */
#define SEP_CONFIG_DATA_MAPPINGS (1U << 10) /* mappings that are not executable are reported too */
#define SEP_CONFIG_BATCH (1U << 11) /* the reader calls SEP_IOC_FLUSH */

/*
 * What the events with SEP_EVENT_BRANCHES get: the branches of one or both modes, or else the call
 * stack. There must be such an event. Per-user mode refuses the kernel's, and blames the first one.
 */
#define SEP_CONFIG_USER_BRANCHES (1U << 12)
#define SEP_CONFIG_KERNEL_BRANCHES (1U << 13)
#define SEP_CONFIG_CALL_STACK (1U << 14)

struct sep_config {
	/* In */
	__u32 source; /* enum sep_source */
	__u32 flags;
	__u64 events; /* address of struct sep_event[nr_events] */
	__u64 cpus; /* address of a bitmap of the CPUs to sample, as for sched_setaffinity() */
	__u64 targets; /* address of __u32[nr_targets]: process ids as the caller sees them */
	__u32 nr_events;
	__u32 cpus_size; /* in bytes; 0 for every CPU */
	__u32 nr_targets; /* 0 for every task; else only these and the children that they make */
	__u32 sample_ring_size; /* bytes for each CPU, a power of two */
	__u32 task_ring_size;
	__u32 reserved;

	/* Out, on failure too */
	__u64 map_size;
	__u32 refusal; /* enum sep_refusal */
	__u32 culprit;
	struct pax_holder holder;

	/* In. The first release ends before these. */
	__u32 stack_copy_size; /* with SEP_CONFIG_STACKS: a multiple of 8, or 0 for no copy */
	__u32 cgroup_fd;
};

/* The rings */

enum sep_ring_kind {
	SEP_RING_SAMPLES = 1, /* one for each sampled CPU */
	SEP_RING_TASKS = 2, /* one for each CPU, sampled or not */
	SEP_RING_SWITCHES = 3, /* likewise, with SEP_CONFIG_SWITCHES; the driver chooses its size */
};

/* At the start of the mapping. Offsets count from there. */
struct sep_layout {
	__u32 nr_rings;
	__u32 ring_stride; /* from one struct sep_ring_layout to the next */
	__u64 rings_offset;
};

struct sep_ring_layout {
	__u32 kind; /* enum sep_ring_kind; skip the rings of an unknown one */
	__u32 cpu;
	__u64 control_offset; /* of its struct sep_ring_control */
	__u64 data_offset;
	__u64 data_size;
};

/*
 * head and tail count bytes for ever; take them modulo data_size. Load head with acquire, read the
 * records before it, and store tail with release. No record wraps around the end.
 *
 * Each ring is in order of time, but rings are unordered against each other. Read the clock before
 * the heads: every record that led to one stamped before that watermark is then visible.
 *
 * In a sample ring, taken = stored + lost + filtered. The totals are exact once stopped.
 */
struct sep_ring_control {
	/* The driver writes these, and never reads them. */
	__u64 head;
	__u64 taken; /* samples */
	__u64 lost; /* records for which there was no room */
	__u64 filtered; /* samples outside the targets, or in a mode that was not asked for */
	__u64 handler_cycles; /* spent in the sampling handler, by the time stamp counter */
	__u64 cycles_per_ms;
	__u64 throttles;
	__u64 throttled_ns;
	__u64 lost_since_ns; /* when a loss began that no record has reported yet, else 0 */
	__u64 reserved[7];

	/* The reader writes this. */
	__u64 tail;
};

/* Samples */

#define SEP_SAMPLE_KERNEL (1U << 0) /* the CPU was in kernel mode */
#define SEP_SAMPLE_GUEST (1U << 1) /* it was running a virtual machine; ip is 0 */

struct sep_sample {
	struct sep_record header;
	__u64 time_ns;
	__u32 pid; /* both 0 in the idle task */
	__u32 tid;
	__u64 ip; /* 0 where the interrupt came late, in a mode that was not to be counted */
	__u64 period; /* the mean when this period was drawn: the sample's weight */
};

#define SEP_STACK_CALLERS_MAX 1023 /* the kernel's and the user's together */
#define SEP_STACK_COPY_MAX (60U << 10)

/* By their DWARF numbers for x86-64, in a 32-bit task too. */
#define SEP_REGISTER_BP 6
#define SEP_REGISTER_SP 7
#define SEP_REGISTER_IP 16
#define SEP_REGISTERS 17

#define SEP_STACK_KERNEL_CUT (1U << 0) /* the kernel's callers stop short of its entry */
#define SEP_STACK_TOO_DEEP (1U << 1) /* a walk reached its limit */
#define SEP_STACK_NO_USER (1U << 2) /* a kernel thread, or a task in its exec or exit */
#define SEP_STACK_32_BIT (1U << 3)
#define SEP_STACK_DENIED (1U << 4) /* no copy is allowed, and no walk was asked for */

/*
 * A caller is a return address. Where code was interrupted, by the hardware or by a signal, it is
 * the instruction's address plus one, and so is the code that a signal handler returns to: the byte
 * before a caller always lies in its frame. The user's callers end before the first word that
 * cannot be the address of code; check the others against the mappings.
 *
 * The registers are user mode's, at the sample or on entering the kernel, and 0 where unknown.
 * They and the copy may hold secrets. So they are given only for a dumpable task with the user
 * ids, group ids and user namespace of whoever opened the device, and no further capability, that
 * is visible in the opener's pid namespace; or if the opener had CAP_PERFMON; or while the module's
 * parameter copy_any_stack is set. Security modules are not asked. Other tasks show IP and SP, and
 * BP if it led to a caller.
 */
struct sep_stack_sample {
	struct sep_sample sample;
	__u16 flags;
	__u16 nr_kernel;
	__u16 nr_user;
	__u16 copy_size; /* bytes, a multiple of 8; it ends early at a page that is not in memory */
	__u64 registers[SEP_REGISTERS];

	/* The kernel's callers and the user's, nearest first; then the memory from SP up. */
	__u64 words[];
};

/* Context switches */

#define SEP_SWITCH_RUNNABLE (1U << 2) /* in a SWITCH_OUT: it was preempted, and needs no wake-up */

/*
 * A SWITCH_OUT is written where a sample would be: on a sampled CPU, for a task that the session
 * wants, but never for the idle task or one that has ended. Its ip is the scheduler's, and its
 * period 0. It has the stack that a sample would have, or an empty one. In per-user mode it has
 * user mode's ip and nothing of the kernel.
 *
 * Only after a SWITCH_OUT does a thread get WAKE_UPs and one SWITCH_IN. They may come on any CPU,
 * and come even if the session has ceased to want the thread.
 *
 * A SWITCH_OUT is left out while its ring is three quarters full, which the ring's control counts
 * in filtered; or while the session has had its part of the quarter of a CPU that all share, which
 * it counts in throttles. That costs only those waits; after a loss, any may have ended.
 */
struct sep_switch {
	struct sep_record header;
	__u64 time_ns;
	__u32 pid;
	__u32 tid;
};

struct sep_gap {
	struct sep_record header;
	__u64 time_ns; /* when it began */
	__u64 end_ns;
	__u64 count;
};

#define SEP_IOC_INFO _IOR(SEP_IOC_TYPE, 0x10, struct sep_info)
#define SEP_IOC_CONFIGURE _IOWR(SEP_IOC_TYPE, 0x11, struct sep_config)
#define SEP_IOC_START _IO(SEP_IOC_TYPE, 0x12)
#define SEP_IOC_STOP _IO(SEP_IOC_TYPE, 0x13)
#define SEP_IOC_EVENT_TIMES _IOR(SEP_IOC_TYPE, 0x18, struct sep_event_times)

#endif
