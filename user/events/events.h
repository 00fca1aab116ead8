/* SPDX-License-Identifier: MIT */
/* From the names of events to what the driver and perf_event_open need to count them. */
#ifndef SEP_EVENTS_EVENTS_H
#define SEP_EVENTS_EVENTS_H

#include "driver/uapi/count.h"
#include "events/core_types.h"
#include "util/error.h"
#include "util/vec.h"

#define EVENTS_DEFAULT "cycles"
#define EVENT_LIST_MAX SEP_MAX_COUNT_EVENTS /* in a list, and so in counting */
#define EVENTS_MAX SEP_MAX_EVENTS /* in a recording */

enum cpu_vendor {
	CPU_VENDOR_OTHER,
	CPU_VENDOR_INTEL,
	CPU_VENDOR_AMD,
};

struct cpu_model {
	enum cpu_vendor vendor;
	uint32_t family, model, stepping;
	uint32_t core_types; /* 0 unless it is hybrid */
	enum core_type core_type; /* the one whose names are being looked up */
	uint32_t unchosen_types; /* of its core types, those of which no CPU is to be measured */
	uint32_t counters; /* the general ones that CPUID gives every core */
	bool has_smt; /* some core runs two threads */
	bool has_metrics_register; /* and the kernel knows it, and no hypervisor hides it */
};

/* The CPU that this runs on. */
struct cpu_model cpu_model_detect(void);
/* Only these of its CPUs are to be measured; none stands for all. */
void cpu_model_narrow(struct cpu_model *cpu, const struct cpus *chosen);
bool cpu_is_virtual(void);
/* The rate of its time stamp counter. The first call measures it, which takes 10 ms. */
double cpu_tsc_hz(void);

enum event_kind {
	EVENT_HARDWARE, /* needs a PMU */
	EVENT_CLOCK, /* cpu-clock and task-clock: a timer, whose periods are nanoseconds */
};

/* The number of p's in a modifier. */
enum event_precision {
	PRECISE_NOT,
	PRECISE_STEADY, /* the same as the next, on every core that sep knows */
	PRECISE_EXACT, /* a sample has the address of the instruction that made the event */
	PRECISE_EVEN, /* and no instruction hides in another's shadow (PDIR, PDist) */
};

/* The accesses to memory that its samples describe. */
enum event_access {
	EVENT_NO_ACCESS,
	EVENT_LOADS, /* slower than its extra, in cycles */
	EVENT_STORES,
	EVENT_LOADS_AND_STORES, /* IBS, many of whose samples are neither */
};

/* What may differ between core types. The fields are as in struct event. */
struct event_code {
	uint64_t code, extra, counters;
	uint64_t perf_config, perf_config1;
	uint64_t companion;
};

struct event {
	char *name; /* to show, in its usual spelling and with its modifier: "instructions:u" */
	enum event_kind kind;
	bool user, kernel; /* the modes to count: at least one, and both outside the cores */
	bool modes_given; /* by a modifier, so they must not be changed */
	bool is_cycles; /* generic cycles, for which a timer may stand in */
	uint64_t period; /* from /period=N/, or 0 */
	uint32_t frequency_hz; /* from /freq=N/, or 0 */

	bool optional; /* a metric's input, to be left uncounted where the machine lacks it */
	bool is_of_slots; /* on a big core, the counter of slots or a fraction of it */
	bool is_topdown_input; /* added by topdown_add() */

	/*
	 * The codes and the counters below are then those that PEBS needs. With is_ibs the code is 0x76 for cycles or 0xc1 for micro-operations;
	 * perf hands both to its PMU ibs_op, which cannot leave a mode out.
	 */
	enum event_precision precise;
	bool precise_given; /* by a modifier, and not implied by an access */
	bool is_ibs;
	enum event_access access;

	/* For struct sep_event and struct sep_count_event. Only core events can be sampled. */
	enum sep_unit_kind unit;
	uint64_t code, extra, counters;
	uint32_t
		group; /* from braces or a metric; always 0 for a clock or a free-running counter */
	/* NULL, or why only perf can count it, to follow the name: "needs a pair of counters" */
	const char *perf_only;

	/* For struct perf_event_attr, in a core event. */
	uint32_t perf_type;
	uint64_t perf_config, perf_config1;
	uint32_t perf_precise; /* precise_ip */
	uint64_t companion; /* 0, or the raw code of an event that must lead its group, unsampled */

	/* In a core event of a hybrid CPU. The codes above are then those of its first type. */
	uint32_t core_types; /* that have it */
	bool is_partial; /* the CPU has others too */
	struct event_code codes[CORE_TYPES];
};

/* All zeros is an empty list. */
struct event_list {
	struct event *items;
	size_t count, capacity;
};

/*
 * Adds the events of a list such as "cycles:u, cpu/event=0xc2,umask=1/k" (docs/events.md), so call
 * it once for each -e. A mistake, or an event that this CPU lacks, is a usage error; an
 * uncore event on a CPU with no known uncore is a plain one.
 */
struct error *event_list_parse(struct event_list *list, const char *text);
struct error *event_list_parse_for(struct event_list *list, const char *text,
				   const struct cpu_model *cpu);
void event_list_free(struct event_list *list);
/* A group number above all that the list has. */
uint32_t event_list_unused_group(const struct event_list *list);

/*
 * Adds the names in a file, or a folder, of perfmon or pmu-events JSON, for all later parsing. Files
 * that are known to be for another CPU are an error, and those that may be draw a notice().
 */
struct error *event_file_load(const char *path);
struct error *event_file_load_for(const char *path, const struct cpu_model *cpu);
/* Drops the names from all files. */
void event_files_forget(void);

/* Whether CPUs of that type count it. Those of no known type count what is alike on all. */
bool event_covers(const struct event *event, enum core_type type);
struct event_code event_code_on(const struct event *event, enum core_type type);
/* The core types that have it, such as "atom", or "" if all do. The caller frees it. */
char *event_coverage(const struct event *event);
/* An error if none of these CPUs counts it. No CPUs stands for all that are online. */
struct error *event_check_cpus(const struct event *event, const uint32_t *cpus, size_t count);

/* An error for an event that can only be counted, or only be sampled. */
struct error *event_check_sampled(const struct event *event);
struct error *event_check_counted(const struct event *event);

/* Whether on some core type it is the fixed counter of slots, or a field of the metrics register. */
bool event_is_slots(const struct event *event);
bool event_is_fraction(const struct event *event);
/* Puts each such field into a group with slots, which it adds where they are missing. */
struct error *event_list_join_slots(struct event_list *list, const struct cpu_model *cpu);

/* Makes it cpu-clock, with the same modes, period and frequency: for a machine without a PMU. */
void event_use_clock(struct event *event);

/* Counts a core event in user mode only, and says so in its name. */
void event_use_user_mode(struct event *event);

#endif
