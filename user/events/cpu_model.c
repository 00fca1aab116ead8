// SPDX-License-Identifier: MIT
#include <cpuid.h>
#include <string.h>

#include "events/events.h"
#include "util/parse.h"

#define PERF_FRACTION "/sys/bus/event_source/devices/%s/events/topdown-retiring"
#define CPUID_PMU 0xa
#define SLOTS_COUNTER 3
#define CPUID_AMD_FEATURES 0x80000001
#define AMD_SIX_COUNTERS (1U << 23)

/*
 * Only the kernel can read the bit that says so. Older ones list the events by the model alone, also
 * under a hypervisor that has no such register. A hybrid CPU tells only what all its cores have.
 */
static bool metrics_register_detect(const struct cpu_model *cpu)
{
	CLEANUP_FREE char *path = xasprintf(PERF_FRACTION, cpu->core_types ? "cpu_core" : "cpu");
	uint32_t eax, ebx, fixed_mask = 0, fixed_count = 0;

	if (cpu->vendor != CPU_VENDOR_INTEL || cpu_is_virtual() || access(path, F_OK))
		return false;
	__get_cpuid(CPUID_PMU, &eax, &ebx, &fixed_mask, &fixed_count);
	return cpu->core_types || (fixed_count & 0x1f) > SLOTS_COUNTER ||
	       fixed_mask >> SLOTS_COUNTER & 1;
}

static uint32_t counters_detect(const struct cpu_model *cpu)
{
	uint32_t eax = 0, ebx, ecx = 0, edx;

	if (cpu->vendor == CPU_VENDOR_AMD) {
		__get_cpuid(CPUID_AMD_FEATURES, &eax, &ebx, &ecx, &edx);
		return ecx & AMD_SIX_COUNTERS ? 6 : 4;
	}
	if (cpu->vendor == CPU_VENDOR_INTEL)
		__get_cpuid(CPUID_PMU, &eax, &ebx, &ecx, &edx);
	return eax >> 8 & 0xff;
}

void cpu_model_narrow(struct cpu_model *cpu, const struct cpus *chosen)
{
	cpu->unchosen_types = cpu->core_types;
	for (enum core_type type = 0; type < CORE_TYPES; type++)
		cpus_for_each(each,
			      core_type_cpus(type)) if (!chosen->nr_words || cpus_has(chosen, each))
			cpu->unchosen_types &= ~CORE_TYPE_BIT(type);
}

struct cpu_model cpu_model_detect(void)
{
	struct cpu_model cpu = { .core_types = core_types_detect() };
	uint32_t vendor[3], eax, ebx, ecx, edx;

	__cpuid(0, eax, vendor[0], vendor[2], vendor[1]);
	if (!memcmp(vendor, "GenuineIntel", sizeof(vendor)))
		cpu.vendor = CPU_VENDOR_INTEL;
	else if (!memcmp(vendor, "AuthenticAMD", sizeof(vendor)) ||
		 !memcmp(vendor, "HygonGenuine", sizeof(vendor)))
		cpu.vendor = CPU_VENDOR_AMD;
	__cpuid(1, eax, ebx, ecx, edx);
	cpu.family = eax >> 8 & 0xf;
	cpu.model = eax >> 4 & 0xf;
	cpu.stepping = eax & 0xf;
	if (cpu.family == 0xf)
		cpu.family += eax >> 20 & 0xff;
	if (cpu.family >= 6)
		cpu.model |= (eax >> 16 & 0xf) << 4;
	cpu_model_narrow(&cpu, &(struct cpus){ 0 });
	cpu.counters = counters_detect(&cpu);
	cpu.has_smt = read_number("/sys/devices/system/cpu/smt/active", 0) > 0;
	cpu.has_metrics_register = metrics_register_detect(&cpu);
	return cpu;
}

bool cpu_is_virtual(void)
{
	uint32_t eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	return ecx >> 31;
}

struct clock_pair {
	uint64_t tsc, ns;
};

/* Of several tries, the one that was interrupted least. */
static struct clock_pair clocks_read(void)
{
	struct clock_pair best = { 0 };
	uint64_t narrowest = UINT64_MAX;

	for (int i = 0; i < 16; i++) {
		uint64_t before = __builtin_ia32_rdtsc();
		uint64_t ns = clock_ns(CLOCK_MONOTONIC);
		uint64_t width = __builtin_ia32_rdtsc() - before;

		if (width < narrowest) {
			narrowest = width;
			best = (struct clock_pair){ before + width / 2, ns };
		}
	}
	return best;
}

double cpu_tsc_hz(void)
{
	static double hz;
	struct clock_pair start, end;

	if (hz > 0)
		return hz;
	start = clocks_read();
	do {
		usleep(10000);
		end = clocks_read();
	} while (end.ns - start.ns < 10 * NS_PER_MS);
	hz = (double)(end.tsc - start.tsc) * (double)NS_PER_S / (double)(end.ns - start.ns);
	return hz;
}
