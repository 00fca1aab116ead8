// SPDX-License-Identifier: GPL-2.0-only
/* Says what the kernel was built without: in its log, and in the parameter kernel_lacks. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kernel.h>
#include <linux/module.h>

#include "lacks.h"

static const struct {
	bool present;
	const char *option;
	const char *effect;
} features[] = {
	{ IS_ENABLED(CONFIG_KPROBES), "CONFIG_KPROBES", "the driver counts, but cannot sample" },
	{ IS_ENABLED(CONFIG_TRACEPOINTS), "CONFIG_TRACEPOINTS",
	  "the driver counts whole CPUs, but cannot sample or follow a process" },
	{ IS_ENABLED(CONFIG_HOTPLUG_CPU), "CONFIG_HOTPLUG_CPU", "no CPU can come or go" },
	{ IS_ENABLED(CONFIG_HARDLOCKUP_DETECTOR), "CONFIG_HARDLOCKUP_DETECTOR",
	  "there is no NMI watchdog to pause" },
};

static int lacks_get(char *buffer, const struct kernel_param *parameter)
{
	int length = 0;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(features); i++)
		if (!features[i].present)
			length += scnprintf(buffer + length, PAGE_SIZE - length, "%s: %s\n",
					    features[i].option, features[i].effect);
	return length;
}

static int lacks_set(const char *text, const struct kernel_param *parameter)
{
	return -EPERM;
}

static const struct kernel_param_ops lacks_operations = { .set = lacks_set, .get = lacks_get };
module_param_cb(kernel_lacks, &lacks_operations, NULL, 0444);
MODULE_PARM_DESC(kernel_lacks, "What the kernel was built without, and its effect (read-only)");

void sep_lacks_announce(void)
{
	u32 i;

	for (i = 0; i < ARRAY_SIZE(features); i++)
		if (!features[i].present)
			pr_notice("this kernel lacks %s: %s\n", features[i].option,
				  features[i].effect);
}
