// SPDX-License-Identifier: MIT
#include "cli/record_purpose.h"

#include <string.h>

#include "cli/options.h"

#define TOPDOWN_PERIOD 2000003
#define RARE_SHARE 100
#define RARE_PERIOD_MIN 1009

struct error *purpose_parse_preset(struct purpose *purpose, const char *text)
{
	int choice = 0;
	struct error *error = options_choose("--preset", text, preset_words, &choice);

	if (error)
		return error;
	if (purpose->has_preset && purpose->preset != (enum preset_kind)choice)
		return error_remedy(error_usage("only one preset can be chosen"),
				    "Record once for each, or add --memory or --topdown to one.");
	purpose->has_preset = true;
	purpose->preset = (enum preset_kind)choice;
	return NULL;
}

struct error *purpose_set_modes(struct purpose *purpose, const char *modes)
{
	if (purpose->modes && strcmp(purpose->modes, modes) != 0)
		return error_remedy(
			error_usage("--all-user and --all-kernel cannot be used together"),
			"For both modes, leave both out.");
	purpose->modes = modes;
	return NULL;
}

static struct error *purpose_check(const struct purpose *purpose, const struct preset *preset)
{
	if (purpose->latency_cycles && !purpose->memory && !preset->is_memory)
		return error_remedy(error_usage("--min-latency is only for --memory"),
				    "Add --memory, or leave the latency out.");
	if (purpose->modes && !purpose->has_preset && !purpose->memory && !purpose->topdown)
		return error_remedy(
			error_usage(
				"--all-%s is only for the events of --preset, --memory and --topdown",
				*purpose->modes == 'u' ? "user" : "kernel"),
			"Give other events a modifier, as in -e cycles:%s.", purpose->modes);
	return NULL;
}

/* Mispredicted branches and clears of the pipeline, of which each costs many slots. */
static bool event_is_rare(const struct event *event)
{
	uint8_t code = (uint8_t)event->code;

	return code == 0xc3 || code == 0xc5 || code == 0x96;
}

/* Their ratios are the result, and a period that is still settling on a frequency would skew those. */
static void topdown_periods_set(struct event_list *events, uint64_t period)
{
	uint64_t rare_period = MIN(period, MAX(period / RARE_SHARE, RARE_PERIOD_MIN) | 1);

	vec_for_each(event, events)
		if (event->is_topdown_input)
			event->period = event_is_rare(event) ? rare_period : period;
}

struct error *purpose_apply(const struct purpose *purpose, struct recording_plan *plan)
{
	static const struct preset none;
	const struct preset *preset = purpose->has_preset ? &presets[purpose->preset] : &none;
	struct error *error = purpose_check(purpose, preset);
	struct preset_request request;

	if (error || (!purpose->has_preset && !purpose->memory && !purpose->topdown))
		return error;
	request = preset_request_detect();
	cpu_model_narrow(&request.cpu, &plan->cpus);
	request.modes = purpose->modes;
	request.latency_cycles = (uint32_t)purpose->latency_cycles;
	if (purpose->has_preset) {
		plan->preset = preset_words[purpose->preset];
		error = preset_add(purpose->preset, &request, &plan->events, &plan->metrics);
	}
	if (!error && purpose->topdown && !preset->is_topdown)
		error = preset_add_topdown(&request, &plan->events, &plan->metrics);
	if (!error && purpose->memory && !preset->is_memory)
		error = preset_add_memory(&request, &plan->events);
	if (!purpose->frequency_given)
		topdown_periods_set(&plan->events, purpose->period ?: TOPDOWN_PERIOD);
	if (preset->stacks && !purpose->stacks_given)
		plan->stacks = SOURCE_STACKS_FRAME_POINTER;
	plan->switches |= preset->switches;
	plan->tries_bandwidth = preset->bandwidth;
	return error;
}
