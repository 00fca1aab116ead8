// SPDX-License-Identifier: GPL-2.0-or-later
/* The registers of Intel's architectural PMU, versions 2 to 6. */
#include "lab.h"

enum {
	COUNTER0 = 0xc1,
	SELECT0 = 0x186,
	OFFCORE0 = 0x1a6,
	FIXED_COUNTER0 = 0x309,
	FIXED_CTRL = 0x38d,
	GLOBAL_STATUS = 0x38e,
	GLOBAL_CTRL = 0x38f,
	STATUS_RESET = 0x390,
	STATUS_SET = 0x391,
	GLOBAL_IN_USE = 0x392,
	FRONTEND = 0x3f7,
	WIDE_COUNTER0 = 0x4c1,
	V6_COUNTER0 = 0x1900, /* by slot: a counter, its selector, and two addresses not in use */
};

#define CAPABILITY_WIDE_WRITES BIT_ULL(13)
#define CAPABILITY_METRICS BIT_ULL(15)
#define SELECT_V6_BITS (BIT_ULL(36) | MAKE_64BIT_MASK(40, 8)) /* "equal", and a second unit mask */
#define RDPMC_FIXED BIT(30)

static uint64_t version(const struct lab_cpu *cpu)
{
	return cpu->knob[LAB_KNOB_VERSION];
}

/* The general counter whose register this is, in a row that starts at base; or -1. */
static int general_slot(const struct lab_cpu *cpu, uint32_t msr, uint32_t base)
{
	return lab_in_range(msr, base, LAB_FIXED0) && lab_has_slot(cpu, msr - base) ?
		       (int)(msr - base) :
		       -1;
}

static int fixed_slot(const struct lab_cpu *cpu, uint32_t msr, uint32_t base)
{
	return lab_in_range(msr, base, LAB_SLOTS - LAB_FIXED0) &&
			       lab_has_slot(cpu, LAB_FIXED0 + msr - base) ?
		       LAB_FIXED0 + (int)(msr - base) :
		       -1;
}

static int v6_slot(const struct lab_cpu *cpu, uint32_t msr, uint32_t base)
{
	uint32_t slot = (msr - base) / 4;

	return version(cpu) >= 6 && (msr - base) % 4 == 0 && lab_has_slot(cpu, slot) ? (int)slot :
										       -1;
}

static int counter_slot(const struct lab_cpu *cpu, uint32_t msr)
{
	if (msr >= V6_COUNTER0)
		return v6_slot(cpu, msr, V6_COUNTER0);
	if (msr >= WIDE_COUNTER0)
		return cpu->kind->is_narrow ? -1 : general_slot(cpu, msr, WIDE_COUNTER0);
	return msr >= FIXED_COUNTER0 ? fixed_slot(cpu, msr, FIXED_COUNTER0) :
				       general_slot(cpu, msr, COUNTER0);
}

static int select_slot(const struct lab_cpu *cpu, uint32_t msr)
{
	int slot = msr >= V6_COUNTER0 ? v6_slot(cpu, msr, V6_COUNTER0 + 1) :
					general_slot(cpu, msr, SELECT0);

	return slot < LAB_FIXED0 ? slot : -1;
}

static int extra_index(const struct lab_cpu *cpu, uint32_t msr)
{
	if (lab_in_range(msr, OFFCORE0, 2) && cpu->kind->offcore_bits)
		return LAB_OFFCORE0 + (int)(msr - OFFCORE0);
	return msr == FRONTEND && cpu->kind->frontend_bits ? LAB_FRONTEND : -1;
}

/* Before leaf 0x23 the register tells only what both types of core have. */
static uint64_t capabilities(const struct lab_cpu *cpu)
{
	bool all_have_metrics = cpu->kind->metrics && (!cpu->part->small_core || version(cpu) >= 6);

	return (cpu->kind->is_narrow ? 0 : CAPABILITY_WIDE_WRITES) |
	       (all_have_metrics ? CAPABILITY_METRICS : 0) | lab_pebs_capabilities(cpu) |
	       lab_lbr_capabilities(cpu);
}

static uint64_t slots_in_use(const struct lab_cpu *cpu)
{
	uint64_t in_use = 0;

	lab_for_each_slot(slot, lab_slots(cpu))
	{
		if (slot < LAB_FIXED0 ? cpu->select[slot] & 0xff :
					lab_fixed_field(cpu->fixed_ctrl, slot) & 3)
			in_use |= BIT_ULL(slot);
		if (lab_intel_setting(cpu, slot).interrupts)
			in_use |= BIT_ULL(63);
	}
	return in_use;
}

static bool intel_read(struct lab_cpu *cpu, uint32_t msr, uint64_t *value)
{
	int slot = counter_slot(cpu, msr);

	if (slot >= 0)
		*value = cpu->value[slot];
	else if (select_slot(cpu, msr) >= 0)
		*value = cpu->select[select_slot(cpu, msr)];
	else if (extra_index(cpu, msr) >= 0)
		*value = cpu->extra[extra_index(cpu, msr)];
	else if (msr == LAB_INTEL_CAPABILITIES)
		*value = capabilities(cpu);
	else if (msr == LAB_INTEL_METRICS && cpu->kind->metrics)
		*value = lab_metrics_read(cpu);
	else if (msr == FIXED_CTRL)
		*value = cpu->fixed_ctrl;
	else if (msr == GLOBAL_STATUS)
		*value = cpu->status;
	else if (msr == GLOBAL_CTRL)
		*value = cpu->global_ctrl;
	else if (msr == STATUS_RESET || (msr == STATUS_SET && version(cpu) >= 4))
		*value = 0;
	else if (msr == GLOBAL_IN_USE && version(cpu) >= 4)
		*value = slots_in_use(cpu);
	else
		return false;
	return true;
}

/* It came with version 3, and went with version 5. */
static bool has_any_thread(const struct lab_cpu *cpu)
{
	return version(cpu) == 3 || version(cpu) == 4;
}

static uint64_t fixed_ctrl_bits(const struct lab_cpu *cpu)
{
	uint64_t bits = 0;

	lab_for_each_slot(slot, lab_slots(cpu) >> LAB_FIXED0 << LAB_FIXED0)
	{
		bits = deposit64(bits, 4 * (slot - LAB_FIXED0), 4, has_any_thread(cpu) ? 0xf : 0xb);
		if (lab_pebs_is_adaptive(cpu))
			bits |= lab_fixed_adaptive_bit(slot);
	}
	return bits;
}

/* The status bits that belong to no counter. */
static uint64_t status_flags(const struct lab_cpu *cpu)
{
	if (version(cpu) >= 4)
		return MAKE_64BIT_MASK(58, 6) | BIT_ULL(55);
	return version(cpu) == 3 ? MAKE_64BIT_MASK(61, 3) : MAKE_64BIT_MASK(62, 2);
}

/* The bits that a write may set; none where the register is absent or read-only. */
static uint64_t writable_bits(const struct lab_cpu *cpu, uint32_t msr)
{
	uint64_t enables = lab_slots(cpu) | (cpu->kind->metrics ? LAB_GLOBAL_METRICS : 0);

	if (counter_slot(cpu, msr) >= 0)
		return msr < FIXED_COUNTER0 ? UINT64_MAX : cpu->counter_mask;
	if (select_slot(cpu, msr) >= 0)
		return (UINT32_MAX & ~(has_any_thread(cpu) ? 0 : LAB_SELECT_ANY_THREAD)) |
		       (version(cpu) >= 6 ? SELECT_V6_BITS : 0) |
		       (lab_pebs_is_adaptive(cpu) ? LAB_SELECT_ADAPTIVE : 0);
	switch (msr) {
	case OFFCORE0:
	case OFFCORE0 + 1:
		return cpu->kind->offcore_bits;
	case FRONTEND:
		return cpu->kind->frontend_bits;
	case LAB_INTEL_METRICS:
		return cpu->kind->metrics ? UINT64_MAX : 0;
	case FIXED_CTRL:
		return fixed_ctrl_bits(cpu);
	case GLOBAL_CTRL:
		return enables;
	case STATUS_RESET:
		return enables | status_flags(cpu);
	case STATUS_SET:
		return version(cpu) >= 4 ? enables | (status_flags(cpu) & ~BIT_ULL(63)) : 0;
	default:
		return 0;
	}
}

static void fixed_ctrl_write(struct lab_cpu *cpu, uint64_t value)
{
	lab_for_each_slot(slot, lab_slots(cpu) >> LAB_FIXED0 << LAB_FIXED0)
	{
		if (lab_fixed_field(cpu->fixed_ctrl ^ value, slot))
			lab_firmware_note_write(cpu, slot);
	}
	cpu->fixed_ctrl = value;
}

static bool intel_write(struct lab_cpu *cpu, uint32_t msr, uint64_t value)
{
	uint64_t writable = writable_bits(cpu, msr);
	int slot = counter_slot(cpu, msr);

	if (!writable || value & ~writable)
		return false;
	if (slot >= 0) {
		/* The legacy address takes 32 bits and extends their sign. */
		lab_counter_load(cpu, slot,
				 msr < FIXED_COUNTER0 ? sextract64(value, 0, 32) : value);
	} else if (extra_index(cpu, msr) >= 0) {
		cpu->extra[extra_index(cpu, msr)] = value;
	} else if (msr == LAB_INTEL_METRICS) {
		lab_metrics_write(cpu, value);
	} else if (msr == FIXED_CTRL) {
		fixed_ctrl_write(cpu, value);
	} else if (msr == GLOBAL_CTRL) {
		lab_firmware_note_global(cpu, value);
		cpu->global_ctrl = value;
	} else if (msr == STATUS_RESET) {
		lab_status_clear(cpu, value);
	} else if (msr == STATUS_SET) {
		cpu->status |= value;
		cpu->lbr.is_frozen |= !!(value & LAB_STATUS_FROZEN);
	} else if (select_slot(cpu, msr) >= 0) {
		lab_firmware_note_write(cpu, select_slot(cpu, msr));
		cpu->select[select_slot(cpu, msr)] = value;
	}
	return true;
}

static int intel_rdpmc_slot(const struct lab_cpu *cpu, uint32_t ecx)
{
	return ecx & RDPMC_FIXED ? fixed_slot(cpu, ecx, RDPMC_FIXED) : general_slot(cpu, ecx, 0);
}

const struct lab_vendor lab_intel = {
	.read = intel_read,
	.write = intel_write,
	.rdpmc_slot = intel_rdpmc_slot,
	.setting = lab_intel_setting,
	.cycles_code = 0x3c,
	.masks_on_delivery = true,
};
