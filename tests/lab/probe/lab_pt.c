// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stands in for an open event of Intel PT, which the lab lacks. Such an event reserves no counter,
 * but raises the count by which perf's NMI handler knows that it has work. The test gives the
 * address of that count, active_events.
 */
#include <linux/atomic.h>
#include <linux/module.h>

static ulong count;
module_param(count, ulong, 0);

static int __init pt_init(void)
{
	if (!count)
		return -EINVAL;
	atomic_inc((atomic_t *)count);
	return 0;
}

static void __exit pt_exit(void)
{
	atomic_dec((atomic_t *)count);
}

module_init(pt_init);
module_exit(pt_exit);
MODULE_DESCRIPTION("Wakes perf's NMI handler as an event of Intel PT does");
MODULE_LICENSE("GPL");
