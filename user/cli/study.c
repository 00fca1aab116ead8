// SPDX-License-Identifier: MIT
#include "cli/study.h"

#include <string.h>

#include "analyze/phrases.h"
#include "cli/report_filters.h"

struct error *study_add_filter(struct study *study, int key, const char *value)
{
	static const int keys[NR_FILTER_KINDS] = {
		[FILTER_PROCESS] = 'p',
		[FILTER_THREAD] = 't',
		[FILTER_CONTAINER] = STUDY_OPTION_CONTAINER,
		[FILTER_CGROUP] = STUDY_OPTION_CGROUP,
		[FILTER_MODULE] = STUDY_OPTION_MODULE,
		[FILTER_CPU] = 'C',
		[FILTER_TIME] = STUDY_OPTION_TIME,
	};
	enum filter_kind kind = 0;

	while (kind < FILTER_TIME && keys[kind] != key)
		kind++;
	return filter_add(&study->filter, kind, value);
}

static struct error *names_read(struct study *study, struct trace_visitor of_names)
{
	CLEANUP(overview_free) struct overview preview = { 0 };
	const struct trace_visitor visitors[] = {
		overview_visitor(&preview),
		names_visitor(&study->names),
		of_names,
	};
	struct error *error = trace_input_preview(&study->input, visitors, ARRAY_SIZE(visitors));

	if (error)
		return error;
	names_finish(&study->names);
	study->filter.start_ns = preview.session.start_ns;
	if (study->filter.kinds >> FILTER_TIME & 1 && !preview.has_session)
		return error_remedy(
			error_create("%s does not say when it started", study->input.name),
			"Leave --time out.");
	return NULL;
}

static struct error *samples_read(struct study *study, struct trace_visitor of_samples)
{
	const struct trace_visitor visitors[] = {
		overview_visitor(&study->overview),
		profile_visitor(&study->profile),
		of_samples,
	};
	struct error *error = trace_input_read(&study->input, visitors, ARRAY_SIZE(visitors),
					       &study->overview.extent);

	if (error)
		return error;
	overview_finish(&study->overview);
	profile_finish(&study->profile);
	if (!study->filter.kinds)
		return NULL;
	return report_filters_check(&study->profile, &study->overview, &study->input);
}

struct error *study_load(struct study *study, char *path, struct trace_visitor of_names,
			 struct trace_visitor of_samples)
{
	const struct operands operands = { .count = path ? 1 : 0, .words = &path };
	struct error *error = trace_input_open(&study->input, &operands);

	study->profile.request.names = &study->names;
	study->profile.request.filter = study->filter.kinds ? &study->filter : NULL;
	if (!error)
		error = names_read(study, of_names);
	return error ?: samples_read(study, of_samples);
}

void study_free(struct study *study)
{
	profile_free(&study->profile);
	names_free(&study->names);
	overview_free(&study->overview);
	trace_input_close(&study->input);
	filter_free(&study->filter);
}

char *study_list_events(const struct study *study)
{
	char *list = NULL;

	for (uint32_t i = 0; i < study->overview.nr_events; i++)
		phrase_append(&list, ", ", "%s", study->overview.events[i].event.name);
	return list ?: xstrdup("none");
}

struct error *study_find_event(const struct study *study, const char *wanted, uint32_t *index)
{
	size_t length = strlen(wanted), matches = 0;
	bool is_closed = length && wanted[length - 1] == '/';
	CLEANUP_FREE char *list = NULL;

	for (uint32_t i = 0; i < study->overview.nr_events; i++) {
		const char *name = study->overview.events[i].event.name;

		if (strncasecmp(name, wanted, length) != 0 ||
		    (name[length] && name[length] != ':' && !is_closed))
			continue;
		*index = i;
		if (!name[length])
			return NULL;
		matches++;
	}
	if (matches == 1)
		return NULL;
	list = study_list_events(study);
	return error_remedy(error_usage("%s has %s '%s'", study->input.name,
					matches ? "several events that could be" : "no event",
					wanted),
			    "Choose one of: %s.", list);
}
