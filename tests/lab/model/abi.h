/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/* What the emulated machines offer to tests, and no real CPU has. */
#ifndef LAB_ABI_H
#define LAB_ABI_H

#include "code.h"

/* The values of the knob "broken": what is wrong with a PMU that CPUID advertises. */
enum lab_breakage {
	LAB_SOUND,
	LAB_BROKEN_FAULTS,
	LAB_BROKEN_NEVER_COUNTS,
	LAB_BROKEN_NEVER_INTERRUPTS,
	LAB_BROKEN_READS_ZERO
};

/* clang-format off */

/* The events that the model counts. */
#define LAB_EVENTS(X)                           \
	X(INSTRUCTIONS, "instructions")         \
	X(CYCLES, "cycles")                     \
	X(REF_CYCLES, "ref-cycles")             \
	X(BRANCHES, "branches")                 \
	X(BRANCH_MISSES, "branch-misses")       \
	X(CACHE_REFS, "cache-references")       \
	X(CACHE_MISSES, "cache-misses")         \
	X(UOPS, "uops")                         \
	X(LOADS, "loads")                       \
	X(STORES, "stores")                     \
	X(TAKEN_BRANCHES, "taken-branches")     \
	X(RETURNS, "returns")                   \
	X(FAR_BRANCHES, "far-branches")         \
	X(L1_MISSES, "l1-misses")               \
	X(L2_MISSES, "l2-misses")               \
	X(TLB_MISSES, "tlb-misses")             \
	X(STEPS, "steps")                       \
	X(SLOTS, "slots")                       \
	X(WASTED_SLOTS, "wasted-slots")         \
	X(STARVED_SLOTS, "starved-slots")       \
	X(STALLED_SLOTS, "stalled-slots")       \
	X(HEAVY_SLOTS, "heavy-slots")           \
	X(MISPREDICT_SLOTS, "mispredict-slots") \
	X(CLEAR_SLOTS, "clear-slots")           \
	X(LATENCY_SLOTS, "latency-slots")       \
	X(BANDWIDTH_SLOTS, "bandwidth-slots")   \
	X(MEMORY_SLOTS, "memory-slots")         \
	X(CORE_SLOTS, "core-slots")             \
	X(ISSUED_UOPS, "issued-uops")           \
	X(DISPATCHED_UOPS, "dispatched-uops")   \
	X(FUSED_UOPS, "fused-uops")             \
	X(MICROCODE_UOPS, "microcode-uops")     \
	X(DECODED_UOPS, "decoded-uops")         \
	X(MACHINE_CLEARS, "machine-clears")     \
	X(RECOVERY_CYCLES, "recovery-cycles")   \
	X(EMPTY_CYCLES, "empty-cycles")         \
	X(STALL_CYCLES, "stall-cycles")         \
	X(LOAD_CYCLES, "load-cycles")           \
	X(STORE_CYCLES, "store-cycles")         \
	X(ONE_PORT_CYCLES, "one-port-cycles")   \
	X(TWO_PORT_CYCLES, "two-port-cycles")   \
	X(BACKEND_CYCLES, "backend-cycles")     \
	X(MEMORY_CYCLES, "memory-cycles")       \
	X(SCALAR_OPS, "scalar-ops")             \
	X(VECTOR_OPS, "vector-ops")

/* What else each CPU keeps count of. */
#define LAB_TALLIES(X)                        \
	X(INTERRUPTS, "interrupts")           \
	X(READS, "reads")                     \
	X(WRITES, "writes")                   \
	X(OVERFLOWS, "overflows")             \
	X(LATE, "late")                       \
	X(DUPLICATES, "duplicates")           \
	X(SPURIOUS, "spurious")               \
	X(UNDELIVERED, "undelivered")         \
	X(SHORT_PERIODS, "short-periods")     \
	X(FIRMWARE_WRITES, "firmware-writes") \
	X(FIRMWARE_PAUSES, "firmware-pauses") \
	X(UNCORE_READS, "uncore-reads")       \
	X(UNCORE_WRITES, "uncore-writes")     \
	X(STEPPED, "stepped")                 \
	X(PEBS_RECORDS, "pebs-records")       \
	X(PEBS_DROPPED, "pebs-dropped")       \
	X(PEBS_FAULTS, "pebs-faults")         \
	X(BRANCH_RECORDS, "branch-records")   \
	X(IBS_SAMPLES, "ibs-samples")

/* Each knob is the CPU property "lab-NAME", and a register: identifier, name, default, maximum. */
#define LAB_KNOBS(X)                                                 \
	X(VERSION, "version", 0, 6)                                  \
	X(COUNTERS, "counters", 0, 8)                                \
	X(FIXED_COUNTERS, "fixed-counters", 0, 4)                    \
	X(UMC_MASK, "umc-mask", 0, 0xfff)                            \
	X(COMPLEX_CORES, "complex-cores", 8, 8)                      \
	X(CPI, "cycles-per-instruction", 2, 1024)                    \
	X(SKID, "skid", 256, UINT32_MAX)                             \
	X(LATE_EVERY, "late-every", 64, UINT32_MAX)                  \
	X(LATE_SKID, "late-skid", 2048, UINT32_MAX)                  \
	X(DUPLICATE_EVERY, "duplicate-every", 0, UINT32_MAX)         \
	X(STRAY_BITS, "stray-bits", 0, UINT64_MAX)                   \
	X(STRAY_EVERY, "stray-every", 8, UINT32_MAX)                 \
	X(STATUS_BLOCKS, "status-blocks", 0, 1)                      \
	X(UNMASK_REFIRES, "unmask-refires", 0, 1)                    \
	X(MIN_PERIOD, "min-period", 0, UINT32_MAX)                   \
	X(FIRMWARE_COUNTERS, "firmware-counters", 0, 0x7000000ffULL) \
	X(BROKEN, "broken", 0, LAB_BROKEN_READS_ZERO)                \
	X(TRAFFIC_PAUSED, "traffic-paused", 0, 1)                    \
	X(UNCORE_HEADROOM, "uncore-headroom", 1000000, UINT32_MAX)   \
	X(RDPMC_FAULTS, "rdpmc-faults", 0, 0x7000000ffULL)           \
	X(STREAM_PERCENT, "stream-percent", 0, 1000)                 \
	X(PEBS_FORMAT, "pebs-format", 0, 5)                          \
	X(PEBS_COMPLAINS, "pebs-complains", 1, 1)                    \
	X(LBR_FREEZES, "lbr-freezes", 1, 1)                          \
	X(LBR_FUSES, "lbr-fuses", 1, 1)                              \
	X(LBR_WRONG_PATHS, "lbr-wrong-paths", 0, 1)                  \
	X(RETIRING, "retiring", 0, 100)                              \
	X(BAD_SPECULATION, "bad-speculation", 0, 100)                \
	X(FRONTEND_BOUND, "frontend-bound", 0, 100)                  \
	X(HEAVY_OPERATIONS, "heavy-operations", 0, 100)              \
	X(BRANCH_MISPREDICTS, "branch-mispredicts", 0, 100)          \
	X(FETCH_LATENCY, "fetch-latency", 0, 100)                    \
	X(MEMORY_BOUND, "memory-bound", 0, 100)

#define LAB_EVENT_ID(id, ...) LAB_EVENT_##id,
#define LAB_TALLY_ID(id, ...) LAB_TALLY_##id,
#define LAB_KNOB_ID(id, ...) LAB_KNOB_##id,

enum lab_event { LAB_EVENTS(LAB_EVENT_ID) LAB_EVENT_COUNT };
enum lab_tally { LAB_TALLIES(LAB_TALLY_ID) LAB_TALLY_COUNT };
enum lab_knob { LAB_KNOBS(LAB_KNOB_ID) LAB_KNOB_COUNT };

/* clang-format on */

#define LAB_MSR_TALLY 0x4c414200 /* + tally; read-only */
#define LAB_MSR_EVENT 0x4c414300 /* + 2 * event + ring; read-only */
#define LAB_MSR_KNOB 0x4c414400 /* + knob */
#define LAB_MSR_LVT 0x4c414500 /* the APIC's counter entry; read-only */

/* Traffic belongs to the machine, so any CPU's registers will do. A link reads what it receives. */
enum lab_path {
	LAB_MEMORY,
	LAB_LINK,
	LAB_SLICE,
	LAB_POWER,
	LAB_PATH_COUNT
};
enum lab_direction {
	LAB_READ,
	LAB_WRITE,
	LAB_DIRECTION_COUNT
};

/* A socket's power is set like traffic: in watts, on unit 0, with a domain for the direction. */
enum lab_domain {
	LAB_PACKAGE,
	LAB_DRAM,
	LAB_DOMAIN_COUNT
};

#define LAB_SOCKETS 8
#define LAB_UNITS 16 /* a socket's channels, links or slices, whether or not it shows them */
#define LAB_FLOW(path, socket, unit, direction) \
	((((path)*LAB_SOCKETS + (socket)) * LAB_UNITS + (unit)) * LAB_DIRECTION_COUNT + (direction))
#define LAB_FLOWS LAB_FLOW(LAB_PATH_COUNT, 0, 0, 0)
#define LAB_RATE_MAX 100000000000ULL
#define LAB_PERCENT_MAX 500000000

#define LAB_MSR_CLOCK 0x4c414501 /* nanoseconds since power-on; read-only */
#define LAB_MSR_MEMORY_RATES 0x4c414502 /* every channel's MB/s: write << 32 | read; write-only */
#define LAB_MSR_MEMORY_PERCENT 0x4c414503 /* every channel's share of its default; write-only */
#define LAB_MSR_RATE 0x4c415000 /* + flow; in MB/s */
#define LAB_MSR_LINES 0x4c416000 /* + flow; 64-byte lines since power-on; read-only */
#define LAB_MSR_END 0x4c417000

#endif
