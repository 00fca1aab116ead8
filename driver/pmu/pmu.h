/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_PMU_H
#define SEP_PMU_H

#include <linux/bits.h>
#include <linux/jiffies.h>

#include "../plan.h"

/*
 * A counter's slot is its bit in the global control and status registers: general counters from
 * 0, and fixed ones from here.
 */
#define SEP_FIRST_FIXED_SLOT 32
#define SEP_GENERAL_SLOTS GENMASK_ULL(SEP_FIRST_FIXED_SLOT - 1, 0)
#define SEP_SLOTS_SLOT (SEP_FIRST_FIXED_SLOT + 3)

/*
 * These are shared out like counters, but have no selector. The metrics are the bytes of one
 * register, which has the first one's bit in the global registers. IBS has none there.
 */
#define SEP_FIRST_METRIC_SLOT 48
#define SEP_MAX_METRICS 8
#define SEP_METRIC_SLOTS \
	GENMASK_ULL(SEP_FIRST_METRIC_SLOT + SEP_MAX_METRICS - 1, SEP_FIRST_METRIC_SLOT)
#define SEP_IBS_SLOT 63
#define SEP_PSEUDO_SLOTS (SEP_METRIC_SLOTS | BIT_ULL(SEP_IBS_SLOT))

/* The core types that the driver tells apart. A CPU that is not hybrid has only the first. */
enum sep_pmu_type {
	SEP_TYPE_BIG,
	SEP_TYPE_SMALL,
	SEP_PMU_TYPES
};

/* The least mean period. Three quarters of it is still above what Nehalem and Haswell need. */
#define SEP_MIN_PERIOD 128

/*
 * An interrupt can arrive after another NMI has dealt with its counter. Unless it masks the APIC's
 * entry, nothing tells it from a foreign one. Under a hypervisor it can be a time slice late.
 */
#define LATE_NMI_JIFFIES (HZ / 10)

/* The event and the unit mask, in a code. */
#define SEP_CODE_NAME GENMASK_ULL(15, 0)

/* Intel's registers that say what certain events count. */
enum sep_extra_slot {
	SEP_EXTRA_OFFCORE_0,
	SEP_EXTRA_OFFCORE_1,
	SEP_EXTRA_FRONT_END,
	SEP_EXTRA_LATENCY,
	SEP_EXTRA_SLOTS
};

/* A bit for each. */
struct sep_slots {
	u64 counters;
	u32 extras;
};

/* In a core event's flags: the driver added it for another's sake, and nobody reads it. */
#define SEP_EVENT_COMPANION BIT(31)

/* What struct sep_event and struct sep_count_event have in common. */
struct sep_core_event {
	const u64 *code; /* for each core type */
	u64 extra;
	u64 counters;
	u32 flags;
	u32 group;
	u32 absent_types;
};

#define SEP_CORE_EVENT(event)                                                               \
	({                                                                                  \
		typeof(event) asked = (event);                                              \
		(struct sep_core_event){ asked->code,  asked->extra, asked->counters,       \
					 asked->flags, asked->group, asked->absent_types }; \
	})

/* What the hardware demands of one event. */
struct sep_demands {
	u64 slots; /* the counters that can count it; none if the CPU cannot */
	u64 code; /* the event's own, or one that stands in for it */
	const u64 *companion; /* the codes of an event that must count beside it, or NULL */
	u32 min_period;
	u32 min_distance; /* from a counter's first value to its overflow */
	u32 grain; /* that distance is a multiple of this power of two */
	u32 extra_slots; /* it needs one of these, if any */
	u16 extra_codes[SEP_EXTRA_SLOTS]; /* its SEP_CODE_NAME with each */
};

/* The core PMU, as data: the vendors differ in addresses far more than in behaviour. */
struct sep_pmu {
	enum sep_pmu_state state;
	enum sep_pmu_fault fault;
	const char *name;
	u32 version;
	u32 nr_types;
	u64 slots[SEP_PMU_TYPES];
	u16 trial_codes[2]; /* instructions and cycles */
	u32 general_bits;
	u32 fixed_bits;
	u64 max_period;
	u32 nr_metrics; /* of the big cores */
	bool always_masks; /* each of its interrupts leaves the APIC's entry masked */
	bool has_turn_errata; /* events must not take turns: see intel_models.c */

	u32 select_msr; /* of general counter 0 */
	u32 counter_msr;
	u32 msr_stride;
	u32 global_control_msr; /* both 0 where there is none */
	u32 global_clear_msr;

	/* Narrows demands, which start as those of an ordinary event on any general counter. */
	void (*event_demands)(u32 type, u64 code, u64 extra, struct sep_demands *demands);
	/* In its place for a precise event; NULL where there can be none. */
	void (*precise_demands)(u32 type, const struct sep_core_event *event,
				struct sep_demands *demands);
};

extern struct sep_pmu sep_pmu;

void sep_pmu_probe(void);
void sep_pmu_describe(struct sep_info *info);

/* Whether each core type can count the event, or is to leave it out. */
bool sep_pmu_can_count(const struct sep_core_event *event);
/* No counter will do for an event that the type is to leave out. */
struct sep_demands sep_pmu_demands(const struct sep_core_event *event, u32 type);

/* With preemption off. */
u32 sep_pmu_this_type(void);
/* These may interrupt other CPUs. Only a running CPU tells its type: else SEP_PMU_TYPES. */
u32 sep_pmu_cpu_type(unsigned int cpu);
/* The first online CPU of that type, or nr_cpu_ids. */
unsigned int sep_pmu_find_cpu(const struct cpumask *cpus, u32 type);

/* Each fills in pmu, if the CPU is its vendor's and advertises counters. */
bool sep_intel_probe(struct sep_pmu *pmu);
bool sep_amd_probe(struct sep_pmu *pmu);

/* The register in which an Intel CPU tells what else it has; 0 without one. */
u64 sep_intel_capabilities(void);

/* The tables of Intel's models. They are empty on any other CPU, where the probe gives false. */
bool sep_intel_model_probe(struct sep_pmu *pmu);
u64 sep_intel_counters_for(u32 type, u64 code);
u32 sep_intel_extras_read_by(u32 type, u64 code);
bool sep_intel_needs_extra(u32 type, u64 code);
void sep_intel_extras_for(u32 type, u64 code, u64 extra, struct sep_demands *demands);

static inline u32 sep_pmu_select_msr(u32 slot)
{
	return sep_pmu.select_msr + slot * sep_pmu.msr_stride;
}

static inline u32 sep_pmu_counter_msr(u32 slot)
{
	return sep_pmu.counter_msr + slot * sep_pmu.msr_stride;
}

#endif
