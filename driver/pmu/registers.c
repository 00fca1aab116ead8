// SPDX-License-Identifier: GPL-2.0-only
/*
 * Saves, programs and restores one CPU's counters. Their registers are tried before they are taken.
 * The extra ones fault on a wrong value too, so those are always reached by the safe accesses.
 */
#include <linux/perf_event.h>

#include "../compat/compat.h"
#include "registers.h"

#define RDPMC_METRICS BIT(29)
#define RDPMC_FIXED BIT(30)
#define FIXED_KERNEL 0x1
#define FIXED_USER 0x2
#define FIXED_INTERRUPT 0x8
#define FIXED_ADAPTIVE BIT_ULL(32)
#define FIXED_ALL (0xf | FIXED_ADAPTIVE)
#define SELECT_ADAPTIVE BIT_ULL(34)

static const u32 extra_msrs[SEP_EXTRA_SLOTS] = {
	[SEP_EXTRA_OFFCORE_0] = MSR_OFFCORE_RSP_0,
	[SEP_EXTRA_OFFCORE_1] = MSR_OFFCORE_RSP_1,
	[SEP_EXTRA_FRONT_END] = MSR_PEBS_FRONTEND,
	[SEP_EXTRA_LATENCY] = MSR_PEBS_LD_LAT_THRESHOLD,
};

/* A fixed counter's bits in the control register that they all share. */
static u64 fixed_field(u32 slot, u64 bits)
{
	return bits << 4 * (slot - SEP_FIRST_FIXED_SLOT);
}

static void msr_update(u32 msr, u64 mask, u64 bits)
{
	native_wrmsrq(msr, (native_rdmsrq(msr) & ~mask) | (bits & mask));
}

static u64 select_read(u32 slot)
{
	if (slot < SEP_FIRST_FIXED_SLOT)
		return native_rdmsrq(sep_pmu_select_msr(slot));
	if (slot >= SEP_FIRST_METRIC_SLOT)
		return 0;
	return native_rdmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL) & fixed_field(slot, FIXED_ALL);
}

static void select_write(u32 slot, u64 select)
{
	if (slot < SEP_FIRST_FIXED_SLOT)
		native_wrmsrq(sep_pmu_select_msr(slot), select);
	else if (slot < SEP_FIRST_METRIC_SLOT)
		msr_update(MSR_CORE_PERF_FIXED_CTR_CTRL, fixed_field(slot, FIXED_ALL), select);
}

u64 sep_select_encode(u32 slot, u64 code, u32 flags, bool interrupts)
{
	bool user = flags & SEP_EVENT_USER, kernel = flags & SEP_EVENT_KERNEL;

	if (slot >= SEP_FIRST_FIXED_SLOT)
		return fixed_field(slot, (interrupts ? FIXED_INTERRUPT : 0) |
						 (user ? FIXED_USER : 0) |
						 (kernel ? FIXED_KERNEL : 0));
	return code | ARCH_PERFMON_EVENTSEL_ENABLE | (interrupts ? ARCH_PERFMON_EVENTSEL_INT : 0) |
	       (user ? ARCH_PERFMON_EVENTSEL_USR : 0) | (kernel ? ARCH_PERFMON_EVENTSEL_OS : 0);
}

u64 sep_select_adaptive(u32 slot)
{
	return slot < SEP_FIRST_FIXED_SLOT ? SELECT_ADAPTIVE : fixed_field(slot, FIXED_ADAPTIVE);
}

struct sep_counter_address sep_counter_address(u32 slot)
{
	if (slot >= SEP_FIRST_METRIC_SLOT)
		return (struct sep_counter_address){
			.rdpmc_index = RDPMC_METRICS,
			.msr = MSR_PERF_METRICS,
		};
	if (slot < SEP_FIRST_FIXED_SLOT)
		return (struct sep_counter_address){
			.top_bit = BIT_ULL(sep_pmu.general_bits - 1),
			.rdpmc_index = slot,
			.msr = sep_pmu_counter_msr(slot),
		};
	return (struct sep_counter_address){
		.top_bit = BIT_ULL(sep_pmu.fixed_bits - 1),
		.rdpmc_index = RDPMC_FIXED | (slot - SEP_FIRST_FIXED_SLOT),
		.msr = MSR_CORE_PERF_FIXED_CTR0 + slot - SEP_FIRST_FIXED_SLOT,
	};
}

bool sep_counter_try_read(u32 slot, u32 *low)
{
	u32 high, index = sep_counter_address(slot).rdpmc_index;
	bool done = false;

	*low = 0;
	asm volatile("1: rdpmc\n"
		     "movb $1, %[done]\n"
		     "2:\n" _ASM_EXTABLE(1b, 2b)
		     : "+a"(*low), "=d"(high), [done] "+q"(done)
		     : "c"(index));
	return done;
}

bool sep_counter_answers(u32 slot)
{
	u64 value;
	u32 low;

	return !rdmsrq_safe(sep_counter_address(slot).msr, &value) &&
	       sep_counter_try_read(slot, &low);
}

/* A hypervisor may serve RDPMC for only some counters. In the NMI handler a fault is fatal. */
static u64 counters_unreadable(unsigned long slots)
{
	u64 unreadable = 0;
	u32 slot, low;

	for_each_set_bit(slot, &slots, BITS_PER_LONG)
		if (!sep_counter_try_read(slot, &low))
			unreadable |= BIT_ULL(slot);
	return unreadable;
}

bool sep_registers_answer(void)
{
	unsigned long slots = sep_pmu.slots[sep_pmu_this_type()];
	u64 value, general = slots & SEP_GENERAL_SLOTS;
	u32 slot;

	for_each_set_bit(slot, &slots, SEP_FIRST_FIXED_SLOT)
		if (rdmsrq_safe(sep_pmu_select_msr(slot), &value))
			return false;
	if (general && counters_unreadable(general) == general)
		return false;
	if (slots & ~SEP_GENERAL_SLOTS && rdmsrq_safe(MSR_CORE_PERF_FIXED_CTR_CTRL, &value))
		return false;
	return !sep_pmu.global_control_msr || !rdmsrq_safe(sep_pmu.global_control_msr, &value);
}

struct sep_slots sep_registers_busy(void)
{
	u32 slot, type = sep_pmu_this_type();
	unsigned long slots = sep_pmu.slots[type];
	struct sep_slots busy = { .counters = counters_unreadable(slots) };

	for_each_set_bit(slot, &slots, BITS_PER_LONG) {
		u64 select = select_read(slot);

		if (slot >= SEP_FIRST_FIXED_SLOT) {
			if (select & fixed_field(slot, FIXED_USER | FIXED_KERNEL))
				busy.counters |= BIT_ULL(slot);
		} else if (select & ARCH_PERFMON_EVENTSEL_ENABLE) {
			busy.counters |= BIT_ULL(slot);
			busy.extras |= sep_intel_extras_read_by(type, select);
		}
	}
	return busy;
}

void sep_registers_forget_overflows(void)
{
	u64 idle = sep_pmu.slots[sep_pmu_this_type()] & ~sep_registers_busy().counters;

	if (sep_pmu.global_clear_msr)
		wrmsrq_safe(sep_pmu.global_clear_msr, idle);
}

bool sep_registers_take(const struct sep_rota *rota, struct sep_saved_registers *saved)
{
	unsigned long counters = rota->used.counters, extras = rota->used.extras;
	struct sep_slots busy;
	u32 slot, i = 0;

	if (!sep_registers_answer())
		return false;
	busy = sep_registers_busy();
	if (counters & busy.counters || extras & busy.extras ||
	    counters_unreadable(counters & SEP_METRIC_SLOTS))
		return false;
	for_each_set_bit(slot, &extras, SEP_EXTRA_SLOTS)
		if (rdmsrq_safe(extra_msrs[slot], &saved->extras[slot]))
			return false;
	for_each_set_bit(slot, &counters, BITS_PER_LONG) {
		saved->selects[i] = select_read(slot);
		if (rdmsrq_safe(sep_counter_address(slot).msr, &saved->values[i++]))
			return false;
	}
	if (sep_pmu.global_control_msr)
		saved->global_control = native_rdmsrq(sep_pmu.global_control_msr);
	sep_registers_enable_globally(rota);
	return true;
}

void sep_registers_restore(const struct sep_rota *rota, const struct sep_saved_registers *saved)
{
	unsigned long counters = rota->used.counters, extras = rota->used.extras;
	u32 slot, i = 0;

	/* Each old selector is a disabled one, so the old value stays as it is written. */
	for_each_set_bit(slot, &counters, BITS_PER_LONG) {
		select_write(slot, saved->selects[i]);
		native_wrmsrq(sep_counter_address(slot).msr, saved->values[i++]);
	}
	for_each_set_bit(slot, &extras, SEP_EXTRA_SLOTS)
		wrmsrq_safe(extra_msrs[slot], saved->extras[slot]);
	if (sep_pmu.global_control_msr) {
		native_wrmsrq(sep_pmu.global_clear_msr, counters);
		msr_update(sep_pmu.global_control_msr, counters, saved->global_control);
	}
}

bool sep_registers_enable_globally(const struct sep_rota *rota)
{
	u64 control;

	if (!sep_pmu.global_control_msr)
		return true;
	control = native_rdmsrq(sep_pmu.global_control_msr);
	if (!(rota->used.counters & ~control))
		return true;
	native_wrmsrq(sep_pmu.global_control_msr, control | rota->used.counters);
	return false;
}

u64 sep_registers_pause(u64 slots)
{
	u64 control = native_rdmsrq(sep_pmu.global_control_msr);

	native_wrmsrq(sep_pmu.global_control_msr, control & ~slots);
	return control & slots;
}

void sep_registers_resume(u64 slots)
{
	msr_update(sep_pmu.global_control_msr, slots, slots);
}

void sep_seat_enable(const struct sep_seat *seat)
{
	if (seat->extra_slot != SEP_NO_SLOT)
		wrmsrq_safe(extra_msrs[seat->extra_slot], seat->extra);
	select_write(seat->slot, seat->select);
}

void sep_seat_disable(const struct sep_seat *seat)
{
	select_write(seat->slot, 0);
}

static bool seat_has_its_extra(const struct sep_seat *seat)
{
	u64 value;

	return !rdmsrq_safe(extra_msrs[seat->extra_slot], &value) && value == seat->extra;
}

bool sep_seat_is_intact(const struct sep_seat *seat)
{
	return select_read(seat->slot) == seat->select &&
	       (seat->extra_slot == SEP_NO_SLOT || seat_has_its_extra(seat));
}

bool sep_seat_try_extra(const struct sep_seat *seat)
{
	u32 msr = extra_msrs[seat->extra_slot];
	bool keeps;
	u64 saved;

	if (rdmsrq_safe(msr, &saved) || wrmsrq_safe(msr, seat->extra))
		return false;
	keeps = seat_has_its_extra(seat);
	wrmsrq_safe(msr, saved);
	return keeps;
}
