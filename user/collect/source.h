/* SPDX-License-Identifier: MIT */
/*
 * Where samples come from: the one interface behind which the driver and perf_event_open stand.
 *
 * The collector creates a source, calls list_tasks and start, and then repeats: wait, read the
 * clock as the watermark, read_tasks, read_samples up to the watermark. After stop it drains once
 * more, with a watermark of UINT64_MAX. Times are nanoseconds on CLOCK_MONOTONIC.
 */
#ifndef SEP_COLLECT_SOURCE_H
#define SEP_COLLECT_SOURCE_H

#include <sys/types.h>

#include "util/error.h"

struct event;

enum source_stacks {
	SOURCE_STACKS_NONE,
	SOURCE_STACKS_FRAME_POINTER,
	SOURCE_STACKS_COPY, /* the kernel's callers, and the user's registers and stack memory */
	SOURCE_STACKS_CALLS, /* the kernel's callers, and the user's open calls as branches */
};

#define SOURCE_BRANCHES_USER (1U << 0)
#define SOURCE_BRANCHES_KERNEL (1U << 1)
#define SOURCE_BRANCHES_AS_EVENTS (1U << 2) /* in the modes that the events come to have */

struct source_config {
	const struct event *events;
	size_t event_count; /* at most SEP_MAX_EVENTS */
	uint64_t period; /* for every event; 0 to follow frequency_hz */
	uint32_t frequency_hz;
	const uint32_t *cpus; /* the CPUs to sample, in rising order; none for all */
	size_t cpu_count;
	const pid_t *pids; /* only these processes and the children that they make; none for all */
	size_t pid_count;
	bool pids_await_exec; /* the one pid is a held workload: sampling may wait for its exec */
	size_t ring_size; /* bytes of samples for each CPU, a power of two; 0 for the default */
	enum source_stacks stacks;
	uint32_t stack_copy_size; /* bytes, a multiple of 8 */
	const char *cgroup; /* a folder: only the tasks in or below that cgroup; or NULL */
	bool switches; /* context switches too, with the stack that a sample would have */
	uint32_t branches; /* whose records every sample is to have; or 0 */
};

/* Samples */

#define SOURCE_SAMPLE_KERNEL (1U << 0)
#define SOURCE_SAMPLE_GUEST (1U << 1)

/* Laid out as the driver's record is, so that its rings are read in place. */
struct source_sample {
	uint32_t unused;
	uint16_t flags;
	uint16_t event; /* an index into the config's events */
	uint64_t time_ns;
	uint32_t pid, tid; /* both 0 in the idle task */
	uint64_t ip; /* 0 if unknown */
	uint64_t period;
};

/* DWARF's numbers for x86-64. A 32-bit task has the same registers in the same places. */
enum source_register {
	SOURCE_AX,
	SOURCE_DX,
	SOURCE_CX,
	SOURCE_BX,
	SOURCE_SI,
	SOURCE_DI,
	SOURCE_BP,
	SOURCE_SP,
	SOURCE_R8, /* to R15 */
	SOURCE_IP = 16,
	SOURCE_REGISTERS,
};

#define SOURCE_STACK_KERNEL_CUT (1U << 0) /* the kernel's callers stop short of its entry */
#define SOURCE_STACK_TOO_DEEP (1U << 1) /* a walk reached its limit */
#define SOURCE_STACK_NO_USER (1U << 2) /* a kernel thread, or a task that has lost its memory */
#define SOURCE_STACK_32_BIT (1U << 3)
#define SOURCE_STACK_DENIED (1U << 4) /* a copy was asked for, and is not allowed */
/* After a signal handler, user has its restorer and the interrupted instruction, each plus one. */
#define SOURCE_STACK_SIGNALS (1U << 5)
/* The collector's own: user has the open calls, each plus one, and no chain of frame pointers. */
#define SOURCE_STACK_CALLS (1U << 16)
/* Likewise: the stack is that of a later instruction than the sample's. */
#define SOURCE_STACK_LATE (1U << 17)

/* What a source found of a sample's stack. Return addresses are as they were read. */
struct source_stack {
	uint32_t flags;
	uint32_t kernel_count, user_count;
	const uint64_t *kernel; /* return addresses, without the sample's own ip */
	const uint64_t *user; /* return addresses by frame pointer, without registers[SOURCE_IP] */
	/* User mode's, at the sample or on entering the kernel. Without a copy: IP, SP and BP. */
	uint64_t registers[SOURCE_REGISTERS];
	const void *copy; /* the memory from SP up */
	uint32_t copy_size;
	int32_t skid; /* in a late one: registers[SOURCE_IP] less the sample's address */
};

/* What only some samples have. An access and a branch are laid out as the driver's are. */

enum source_level {
	SOURCE_LEVEL_UNKNOWN,
	SOURCE_LEVEL_L1,
	SOURCE_LEVEL_FILL_BUFFER,
	SOURCE_LEVEL_L2,
	SOURCE_LEVEL_L3,
	SOURCE_LEVEL_OTHER_CACHE,
	SOURCE_LEVEL_DRAM,
	SOURCE_LEVEL_FAR_MEMORY,
	SOURCE_LEVEL_IO,
	SOURCE_LEVEL_UNCACHED,
	SOURCE_LEVEL_BEYOND_L1,
	SOURCE_LEVELS,
};

#define SOURCE_ACCESS_LOAD (1U << 0)
#define SOURCE_ACCESS_STORE (1U << 1)
#define SOURCE_ACCESS_REMOTE (1U << 2)
#define SOURCE_ACCESS_CONTENDED (1U << 3)
#define SOURCE_ACCESS_LOCKED (1U << 4)
#define SOURCE_ACCESS_TLB_MISS (1U << 5)

#define SOURCE_NO_NODE 0xffff

struct source_access {
	uint64_t address, user_sp; /* each 0 if unknown */
	uint32_t latency; /* in cycles; 0 if unknown */
	uint16_t node;
	uint8_t level; /* enum source_level */
	uint8_t flags;
};

#define SOURCE_BRANCH_MISPREDICTED (1U << 0)
#define SOURCE_BRANCH_PREDICTED (1U << 1)

struct source_branch {
	uint64_t from, to;
	uint32_t flags, cycles;
};

struct source_detail {
	const struct source_stack *stack; /* or NULL */
	const struct source_access *access; /* or NULL */
	const struct source_branch *branches; /* the latest first */
	uint32_t branch_count;
	/* A precise sample's stack is found some instructions late, when the interrupt comes. */
	bool is_late;
	uint64_t origin; /* where that was; 0 if the sample's frame is known to have gone by then */
};

static inline bool address_is_kernel(uint64_t address)
{
	return address >> 63;
}

enum source_gap_kind {
	SOURCE_GAP_RING_FULL, /* count samples were lost */
	SOURCE_GAP_THROTTLE, /* none were taken */
	SOURCE_GAP_STALL, /* none were taken, since something else had the counters */
	SOURCE_GAP_OFFLINE, /* none were taken, since the CPU was offline or had only just come back */
};

struct source_gap {
	enum source_gap_kind kind;
	uint32_t cpu;
	uint64_t start_ns, end_ns;
	uint64_t count;
};

/* Context switches */

enum source_switch_kind {
	SOURCE_SWITCH_BLOCKED, /* it left a CPU, until it is woken */
	SOURCE_SWITCH_PREEMPTED, /* it left a CPU, and could run on */
	SOURCE_SWITCH_WOKEN,
	SOURCE_SWITCH_IN,
};

struct source_switch {
	enum source_switch_kind kind;
	uint32_t cpu;
	struct source_sample
		sample; /* without event and period; unless it left, only time and tid */
	const struct source_stack *stack; /* where it left; NULL if that may not be known */
};

enum source_switch_loss_kind {
	SOURCE_SWITCHES_LOST, /* a ring was full, and any wait may have ended unseen */
	SOURCE_SWITCHES_NO_ROOM, /* count waits were left out whole, before a ring became full */
	SOURCE_SWITCHES_THROTTLED, /* the same, since they would have cost a CPU too much */
};

struct source_switch_loss {
	enum source_switch_loss_kind kind;
	uint64_t start_ns, end_ns; /* it lies between these */
	uint64_t count; /* 0 if unknown */
};

/* Tasks and mappings */

enum task_event_kind {
	TASK_FORK, /* a new thread; if tid is pid, a process with the mappings of parent_pid */
	TASK_EXEC, /* a new name, and no mappings until the next events give some */
	TASK_NAME, /* a thread's name, new or listed */
	TASK_EXIT,
	TASK_PROCESS, /* listed, with its name: the mappings that follow replace all earlier ones */
	TASK_MAPPING, /* memory, which replaces whatever was at those addresses */
	TASK_PLACE, /* a thread's cgroup and inner ids. A fork passes the cgroup on, but not the ids */
	TASK_KERNEL_MODULE, /* kernel code came or went */
	TASK_LOST, /* events may be missing from time_ns on; the collector lists the tasks again */
};

enum mapping_kind {
	MAPPING_ANONYMOUS,
	MAPPING_FILE,
	MAPPING_VDSO,
};

/* Only a session that samples accesses is told of other mappings than code. Their files are not held. */
enum mapping_use {
	MAPPING_CODE,
	MAPPING_DATA,
	MAPPING_HEAP, /* of brk() */
	MAPPING_STACK, /* the first thread's */
	MAPPING_GUARD, /* it allows no access */
};

struct task_event {
	enum task_event_kind kind;
	uint64_t time_ns; /* events of one time apply in the order in which they were handed over */
	uint32_t pid, tid;
	uint32_t parent_pid, parent_tid; /* in a fork */
	char name[16]; /* empty in a fork: the parent's */
	bool last; /* in an exit: the process is known to have no thread left */
	uint64_t end_ns; /* in a loss: when it ended, or the present while it lasts */
	struct {
		uint32_t cpu;
		uint64_t count; /* of events; 0 if unknown */
		bool was_offline; /* no ring was full: the CPU came online, and was not yet watched */
	} lost;
	struct {
		uint32_t inner_pid,
			inner_tid; /* in its own pid namespace; 0 to keep what is known */
		const char *cgroup; /* its path in the hierarchy; NULL to keep what is known */
	} place;
	struct {
		enum mapping_kind kind;
		enum mapping_use use;
		bool is_shared;
		uint64_t start, end, file_offset;
		uint64_t file_id; /* one id is one content, for good; 0 if it cannot be read */
		uint64_t file_size; /* 0 if unknown */
		const char *path; /* or NULL */
	} mapping;
};

/* Samples in place, so many bytes apart. */
struct source_series {
	const struct source_sample *first;
	size_t stride, count;
};

/* What a source hands its findings to. Nothing passed needs to outlive the call. */
struct source_sink {
	void (*task)(struct source_sink *sink, const struct task_event *event);
	void (*samples)(struct source_sink *sink, uint32_t cpu, const struct source_sample *samples,
			size_t count);
	/* In place of samples, in a session with stacks. True invites a call of the next. */
	bool (*stack_sample)(struct source_sink *sink, uint32_t cpu,
			     const struct source_sample *sample, const struct source_stack *stack);
	/*
	 * Samples that differ from that one only in time, address, registers and copy. Returns how
	 * many of the first it has taken: the one after those needs its stack.
	 */
	size_t (*stack_repeats)(struct source_sink *sink, uint32_t cpu,
				const struct source_series *series);
	/* In place of either, for a sample that has more than a stack of its own. */
	void (*detailed_sample)(struct source_sink *sink, uint32_t cpu,
				const struct source_sample *sample,
				const struct source_detail *detail);
	/* The precise events have stopped for good, and each CPU may say so. why is a lasting clause. */
	void (*precise_end)(struct source_sink *sink, uint64_t time_ns, const char *why);
	void (*gap)(struct source_sink *sink, const struct source_gap *gap);
	/* In any order of time. A loss comes in the first drain whose watermark is past its start. */
	void (*switched)(struct source_sink *sink, const struct source_switch *event);
	void (*switches_lost)(struct source_sink *sink, const struct source_switch_loss *loss);
};

/* Names */

enum kernel_code_owner {
	KERNEL_CODE_IMAGE,
	KERNEL_CODE_MODULE,
	KERNEL_CODE_DYNAMIC, /* BPF programs and trampolines, which come and go unreported */
};

struct kernel_code {
	enum kernel_code_owner owner;
	uint64_t start, size; /* of the function */
	uint64_t loaded_ns; /* the name is wrong for a sample before this time */
	char module[64];
	char name[512];
};

/* The file in which a runtime names its code: a perf map or a jitdump. It grows. */
struct source_jit_status {
	uint64_t size;
	uint64_t device, inode; /* of what was read: a perf map may be replaced */
	uint64_t modified_unix_ns;
	uint64_t process_start_ns; /* on CLOCK_BOOTTIME, rounded down; 0 if unknown */
};

/* Totals */

struct source_totals {
	uint32_t cpu;
	uint64_t lost, filtered; /* samples */
	uint64_t throttles, throttled_ns;
	bool has_taken; /* else only the samples that were stored or lost are known */
	uint64_t taken;
	bool has_handler_time;
	uint64_t handler_ns;
};

/* For how long an event should have been on a counter, and was, summed over the CPUs. */
struct source_times {
	uint64_t enabled_ns, running_ns;
};

struct source;

struct source_ops {
	/* Hands over the live tasks (only_pid, or all for 0) as PROCESS, NAME and MAPPING events. */
	struct error *(*list_tasks)(struct source *source, uint32_t only_pid,
				    struct source_sink *sink);
	struct error *(*start)(struct source *source);
	/* Hands over every task event that has not been handed over yet, in any order of time. */
	struct error *(*read_tasks)(struct source *source, struct source_sink *sink);
	/* Hands over gaps, and the samples and switches stamped before until_ns. Later ones wait. */
	struct error *(*read_samples)(struct source *source, uint64_t until_ns,
				      struct source_sink *sink);
	/* Ends sampling and frees the PMU. The rings, files and kernel names stay readable. */
	void (*stop)(struct source *source);
	/* For sampled CPU number index, below cpu_count. Exact after the last drain. */
	void (*totals)(struct source *source, size_t index, struct source_totals *totals);
	/* So far, for each of the config's events. False if they are not known. */
	bool (*event_times)(struct source *source, struct source_times *times);

	/*
	 * As pread(), but a failure is a negative errno: ESTALE if the content has changed. This one
	 * call may come from any thread, until the file is let go.
	 */
	ssize_t (*read_file)(struct source *source, uint64_t file_id, void *buffer, size_t size,
			     uint64_t offset);
	/* Lets a file go, unless a mapping at or after seen_until_ns names it: then false. */
	bool (*release_file)(struct source *source, uint64_t file_id, uint64_t seen_until_ns);
	/* The function at an address now. 0, ENOENT for none, or another errno if it is hidden. */
	int (*kernel_code)(struct source *source, uint64_t address, struct kernel_code *code);

	/*
	 * Holds a process's way to its JIT names, which stays good after its exit. With a file_id,
	 * that is the jitdump which it mapped. With 0 it is the folder /tmp under the process's own
	 * root, with its inner pid and its user: the perf map need not exist yet. 0, or a negative
	 * errno: ESRCH if it is too late to tell, EACCES, or EMFILE. These three may be NULL.
	 */
	int (*open_jit)(struct source *source, uint32_t pid, uint64_t file_id, uint64_t *handle);
	/*
	 * As pread(), with the status from after the read; size may be 0. A perf map is looked up
	 * anew each time. ENOENT: there is none yet. EINVAL: it is a link, or not a regular file.
	 * EPERM: neither the process's user nor root owns it. EACCES: the caller may not read it.
	 */
	ssize_t (*read_jit)(struct source *source, uint64_t handle, void *buffer, size_t size,
			    uint64_t offset, struct source_jit_status *status);
	void (*close_jit)(struct source *source, uint64_t handle);

	void (*destroy)(struct source *source);
};

/* The first member of each source's own structure. */
struct source {
	const struct source_ops *ops;
	int poll_fd; /* readable when a ring wants draining; an epoll descriptor will do */
	size_t cpu_count; /* that are sampled */
	size_t event_count;
	size_t ring_size; /* as it came out */
	bool may_multiplex; /* an event may have to wait for a counter */
	bool is_timer; /* a timer takes the samples, and periods are nanoseconds */
	bool user_only; /* the kernel was asked for too, but may not be sampled */
	bool reports_offline; /* as gaps; else the collector looks at the CPUs itself */
	bool has_switches, has_wake_ups;
	bool has_accesses; /* and so the mappings of data */
	uint32_t sifted_events; /* a bit for each whose samples are of use only with an access */
	bool switches_outlast_exit; /* a thread's last switch is handed over, as if it had blocked */
	const char *note; /* whole sentences on a fallback within the source, or NULL */
};

/*
 * Without a PMU that works, cycles fall back to cpu-clock (is_timer); any other hardware event is
 * an error. Every descriptor is close-on-exec.
 */
struct error *perf_source_create(const struct source_config *config, struct source **source);

#endif
