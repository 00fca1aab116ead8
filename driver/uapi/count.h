/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * /dev/sep: counting, on the cores and in the uncore. The conventions of sep.h hold.
 *
 * An open file becomes a sampling session or a counting one. A counting session has no rings: the
 * driver keeps 64-bit totals, and reads the hardware often enough that nothing wraps unseen.
 *
 *	SEP_IOC_UNITS            what this machine can count with; on any open file
 *	SEP_IOC_COUNT_CONFIGURE  takes a lease for each kind of unit that it must program
 *	SEP_IOC_START            counting begins, from zero
 *	SEP_IOC_COUNT_READ       the totals so far
 *	SEP_IOC_STOP             counting ends and the leases are freed; the totals stay readable
 *
 * Lists, configurations and reads interrupt other CPUs. Those of all callers take turns, and each
 * first waits for as long as the last one took, up to 5 ms. Only a fatal signal ends that wait.
 */
#ifndef _UAPI_SEP_COUNT_H
#define _UAPI_SEP_COUNT_H

#include "sep.h"

#define SEP_MAX_COUNT_EVENTS 64

/* Units */

enum sep_unit_kind {
	/* Programmable. An event's code has the vendor's fields where perf's raw events do. */
	SEP_UNIT_CORE = 0, /* a CPU's core PMU */
	SEP_UNIT_IMC = 1, /* a memory channel of an Intel server */
	SEP_UNIT_CHA = 2, /* a slice of its shared cache */
	SEP_UNIT_UPI = 3, /* a link between its sockets */
	SEP_UNIT_DF = 4, /* the data fabric of an AMD socket */
	SEP_UNIT_UMC = 5, /* a memory channel, from Zen 4 on */
	SEP_UNIT_L3 = 6, /* the cache of an AMD core complex */

	/* Free running, so they need no lease. An event's code is an enum sep_free_counter. */
	SEP_UNIT_CLIENT_IMC = 7, /* a memory controller of an Intel client part */
	SEP_UNIT_PACKAGE = 8, /* a socket's energy and idle states */
	SEP_UNIT_CORE_IDLE = 9, /* a core's idle states; one for all of its threads */
	SEP_UNIT_CLOCKS = 10, /* a CPU's clocks */
	SEP_UNIT_KINDS
};

enum sep_free_counter {
	/* SEP_UNIT_CLIENT_IMC, in lines of 64 bytes */
	SEP_FREE_READS = 0,
	SEP_FREE_WRITES = 1,

	/*
	 * SEP_UNIT_PACKAGE, in microjoules. Energy betrays the data that a CPU works on, so without
	 * CAP_PERFMON all sessions together see a new value at most every 100 ms. Between two
	 * values a reading's enabled time grows, and its running time does not.
	 */
	SEP_FREE_ENERGY_PACKAGE = 2,
	SEP_FREE_ENERGY_DRAM = 3,

	/* SEP_UNIT_CLOCKS; the first also in the two kinds below */
	SEP_FREE_TSC = 4,
	SEP_FREE_APERF = 5,
	SEP_FREE_MPERF = 6,

	/* SEP_UNIT_PACKAGE and SEP_UNIT_CORE_IDLE: time in a state, at the rate of the TSC */
	SEP_FREE_C1 = 7,
	SEP_FREE_C2 = 8,
	SEP_FREE_C3 = 9,
	SEP_FREE_C6 = 10,
	SEP_FREE_C7 = 11,
	SEP_FREE_C8 = 12,
	SEP_FREE_C9 = 13,
	SEP_FREE_C10 = 14,
	SEP_FREE_COUNTERS
};

enum sep_unit_state {
	SEP_UNIT_READY = 0,
	SEP_UNIT_ABSENT = 1, /* the platform has a place for it, and nothing is there */
	SEP_UNIT_DEAD = 2, /* it is there, but does not answer or does not count */
	SEP_UNIT_OFFLINE = 3, /* no CPU that could read it is online */
};

struct sep_unit {
	__u32 kind; /* enum sep_unit_kind */
	__u32 state; /* enum sep_unit_state */
	__u32 socket; /* as in physical_package_id */
	__u32 index; /* among its kind in its socket; for a CPU or core, the CPU's number */
	__u32 counters; /* a bit for each counter, or for each enum sep_free_counter that it has */
	__u32 reserved[3];
};

/* Lists the units. Finding them writes to no register, and on an unknown CPU reads none. */
struct sep_unit_list {
	__u64 units; /* in: address of struct sep_unit[capacity] */
	__u32 capacity; /* in */
	__u32 count; /* out: how many there are, which may be more than were written */
};

/* The session */

/*
 * Counted on every unit of its kind. Where events outnumber the counters they take turns, and the
 * events of one kind and one nonzero group always have theirs together.
 */
struct sep_count_event {
	__u32 kind; /* enum sep_unit_kind */
	__u32 flags; /* SEP_EVENT_USER and SEP_EVENT_KERNEL for a core event; else 0 */
	__u64 code[SEP_CORE_TYPES]; /* for each core type; in the uncore only the first */
	__u64 extra; /* as in struct sep_event; or a Skylake CHA's filter, as perf's config1 */
	__u64 counters; /* as in struct sep_event */
	__u32 group;
	__u32 absent_types; /* as in struct sep_event; such a CPU's reading is SEP_UNIT_ABSENT */
	__u32 reserved[4];
};

/*
 * cpus and targets are as in struct sep_config. The CPUs choose among the units of CPUs and cores.
 * The targets narrow only core events, whose times are then those in which a target ran.
 */
struct sep_count_config {
	/* In */
	__u64 events; /* address of struct sep_count_event[nr_events] */
	__u64 cpus;
	__u64 targets;
	__u32 nr_events;
	__u32 cpus_size;
	__u32 nr_targets;
	__u32 flags;

	/* Out, on failure too */
	__u32 nr_readings;
	__u32 resource; /* with SEP_REFUSAL_HELD: enum pax_resource */
	__u32 refusal; /* enum sep_refusal */
	__u32 culprit;
	struct pax_holder holder;
};

/* In sep_count_config.flags: the one target is counted from its next exec on. */
#define SEP_COUNT_FROM_EXEC (1U << 0)

/*
 * One event on one unit, since the start. Every figure only grows. value counts the running time
 * alone, so value * enabled_ns / running_ns estimates the whole.
 *
 * A disturbance is a span in which something else reprogrammed the counter, or it saturated or
 * stopped answering. That span adds to neither value nor running_ns.
 *
 * Only a write shows some units of the uncore to be dead. They are listed as ready, and a session
 * has no readings of them. A read before the start tells which they are.
 */
struct sep_reading {
	__u16 event; /* its index */
	__u16 state; /* enum sep_unit_state, as of now */
	__u32 socket;
	__u32 index; /* with the socket, its unit */
	__u32 disturbances;
	__u64 time_ns; /* when the hardware was read */
	__u64 value;
	__u64 enabled_ns;
	__u64 running_ns;
};

/* Reads the hardware. The readings, and their order, are the same in each call of a session. */
struct sep_count_read {
	__u64 readings; /* address of struct sep_reading[nr_readings] */
	__u32 nr_readings; /* as the configuration gave it */
	__u32 reserved;
};

#define SEP_IOC_UNITS _IOWR(SEP_IOC_TYPE, 0x20, struct sep_unit_list)
#define SEP_IOC_COUNT_CONFIGURE _IOWR(SEP_IOC_TYPE, 0x21, struct sep_count_config)
#define SEP_IOC_COUNT_READ _IOW(SEP_IOC_TYPE, 0x22, struct sep_count_read)

#endif
