// SPDX-License-Identifier: MIT
#include "compat/banner.h"

#include <inttypes.h>

#include "count/units.h"
#include "util/device.h"

static void module_print(const char *title, const char *name)
{
	CLEANUP_FREE char *version = device_module_version(name);

	printf("%s Driver Version: %s\n", title, version ?: "not loaded");
}

void banner_print_versions(const char *program)
{
	struct cpu_model cpu = cpu_model_detect();
	CLEANUP_CPUS struct cpus online = { 0 };

	error_destroy(cpus_online(&online));
	printf("%s " SEP_VERSION ", an open profiler that is not Intel's product\n", program);
	puts("SEP User Mode Version: " SEP_VERSION);
	module_print("SEP", "sep");
	module_print("PAX", "pax");
	printf("CPU Signature: family %" PRIu32 ", model %" PRIu32 ", stepping %" PRIu32 "\n",
	       cpu.family, cpu.model, cpu.stepping);
	printf("Number of Online CPUs: %" PRIu32 "\n", cpus_count(&online));
	printf("TSC Freq: %.2f MHz\n", cpu_tsc_hz() / 1e6);
}

/* Its place among its core's threads. */
static uint32_t cpu_thread(uint32_t cpu)
{
	CLEANUP_FREE char *path = xasprintf(
		"/sys/devices/system/cpu/cpu%" PRIu32 "/topology/thread_siblings_list", cpu);
	CLEANUP_CPUS struct cpus siblings = { 0 };
	uint32_t thread = 0;

	error_destroy(cpus_read(path, &siblings));
	cpus_for_each(sibling, &siblings) thread += sibling < cpu;
	return thread;
}

struct error *banner_print_cpus(void)
{
	CLEANUP_CPUS struct cpus online = { 0 };
	struct error *error = cpus_online(&online);

	if (error)
		return error;
	puts("OS Processor\tPhys. Package\tCore\tLogical Processor");
	cpus_for_each(cpu, &online)
		printf("%" PRIu32 "\t%" PRIu32 "\t%" PRId64 "\t%" PRIu32 "\n", cpu, cpu_socket(cpu),
		       cpu_attribute(cpu, "topology/core_id"), cpu_thread(cpu));
	return NULL;
}
