// SPDX-License-Identifier: GPL-2.0-or-later
/* A CPU's model: its creation, its knobs and its dice. */
#include "lab.h"
#include "box.h"
#include "hw/boards.h"
#include "qapi/error.h"

#define KNOB_ROW(id, name, initial, maximum) { "lab-" name, initial, maximum },

static const struct {
	const char *property;
	uint64_t initial, maximum;
} knobs[] = { LAB_KNOBS(KNOB_ROW) };

void lab_cpu_create(X86CPU *x86)
{
	struct lab_cpu *cpu = g_new0(struct lab_cpu, 1);

	x86->env.lab = cpu;
	cpu->env = &x86->env;
	cpu->sibling = cpu;
	for (int i = 0; i < LAB_KNOB_COUNT; i++) {
		cpu->knob[i] = knobs[i].initial;
		object_property_add_uint64_ptr(OBJECT(x86), knobs[i].property, &cpu->knob[i],
					       OBJ_PROP_FLAG_READWRITE);
	}
}

static void core_join(X86CPU *x86)
{
	struct lab_cpu *cpu = x86->env.lab;
	CPUState *state;

	CPU_FOREACH(state)
	{
		X86CPU *other = X86_CPU(state);

		if (other != x86 && other->socket_id == x86->socket_id &&
		    other->die_id == x86->die_id && other->core_id == x86->core_id) {
			cpu->sibling = other->env.lab->sibling;
			other->env.lab->sibling = cpu;
			return;
		}
	}
}

static void cpu_identify(X86CPU *x86)
{
	struct lab_cpu *cpu = x86->env.lab;
	uint32_t version = x86->env.cpuid_version;
	unsigned int model = extract32(version, 4, 4) | extract32(version, 16, 4) << 4;

	cpu->vendor = IS_AMD_CPU(cpu->env) ? &lab_amd : &lab_intel;
	cpu->family = extract32(version, 8, 4) + extract32(version, 20, 8);
	cpu->part = lab_part_find(cpu->family == 6 ? model : 0);
	cpu->socket = x86->socket_id;
	cpu->core = x86->core_id;
	cpu->kind = cpu->part->core;
	if (cpu->part->small_core && 2 * cpu->core >= current_machine->smp.cores)
		cpu->kind = cpu->part->small_core;
	cpu->counter_mask = cpu->kind->is_narrow ? MAKE_64BIT_MASK(0, 40) : LAB_COUNTER_MASK;
}

/* The registers as firmware hands them over, at power-on and after a sleep. */
void lab_pmu_reset(struct lab_cpu *cpu)
{
	memset(cpu->value, 0, sizeof(cpu->value));
	memset(cpu->select, 0, sizeof(cpu->select));
	memset(cpu->extra, 0, sizeof(cpu->extra));
	memset(cpu->metrics, 0, sizeof(cpu->metrics));
	cpu->pebs = (struct lab_pebs){ 0 };
	lab_lbr_reset(cpu);
	lab_ibs_reset(cpu);
	cpu->fixed_ctrl = 0;
	cpu->signalled = 0;
	cpu->too_short = 0;
	cpu->in_flight = false;
	cpu->global_ctrl = (uint32_t)lab_slots(cpu);
	cpu->status = cpu->knob[LAB_KNOB_STRAY_BITS];
	lab_firmware_claim(cpu, cpu->knob[LAB_KNOB_FIRMWARE_COUNTERS]);
	lab_counters_decode(cpu);
}

bool lab_cpu_realize(X86CPU *x86, Error **errp)
{
	struct lab_cpu *cpu = x86->env.lab;

	for (int i = 0; i < LAB_KNOB_COUNT; i++) {
		if (cpu->knob[i] > knobs[i].maximum) {
			error_setg(errp, "%s is at most %" PRIu64, knobs[i].property,
				   knobs[i].maximum);
			return false;
		}
	}
	if (x86->socket_id >= LAB_SOCKETS) {
		error_setg(errp, "a machine has at most %d sockets", LAB_SOCKETS);
		return false;
	}
	cpu_identify(x86);
	if (cpu->knob[LAB_KNOB_PEBS_FORMAT] &&
	    (!cpu->kind->pebs || cpu->knob[LAB_KNOB_PEBS_FORMAT] < 3)) {
		error_setg(errp, "this machine cannot have that lab-pebs-format");
		return false;
	}
	core_join(x86);
	lab_caches_create(cpu);
	lab_predictor_create(cpu);
	lab_rates_update(cpu);
	lab_boxes_preset(cpu->knob[LAB_KNOB_UNCORE_HEADROOM]);
	lab_traffic_pause(cpu->knob[LAB_KNOB_TRAFFIC_PAUSED]);
	lab_registers_power_on(cpu);
	cpu->random = x86->apic_id;
	lab_pmu_reset(cpu);
	lab_sleep_prepare(cpu);
	return true;
}

/*
 * Turns a knob of a running CPU. What CPUID has advertised stays as it is. The knobs of the
 * uncore act on the whole machine, each time that they are written.
 */
bool lab_knob_set(struct lab_cpu *cpu, enum lab_knob knob, uint64_t value)
{
	if (value == cpu->knob[knob] && knob != LAB_KNOB_TRAFFIC_PAUSED &&
	    knob != LAB_KNOB_UNCORE_HEADROOM)
		return true;
	if (knob <= LAB_KNOB_COMPLEX_CORES || knob == LAB_KNOB_PEBS_FORMAT ||
	    knob == LAB_KNOB_LBR_FREEZES || value > knobs[knob].maximum)
		return false;
	if (knob == LAB_KNOB_FIRMWARE_COUNTERS)
		lab_firmware_claim(cpu, value);
	if (knob == LAB_KNOB_UNCORE_HEADROOM)
		lab_boxes_preset(value);
	if (knob == LAB_KNOB_TRAFFIC_PAUSED)
		lab_traffic_pause(value);
	cpu->knob[knob] = value;
	lab_rates_update(cpu);
	return true;
}

/* A number below bound, from a seeded sequence so that runs in exact time repeat. */
uint64_t lab_random(struct lab_cpu *cpu, uint64_t bound)
{
	cpu->random = cpu->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (cpu->random >> 32) * bound >> 32;
}

bool lab_one_in(struct lab_cpu *cpu, enum lab_knob every)
{
	return cpu->knob[every] && !lab_random(cpu, cpu->knob[every]);
}
