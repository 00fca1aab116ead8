// SPDX-License-Identifier: MIT
#include "events/metric_table.h"

#include "events/uncore.h"

/* A row holds on a CPU that is any of its platforms. The low bits are enum uncore_family. */
#define ON(family) (1U << UNCORE_##family)
#define XEON (ON(ICE_LAKE_SP) | ON(SAPPHIRE_RAPIDS) | ON(GRANITE_RAPIDS))
#define INTEL (1U << 16)
#define AMD (1U << 17)
#define OTHER (1U << 18)
#define ANY (INTEL | AMD | OTHER)
#define REF_CYCLES (1U << 19)
#define NO_REF_CYCLES (1U << 20)
#define VECTORS (1U << 21)

/* These stand for the rate of the platform's memory inputs. */
static const char memory_total[] = "total", memory_read[] = "read", memory_write[] = "write";

const struct metric_set metric_sets[] = {
	{ "ipc", "Instructions per cycle" },
	{ "cache", "Cache misses, per request and per instruction" },
	{ "branch", "Mispredicted branches, per branch and per instruction" },
	{ "topdown", "What became of the pipeline's slots, in two levels" },
	{ "vector", "The part of the floating-point operations that are on vectors" },
	{ "frequency", "The clock rate while running, and how busy the CPUs were" },
	{ "bandwidth", "Traffic to and from memory" },
	{ "upi", "Traffic between the sockets of an Intel server" },
	{ "power", "Package and DRAM power, and the time in idle states" },
	{ 0 },
};

/* clang-format off */
#define RESIDENCY(part, pmu, state, platforms)						\
	{ "power", part "_c" #state "_percent", part " time in C" #state, "%", platforms,	\
	  "100 * [" pmu "/c" #state "-residency/] / [" pmu "/tsc/]" }
#define CORE_RESIDENCY(state, platforms) RESIDENCY("core", "cstate_core", state, platforms)
#define PACKAGE_RESIDENCY(state, platforms) RESIDENCY("package", "cstate_pkg", state, platforms)

const struct metric_row metric_rows[] = {
	{ "ipc", "ipc", "instructions per cycle", "", ANY, "[instructions] / [cycles]" },

	/* The generic events are about the last level on Intel, and about L2 on AMD. */
	{ "cache", "llc_miss_percent", "last-level cache requests that miss", "%", INTEL,
	  "100 * [cache-misses] / [cache-references]" },
	{ "cache", "llc_mpki", "last-level cache misses per 1,000 instructions", "", INTEL,
	  "1000 * [cache-misses] / [instructions]" },
	{ "cache", "l2_miss_percent", "L2 cache requests that miss", "%", AMD,
	  "100 * [cache-misses] / [cache-references]" },
	{ "cache", "l2_mpki", "L2 cache misses per 1,000 instructions", "", AMD,
	  "1000 * [cache-misses] / [instructions]" },

	{ "branch", "branch_miss_percent", "branches mispredicted", "%", ANY,
	  "100 * [branch-misses] / [branches]" },
	{ "branch", "branch_mpki", "mispredictions per 1,000 instructions", "", ANY,
	  "1000 * [branch-misses] / [instructions]" },

	{ "vector", "vector_percent", "floating-point operations on vectors", "%", VECTORS,
	  "100 * [fp-vector] / ([fp-vector] + [fp-scalar])" },

	{ "frequency", "frequency_ghz", "frequency while running", "GHz", REF_CYCLES,
	  "[cycles] / [ref-cycles] * tsc_hz / 1e9" },
	{ "frequency", "frequency_ghz", "frequency of the busy CPUs", "GHz", NO_REF_CYCLES,
	  "[msr/aperf/] / [msr/mperf/] * tsc_hz / 1e9" },
	{ "frequency", "busy_percent", "CPU time outside of idle", "%", ANY,
	  "100 * [msr/mperf/] / [msr/tsc/]" },

	{ "bandwidth", "memory_total_mb_s", "memory traffic", "MB/s", ANY, memory_total },
	{ "bandwidth", "memory_read_mb_s", "memory reads", "MB/s", ANY, memory_read },
	{ "bandwidth", "memory_write_mb_s", "memory writes", "MB/s", ANY, memory_write },

	{ "upi", "upi_sent_mb_s", "data sent over UPI", "MB/s", ON(SKYLAKE_SP) | XEON,
	  "[uncore_upi/data_flits_sent/] * 64 / 9 / 1e6 / seconds" },
	{ "upi", "upi_received_mb_s", "data received over UPI", "MB/s", ON(SKYLAKE_SP) | XEON,
	  "[uncore_upi/data_flits_received/] * 64 / 9 / 1e6 / seconds" },

	{ "power", "package_watts", "package power", "W", INTEL | AMD,
	  "[power/energy-pkg/] / 1e6 / seconds" },
	{ "power", "dram_watts", "DRAM power", "W", INTEL, "[power/energy-ram/] / 1e6 / seconds" },
	CORE_RESIDENCY(1, XEON),
	CORE_RESIDENCY(6, INTEL),
	CORE_RESIDENCY(7, ON(INTEL_CLIENT)),
	PACKAGE_RESIDENCY(2, INTEL),
	PACKAGE_RESIDENCY(3, ON(INTEL_CLIENT)),
	PACKAGE_RESIDENCY(6, INTEL),
	PACKAGE_RESIDENCY(7, ON(INTEL_CLIENT)),
	PACKAGE_RESIDENCY(8, ON(INTEL_CLIENT)),
	PACKAGE_RESIDENCY(9, ON(INTEL_CLIENT)),
	PACKAGE_RESIDENCY(10, ON(INTEL_CLIENT)),
	{ 0 },
};
/* clang-format on */

static bool cpu_has_event(const struct cpu_model *cpu, const char *name)
{
	CLEANUP(event_list_free) struct event_list events = { 0 };

	error_destroy(event_list_parse_for(&events, name, cpu));
	return events.count;
}

static uint32_t platforms_of(const struct cpu_model *cpu)
{
	static const uint32_t vendors[] = {
		[CPU_VENDOR_OTHER] = OTHER,
		[CPU_VENDOR_INTEL] = INTEL,
		[CPU_VENDOR_AMD] = AMD,
	};

	return vendors[cpu->vendor] | 1U << uncore_family_of(cpu) |
	       (cpu_has_event(cpu, "ref-cycles") ? REF_CYCLES : NO_REF_CYCLES) |
	       (cpu_has_event(cpu, "fp-vector") ? VECTORS : 0);
}

/* MEMORY_BOTH takes every input. */
static char *memory_formula(const struct cpu_model *cpu, enum memory_direction direction)
{
	const struct uncore_platform *platform = uncore_platform_find(cpu);
	CLEANUP_FREE char *sum = NULL;

	for (size_t i = 0; platform && i < platform->memory_count; i++) {
		const struct memory_input *input = &platform->memory[i];
		CLEANUP_FREE char *before = NULL;

		if (direction != MEMORY_BOTH && input->direction != direction)
			continue;
		before = sum;
		sum = xasprintf("%s%s%u * [%s]", before ?: "", before ? " + " : "", input->bytes,
				input->event);
	}
	return sum ? xasprintf("(%s) / 1e6 / seconds", sum) : NULL;
}

char *metric_row_formula(const struct metric_row *row, const struct cpu_model *cpu)
{
	if (!(row->platforms & platforms_of(cpu)))
		return NULL;
	if (row->formula == memory_total)
		return memory_formula(cpu, MEMORY_BOTH);
	if (row->formula == memory_read)
		return memory_formula(cpu, MEMORY_READ);
	if (row->formula == memory_write)
		return memory_formula(cpu, MEMORY_WRITE);
	return xstrdup(row->formula);
}
