// SPDX-License-Identifier: GPL-2.0-or-later
/* A branch predictor without history. Each ring has its own, so the kernel upsets no known answer. */
#include "lab.h"

#define ENTRIES 4096

struct lab_predictor {
	struct prediction {
		uint64_t target;
		unsigned int confidence; /* 0 to 3; taken from 2 */
	} entries[LAB_RING_COUNT][ENTRIES];
};

void lab_predictor_create(struct lab_cpu *cpu)
{
	cpu->predictor = g_new0(struct lab_predictor, 1);
}

void lab_predictor_judge(struct lab_cpu *cpu, struct lab_instruction *instruction)
{
	struct prediction *entry =
		&cpu->predictor->entries[instruction->ring][instruction->ip % ENTRIES];

	instruction->is_mispredicted = false;
	instruction->wrong_target = 0;
	switch (LAB_SHAPE_BRANCH(instruction->shape)) {
	case LAB_CONDITIONAL:
		instruction->is_mispredicted = instruction->is_taken != (entry->confidence >= 2);
		if (instruction->is_taken) {
			entry->confidence += entry->confidence < 3;
			entry->target = instruction->next;
		} else {
			entry->confidence -= entry->confidence > 0;
			instruction->wrong_target =
				instruction->is_mispredicted ? entry->target : 0;
		}
		break;
	case LAB_INDIRECT_JUMP:
	case LAB_INDIRECT_CALL:
		instruction->is_mispredicted = entry->target != instruction->next;
		entry->target = instruction->next;
		break;
	default:
		break;
	}
}
