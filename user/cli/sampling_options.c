// SPDX-License-Identifier: MIT
#include "cli/sampling_options.h"

#include "collect/cgroups.h"
#include "util/parse.h"

#define FREQUENCY_MAX_HZ 1000000

/* Rounds up to a power of two. */
static struct error *ring_size_parse(const char *text, uint64_t *size)
{
	uint64_t wanted = 0;
	struct error *error =
		parse_size("--ring-size", text, SEP_RING_SIZE_MIN, SEP_RING_SIZE_MAX, &wanted);

	for (*size = SEP_RING_SIZE_MIN; *size < wanted;)
		*size *= 2;
	return error;
}

struct error *sampling_options_apply(struct sampling_options *options, int key, const char *value)
{
	struct recording_plan *plan = options->plan;

	switch (key) {
	case 'a':
		plan->system_wide = true;
		return NULL;
	case 'p':
		return targets_parse(&plan->targets, value);
	case SAMPLING_OPTION_CGROUP:
	case SAMPLING_OPTION_CONTAINER:
		if (plan->cgroup)
			return error_remedy(
				error_usage("only one cgroup or container can be chosen"),
				"Give a cgroup above them all; or sample with -a, and group with --by container.");
		return key == SAMPLING_OPTION_CGROUP ? cgroup_find(value, &plan->cgroup) :
						       cgroup_find_container(value, &plan->cgroup);
	case 'C':
		return cpus_parse_online(value, &plan->cpus);
	case 'e':
		vec_push(&options->event_lists, value);
		return NULL;
	case SAMPLING_OPTION_EVENT_FILE:
		return event_file_load(value);
	case 'c':
		return parse_count("-c", value, 1, INT64_MAX, &options->period);
	case 'F':
		return parse_frequency("-F", value, 1, FREQUENCY_MAX_HZ, &options->frequency_hz);
	case 'd':
		return options_parse_duration(value, &plan->duration_ns);
	case SAMPLING_OPTION_BACKEND:
		return options_choose_backend(value, &plan->backend);
	default:
		return ring_size_parse(value, &plan->ring_size);
	}
}

static struct error *events_parse(struct sampling_options *options)
{
	struct event_list *events = &options->plan->events;
	struct error *error = NULL;

	if (!options->event_lists.count && !events->count)
		vec_push(&options->event_lists, EVENTS_DEFAULT);
	vec_for_each(text, &options->event_lists)
		error = error ?: event_list_parse(events, *text);
	if (error)
		return error->remedy ? error :
				       error_remedy(error, "See 'sep help %s'.", options->command);
	if (events->count > SEP_MAX_EVENTS)
		return error_remedy(
			error_usage("%zu events are more than the %d that can be sampled",
				    events->count, SEP_MAX_EVENTS),
			"Sample them in several runs, or count them with 'sep stat'.");
	vec_for_each(event, events)
		if (event->unit != SEP_UNIT_CORE)
			return error_remedy(
				error_usage("%s cannot be sampled: only a core's own events can",
					    event->name),
				"Count it with 'sep stat'. For memory traffic, add --bandwidth.");
	vec_for_each(event, events)
		error = error ?: event_check_sampled(event);
	return error;
}

struct error *sampling_options_complete(struct sampling_options *options)
{
	struct recording_plan *plan = options->plan;
	struct error *error = events_parse(options);

	if (error)
		return error;
	if (options->period && options->frequency_hz)
		return error_remedy(error_usage("-c and -F cannot be used together"),
				    "Give a period with -c, or a frequency with -F.");
	if (plan->cgroup && plan->targets.pids.count)
		return error_remedy(error_usage("-p cannot be used with --cgroup or --container"),
				    "Choose the processes by their ids, or by where they run.");
	if (!options->period && !options->frequency_hz)
		options->frequency_hz = options->default_frequency_hz;
	vec_for_each(event, &plan->events) {
		if (event->period || event->frequency_hz)
			continue;
		event->period = options->period;
		event->frequency_hz = (uint32_t)options->frequency_hz;
	}
	plan->system_wide |= plan->cgroup != NULL;
	return options_settle_scope(&plan->system_wide, &plan->targets, &plan->cpus, plan->command);
}

void sampling_options_free(struct sampling_options *options)
{
	vec_free(&options->event_lists);
	event_list_free(&options->plan->events);
	metric_list_free(&options->plan->metrics);
	cpus_free(&options->plan->cpus);
	targets_free(&options->plan->targets);
	free(options->plan->cgroup);
}
