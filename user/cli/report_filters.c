// SPDX-License-Identifier: MIT
#include "cli/report_filters.h"

#include <inttypes.h>

#include "analyze/phrases.h"

#define MAX_LISTED 10

static const struct {
	enum profile_by by;
	const char *plural;
} groupings[] = {
	[FILTER_PROCESS] = { PROFILE_BY_PROCESS, "processes" },
	[FILTER_THREAD] = { PROFILE_BY_THREAD, "threads" },
	[FILTER_CONTAINER] = { PROFILE_BY_CONTAINER, "containers" },
	[FILTER_CGROUP] = { PROFILE_BY_CGROUP, "cgroups" },
	[FILTER_MODULE] = { PROFILE_BY_MODULE, "modules" },
	[FILTER_CPU] = { PROFILE_BY_CPU, "CPUs" },
};

static char *choice_describe(const struct profile_row *row)
{
	const struct task *task = row->task;

	if (row->key.kind == PROFILE_BY_PROCESS)
		return xasprintf("%u (%s)", task->pid, task->process_name ?: "no name");
	if (row->key.kind == PROFILE_BY_THREAD)
		return xasprintf("%u (%s)", task->tid, task->name ?: "no name");
	if (row->key.kind == PROFILE_BY_CPU)
		return xasprintf("%" PRIu64, row->key.place);
	return profile_row_label(row);
}

static struct error *choices_offer(struct error *error, enum filter_kind kind,
				   struct report_traces *traces, bool of_waits)
{
	CLEANUP(profile_free)
	struct profile all = { .request = { .by = groupings[kind].by, .of_waits = of_waits } };
	CLEANUP(string_pool_free) struct string_pool seen = { 0 };
	struct error *failure = report_traces_read(traces, &all, NULL);
	CLEANUP_FREE char *list = NULL;

	if (failure) {
		error_destroy(error);
		return failure;
	}
	vec_for_each(row, &all.rows) {
		CLEANUP_FREE char *choice = choice_describe(row);
		size_t before = seen.by_hash.count;

		if (row->self.samples)
			string_pool_add(&seen, choice);
		if (seen.by_hash.count > before && before < MAX_LISTED)
			phrase_append(&list, ", ", "%s", choice);
	}
	if (seen.by_hash.count > MAX_LISTED)
		phrase_append(&list, ", ", "and %zu more, which --by %s shows",
			      seen.by_hash.count - MAX_LISTED, filter_words[kind]);
	return error_remedy(error, "The %s with samples are: %s.", groupings[kind].plural,
			    list ?: "none");
}

static struct error *unmatched_refuse(const struct profile *profile, enum filter_kind kind,
				      struct report_traces *traces)
{
	const struct overview *overview = traces->overview;
	CLEANUP_FREE char *options = filter_describe(profile->request.filter, 1U << kind);
	struct error *error = error_usage("no sample matches %s", options);
	uint64_t start_ns = overview->session.start_ns;

	if (kind != FILTER_TIME)
		return choices_offer(error, kind, traces, profile->request.of_waits);
	return error_remedy(error, "Times count from the start, and the last sample is at %s.",
			    text_duration(MAX(overview->last_sample_ns, start_ns) - start_ns).text);
}

struct error *report_filters_check(const struct profile *profile, struct report_traces *traces)
{
	const struct filter *filter = profile->request.filter;
	CLEANUP_FREE char *counts = NULL;

	vec_for_each(term, &filter->terms)
		if (term->containers[1])
			return error_remedy(
				error_usage("several containers could be '%s'", term->text),
				"Give more of the id. Among them are %s and %s.",
				term->containers[0], term->containers[1]);
	for (uint32_t i = 0; i < TRACE_MAX_EVENTS; i++)
		if (profile->events[i].all.samples)
			return NULL;
	if (!(profile->request.of_waits ? overview_waits(traces->overview) :
					  traces->overview->all.samples))
		return NULL;
	for (enum filter_kind kind = 0; kind < NR_FILTER_KINDS; kind++) {
		CLEANUP_FREE char *options = filter_describe(filter, 1U << kind);

		if (!*options)
			continue;
		if (!filter->passed[kind])
			return unmatched_refuse(profile, kind, traces);
		phrase_append(&counts, ", and ", "%s matches %s", options,
			      text_count(filter->passed[kind]).text);
	}
	return error_remedy(error_usage("no sample matches all the filters"),
			    "Alone, %s. Leave one out.", counts);
}
