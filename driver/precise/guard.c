// SPDX-License-Identifier: GPL-2.0-only
/*
 * PEBS writes its records to a linear address, through whatever page tables are in force.
 *
 * Under page-table isolation those of user mode lack the buffer, and nothing that is exported can
 * add it. In a virtual machine they are the guest's, and KVM switches off only perf's PEBS as it
 * enters one. After a kexec they are the next kernel's.
 */
#include <linux/module.h>
#include <linux/rculist.h>
#include <linux/reboot.h>
#include <linux/string.h>
#include <asm/cpufeature.h>

#include "guard.h"

static const char *const hypervisors[] = { "kvm_intel", "vboxdrv", "vmmon" };

static bool module_runs_guests(const struct module *module)
{
	return match_string(hypervisors, ARRAY_SIZE(hypervisors), module->name) >= 0;
}

/*
 * A module is on the kernel's list from before it is announced until after its exit. /sys/module
 * would not do: it shows one only after the announcement, so both could be missed. The list's head
 * is not exported, but it is a ring with this module on it, and only the head lies in the kernel.
 */
static bool hypervisor_is_loaded(void)
{
	const struct module *module;
	bool found = false;

	rcu_read_lock();
	list_for_each_entry_rcu(module, &THIS_MODULE->list, list) {
		unsigned long link = (unsigned long)&module->list;

		if (link >= MODULES_VADDR && link < MODULES_END)
			found |= module_runs_guests(module);
	}
	rcu_read_unlock();
	return found;
}

enum sep_precise_state sep_guard_verdict(void)
{
	if (system_state > SYSTEM_RUNNING)
		return SEP_PRECISE_SHUTDOWN;
	if (boot_cpu_has(X86_FEATURE_PTI))
		return SEP_PRECISE_ISOLATION;
	if ((IS_BUILTIN(CONFIG_KVM_INTEL) && boot_cpu_has(X86_FEATURE_VMX)) ||
	    hypervisor_is_loaded())
		return SEP_PRECISE_KVM;
	return SEP_PRECISE_USABLE;
}

/* None of a module's code has run when it is said to be coming. */
static int guard_see_module(struct notifier_block *notifier, unsigned long state, void *module)
{
	if (state == MODULE_STATE_COMING && module_runs_guests(module))
		container_of(notifier, struct sep_guard, modules)->alarm(SEP_PRECISE_KVM);
	return NOTIFY_DONE;
}

static int guard_see_reboot(struct notifier_block *notifier, unsigned long action, void *command)
{
	container_of(notifier, struct sep_guard, reboot)->alarm(SEP_PRECISE_SHUTDOWN);
	return NOTIFY_DONE;
}

int sep_guard_post(struct sep_guard *guard, void (*alarm)(enum sep_precise_state why))
{
	int err;

	guard->alarm = alarm;
	guard->modules.notifier_call = guard_see_module;
	guard->reboot.notifier_call = guard_see_reboot;
	err = register_module_notifier(&guard->modules);
	if (err)
		return err;
	err = register_reboot_notifier(&guard->reboot);
	if (err)
		unregister_module_notifier(&guard->modules);
	return err;
}

void sep_guard_dismiss(struct sep_guard *guard)
{
	unregister_reboot_notifier(&guard->reboot);
	unregister_module_notifier(&guard->modules);
}
