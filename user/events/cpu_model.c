// SPDX-License-Identifier: MIT
#include <cpuid.h>
#include <string.h>

#include "events/events.h"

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
