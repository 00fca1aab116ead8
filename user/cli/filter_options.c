// SPDX-License-Identifier: MIT
#include "cli/filter_options.h"

#include <string.h>

#include "analyze/phrases.h"

struct error *filter_option_apply(struct filter *filter, int key, const char *value)
{
	switch (key) {
	case 'p':
		return filter_add(filter, FILTER_PROCESS, value);
	case 't':
		return filter_add(filter, FILTER_THREAD, value);
	case 'C':
		return filter_add(filter, FILTER_CPU, value);
	default:
		return filter_add(filter, (enum filter_kind)(key - OPTION_FILTER), value);
	}
}

static bool event_is_among(const struct overview *overview, enum event_kinds kinds, uint32_t event)
{
	if (event_is_wait(event))
		return kinds & EVENTS_OF_WAITS &&
		       (overview->session.waits || overview_waits(overview));
	return kinds & EVENTS_SAMPLED && event < overview->nr_events;
}

char *events_describe(const struct overview *overview, enum event_kinds kinds)
{
	char *list = NULL;

	for (uint32_t i = 0; i < TRACE_MAX_EVENTS; i++)
		if (event_is_among(overview, kinds, i))
			phrase_append(&list, ", ", "%s", overview->events[i].event.name);
	return list;
}

/* "cycles" finds "cycles:u", unless "cycles" or "cycles:k" is there too; "cpu/r3c/" finds "cpu/r3c/u". */
struct error *event_option_find(const struct overview *overview, enum event_kinds kinds,
				const char *trace, const char *wanted, uint32_t *index)
{
	size_t length = strlen(wanted), matches = 0;
	bool is_closed = length && wanted[length - 1] == '/';
	CLEANUP_FREE char *list = NULL;
	struct error *error;

	for (uint32_t i = 0; i < TRACE_MAX_EVENTS; i++) {
		const char *name = overview->events[i].event.name;

		if (!event_is_among(overview, kinds, i) || strncasecmp(name, wanted, length) != 0 ||
		    (name[length] && name[length] != ':' && !is_closed))
			continue;
		*index = i;
		if (!name[length])
			return NULL;
		matches++;
	}
	if (matches == 1)
		return NULL;
	list = events_describe(overview, kinds);
	error = error_usage("%s has %s '%s'", trace,
			    matches ? "several events that could be" : "no event", wanted);
	return list ? error_remedy(error, "Choose one of: %s.", list) : error;
}
