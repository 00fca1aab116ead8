/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calls from QEMU into the model. tests/lab/graft puts them in place. */
#ifndef LAB_HOOKS_H
#define LAB_HOOKS_H

/* Gives a new CPU its model, and the knobs as properties. */
void lab_cpu_create(X86CPU *x86);

/* Powers the model on, once the properties are set. */
bool lab_cpu_realize(X86CPU *x86, Error **errp);

/* Each returns false where the register is not the model's, and QEMU goes on as usual. */
bool lab_rdmsr(CPUX86State *env, uintptr_t return_address);
bool lab_wrmsr(CPUX86State *env, uintptr_t return_address);

/* Amends QEMU's own answer to CPUID. */
void lab_cpuid(CPUX86State *env, uint32_t leaf, uint32_t *eax, uint32_t *ebx, uint32_t *ecx,
	       uint32_t *edx);

/* The CPU is about to halt. */
void lab_halt(CPUX86State *env);

/* The guest is about to write the APIC's counter entry. */
void lab_lvt_write(CPUX86State *env, uint32_t value);

/* An interrupt, an exception or INT is about to be delivered. */
void lab_interrupt_enter(CPUX86State *env, bool is_int, uint64_t after_int, bool is_hardware);

/* The extended APIC entry that has this number among the APIC's registers, or NULL. */
uint32_t *lab_extended_lvt(CPUX86State *env, int index);

/* The one call in the other direction: deliver what the APIC's counter entry says. */
void lab_apic_deliver(DeviceState *apic);

#endif
