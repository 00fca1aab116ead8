/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A core PMU for QEMU's x86 software emulator.
 *
 * Translated code adds each block's length to env->lab_retired[ring], and calls the model once
 * that passes env->lab_due[ring]. Counters are brought up to date only then and on register
 * access. All CPUs take turns on one thread, so one may touch another's state without a lock.
 */
#ifndef LAB_H
#define LAB_H

#include "qemu/osdep.h"
#include "cpu.h"
#include "abi.h"
#include "hooks.h"
#include "part.h"
#include "precise.h"

#define LAB_SLOTS 39
#define LAB_COUNTER_MASK MAKE_64BIT_MASK(0, 48)

#define LAB_SELECT_USER BIT_ULL(16)
#define LAB_SELECT_KERNEL BIT_ULL(17)
#define LAB_SELECT_INTERRUPT BIT_ULL(20)
#define LAB_SELECT_ANY_THREAD BIT_ULL(21)
#define LAB_SELECT_ENABLE BIT_ULL(22)
#define LAB_SELECT_ADAPTIVE BIT_ULL(34)
#define LAB_SELECT_MODES \
	(LAB_SELECT_USER | LAB_SELECT_KERNEL | LAB_SELECT_INTERRUPT | LAB_SELECT_ENABLE)

/* Rates are for this many instructions, so that the rare events have whole ones. */
#define LAB_RATE_ONE 512

/* Events are summed in fine units, so many to one. */
#define LAB_FINE (1 << 20)

#define LAB_MIXES 3
#define LAB_METRICS 8
#define LAB_SLOTS_COUNTER (LAB_FIXED0 + 3)
#define LAB_GLOBAL_METRICS BIT_ULL(48)

/* The events that stepped code really has. */
#define LAB_MEMORY_EVENTS                                                                      \
	(BIT_ULL(LAB_EVENT_LOADS) | BIT_ULL(LAB_EVENT_STORES) | BIT_ULL(LAB_EVENT_L1_MISSES) | \
	 BIT_ULL(LAB_EVENT_L2_MISSES) | BIT_ULL(LAB_EVENT_CACHE_MISSES) |                      \
	 BIT_ULL(LAB_EVENT_TLB_MISSES))
#define LAB_BRANCH_EVENTS                                                 \
	(BIT_ULL(LAB_EVENT_BRANCHES) | BIT_ULL(LAB_EVENT_BRANCH_MISSES) | \
	 BIT_ULL(LAB_EVENT_TAKEN_BRANCHES) | BIT_ULL(LAB_EVENT_RETURNS) | \
	 BIT_ULL(LAB_EVENT_FAR_BRANCHES))
QEMU_BUILD_BUG_ON(LAB_EVENT_COUNT >= 64);

/* Registers of Intel's that more than one file names. */
#define LAB_INTEL_METRICS 0x329
#define LAB_INTEL_CAPABILITIES 0x345

/* With PerfMonV2: the data fabric's counters, and each memory controller's. */
#define LAB_FABRIC_COUNTERS 16
#define LAB_UMC_COUNTERS 4

/* Intel's registers that say more of an event than its selector can. */
enum lab_extra {
	LAB_OFFCORE0,
	LAB_OFFCORE1,
	LAB_FRONTEND,
	LAB_EXTRA_COUNT
};

struct lab_cpu;

/* What a counter is set to do. */
struct lab_setting {
	enum lab_event event; /* LAB_EVENT_COUNT for one that never happens */
	unsigned int weight; /* what each one adds to the counter */
	bool ring[LAB_RING_COUNT];
	bool interrupts;
	bool any_thread;
	/* With PEBS: */
	bool writes_record;
	bool is_prompt; /* at its overflow, not at the event after */
	bool is_adaptive;
	bool is_observed; /* it counts what stepped code really does, and not at a rate */
	bool has_latency;
};

/* What a CPU has done in one ring. */
struct lab_work {
	enum lab_ring ring;
	uint64_t retired;
	uint64_t misses, stall; /* from marks */
};

/* An event's total is what was settled at the last change of rates, and its rate since. */
struct lab_events {
	uint64_t rate[LAB_RING_COUNT][LAB_EVENT_COUNT]; /* fine units for each instruction */
	__uint128_t settled[LAB_RING_COUNT][LAB_EVENT_COUNT];
	uint64_t settled_at[LAB_RING_COUNT];
	unsigned int mix; /* of user mode, as a mark chose it */
	uint64_t mix_end;
};

struct lab_cpuid_regs {
	uint32_t eax, ebx, ecx, edx;
};

/* A vendor's registers. read() and write() return false where the access faults. */
struct lab_vendor {
	bool (*read)(struct lab_cpu *cpu, uint32_t msr, uint64_t *value);
	bool (*write)(struct lab_cpu *cpu, uint32_t msr, uint64_t value);
	/* The slot that RDPMC reads, or -1. */
	int (*rdpmc_slot)(const struct lab_cpu *cpu, uint32_t ecx);
	/* Asked only of a counter whose global enable bit is set. */
	struct lab_setting (*setting)(const struct lab_cpu *cpu, int slot);
	uint64_t cycles_code;
	bool masks_on_delivery;
};

/* Registers outside the counters. Within the ranges, what read() or write() refuses faults. */
struct lab_registers {
	const struct lab_range *ranges;
	bool is_uncore; /* accesses are tallied */
	/* Called for each CPU, also for those of a socket that is on already. May be NULL. */
	void (*power_on)(struct lab_cpu *cpu);
	bool (*read)(struct lab_cpu *cpu, uint32_t msr, uint64_t *value);
	bool (*write)(struct lab_cpu *cpu, uint32_t msr, uint64_t value); /* NULL if read-only */
};

struct lab_cpu {
	CPUX86State *env;
	const struct lab_vendor *vendor;
	const struct lab_part *part;
	const struct lab_core_kind *kind;
	unsigned int family, socket, core;
	struct lab_cpu *sibling; /* a ring of the core's threads */
	uint64_t knob[LAB_KNOB_COUNT];
	uint64_t tally[LAB_TALLY_COUNT];
	uint64_t random;
	uint64_t counter_mask;

	uint64_t value[LAB_SLOTS], select[LAB_FIXED0];
	uint64_t fixed_ctrl, global_ctrl, status;
	uint64_t extra[LAB_EXTRA_COUNT];
	uint64_t frequency_offset[2]; /* of MPERF and APERF */

	struct lab_setting setting[LAB_SLOTS];
	uint64_t running; /* slots that count something */
	uint64_t signalled; /* status bits that asked for an interrupt */
	uint64_t too_short; /* slots loaded with less than the minimum period */
	uint64_t synced[LAB_RING_COUNT]; /* the instructions that the counters cover */
	uint64_t observed_events; /* those of the running slots that observe */
	struct lab_events events;
	double metrics[LAB_METRICS]; /* in slots */

	struct lab_instruction instruction; /* the last that stepped code began */
	bool sees_memory;
	struct lab_caches *caches;
	struct lab_predictor *predictor;
	struct lab_pebs pebs;
	struct lab_lbr lbr;
	struct lab_ibs ibs;

	bool in_flight; /* an interrupt is on its way */
	bool is_duplicate;
	uint64_t arrival; /* in instructions retired */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): slot is a name to declare. */
#define lab_for_each_slot(slot, mask)                  \
	for (int slot = ctz64(mask); slot < LAB_SLOTS; \
	     slot = ctz64((mask)&UINT64_MAX << (slot + 1)))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool lab_in_range(uint32_t msr, uint32_t base, uint64_t count)
{
	return msr - base < count;
}

static inline uint64_t lab_now(const struct lab_cpu *cpu)
{
	return cpu->env->lab_retired[LAB_KERNEL] + cpu->env->lab_retired[LAB_USER];
}

static inline enum lab_ring lab_ring_now(const struct lab_cpu *cpu)
{
	return cpu->env->hflags & HF_CPL_MASK ? LAB_USER : LAB_KERNEL;
}

/* How often the event has happened, up to the last sync. */
static inline __uint128_t lab_event_fine(const struct lab_cpu *cpu, enum lab_event event,
					 enum lab_ring ring)
{
	return cpu->events.settled[ring][event] +
	       (__uint128_t)(cpu->synced[ring] - cpu->events.settled_at[ring]) *
		       cpu->events.rate[ring][event];
}

static inline uint64_t lab_event_total(const struct lab_cpu *cpu, enum lab_event event,
				       enum lab_ring ring)
{
	return lab_event_fine(cpu, event, ring) / LAB_FINE;
}

/* The slots that this CPU has. */
static inline uint64_t lab_slots(const struct lab_cpu *cpu)
{
	return (BIT_ULL(cpu->knob[LAB_KNOB_COUNTERS]) - 1) |
	       (BIT_ULL(cpu->knob[LAB_KNOB_FIXED_COUNTERS]) - 1) << LAB_FIXED0 |
	       cpu->kind->more_slots;
}

static inline bool lab_has_slot(const struct lab_cpu *cpu, uint32_t slot)
{
	return slot < LAB_SLOTS && lab_slots(cpu) & BIT_ULL(slot);
}

/* A fixed counter's four bits of Intel's control register. */
static inline uint64_t lab_fixed_field(uint64_t fixed_ctrl, int slot)
{
	return extract64(fixed_ctrl, 4 * (slot - LAB_FIXED0), 4);
}

static inline uint64_t lab_fixed_adaptive_bit(int slot)
{
	return BIT_ULL(32 + 4 * (slot - LAB_FIXED0));
}

/* The cores that share an L3 on AMD. */
static inline unsigned int lab_complex_cores(const struct lab_cpu *cpu)
{
	return pow2ceil(cpu->knob[LAB_KNOB_COMPLEX_CORES]);
}

/* access.c */
void lab_registers_power_on(struct lab_cpu *cpu);

/* cpu.c */
void lab_pmu_reset(struct lab_cpu *cpu);
bool lab_knob_set(struct lab_cpu *cpu, enum lab_knob knob, uint64_t value);
uint64_t lab_random(struct lab_cpu *cpu, uint64_t bound);
bool lab_one_in(struct lab_cpu *cpu, enum lab_knob every);

/* counters.c: a change of state comes between a sync and an arm. */
void lab_counters_sync(struct lab_cpu *cpu);
void lab_counters_arm(struct lab_cpu *cpu);
void lab_counters_decode(struct lab_cpu *cpu);
void lab_counter_load(struct lab_cpu *cpu, int slot, uint64_t value);
bool lab_counters_observe(struct lab_cpu *cpu, const struct lab_instruction *instruction,
			  uint64_t events);
void lab_status_raise(struct lab_cpu *cpu, uint64_t bit, bool interrupts);
void lab_status_clear(struct lab_cpu *cpu, uint64_t bits);
struct lab_setting lab_select_decode(uint64_t select, const struct lab_event_code *codes,
				     size_t count);

/* events.c */
void lab_rates_update(struct lab_cpu *cpu);
void lab_mix_choose(struct lab_cpu *cpu, unsigned int mix);
uint64_t lab_event_marked(const struct lab_cpu *cpu, enum lab_event event,
			  const struct lab_work *work);
void lab_events_add(struct lab_cpu *cpu, const struct lab_work *work);
uint64_t lab_cycles_now(const struct lab_cpu *cpu);

/* metrics.c */
void lab_metrics_add(struct lab_cpu *cpu, const struct lab_work *work);
uint64_t lab_metrics_read(const struct lab_cpu *cpu);
void lab_metrics_write(struct lab_cpu *cpu, uint64_t value);

/* interrupt.c */
void lab_ibs_interrupt_request(struct lab_cpu *cpu);
uint64_t lab_interrupt_distance(const struct lab_cpu *cpu);
void lab_interrupt_request(struct lab_cpu *cpu);
void lab_interrupt_poll(struct lab_cpu *cpu);
uint32_t *lab_lvt(const struct lab_cpu *cpu);

/* firmware.c */
void lab_firmware_claim(struct lab_cpu *cpu, uint64_t slots);
void lab_firmware_note_write(struct lab_cpu *cpu, int slot);
void lab_firmware_note_global(struct lab_cpu *cpu, uint64_t global_ctrl);

/* sleep.c */
void lab_sleep_prepare(struct lab_cpu *cpu);

/* truth.c */
bool lab_truth_read(struct lab_cpu *cpu, uint32_t msr, uint64_t *value);

/* intel-events.c */
struct lab_setting lab_intel_setting(const struct lab_cpu *cpu, int slot);

/* intel.c, amd.c */
extern const struct lab_vendor lab_intel, lab_amd;

/* pebs.c, lbr.c, ibs.c */
extern const struct lab_registers lab_pebs, lab_lbr, lab_ibs;

/* cha.c, fabric.c, power.c */
extern const struct lab_registers lab_intel_uncore, lab_amd_uncore, lab_power, lab_frequency;
uint32_t lab_amd_rdpmc_msr(uint32_t ecx); /* 0 unless ecx names an uncore counter */

#endif
