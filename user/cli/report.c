// SPDX-License-Identifier: MIT
/* sep report: where a trace's samples fell. */
#include <string.h>

#include "analyze/phrases.h"
#include "cli/commands.h"
#include "cli/report_filters.h"
#include "cli/report_options.h"
#include "cli/view.h"
#include "output/bandwidth_report.h"
#include "output/destination.h"

#define TEXT_ROWS 25
#define TEXT_TREE_PERCENT 0.5

static const struct format {
	void (*print)(FILE *out, const struct profile_view *view);
	void (*print_bandwidth)(FILE *out, const struct profile_view *view);
	bool gives_notices; /* its warnings go to standard error */
} formats[] = {
	[FORMAT_TEXT] = { profile_print_text, bandwidth_print_text, false },
	[FORMAT_CSV] = { profile_print_csv, bandwidth_print_csv, true },
	[FORMAT_JSON] = { profile_print_json, bandwidth_print_json, false },
	[FORMAT_FOLDED] = { profile_print_folded, NULL, true },
};

struct report {
	struct report_settings settings;
	struct trace_input input;
	struct overview preview; /* without the samples */
	struct overview overview;
	struct names names;
	struct timeline timeline;
	struct profile profile;
	struct focus focus;
	struct profile_view view;
};

static struct error *event_refuse(const struct overview *overview, const char *wanted, bool several)
{
	struct error *error =
		error_usage("the trace has %s '%s'",
			    several ? "several events that could be" : "no event", wanted);
	CLEANUP_FREE char *list = NULL;

	for (uint32_t i = 0; i < overview->nr_events; i++)
		phrase_append(&list, ", ", "%s", overview->events[i].event.name);
	return list ? error_remedy(error, "Choose one of: %s.", list) : error;
}

/* "cycles" finds "cycles:u", unless "cycles" or "cycles:k" is there too; "cpu/r3c/" finds "cpu/r3c/u". */
static struct error *event_choose(const struct overview *overview, const char *wanted,
				  uint32_t *index)
{
	size_t length = strlen(wanted), matches = 0;
	bool is_closed = length && wanted[length - 1] == '/';

	for (uint32_t i = 0; i < overview->nr_events; i++) {
		const char *name = overview->events[i].event.name;

		if (strncasecmp(name, wanted, length) != 0 ||
		    (name[length] && name[length] != ':' && !is_closed))
			continue;
		*index = i;
		if (!name[length])
			return NULL;
		matches++;
	}
	return matches == 1 ? NULL : event_refuse(overview, wanted, matches);
}

static uint32_t event_first_sampled(const struct report *report)
{
	for (uint32_t i = 0; i < report->overview.nr_events; i++)
		if (report->profile.request.filter ? report->profile.events[i].all.samples :
						     report->overview.events[i].samples)
			return i;
	return 0;
}

/* Refuses what this trace cannot show. */
static struct error *trace_check(struct report *report)
{
	const struct report_settings *settings = &report->settings;
	const char *name = report->input.name, *option = report_stack_option(settings);

	if (settings->bandwidth && !report->overview.has_bandwidth)
		return error_remedy(error_create("%s has no memory bandwidth", name),
				    "Record it with: sep record -a --bandwidth -- COMMAND");
	if (option && settings->format != FORMAT_FOLDED && !overview_has_stacks(&report->overview))
		return error_remedy(error_create("%s has no stacks, which %s needs", name, option),
				    "Record them with -g, or with --stacks dwarf.");
	if (settings->filter.kinds >> FILTER_TIME & 1 && !report->overview.has_session)
		return error_remedy(error_create("%s does not say when it started", name),
				    "Leave --time out.");
	if (!settings->event)
		return NULL;
	return event_choose(&report->overview, settings->event, &report->view.first_event);
}

/* Names may come after their samples, and what is high is known only at the end. */
static struct error *report_preview(struct report *report)
{
	struct report_settings *settings = &report->settings;
	struct overview *preview = &report->preview;
	const struct trace_visitor visitors[] = {
		overview_visitor(preview),
		names_visitor(&report->names),
		timeline_visitor(&report->timeline),
	};
	struct error *error = trace_input_preview(&report->input, visitors,
						  ARRAY_SIZE(visitors) - !settings->bandwidth);

	if (error)
		return error;
	names_finish(&report->names);
	settings->filter.start_ns = preview->session.start_ns;
	if (settings->bandwidth && preview->has_bandwidth)
		timeline_finish(&report->timeline, &settings->high,
				traffic_summary_peak(&preview->traffic).total_mb_s);
	return NULL;
}

static struct error *report_load(struct report *report)
{
	const struct trace_visitor visitors[] = {
		overview_visitor(&report->overview),
		profile_visitor(&report->profile),
	};
	struct error *error =
		report_preview(report) ?:
			trace_input_read(&report->input, visitors, ARRAY_SIZE(visitors),
					 &report->overview.extent);

	if (error)
		return error;
	overview_finish(&report->overview);
	profile_finish(&report->profile);
	return trace_check(report);
}

static struct error *view_prepare(struct report *report)
{
	const struct report_settings *settings = &report->settings;
	bool one_event =
		settings->event || settings->bandwidth || settings->format == FORMAT_FOLDED;
	struct profile_view *view = &report->view;
	struct error *error = NULL;

	view->overview = &report->overview;
	view->profile = &report->profile;
	view->shape = settings->shape;
	view->wide = settings->wide;
	view->weights = settings->weights;
	view->nr_events = one_event ? 1 : report->overview.nr_events;
	view->limit = settings->limit ?: ALL_ROWS;
	if (!settings->limit && settings->format == FORMAT_TEXT) {
		view->limit = settings->shape == SHAPE_TREE ? ALL_ROWS : TEXT_ROWS;
		view->least_percent = TEXT_TREE_PERCENT;
	}
	if (one_event && !settings->event)
		view->first_event = event_first_sampled(report);
	if (one_event)
		profile_keep_event(&report->profile, view->first_event);
	if (settings->by_total)
		vec_sort(&report->profile.rows, profile_row_compare_totals);
	if (settings->filter.kinds)
		error = report_filters_check(&report->profile, &report->overview, &report->input);
	if (error || !settings->function)
		return error;
	view->focus = &report->focus;
	return focus_choose(&report->focus, &report->profile, settings->function);
}

static int report_print(struct report *report)
{
	const struct report_settings *settings = &report->settings;
	const struct format *format = &formats[settings->format];
	struct profile_view view = report->view;
	const struct event_overview *event = &report->overview.events[view.first_event];
	struct destination destination;
	struct phases phases;
	struct error *error = destination_open(&destination, settings->output, report->input.fd);

	if (error)
		return error_report(error);
	if (settings->bandwidth) {
		phases = phases_rank(&report->profile, event);
		view.phases = &phases;
		format->print_bandwidth(destination.out, &view);
	} else {
		format->print(destination.out, &view);
	}
	if (settings->format == FORMAT_FOLDED && !settings->event && report->overview.nr_events > 1)
		notice("These are the stacks of %s. --event chooses another.", event->event.name);
	error = destination_close(&destination);
	if (error)
		return error_report(error);
	return trace_input_status(&report->input, &report->overview,
				  !destination.path || format->gives_notices);
}

static void report_free(struct report *report)
{
	focus_free(&report->focus);
	profile_free(&report->profile);
	timeline_free(&report->timeline);
	names_free(&report->names);
	overview_free(&report->overview);
	overview_free(&report->preview);
	trace_input_close(&report->input);
	filter_free(&report->settings.filter);
}

int command_report(int argc, char **argv)
{
	CLEANUP(report_free) struct report report = { .input.fd = -1 };
	struct report_settings *settings = &report.settings;
	struct operands operands;
	struct error *error = report_options_parse(settings, argc, argv, &operands);

	if (error || operands.helped)
		return error_report(error);
	if (settings->format == FORMAT_HTML)
		return report_page(settings, &operands);
	report.profile.request = (struct profile_request){
		.by = (enum profile_by)settings->by,
		.as_stacks = settings->shape != SHAPE_FLAT || settings->format == FORMAT_FOLDED,
		.inlined = settings->inlined,
		.names = &report.names,
		.core_types = &report.preview.core_types,
		.filter = settings->filter.kinds ? &settings->filter : NULL,
		.timeline = settings->bandwidth ? &report.timeline : NULL,
	};
	error = trace_input_open(&report.input, &operands);
	if (!error)
		error = report_load(&report);
	if (!error)
		error = view_prepare(&report);
	return error ? error_report(error) : report_print(&report);
}
