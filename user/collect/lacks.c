// SPDX-License-Identifier: MIT
#include "collect/lacks.h"

#include "events/events.h"

static bool cpu_is_amd(void)
{
	return cpu_model_detect().vendor == CPU_VENDOR_AMD;
}

static const char *hypervisor_hint(void)
{
	return cpu_is_virtual() ? " A hypervisor may be hiding the feature." : "";
}

struct error *lack_of_precision(const char *event)
{
	return error_remedy(error_create("cannot sample %s: this CPU has no precise sampling (%s)",
					 event, cpu_is_amd() ? "IBS" : "PEBS"),
			    "Sample an event without :p, and leave out --memory.%s",
			    hypervisor_hint());
}

struct error *lack_of_branches(enum source_stacks stacks)
{
	if (stacks == SOURCE_STACKS_CALLS)
		return error_remedy(
			error_create(
				"this CPU has no branch records with a call-stack mode (Intel's LBR, from Haswell on)"),
			"Use --stacks fp or --stacks dwarf.%s", hypervisor_hint());
	return error_remedy(error_create("this CPU has no branch records (%s)",
					 cpu_is_amd() ? "LbrExtV2, from Zen 4 on" : "LBR"),
			    "Leave out -b; '-e branch-misses' shows the code that mispredicts.%s",
			    hypervisor_hint());
}

struct error *branches_check_events(const struct source_config *config)
{
	if (!config->branches && config->stacks != SOURCE_STACKS_CALLS)
		return NULL;
	for (size_t i = 0; i < config->event_count; i++) {
		const struct event *event = &config->events[i];

		if (event->kind == EVENT_CLOCK)
			return error_remedy(
				error_usage("%s is a timer, whose samples have no branch records",
					    event->name),
				"Sample a counter, such as cycles.");
		if (event->is_ibs)
			return error_remedy(
				error_usage(
					"%s is sampled by AMD's IBS, whose samples have no branch records",
					event->name),
				"Record the branches with an event that is not precise, in a run of their own.");
	}
	return NULL;
}
