// SPDX-License-Identifier: GPL-2.0-only
/*
 * Plays a device that raises NMIs. Writing a CPU's number to the parameter "send" gives that CPU
 * one, and "unclaimed" counts those that no handler took for its own.
 */
#include <linux/module.h>
#include <asm/apic.h>
#include <asm/nmi.h>

static unsigned int unclaimed;
module_param(unclaimed, uint, 0400);

static int unclaimed_count(unsigned int type, struct pt_regs *regs)
{
	WRITE_ONCE(unclaimed, unclaimed + 1);
	return NMI_HANDLED;
}

static int send_set(const char *text, const struct kernel_param *param)
{
	unsigned int cpu;

	if (kstrtouint(text, 0, &cpu) || cpu >= nr_cpu_ids || !cpu_online(cpu))
		return -EINVAL;
	preempt_disable();
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
	preempt_enable();
	return 0;
}

static const struct kernel_param_ops send_ops = { .set = send_set };
module_param_cb(send, &send_ops, NULL, 0200);

static int __init sender_init(void)
{
	return register_nmi_handler(NMI_UNKNOWN, unclaimed_count, 0, KBUILD_MODNAME);
}

static void __exit sender_exit(void)
{
	unregister_nmi_handler(NMI_UNKNOWN, KBUILD_MODNAME);
}

module_init(sender_init);
module_exit(sender_exit);
MODULE_DESCRIPTION("Raises NMIs that no counter explains");
MODULE_LICENSE("GPL");
