/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * /dev/sep: precise samples, memory accesses and branch records. sep.h has the session, and the
 * flags that ask for these. All of them need SEP_SOURCE_PMU.
 */
#ifndef _UAPI_SEP_PRECISE_H
#define _UAPI_SEP_PRECISE_H

#include "record.h"

/* The machine */

enum sep_precise_kind {
	SEP_PRECISE_NONE = 0,
	SEP_PRECISE_PEBS = 1, /* with Skylake's records */
	SEP_PRECISE_ADAPTIVE_PEBS = 2,
	SEP_PRECISE_IBS = 3,
};

/* Whether the driver may take precise samples. Except with the first two, perf may be able to. */
enum sep_precise_state {
	SEP_PRECISE_ABSENT = 0, /* the CPU has neither PEBS nor IBS, or a hypervisor hides them */
	SEP_PRECISE_USABLE = 1,
	SEP_PRECISE_UNKNOWN = 2, /* the driver does not know this model's */
	SEP_PRECISE_ISOLATION = 3, /* page-table isolation would unmap the PEBS buffer */
	SEP_PRECISE_KVM = 4, /* kvm_intel is there, or VirtualBox's or VMware's module */
	SEP_PRECISE_IN_USE = 5, /* something else has enabled it; only a configuration finds that */
	SEP_PRECISE_SHUTDOWN = 6, /* the machine is about to restart */
};

enum sep_branch_kind {
	SEP_BRANCHES_NONE = 0, /* the CPU has none, or none that the driver knows */
	SEP_BRANCHES_LBR = 1,
	SEP_BRANCHES_ARCH_LBR = 2,
	SEP_BRANCHES_AMD_LBR = 3, /* LbrExtV2 */
};

/*
 * Events
 *
 * A precise event has the code that perf takes with precise_ip 2, and the driver makes the same
 * substitutions. Intel: cycles (0x003c) are precise on every known core, and from Ice Lake on
 * 0x0100 is instructions on the fixed counter that spreads its samples evenly. AMD: 0x0076 samples
 * an op every so many cycles and 0x00c1 every so many ops, with a period of at least
 * SEP_IBS_MIN_PERIOD; nothing else is precise. IBS cannot count in one mode, so the other's samples
 * count as filtered.
 *
 * SEP_EVENT_ACCESS fits both of AMD's, and Intel's events of retired loads and stores. Of those
 * only the load-latency event (0x01cd; 0x05d0 on a small core) and the store-latency event (0x02cd
 * from Sapphire Rapids on; 0x06d0 on a small core) tell latency and level. A load-latency event's
 * extra is the latency in cycles above which a load counts. Where that event needs a companion on
 * another counter (0x8203), the driver adds it.
 */
#define SEP_IBS_MIN_PERIOD 256
#define SEP_LATENCY_MIN 3
#define SEP_LATENCY_MAX 0xffff

/*
 * Samples
 *
 * These are flags in the header of a SAMPLE or a STACK_SAMPLE. Each of the last three adds a part
 * to the record, in this order, after the struct sep_sample or after the last of the stack's words.
 * Any sample may lack a part that its event asked for, and in a session with stacks a precise one
 * may come as a plain SAMPLE: its thread had left the CPU, or its mode, before the interrupt.
 */
#define SEP_SAMPLE_PRECISE (1U << 3) /* ip is the instruction that caused the event */
#define SEP_SAMPLE_ORIGIN (1U << 4) /* struct sep_origin */
#define SEP_SAMPLE_ACCESS (1U << 5) /* struct sep_access */
#define SEP_SAMPLE_BRANCHES (1U << 6) /* struct sep_branches */

#define SEP_ORIGIN_MOVED (1U << 0) /* PEBS shows that the stack pointer has changed meanwhile */

/*
 * In each precise sample that has a stack or a call stack. Those are taken at the interrupt, some
 * instructions after the event: they are the callers of this ip, not of the sample's. Join them to
 * the sample's only if both lie in one function and the flag is clear. Both are in the same mode.
 */
struct sep_origin {
	__u64 ip;
	__u32 flags;
	__u32 reserved;
};

/* What served an access. */
enum sep_level {
	SEP_LEVEL_UNKNOWN = 0,
	SEP_LEVEL_L1 = 1,
	SEP_LEVEL_FILL_BUFFER = 2, /* the line was already on its way */
	SEP_LEVEL_L2 = 3,
	SEP_LEVEL_L3 = 4, /* or another core that shares it */
	SEP_LEVEL_OTHER_CACHE = 5, /* of another core complex or socket, or one beyond the L3 */
	SEP_LEVEL_DRAM = 6,
	SEP_LEVEL_FAR_MEMORY = 7, /* persistent, or behind CXL */
	SEP_LEVEL_IO = 8,
	SEP_LEVEL_UNCACHED = 9,
	SEP_LEVEL_BEYOND_L1 = 10, /* it missed the L1, and the CPU says no more */
};

#define SEP_ACCESS_LOAD (1U << 0)
#define SEP_ACCESS_STORE (1U << 1) /* an op of AMD's can be both */
#define SEP_ACCESS_REMOTE (1U << 2) /* served by another socket or node */
#define SEP_ACCESS_CONTENDED (1U << 3) /* another core had the line, modified (HITM) */
#define SEP_ACCESS_LOCKED (1U << 4)
#define SEP_ACCESS_TLB_MISS (1U << 5) /* in the last level */

#define SEP_NODE_UNKNOWN 0xffff

/* There is none for an op that neither loads nor stores, or for user mode at a kernel address. */
struct sep_access {
	__u64 address; /* virtual; 0 if unknown */
	__u64 user_sp; /* at the interrupt, or 0: the mapping that holds it is a stack */
	__u32 latency; /* in cycles; 0 if unknown. IBS times only the loads that miss the L1 */
	__u16 node; /* that has the page */
	__u8 level; /* enum sep_level */
	__u8 flags;
};

#define SEP_BRANCHES_MAX 32

#define SEP_BRANCH_MISPREDICTED (1U << 0)
#define SEP_BRANCH_PREDICTED (1U << 1) /* with neither, the CPU does not say */

/* AMD tells of a fused comparison in place of its branch. It stays if the code cannot be read. */
struct sep_branch {
	__u64 from;
	__u64 to;
	__u32 flags;
	__u32 cycles; /* since the branch before; 0 if unknown */
};

/*
 * The last taken branches, newest first. All are the sampled thread's, since it last came onto the
 * CPU, and have both ends in the modes that were asked for. There is at least one.
 *
 * With SEP_CONFIG_CALL_STACK they are the calls in user mode that have not returned, innermost
 * first; from is the call instruction. The outer ones are missing if the thread has been deeper
 * than sep_info.branch_depth, or made them before the session, before its fork or on a CPU that is
 * not sampled. The CPU knows nothing of longjmp() and exceptions, which leave calls behind.
 */
struct sep_branches {
	__u32 count;
	__u32 reserved;
	struct sep_branch entries[];
};

/*
 * A struct sep_gap in the sample ring of each running CPU: its precise events have ended for the
 * rest of the session, and the others go on. count is an enum sep_precise_state, and end_ns is
 * time_ns. While something else has a CPU's IBS there are STALL records, and it resumes afterwards.
 */
#define SEP_RECORD_PRECISE_END 17

/*
 * With SEP_CONFIG_BATCH, PEBS gathers many samples for each interrupt. They reach their ring late,
 * though in order and with their own times. So call this between reading the clock and the heads:
 * it brings in what the CPUs hold, and the watermark is then as sep_ring_control describes it. It
 * interrupts only CPUs that hold samples, and does nothing in other sessions or after the stop.
 *
 * A session is not batched if it has stacks, a call stack, accesses or a cgroup, or before Ice Lake
 * branches; nor in per-user mode. A batch has one period, within a 32nd of the mean.
 */
#define SEP_IOC_FLUSH _IO(SEP_IOC_TYPE, 0x19)

#endif
