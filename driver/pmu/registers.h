/* SPDX-License-Identifier: GPL-2.0-only */
/* This CPU's PMU registers. All of it needs the core lease, and runs with interrupts off. */
#ifndef SEP_PMU_REGISTERS_H
#define SEP_PMU_REGISTERS_H

#include "program.h"

/* How to reach a counter's value. */
struct sep_counter_address {
	u64 top_bit;
	u32 rdpmc_index;
	u32 msr;
};

/* What a rota's registers held before it. */
struct sep_saved_registers {
	u64 values[SEP_MAX_COUNTERS];
	u64 selects[SEP_MAX_COUNTERS];
	u64 extras[SEP_EXTRA_SLOTS];
	u64 global_control;
};

struct sep_counter_address sep_counter_address(u32 slot);
u64 sep_select_encode(u32 slot, u64 code, u32 flags, bool interrupts);

/* The bit of a selector by which PEBS records get the groups that were configured. */
u64 sep_select_adaptive(u32 slot);

/* The low half of a counter, unless RDPMC faults. */
bool sep_counter_try_read(u32 slot, u32 *low);

/* Whether it can be read both ways. This needs no lease. */
bool sep_counter_answers(u32 slot);

/* Whether all of this core type's can be read. Nothing else here may be used unless they can. */
bool sep_registers_answer(void);

/* What RDPMC faults on, and what is enabled: under the lease, only firmware can have done that. */
struct sep_slots sep_registers_busy(void);

/*
 * Acknowledges the overflows that earlier users left on the idle counters. The handler sees only
 * its own, and another's would raise an interrupt each time that it unmasks the APIC's entry.
 */
void sep_registers_forget_overflows(void);

/* Fails, and writes nothing, if one is busy or faults: the CPU may have been offline till now. */
bool sep_registers_take(const struct sep_rota *rota, struct sep_saved_registers *saved);
void sep_registers_restore(const struct sep_rota *rota, const struct sep_saved_registers *saved);

/* Whether the rota's counters were all enabled globally. They are afterwards. */
bool sep_registers_enable_globally(const struct sep_rota *rota);

/* Clears those bits of the global control, and returns the ones that were set. */
u64 sep_registers_pause(u64 slots);
void sep_registers_resume(u64 slots);

/* These leave the counter's value alone. */
void sep_seat_enable(const struct sep_seat *seat);
void sep_seat_disable(const struct sep_seat *seat);
bool sep_seat_is_intact(const struct sep_seat *seat);

/* Whether the seat's extra register keeps its value. The old one is put back. */
bool sep_seat_try_extra(const struct sep_seat *seat);

#endif
