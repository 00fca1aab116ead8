// SPDX-License-Identifier: GPL-2.0-or-later
/* The registers that tell a test what really happened. Reading them counts as no PMU access. */
#include "lab.h"
#include "traffic.h"

bool lab_truth_read(struct lab_cpu *cpu, uint32_t msr, uint64_t *value)
{
	if (lab_in_range(msr, LAB_MSR_TALLY, LAB_TALLY_COUNT)) {
		*value = cpu->tally[msr - LAB_MSR_TALLY];
	} else if (lab_in_range(msr, LAB_MSR_EVENT, LAB_EVENT_COUNT * LAB_RING_COUNT)) {
		uint32_t index = msr - LAB_MSR_EVENT;

		*value = lab_event_total(cpu, index / LAB_RING_COUNT, index % LAB_RING_COUNT);
	} else if (lab_in_range(msr, LAB_MSR_KNOB, LAB_KNOB_COUNT)) {
		*value = cpu->knob[msr - LAB_MSR_KNOB];
	} else if (msr == LAB_MSR_LVT) {
		*value = *lab_lvt(cpu);
	} else {
		return lab_traffic_read(msr, value);
	}
	return true;
}
