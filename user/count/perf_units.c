// SPDX-License-Identifier: MIT
#include "count/perf_units.h"

#include <cpuid.h>
#include <ctype.h>
#include <dirent.h>
#include <sched.h>
#include <string.h>

#include "count/units.h"
#include "util/parse.h"

#define LINES_PER_MIB (1048576.0 / 64)
#define MICROJOULES_PER_JOULE 1e6
#define CPUID_AMD_PERFMON 0x80000022
#define ANY_CODE UINT64_MAX

enum numbering {
	BY_NAME, /* uncore_cha_3 is unit 3 of each socket */
	BY_ORDER, /* the kernel's numbers go on from socket to socket, or it has none */
	EACH_SOCKET, /* these three are read on any CPU of theirs */
	EACH_CORE,
	EACH_CPU,
};

/* The first row of an event that gives units is taken. */
static const struct kernel_pmu {
	enum sep_unit_kind kind;
	enum numbering numbering;
	uint64_t code;
	const char *name; /* which may go on with _N */
	const char *event; /* in its folder "events", or NULL to use the code */
	const char *module;
	double factor; /* from the unit of the event's scale, if it has one */
} kernel_pmus[] = {
	{ SEP_UNIT_IMC, BY_NAME, ANY_CODE, "uncore_imc", NULL, "intel_uncore", 0 },
	{ SEP_UNIT_CHA, BY_NAME, ANY_CODE, "uncore_cha", NULL, "intel_uncore", 0 },
	{ SEP_UNIT_UPI, BY_NAME, ANY_CODE, "uncore_upi", NULL, "intel_uncore", 0 },
	{ SEP_UNIT_DF, BY_ORDER, ANY_CODE, "amd_df", NULL, "amd_uncore", 0 },
	{ SEP_UNIT_UMC, BY_ORDER, ANY_CODE, "amd_umc", NULL, "amd_uncore", 0 },
	{ SEP_UNIT_L3, BY_ORDER, ANY_CODE, "amd_l3", NULL, "amd_uncore", 0 },
#define CLIENT(code, name, event)                                                              \
	{                                                                                      \
		SEP_UNIT_CLIENT_IMC, BY_NAME, code, name, event, "intel_uncore", LINES_PER_MIB \
	}
	CLIENT(SEP_FREE_READS, "uncore_imc_free_running", "data_read"),
	CLIENT(SEP_FREE_WRITES, "uncore_imc_free_running", "data_write"),
	CLIENT(SEP_FREE_READS, "uncore_imc", "data_reads"),
	CLIENT(SEP_FREE_WRITES, "uncore_imc", "data_writes"),
#define ENERGY(code, event)                                                                     \
	{                                                                                       \
		SEP_UNIT_PACKAGE, BY_ORDER, code, "power", event, "rapl", MICROJOULES_PER_JOULE \
	}
	ENERGY(SEP_FREE_ENERGY_PACKAGE, "energy-pkg"),
	ENERGY(SEP_FREE_ENERGY_DRAM, "energy-ram"),
#define PACKAGE_IDLE(n)                                                                          \
	{                                                                                        \
		SEP_UNIT_PACKAGE, EACH_SOCKET, SEP_FREE_C##n, "cstate_pkg", "c" #n "-residency", \
			"intel_cstate", 0                                                        \
	}
	PACKAGE_IDLE(2),
	PACKAGE_IDLE(3),
	PACKAGE_IDLE(6),
	PACKAGE_IDLE(7),
	PACKAGE_IDLE(8),
	PACKAGE_IDLE(9),
	PACKAGE_IDLE(10),
#define CORE_IDLE(n)                                                                              \
	{                                                                                         \
		SEP_UNIT_CORE_IDLE, EACH_CORE, SEP_FREE_C##n, "cstate_core", "c" #n "-residency", \
			"intel_cstate", 0                                                         \
	}
	CORE_IDLE(1),
	CORE_IDLE(3),
	CORE_IDLE(6),
	CORE_IDLE(7),
	{ SEP_UNIT_PACKAGE, EACH_SOCKET, SEP_FREE_TSC, "msr", "tsc", NULL, 0 },
	{ SEP_UNIT_CORE_IDLE, EACH_CORE, SEP_FREE_TSC, "msr", "tsc", NULL, 0 },
	{ SEP_UNIT_CLOCKS, EACH_CPU, SEP_FREE_TSC, "msr", "tsc", NULL, 0 },
	{ SEP_UNIT_CLOCKS, EACH_CPU, SEP_FREE_APERF, "msr", "aperf", NULL, 0 },
	{ SEP_UNIT_CLOCKS, EACH_CPU, SEP_FREE_MPERF, "msr", "mperf", NULL, 0 },
};

/* The N of "name_N", 0 for the name alone, and -1 for any other. */
static long name_number(const char *folder, const char *name)
{
	size_t length = strlen(name);
	const char *rest = folder + length;
	char *end;
	long number;

	if (strncmp(folder, name, length) != 0)
		return -1;
	if (!*rest)
		return 0;
	if (*rest != '_' || !isdigit((unsigned char)rest[1]))
		return -1;
	number = strtol(rest + 1, &end, 10);
	return *end ? -1 : number;
}

static uint64_t term_value(const char *terms, const char *term)
{
	const char *at = strstr(terms, term);

	return at ? strtoull(at + strlen(term), NULL, 0) : 0;
}

/* False if this PMU lacks the event. */
static bool unit_describe(struct perf_unit *unit, const struct kernel_pmu *pmu, const char *folder,
			  const struct event *event)
{
	CLEANUP_FREE char *type_path = xasprintf(PERF_DEVICES "/%s/type", folder);
	CLEANUP_FREE char *path = xasprintf(PERF_DEVICES "/%s/events/%s", folder, pmu->event ?: "");
	CLEANUP_FREE char *scale_path = xasprintf("%s.scale", path);
	CLEANUP_FREE char *terms = pmu->event ? read_first_line(path) : NULL;
	CLEANUP_FREE char *scale = pmu->factor ? read_first_line(scale_path) : NULL;

	unit->type = (uint32_t)read_number(type_path, 0);
	unit->config = terms ? term_value(terms, "event=") | term_value(terms, "umask=") << 8 :
			       event->code;
	unit->scale = scale ? strtod(scale, NULL) * pmu->factor : 1;
	return unit->type && (terms || !pmu->event) && (scale || !pmu->factor);
}

static bool cpu_has_lower_peer(uint32_t cpu, const struct cpus *cpus, const char *peers_file)
{
	CLEANUP_FREE char *path =
		xasprintf("/sys/devices/system/cpu/cpu%u/topology/%s", cpu, peers_file);
	CLEANUP_CPUS struct cpus peers = { 0 };

	error_destroy(cpus_read(path, &peers));
	cpus_for_each(peer, &peers) if (peer < cpu && cpus_has(cpus, peer)) return true;
	return false;
}

/* Until units_renumber(), the index of a unit outside the cores is the number in its name. */
static void pmu_add(const struct kernel_pmu *pmu, const char *folder, struct perf_unit unit,
		    const struct cpus *chosen, struct perf_units *units)
{
	CLEANUP_FREE char *mask_path = xasprintf(PERF_DEVICES "/%s/cpumask", folder);
	CLEANUP_CPUS struct cpus own = { 0 };
	const struct cpus *cpus = pmu->numbering >= EACH_CORE ? chosen : &own;

	if (pmu->numbering < EACH_CORE)
		error_destroy(pmu->numbering == EACH_SOCKET ? cpus_online(&own) :
							      cpus_read(mask_path, &own));
	cpus_for_each(cpu, cpus)
	{
		if ((pmu->numbering == EACH_SOCKET &&
		     cpu_has_lower_peer(cpu, cpus, "core_siblings_list")) ||
		    (pmu->numbering == EACH_CORE &&
		     cpu_has_lower_peer(cpu, cpus, "thread_siblings_list")))
			continue;
		unit.cpu = cpu;
		unit.socket = cpu_socket(cpu);
		if (pmu->numbering >= EACH_CORE)
			unit.index = cpu;
		vec_push(units, unit);
	}
}

static int unit_compare(const void *one, const void *other)
{
	const struct perf_unit *a = one, *b = other;

	return COMPARE(a->socket, b->socket)   ?:
		       COMPARE(a->cpu, b->cpu) ?:
						 COMPARE(a->index, b->index);
}

/* A socket of two dies has each name twice, and the second die's units follow the first's. */
static void units_renumber(struct perf_units *units, enum numbering numbering)
{
	uint32_t first = 0;

	vec_sort(units, unit_compare);
	for (size_t i = 0; numbering <= BY_ORDER && i < units->count; i++) {
		struct perf_unit *unit = &units->items[i];

		if (!i || unit[-1].socket != unit->socket)
			first = 0;
		else if (numbering == BY_ORDER || unit[-1].cpu != unit->cpu)
			first = unit[-1].index + 1;
		unit->index = first + (numbering == BY_NAME ? unit->index : 0);
	}
}

/* The socket's active memory controllers, a bit for each, which only its own CPUs can tell. */
static uint32_t umcs_active(uint32_t cpu)
{
	CLEANUP_CPUS struct cpus allowed = { 0 }, there = { 0 };
	unsigned int eax, ebx, ecx = 0, edx;

	cpus_add(&allowed, CPUS_LIMIT - 1);
	cpus_add(&there, cpu);
	if (sched_getaffinity(0, cpus_size_bytes(&allowed), (cpu_set_t *)allowed.words) ||
	    sched_setaffinity(0, cpus_size_bytes(&there), (cpu_set_t *)there.words))
		return 0;
	__get_cpuid(CPUID_AMD_PERFMON, &eax, &ebx, &ecx, &edx);
	sched_setaffinity(0, cpus_size_bytes(&allowed), (cpu_set_t *)allowed.words);
	return ecx;
}

/* The kernel numbers only the active ones. A channel keeps the number of its place. */
static void umcs_renumber(struct perf_units *units)
{
	uint32_t left = 0;

	vec_for_each(unit, units) {
		if (!unit->index)
			left = umcs_active(unit->cpu);
		if (left)
			unit->index = (uint32_t)__builtin_ctz(left);
		left &= left - 1;
	}
}

static void pmu_find(const struct kernel_pmu *pmu, const struct event *event,
		     const struct cpus *chosen, struct perf_units *units)
{
	DIR *devices = opendir(PERF_DEVICES);
	const struct dirent *entry;

	if (!devices)
		return;
	while ((entry = readdir(devices))) {
		long number = name_number(entry->d_name, pmu->name);
		struct perf_unit unit = { .index = (uint32_t)number };

		if (number >= 0 && unit_describe(&unit, pmu, entry->d_name, event))
			pmu_add(pmu, entry->d_name, unit, chosen, units);
	}
	closedir(devices);
	units_renumber(units, pmu->numbering);
	if (pmu->kind == SEP_UNIT_UMC)
		umcs_renumber(units);
}

static struct error *absence_explain(const struct event *event, const struct kernel_pmu *pmu)
{
	CLEANUP_FREE char *path = NULL;
	struct error *error;

	if (!pmu)
		return error_remedy(
			error_create("cannot count %s: the kernel's perf has no such event",
				     event->name),
			"Load the driver (insmod-sep).");
	error = error_create("cannot count %s: the kernel's perf has no %s%s%s", event->name,
			     pmu->name, pmu->event ? "/" : " PMU", pmu->event ?: "");
	path = xasprintf("/sys/module/%s", pmu->module ?: "");
	if (access(path, F_OK))
		return error_remedy(
			error,
			"Try 'sudo modprobe %s', or load the driver (insmod-sep). A virtual machine has no such counter.",
			pmu->module);
	return error_remedy(
		error,
		"The CPU or a virtual machine may lack it, or this kernel may be older than the CPU.");
}

struct error *perf_units_find(const struct event *event, const struct cpus *cpus,
			      struct perf_units *units)
{
	const struct kernel_pmu *tried = NULL;

	for (size_t i = 0; !units->count && i < ARRAY_SIZE(kernel_pmus); i++) {
		const struct kernel_pmu *pmu = &kernel_pmus[i];

		if (pmu->kind != event->unit || (pmu->code != ANY_CODE && pmu->code != event->code))
			continue;
		pmu_find(pmu, event, cpus, units);
		tried = pmu;
	}
	return units->count ? NULL : absence_explain(event, tried);
}
