// SPDX-License-Identifier: MIT
/* The steps that take ordinary samples: shares, stacks and the kernel's names. */
#include <string.h>

#include "check/sampling.h"
#include "symbols/kallsyms.h"
#include "util/text.h"

/* The rest are interrupts, and the workload's looks at the clock. */
#define UNDER_READ_MIN 0.6

void step_sampling(struct trial *trial)
{
	sampling_check_split(trial, "");
}

void step_system_wide(struct trial *trial)
{
	sampling_check_split(trial, "-a");
}

void step_stacks(struct trial *trial)
{
	sampling_check_stacks(trial, "--stacks fp", true);
}

void step_dwarf_stacks(struct trial *trial)
{
	sampling_check_stacks(trial, "--stacks dwarf -F 1000", false);
}

/* Through perf the names come from /proc/kallsyms, which may be closed to this user. */
static struct error *kallsyms_check(void)
{
	struct kallsyms *kallsyms = NULL;
	struct error *error = kallsyms_load("/proc", &kallsyms);

	if (!error)
		kallsyms_destroy(kallsyms);
	return error;
}

void step_kernel_names(struct trial *trial)
{
	CLEANUP_SAMPLING struct sampling sampling = { .options = "-g -e cycles:k",
						      .workload = "read" };
	struct error *hidden;
	double share;

	if (!sampling_run(trial, &sampling))
		return;
	share = sampling_figure(&sampling, LOOKUP_FUNCTION("total_percent"), "sys_read") / 100;
	hidden =
		share < UNDER_READ_MIN && !strcmp(trial->through, "perf") ? kallsyms_check() : NULL;
	if (hidden)
		trial_end(trial, VERDICT_UNAVAILABLE, hidden);
	else
		trial_judge(trial, share >= UNDER_READ_MIN,
			    "%s of %s samples are named as being under sys_read",
			    text_percent(100 * share).text,
			    text_count((uint64_t)sampling.samples).text);
}
