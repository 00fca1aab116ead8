// SPDX-License-Identifier: MIT
#include "events/core_types.h"

#include <cpuid.h>
#include <sched.h>
#include <string.h>

#include "util/parse.h"

#define PERF_PMU "/sys/bus/event_source/devices/cpu_%s/%s"

#define CPUID_FEATURES 7
#define FEATURE_HYBRID (1U << 15)
#define CPUID_NATIVE_MODEL 0x1a
#define NATIVE_ATOM 0x20
#define NATIVE_CORE 0x40
#define NATIVE_CRESTMONT 0x20000002
/* CPUID's leaf 1 without the stepping. Its Crestmont cores stand beside Skymont ones. */
#define SIGNATURE_ARROW_LAKE_H 0xc065

/* Of the kernel's own masks. */
#define AFFINITY_CPUS_MAX 8192

struct topology {
	uint32_t types;
	struct cpus cpus[CORE_TYPES + 1];
	uint32_t perf_pmus[CORE_TYPES + 1];
};

const char *core_type_name(enum core_type type)
{
	static const char *const names[CORE_TYPES] = { "core", "atom", "lowpower" };

	return type < CORE_TYPES ? names[type] : "unknown";
}

enum core_type core_type_find_pmu(const char *name)
{
	enum core_type type = 0;

	if (strncasecmp(name, "cpu_", strlen("cpu_")) != 0)
		return CORE_TYPES;
	while (type < CORE_TYPES && strcasecmp(name + strlen("cpu_"), core_type_name(type)) != 0)
		type++;
	return type;
}

char *core_types_format(uint32_t types)
{
	char *text = xstrdup("");

	for (enum core_type type = 0; type < CORE_TYPES; type++) {
		CLEANUP_FREE char *before = NULL;

		if (!(types & CORE_TYPE_BIT(type)))
			continue;
		before = text;
		text = xasprintf("%s%s%s", before, *before ? "," : "", core_type_name(type));
	}
	return text;
}

static bool perf_ask(struct topology *topology)
{
	bool is_hybrid = false;

	for (enum core_type type = 0; type < CORE_TYPES; type++) {
		CLEANUP_FREE char *number = xasprintf(PERF_PMU, core_type_name(type), "type");
		CLEANUP_FREE char *list = xasprintf(PERF_PMU, core_type_name(type), "cpus");

		topology->perf_pmus[type] = (uint32_t)read_number(number, 0);
		if (!topology->perf_pmus[type])
			continue;
		is_hybrid = true;
		error_destroy(cpus_read(list, &topology->cpus[type]));
	}
	return is_hybrid;
}

static enum core_type own_type(void)
{
	uint32_t signature = 0, native = 0, ebx, ecx, edx;

	__get_cpuid(1, &signature, &ebx, &ecx, &edx);
	__get_cpuid_count(CPUID_NATIVE_MODEL, 0, &native, &ebx, &ecx, &edx);
	if (signature >> 4 == SIGNATURE_ARROW_LAKE_H && native == NATIVE_CRESTMONT)
		return CORE_TYPE_LOWPOWER;
	if (native >> 24 == NATIVE_ATOM)
		return CORE_TYPE_ATOM;
	return native >> 24 == NATIVE_CORE ? CORE_TYPE_CORE : CORE_TYPES;
}

/* For a kernel that is older than the CPU. Only the CPU itself can say, so this visits each. */
static bool cpuid_ask(struct topology *topology)
{
	cpu_set_t before[AFFINITY_CPUS_MAX / CPU_SETSIZE];
	CLEANUP_CPUS struct cpus online = { 0 };
	uint32_t eax, ebx, ecx, features = 0;

	__get_cpuid_count(CPUID_FEATURES, 0, &eax, &ebx, &ecx, &features);
	if (!(features & FEATURE_HYBRID) || sched_getaffinity(0, sizeof(before), before))
		return false;
	error_destroy(cpus_online(&online));
	cpus_for_each(cpu, &online)
	{
		CLEANUP_CPUS struct cpus one = { 0 };

		cpus_add(&one, cpu);
		if (!sched_setaffinity(0, cpus_size_bytes(&one), (cpu_set_t *)one.words))
			cpus_add(&topology->cpus[own_type()], cpu);
	}
	sched_setaffinity(0, sizeof(before), before);
	/* A hypervisor may pass the flag on without the types. */
	return cpus_count(&topology->cpus[CORE_TYPE_CORE]) ||
	       cpus_count(&topology->cpus[CORE_TYPE_ATOM]);
}

static const struct topology *topology_get(void)
{
	static struct topology topology;
	static bool is_read;

	if (!is_read && (perf_ask(&topology) || cpuid_ask(&topology))) {
		topology.types = CORE_TYPE_BIT(CORE_TYPE_CORE) | CORE_TYPE_BIT(CORE_TYPE_ATOM);
		if (cpus_count(&topology.cpus[CORE_TYPE_LOWPOWER]))
			topology.types |= CORE_TYPE_BIT(CORE_TYPE_LOWPOWER);
	}
	is_read = true;
	return &topology;
}

uint32_t core_types_detect(void)
{
	return topology_get()->types;
}

const struct cpus *core_type_cpus(enum core_type type)
{
	return &topology_get()->cpus[type];
}

enum core_type core_type_of(uint32_t cpu)
{
	enum core_type type = 0;

	while (type < CORE_TYPES && !cpus_has(core_type_cpus(type), cpu))
		type++;
	return type;
}

uint32_t core_type_perf_pmu(enum core_type type)
{
	return topology_get()->perf_pmus[type];
}
