// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stands in for KVM's module of this name, which does not load without VMX. "pebs_cpus" counts the
 * CPUs that had PEBS enabled when it started, and from then on could have entered a guest with it.
 */
#include <linux/module.h>
#include <linux/smp.h>
#include <asm/msr.h>

#include "driver/compat/cpu.h"

static unsigned int pebs_cpus;
module_param(pebs_cpus, uint, 0400);

static bool fails;
module_param(fails, bool, 0400);

static void pebs_look(void *count)
{
	u64 enabled;

	if (!rdmsrq_safe(MSR_IA32_PEBS_ENABLE, &enabled) && enabled)
		atomic_inc(count);
}

static int __init kvm_intel_init(void)
{
	atomic_t count = ATOMIC_INIT(0);

	on_each_cpu(pebs_look, &count, true);
	pebs_cpus = atomic_read(&count);
	return fails ? -EOPNOTSUPP : 0;
}

static void __exit kvm_intel_exit(void)
{
}

module_init(kvm_intel_init);
module_exit(kvm_intel_exit);
MODULE_DESCRIPTION("A stand-in for KVM, for tests");
MODULE_LICENSE("GPL");
