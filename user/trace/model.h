/* SPDX-License-Identifier: MIT */
/*
 * What a trace holds, for its writer and its reader. The enums' values are in the file: add to
 * them, never renumber. A NULL string is written as an empty one, and read back as "".
 * Times are nanoseconds on CLOCK_MONOTONIC unless their name says otherwise.
 */
#ifndef SEP_TRACE_MODEL_H
#define SEP_TRACE_MODEL_H

#include "trace/traffic.h"

/* A figure that was not measured, as opposed to one that is zero. */
#define TRACE_UNKNOWN UINT64_MAX

#define TRACE_MAX_EVENTS 256
#define TRACE_MAX_CORE_TYPES 8
#define TRACE_MAX_IDENTITY 64
#define TRACE_MAX_SEGMENTS 8
#define TRACE_MAX_STRING 65535 /* a longer one is cut, and ends in "..." */
#define TRACE_MAX_FRAMES 1024 /* in a stack */
#define TRACE_MAX_STACK_INDEX 65536
#define TRACE_MAX_INLINED 64 /* functions at one location */
#define TRACE_MAX_LOCATION_TEXT (4U << 20) /* bytes in all the strings of one location */
#define TRACE_MAX_BRANCHES 64 /* of one sample */
#define TRACE_MAX_METRICS 128
#define TRACE_MAX_METRIC_INPUTS 64

enum trace_backend {
	TRACE_BACKEND_UNKNOWN = 0,
	TRACE_BACKEND_DRIVER = 1,
	TRACE_BACKEND_PERF = 2,
};

enum trace_source {
	TRACE_SOURCE_UNKNOWN = 0,
	TRACE_SOURCE_PMU = 1,
	TRACE_SOURCE_TIMER = 2,
};

#define TRACE_EVENT_USER (1U << 0) /* user mode was sampled */
#define TRACE_EVENT_KERNEL (1U << 1) /* kernel mode was sampled */
#define TRACE_EVENT_NANOSECONDS (1U << 2) /* its weights are CPU time */
#define TRACE_EVENT_PRECISE (1U << 3) /* the hardware named the instruction: PEBS or IBS */
#define TRACE_EVENT_ACCESSES (1U << 4) /* its samples may have a memory access */
#define TRACE_EVENT_BRANCHES (1U << 5) /* its samples may have branches */

struct trace_event {
	const char *name; /* of what was really sampled: "cycles:u", "cpu-clock" */
	uint64_t period; /* the one asked for, or 0 with a frequency */
	uint32_t frequency_hz;
	uint32_t flags;
	const char *core_types; /* those that it covers: "core,atom"; empty for every CPU */
	uint32_t min_latency; /* it counts only loads of more cycles than this; or 0 */
};

/* A formula over the session's events. A node of the top-down tree is known by its name. */
struct trace_metric {
	const char *name; /* a key for programs: "ipc", "backend_bound_percent" */
	const char *title; /* for people: "instructions per cycle" */
	const char *unit; /* "%", or empty */
	const char *formula; /* as in events/formula.h, of nothing but events and numbers */
	/* For each distinct [name] in the formula, in order of appearance, its event's index. */
	const uint32_t *inputs;
	uint32_t nr_inputs;
};

/* One kind of core in a hybrid CPU. */
struct trace_core_type {
	const char *name; /* "core", "atom" */
	const char *cpus; /* "0-3,8" */
};

enum trace_stacks {
	TRACE_STACKS_NONE = 0,
	TRACE_STACKS_FRAME_POINTER = 1,
	TRACE_STACKS_DWARF = 2,
	TRACE_STACKS_LBR = 3,
};

enum trace_waits {
	TRACE_WAITS_NONE = 0,
	TRACE_WAITS_SWITCHES = 1, /* wake-ups were not seen, so a thread is blocked until it runs */
	TRACE_WAITS_WAKE_UPS = 2,
};

struct trace_session {
	enum trace_backend backend;
	enum trace_source source;
	uint64_t start_ns; /* when the recording began */
	uint64_t start_unix_ns; /* the same moment on CLOCK_REALTIME */
	bool system_wide;
	const char *command; /* the workload, as one line; empty if there was none */
	const char *pids; /* the processes that were asked for: "12,345"; else empty */
	const char *cpus; /* the sampled CPUs: "0-3,8" */
	const char *host;
	const char *kernel; /* its release */
	const char *cpu_model;
	const char *pmu;
	const char *sep_version;
	const char *driver_version;
	enum trace_stacks stacks;
	const char *cgroup; /* the one that was asked for; else empty */
	const struct trace_event *events;
	uint32_t nr_events;
	const struct trace_core_type *core_types;
	uint32_t nr_core_types; /* 0 unless the CPU is hybrid */
	enum trace_waits waits;
	const char *preset; /* "hotspots", "uarch", "memory", "threading" or "hpc"; else empty */
	const struct trace_metric *metrics;
	uint32_t nr_metrics;
};

/* How memory traffic was counted, in a trace that has it. */
struct trace_uncore {
	enum trace_backend backend;
	const char *platform;
	const char *left_out; /* the channels that are absent or dead, in words; or empty */
};

enum trace_note_kind {
	TRACE_NOTE_OTHER = 0, /* anything else that limits trust in the trace */
	TRACE_NOTE_FALLBACK = 1, /* another back end, source, event or mode than the best */
};

/* Something that the collector announced, for the report to repeat. */
struct trace_note {
	enum trace_note_kind kind;
	const char *text; /* what happened and why, without a full stop */
	const char *remedy; /* whole sentences, or empty */
};

enum trace_module_kind {
	TRACE_MODULE_UNKNOWN = 0,
	TRACE_MODULE_FILE = 1,
	TRACE_MODULE_KERNEL = 2,
	TRACE_MODULE_KERNEL_MODULE = 3, /* path is its bare name: "ext4" */
	TRACE_MODULE_KERNEL_DYNAMIC = 4, /* BPF programs and trampolines; path as above: "bpf" */
	TRACE_MODULE_VDSO = 5,
	TRACE_MODULE_ANONYMOUS = 6, /* offsets are addresses, which differ between processes */
};

enum trace_identity_kind {
	TRACE_IDENTITY_NONE = 0,
	TRACE_IDENTITY_BUILD_ID = 1,
	TRACE_IDENTITY_HASH = 2, /* of the file's content */
};

/* Where code lies in a file, which a debug file does not say, and its address as linked. */
struct trace_segment {
	uint64_t offset, address, size;
};

/*
 * One content of code. Stating an id again replaces what was said of it, and keeps its symbols.
 * The report takes two ids for one module only if kind, path and identity (not none) all agree.
 */
struct trace_module {
	uint32_t id; /* the collector's choice, not 0 */
	enum trace_module_kind kind;
	const char *path;
	enum trace_identity_kind identity_kind;
	uint32_t identity_size;
	uint8_t identity[TRACE_MAX_IDENTITY];
	const char *why_unnamed; /* if it lacks names, a clause: "the file is stripped" */
	uint32_t nr_segments; /* 0 if unknown */
	struct trace_segment segments[TRACE_MAX_SEGMENTS];
};

/*
 * Names the offsets from start to start + size - 1, for the whole trace. Symbols of one module
 * should not overlap: an offset that two different ones claim gets no name.
 *
 * Symbols of data name the offsets of accesses, which may lie past the end of the file. One with an
 * empty name is the extent of some globals, and those with names may lie within it.
 */
struct trace_symbol {
	uint32_t module;
	uint64_t start;
	uint64_t size;
	const char *name;
};

struct trace_line {
	const char *function; /* demangled; empty in the last, which the symbol names */
	const char *file; /* empty if unknown */
	uint32_t line; /* 0 if unknown */
};

/*
 * The source of one offset, for the whole trace. The innermost inlined function comes first, with
 * the offset's own line. Each later entry has the line from which the one before it was called.
 */
struct trace_location {
	uint32_t module;
	uint64_t offset;
	const struct trace_line *lines;
	uint32_t count; /* at least 1 */
};

/*
 * Names code that a process made at run time, for from_ns <= time < until_ns. Of several, the latest
 * from_ns counts. An empty name, or a tie between two, gives the address no name.
 */
struct trace_jit_code {
	uint64_t process; /* as in a thread */
	uint64_t start, size; /* addresses */
	uint64_t from_ns, until_ns; /* 0 and TRACE_UNKNOWN where the runtime did not say */
	const char *name;
};

/* A span that a thread named. Those of one thread nest. */
struct trace_task {
	uint32_t pid, tid;
	uint64_t start_ns, end_ns;
	const char *name;
};

/* A moment that the user named. */
struct trace_mark {
	uint64_t time_ns;
	const char *text;
};

/* The writer's own note of where a thread or mapping stands in the open block. */
struct trace_slot {
	uint64_t block;
	uint32_t index;
};

/* Start with a slot of zeros, and zero it again after changing any other field. */
struct trace_thread {
	uint32_t pid, tid;
	uint64_t process; /* the collector's id for one life of a pid, new at each fork and exec */
	const char *name; /* empty if unknown */
	const char *process_name;
	uint32_t inner_pid, inner_tid; /* in the task's own pid namespace; 0 if unknown */
	const char *cgroup; /* its path; empty if unknown */
	const char *container; /* its whole id; empty if there is none, or cgroup is unknown */
	struct trace_slot slot;
};

/* Why an address belongs to no module. */
enum trace_unmapped {
	TRACE_UNMAPPED_UNKNOWN = 0, /* no mapping is known there */
	TRACE_UNMAPPED_GAP = 1, /* records of mappings were lost, so it may have changed */
	TRACE_UNMAPPED_HIDDEN = 2, /* the source gave no address: a guest's, or a late interrupt */
	TRACE_UNMAPPED_DENIED = 3, /* the collector was not allowed to read the mappings */
};

/*
 * An address's offset in its module is address - start + file_offset. For the kernel, anonymous
 * memory and module 0, leave both zero: offsets are then addresses. The slot is as in a thread.
 */
struct trace_mapping {
	uint32_t module; /* 0 for none */
	enum trace_unmapped unmapped; /* with module 0, the reason */
	uint64_t start;
	uint64_t file_offset;
	struct trace_slot slot;
};

enum trace_mode {
	TRACE_MODE_USER = 0,
	TRACE_MODE_KERNEL = 1,
	TRACE_MODE_GUEST = 2,
};

/* A caller. The address is inside the call, or is that of the instruction that was interrupted. */
struct trace_frame {
	uint64_t address;
	struct trace_mapping *mapping; /* never NULL */
	uint8_t mode; /* enum trace_mode */
};

/* Why a stack has no further frames. */
enum trace_stack_end {
	TRACE_STACK_WHOLE = 0, /* the last frame is the thread's first */
	TRACE_STACK_TOO_DEEP = 1,
	TRACE_STACK_BROKEN = 2, /* a frame pointer or return address led nowhere */
	TRACE_STACK_NO_RULE = 3, /* the code has no unwinding information, or it was not readable */
	TRACE_STACK_COPY_ENDED = 4, /* the next frame lay past the copy of the stack */
	TRACE_STACK_DENIED = 5, /* the user who recorded may not read this stack */
	TRACE_STACK_PENDING = 6, /* the rest was still to be unwound: see ticket */
	TRACE_STACK_RECORDS_ENDED = 7, /* the CPU's branch records held no further call */
	TRACE_STACK_SKID = 8, /* the interrupt came in another function than the precise address */
};

/*
 * A sample's callers, the nearest first, without the sampled instruction itself. A pending stack
 * goes on with the frames of the later stack that has the same ticket.
 */
struct trace_stack {
	const struct trace_frame *frames;
	uint32_t count;
	enum trace_stack_end end;
	uint64_t ticket; /* if pending; unique in the trace, and rising is cheapest */
	/*
	 * From the reader, for one call of the visitor: below TRACE_MAX_STACK_INDEX, and shared
	 * only by stacks with the same frames and end. Repeats of a stack share it.
	 */
	uint32_t index;
	/* For the writer: so many outermost frames are known to be those of the last sample. */
	uint32_t kept;
};

/*
 * A sample of one of these two events is a wait: a span in which its thread was off the CPU. Its time
 * is the start, its weight the length in nanoseconds, and its CPU the one that the thread left. Its
 * address and stack are where that happened. A long wait may come in pieces that follow each other.
 */
#define TRACE_WAIT_BLOCKED 254 /* it could not run */
#define TRACE_WAIT_RUNNABLE 255 /* it waited for a CPU */

static inline bool event_is_wait(uint32_t event)
{
	return event == TRACE_WAIT_BLOCKED || event == TRACE_WAIT_RUNNABLE;
}

struct trace_sample {
	uint64_t time_ns; /* kept to a microsecond */
	uint64_t address;
	uint64_t weight;
	struct trace_thread *thread; /* never NULL */
	struct trace_mapping *mapping; /* never NULL: use one with module 0 */
	const struct trace_stack *stack; /* or NULL; ignored unless the session has stacks */
	uint32_t cpu;
	uint8_t event; /* an index into the session's */
	uint8_t mode; /* enum trace_mode */
};

enum trace_access_kind {
	TRACE_ACCESS_UNKNOWN = 0,
	TRACE_ACCESS_LOAD = 1,
	TRACE_ACCESS_STORE = 2,
};

/* What served an access. */
enum trace_level {
	TRACE_LEVEL_UNKNOWN = 0,
	TRACE_LEVEL_L1 = 1,
	TRACE_LEVEL_FILL_BUFFER = 2, /* it missed L1, and the line was already on its way */
	TRACE_LEVEL_L2 = 3,
	TRACE_LEVEL_L3 = 4, /* or another core's cache, by way of it */
	TRACE_LEVEL_REMOTE_CACHE = 5, /* on another socket, or of another group of cores */
	TRACE_LEVEL_DRAM = 6,
	TRACE_LEVEL_REMOTE_DRAM = 7,
	TRACE_LEVEL_IO = 8, /* or uncached memory */
	TRACE_LEVEL_PAST_L1 = 9, /* it missed L1, and the CPU says no more, as of a store */
};

/* What the mapping at an address of data is. */
enum trace_object {
	TRACE_OBJECT_UNKNOWN = 0, /* no mapping is known there */
	TRACE_OBJECT_GLOBAL = 1, /* a module's own data, where that is known without its symbols */
	TRACE_OBJECT_HEAP = 2,
	TRACE_OBJECT_STACK = 3,
	TRACE_OBJECT_ANONYMOUS = 4,
	TRACE_OBJECT_FILE = 5, /* the access has the file's module, and the offset in the file */
	TRACE_OBJECT_KERNEL = 6,
	TRACE_OBJECT_HIDDEN = 7, /* the source gave no address */
};

#define TRACE_ACCESS_CONTENDED (1U << 0) /* another core held the line modified (HITM) */
#define TRACE_ACCESS_LOCKED (1U << 1)
#define TRACE_ACCESS_TLB_MISS (1U << 2)
#define TRACE_ACCESS_SHARED (1U << 3) /* other processes that map the file see the same memory */
#define TRACE_ACCESS_ALSO_STORES (1U << 4) /* a load that writes its result back */

#define TRACE_NO_NODE UINT32_MAX

/*
 * The load or store that a sampled instruction made. If a symbol of data in the module covers the
 * offset, it is to a global, whatever the object says. Without a module, the offset is from the
 * start of the mapping, or else is the address.
 */
struct trace_access {
	uint64_t address; /* virtual */
	uint64_t offset;
	uint32_t module; /* or 0 */
	uint32_t latency; /* in cycles; 0 if it was not measured */
	uint32_t node, cpu_node; /* the NUMA nodes of the memory and of the CPU; or TRACE_NO_NODE */
	uint8_t kind; /* enum trace_access_kind */
	uint8_t level; /* enum trace_level */
	uint8_t object; /* enum trace_object */
	uint8_t flags;
};

enum trace_prediction {
	TRACE_PREDICTION_UNKNOWN = 0,
	TRACE_PREDICTION_RIGHT = 1,
	TRACE_PREDICTION_WRONG = 2,
};

/* A branch that was taken. An end that may not be shown has module 0 and TRACE_UNMAPPED_HIDDEN. */
struct trace_branch {
	struct trace_frame from, to; /* the addresses of the branch itself and of its target */
	uint16_t cycles; /* since the branch before it; 0 if they were not measured */
	uint8_t prediction; /* enum trace_prediction */
};

/* What only some samples have. It stands apart, so that the others do not pay for it. */
struct trace_detail {
	const struct trace_sample *sample; /* never a wait */
	const struct trace_access *access; /* or NULL */
	const struct trace_branch *branches; /* the latest first, with none missing between them */
	uint32_t nr_branches;
};

/* The times and addresses of samples, read in place from an array of any larger type. */
struct trace_points {
	const uint64_t *time_ns, *address;
	size_t stride; /* in words */
	size_t count;
};

static inline uint64_t trace_sample_offset(const struct trace_sample *sample)
{
	return sample->address - sample->mapping->start + sample->mapping->file_offset;
}

static inline uint64_t trace_frame_offset(const struct trace_frame *frame)
{
	return frame->address - frame->mapping->start + frame->mapping->file_offset;
}

enum trace_gap_cause {
	TRACE_GAP_RING_FULL = 1, /* count samples were lost */
	TRACE_GAP_TASK_RECORDS = 2, /* count records of tasks and mappings were lost; no samples */
	TRACE_GAP_THROTTLED = 3, /* no samples were taken for a while; count is 0 */
	TRACE_GAP_DROPPED = 4, /* count samples were lost in the source for another reason */
	TRACE_GAP_STALLED = 5, /* something else had the counters, for at most this long */
	TRACE_GAP_PAUSED = 6, /* on request; cpu is TRACE_ALL_CPUS, and count is 0 */
	/* cpu is TRACE_ALL_CPUS. The clock stands still meanwhile, so count is the nanoseconds asleep. */
	TRACE_GAP_SUSPENDED = 7,
	/* The CPU was offline or not yet sampled again, for at most this long. */
	TRACE_GAP_OFFLINE = 8,
	/* Waits are missing. cpu is TRACE_ALL_CPUS, and count is of records, or 0 if unknown. */
	TRACE_GAP_WAITS = 9,
};

#define TRACE_ALL_CPUS UINT32_MAX

struct trace_gap {
	enum trace_gap_cause cause;
	uint32_t cpu;
	uint64_t start_ns;
	uint64_t end_ns; /* or TRACE_UNKNOWN */
	uint64_t count;
};

/* taken = stored + lost + filtered. Any may be TRACE_UNKNOWN. The last for a CPU counts. */
struct trace_cpu_totals {
	uint32_t cpu;
	uint64_t taken, stored, lost, filtered;
	uint64_t throttles, throttled_ns;
	uint64_t handler_ns; /* overhead: time in the sampling handler */
};

/* For how long an event should have been on a counter so far, and was. The last for it counts. */
struct trace_event_times {
	uint32_t event;
	uint64_t enabled_ns, running_ns;
};

/* It waited for a counter. The last thousandth is left to the skew between two clocks' readings. */
static inline bool trace_times_are_partial(const struct trace_event_times *times)
{
	return times->running_ns < times->enabled_ns - times->enabled_ns / 1000;
}

static inline bool trace_times_are_uncounted(const struct trace_event_times *times)
{
	return times->enabled_ns && !times->running_ns;
}

/* Where further blocks can go: before the end block, or else after the last sound one. */
struct trace_seam {
	uint64_t offset;
	uint32_t trace_id, sequence;
};

/* Any may be TRACE_UNKNOWN. */
struct trace_end {
	uint64_t end_ns; /* when sampling stopped */
	uint64_t collector_cpu_ns; /* overhead: the collector's own user and system time */
	uint64_t command_status; /* as a shell gives it: 128 + N after signal N */
};

#endif
