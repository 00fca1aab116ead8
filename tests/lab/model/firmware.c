// SPDX-License-Identifier: GPL-2.0-or-later
/* Counters that firmware has set counting for itself. Nothing protects them, as on silicon. */
#include "lab.h"

static void counter_program(struct lab_cpu *cpu, int slot, bool counting)
{
	uint64_t select =
		cpu->vendor->cycles_code | LAB_SELECT_ENABLE | LAB_SELECT_KERNEL | LAB_SELECT_USER;

	if (slot < LAB_FIXED0)
		cpu->select[slot] = counting ? select : 0;
	else
		cpu->fixed_ctrl =
			deposit64(cpu->fixed_ctrl, 4 * (slot - LAB_FIXED0), 4, counting ? 3 : 0);
	cpu->value[slot] = 0;
}

/* Gives up the counters that firmware had, and takes these. */
void lab_firmware_claim(struct lab_cpu *cpu, uint64_t slots)
{
	lab_for_each_slot(slot, cpu->knob[LAB_KNOB_FIRMWARE_COUNTERS] & lab_slots(cpu))
		counter_program(cpu, slot, false);
	lab_for_each_slot(slot, slots & lab_slots(cpu)) counter_program(cpu, slot, true);
	cpu->global_ctrl |= slots & lab_slots(cpu);
}

void lab_firmware_note_write(struct lab_cpu *cpu, int slot)
{
	if (cpu->knob[LAB_KNOB_FIRMWARE_COUNTERS] & BIT_ULL(slot))
		cpu->tally[LAB_TALLY_FIRMWARE_WRITES]++;
}

void lab_firmware_note_global(struct lab_cpu *cpu, uint64_t global_ctrl)
{
	if (cpu->knob[LAB_KNOB_FIRMWARE_COUNTERS] & cpu->global_ctrl & ~global_ctrl)
		cpu->tally[LAB_TALLY_FIRMWARE_PAUSES]++;
}
