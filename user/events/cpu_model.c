// SPDX-License-Identifier: MIT
#include <cpuid.h>
#include <string.h>

#include "events/events.h"

struct cpu_model cpu_model_detect(void)
{
	struct cpu_model cpu = { 0 };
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
	if (cpu.family == 0xf)
		cpu.family += eax >> 20 & 0xff;
	if (cpu.family >= 6)
		cpu.model |= (eax >> 16 & 0xf) << 4;
	return cpu;
}
