// SPDX-License-Identifier: GPL-2.0-or-later
/* Energy, time in idle states, and the two counters of frequency. */
#include "lab.h"
#include "box.h"

#define MPERF 0xe7
#define APERF 0xe8
#define INTEL_UNITS 0x606
#define INTEL_PACKAGE_ENERGY 0x611
#define INTEL_DRAM_ENERGY 0x619
#define AMD_UNITS 0xc0010299
#define AMD_PACKAGE_ENERGY 0xc001029b

#define INTEL_ENERGY_SHIFT 14
#define AMD_ENERGY_SHIFT 16
#define OTHER_UNITS 0xa0003 /* time in 2^-10 s, power in 2^-3 W */

static struct meter {
	struct lab_box box;
	unsigned int shift[LAB_DOMAIN_COUNT];
} meters[LAB_SOCKETS];

/* Each state's share of the TSC's ticks is percent, and 1 more for each socket and each core. */
static const struct {
	uint32_t msr, percent;
	bool of_core;
} residencies[] = {
	{ 0x660, 10, true }, /* C1 */
	{ 0x3fc, 6, true }, /* C3 */
	{ 0x3fd, 30, true }, /* C6 */
	{ 0x3fe, 14, true }, /* C7 */
	{ 0x60d, 8, false }, /* C2 */
	{ 0x3f8, 4, false }, /* C3 */
	{ 0x3f9, 20, false }, /* C6 */
	{ 0x3fa, 2, false }, /* C7 */
	{ 0x630, 3, false }, /* C8 */
	{ 0x632, 1, false }, /* C10 */
};

static uint64_t meter_events(const struct lab_box *box, unsigned int domain, int64_t now_ns)
{
	return lab_energy(box->socket, domain, container_of(box, struct meter, box)->shift[domain],
			  now_ns);
}

static void meter_power_on(struct lab_cpu *cpu)
{
	static const struct lab_box_type type = { .counters = LAB_DOMAIN_COUNT,
						  .width = 32,
						  .events = meter_events };
	struct meter *meter = &meters[cpu->socket];

	if (meter->box.type)
		return;
	meter->shift[LAB_PACKAGE] = IS_AMD_CPU(cpu->env) ? AMD_ENERGY_SHIFT : INTEL_ENERGY_SHIFT;
	meter->shift[LAB_DRAM] = cpu->part->dram_energy_shift;
	lab_box_init(&meter->box, &type, cpu->socket, 0);
}

static bool residency_read(const struct lab_cpu *cpu, uint32_t msr, uint64_t *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(residencies); i++) {
		uint32_t percent = residencies[i].percent + cpu->socket +
				   (residencies[i].of_core ? cpu->core % 4 : 0);

		if (residencies[i].msr == msr && lab_ranges_hold(cpu->part->residencies, msr)) {
			*value = muldiv64(lab_clock_tsc(), percent, 100);
			return true;
		}
	}
	return false;
}

static bool power_read(struct lab_cpu *cpu, uint32_t msr, uint64_t *value)
{
	struct meter *meter = &meters[cpu->socket];
	bool is_amd = IS_AMD_CPU(cpu->env);

	if (cpu->part->lacks_energy)
		return false;
	if (msr == (is_amd ? AMD_UNITS : INTEL_UNITS))
		*value = OTHER_UNITS | meter->shift[LAB_PACKAGE] << 8;
	else if (msr == (is_amd ? AMD_PACKAGE_ENERGY : INTEL_PACKAGE_ENERGY))
		*value = lab_box_read(&meter->box, LAB_PACKAGE);
	else if (msr == INTEL_DRAM_ENERGY && !is_amd)
		*value = meter->shift[LAB_DRAM] ? lab_box_read(&meter->box, LAB_DRAM) : 0;
	else
		return residency_read(cpu, msr, value);
	return true;
}

const struct lab_registers lab_power = {
	.ranges = (const struct lab_range[]){ { 0x3f8, 0x3fa },
					      { 0x3fc, 0x3fe },
					      { 0x606, 0x606 },
					      { 0x60d, 0x60d },
					      { 0x611, 0x611 },
					      { 0x619, 0x619 },
					      { 0x630, 0x632 },
					      { 0x660, 0x660 },
					      { AMD_UNITS, AMD_UNITS },
					      { AMD_PACKAGE_ENERGY, AMD_PACKAGE_ENERGY },
					      { 0, 0 } },
	.is_uncore = true,
	.power_on = meter_power_on,
	.read = power_read,
};

/* As on silicon, APERF goes with the cycles and MPERF with the reference cycles. */
static uint64_t frequency_ticks(struct lab_cpu *cpu, uint32_t msr)
{
	enum lab_event event = msr == APERF ? LAB_EVENT_CYCLES : LAB_EVENT_REF_CYCLES;

	lab_counters_sync(cpu);
	lab_counters_arm(cpu);
	return lab_event_total(cpu, event, LAB_KERNEL) + lab_event_total(cpu, event, LAB_USER);
}

static bool frequency_read(struct lab_cpu *cpu, uint32_t msr, uint64_t *value)
{
	*value = frequency_ticks(cpu, msr) + cpu->frequency_offset[msr - MPERF];
	return true;
}

static bool frequency_write(struct lab_cpu *cpu, uint32_t msr, uint64_t value)
{
	cpu->frequency_offset[msr - MPERF] = value - frequency_ticks(cpu, msr);
	return true;
}

const struct lab_registers lab_frequency = {
	.ranges = (const struct lab_range[]){ { MPERF, APERF }, { 0, 0 } },
	.read = frequency_read,
	.write = frequency_write,
};
