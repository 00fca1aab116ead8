// SPDX-License-Identifier: MIT
/* sep report: where a trace's samples fell. */
#include <string.h>

#include "cli/commands.h"
#include "cli/filter_options.h"
#include "cli/report_filters.h"
#include "cli/report_insights.h"
#include "cli/view.h"
#include "output/bandwidth_report.h"
#include "output/destination.h"
#include "output/plain.h"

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

/* What a report is made of, in this order. Only text has more than one. */
struct report_parts {
	const char *preset; /* that chose them, or NULL */
	bool profile; /* of a preset, only its first event's */
	uint32_t insights;
	bool waits, bandwidth;
};

static const struct report_parts preset_parts[] = {
	{ "hotspots", .profile = true, .insights = INSIGHT_BIT(INSIGHT_METRICS) },
	{ "uarch", .insights = INSIGHT_BIT(INSIGHT_TOPDOWN) },
	{ "memory", .insights = INSIGHT_BIT(INSIGHT_MEMORY), .bandwidth = true },
	{ "threading", .profile = true, .waits = true },
	{ "hpc", .insights = INSIGHT_BIT(INSIGHT_METRICS), .bandwidth = true },
};

struct report {
	struct report_settings settings;
	struct report_traces traces;
	struct timeline timeline;
	struct profile profile;
	struct report_parts parts;
	struct insights *insights; /* or NULL */
	struct profile *waits; /* beside the profile, or NULL */
	struct focus focus;
	struct warnings health;
	struct table traces_table;
	struct profile_view view; /* begins with all the events that it could show */
};

static uint32_t event_first_sampled(const struct profile_view *view)
{
	for (uint32_t i = view->first_event; i < view->first_event + view->nr_events; i++)
		if (view->profile->request.filter ? view->profile->events[i].all.samples :
						    view->overview->events[i].samples)
			return i;
	return view->first_event;
}

/* Refuses what these traces cannot show. */
static struct error *traces_check(const struct report *report)
{
	const struct report_settings *settings = &report->settings;
	const struct report_traces *traces = &report->traces;
	const struct overview *overview = traces->overview;
	const char *name = traces->count > 1 ? "each of the traces" : traces->items->input.name;
	const char *option = report_stack_option(settings);

	if (settings->bandwidth && !overview->has_bandwidth)
		return error_remedy(error_create("%s has no memory bandwidth", name),
				    "Record it with: sep record -a --bandwidth -- COMMAND");
	if (settings->waits && !overview->session.waits && !overview_waits(overview))
		return error_remedy(error_create("%s has no waits", name),
				    "Record them with: sep record --switches -- COMMAND");
	if (option && settings->format != FORMAT_FOLDED && !overview_has_stacks(overview))
		return error_remedy(error_create("%s has no stacks, which %s needs", name, option),
				    "Record them with -g, or with --stacks dwarf.");
	return NULL;
}

/* Several traces have a preset's view only if they were all recorded alike. */
static struct report_parts parts_choose(const struct report *report)
{
	const struct report_traces *traces = &report->traces;
	const struct overview *first = &traces->items->preview;
	struct report_parts parts = { .profile = !report->settings.insights,
				      .insights = report->settings.insights };
	const char *preset = first->session.preset ?: "";

	if (!report_view_is_open(&report->settings))
		return parts;
	for (size_t i = 1; *preset && i < traces->count; i++)
		if (strcmp(preset, traces->items[i].preview.session.preset ?: "") != 0 ||
		    !metrics_agree(first, &traces->items[i].preview))
			return parts;
	for (size_t i = 0; i < ARRAY_SIZE(preset_parts); i++)
		if (!strcmp(preset, preset_parts[i].preset))
			parts = preset_parts[i];
	parts.insights &= report_insights_offered(traces);
	parts.profile |= !parts.insights;
	parts.waits &= first->session.waits != TRACE_WAITS_NONE;
	parts.bandwidth &= first->has_bandwidth && traces->count == 1;
	return parts;
}

static struct error *parts_read(struct report *report)
{
	struct report_traces *traces = &report->traces;
	struct profile *profile = &report->profile;
	struct trace_visitor also = { 0 };
	struct error *error = NULL;

	if (report->parts.insights)
		error = report_insights_begin(traces, &report->settings, report->parts.insights,
					      &report->insights);
	if (report->insights)
		also = insights_visitor(report->insights);
	error = error ?: report_traces_read(traces, profile, &also);
	if (!error && report->insights)
		error = report_insights_finish(traces, profile->request.filter, report->insights);
	if (error || !report->parts.waits)
		return error;
	report->waits = xcalloc(1, sizeof(*report->waits));
	report->waits->request = profile->request;
	report->waits->request.of_waits = true;
	return report_traces_read(traces, report->waits, NULL);
}

/* What is high is known only at the end, so the traffic is read with the names. */
static struct error *report_load(struct report *report, const struct operands *operands)
{
	struct trace_visitor traffic = timeline_visitor(&report->timeline);
	const struct report_settings *settings = &report->settings;
	struct report_traces *traces = &report->traces;
	struct error *error = report_traces_open(traces, operands, &settings->filter,
						 settings->bandwidth ? &traffic : NULL);

	if (error)
		return error;
	if (settings->bandwidth && traces->items->preview.has_bandwidth)
		timeline_finish(&report->timeline, &settings->high,
				traffic_summary_peak(&traces->items->preview.traffic).total_mb_s);
	report->parts = parts_choose(report);
	return parts_read(report) ?: traces_check(report);
}

static struct error *view_narrow(struct report *report)
{
	const struct report_settings *settings = &report->settings;
	struct profile_view *view = &report->view;
	uint32_t event = event_first_sampled(view);
	struct error *error = NULL;

	if (settings->event)
		error = event_option_find(view->overview,
					  settings->waits ? EVENTS_OF_WAITS : EVENTS_SAMPLED,
					  "the trace", settings->event, &event);
	if (settings->format == FORMAT_FOLDED && !settings->event && view->nr_events > 1)
		notice("These are the stacks of %s. --event chooses another.",
		       view->overview->events[event].event.name);
	view->first_event = event;
	view->nr_events = 1;
	profile_keep_event(&report->profile, event);
	return error;
}

static struct error *view_prepare(struct report *report)
{
	const struct report_settings *settings = &report->settings;
	struct report_traces *traces = &report->traces;
	struct profile_view *view = &report->view;
	struct error *error = NULL;

	report_traces_warn(traces, settings->waits || report->parts.waits, &report->health);
	for (size_t i = 0; i < traces->count; i++)
		profile_traces_add(&report->traces_table, traces->items[i].input.name,
				   &traces->items[i].overview);
	*view = (struct profile_view){
		.overview = traces->overview,
		.profile = &report->profile,
		.health = &report->health,
		.traces = traces->count > 1 ? &report->traces_table : NULL,
		.shape = settings->shape,
		.first_event = settings->waits ? TRACE_WAIT_BLOCKED : 0,
		.nr_events = settings->waits ? 2 : traces->overview->nr_events,
		.limit = settings->limit ?: ALL_ROWS,
		.wide = settings->wide,
		.weights = settings->weights || settings->waits,
		.insights = report->parts.insights,
		.with_waits = report->parts.waits,
		.with_bandwidth = report->parts.bandwidth,
		.without_rows = !report->parts.profile,
	};
	if (!settings->limit && settings->format == FORMAT_TEXT) {
		view->limit = settings->shape == SHAPE_TREE ? ALL_ROWS : TEXT_ROWS;
		view->least_percent = TEXT_TREE_PERCENT;
	}
	if (settings->event || settings->bandwidth || settings->format == FORMAT_FOLDED)
		error = view_narrow(report);
	if (settings->by_total)
		vec_sort(&report->profile.rows, profile_row_compare_totals);
	/* A module may have branches and no sample. */
	if (!error && settings->filter.kinds &&
	    !(settings->filter.kinds == 1U << FILTER_MODULE && report->insights &&
	      report->insights->branches.all.count))
		error = report_filters_check(&report->profile, traces);
	if (error || !settings->function)
		return error;
	view->focus = &report->focus;
	return focus_choose(&report->focus, &report->profile, settings->function);
}

static void sheet_print(FILE *out, const struct report *report, enum insight insight)
{
	const struct report_settings *settings = &report->settings;
	struct sheet_request request = {
		.topic = settings->topic,
		.limit = settings->limit			 ?:
				 settings->format == FORMAT_TEXT ? 0 :
								   ALL_ROWS,
		.is_strict = settings->limit,
		.wide = settings->wide,
	};
	CLEANUP(sheet_free) struct sheet sheet = { 0 };

	sheet_fill(&sheet, insight, report->insights, &request);
	if (settings->format == FORMAT_JSON) {
		profile_print_sheet_json(out, &report->view, &sheet);
	} else if (settings->format == FORMAT_CSV) {
		sheet_print_csv(out, &sheet);
		fflush(out);
		profile_print_notices(&report->view);
		warnings_print_notices(&sheet.warnings);
	} else {
		sheet_print_text(out, &sheet);
	}
}

static void parts_print_text(FILE *out, const struct report *report)
{
	const struct report_parts *parts = &report->parts;
	struct profile_view view = report->view;

	profile_print_head(out, &view);
	if (parts->profile) {
		view.first_event = event_first_sampled(&view);
		view.nr_events = 1;
		profile_print_tables(out, &view);
	}
	for (enum insight insight = 0; insight < NR_INSIGHTS; insight++)
		if (parts->insights & INSIGHT_BIT(insight))
			sheet_print(out, report, insight);
	if (parts->waits) {
		view.profile = report->waits;
		view.first_event = TRACE_WAIT_BLOCKED;
		view.nr_events = 2;
		profile_print_tables(out, &view);
	}
	if (parts->bandwidth)
		overview_print_bandwidth(out, view.overview);
	profile_print_notes(out, &report->view);
	if (parts->preset) {
		fputc('\n', out);
		plain_print_line(
			out,
			"This is the view of the preset %s. --by function gives each event's plain profile.",
			parts->preset);
	}
}

static int report_print(struct report *report)
{
	const struct report_settings *settings = &report->settings;
	const struct format *format = &formats[settings->format];
	struct profile_view view = report->view;
	const struct event_overview *event = &view.overview->events[view.first_event];
	struct destination destination;
	struct phases phases;
	struct error *error =
		destination_open(&destination, settings->output, report->traces.items->input.fd);

	if (error)
		return error_report(error);
	if (settings->bandwidth) {
		phases = phases_rank(&report->profile, event);
		view.phases = &phases;
		format->print_bandwidth(destination.out, &view);
	} else if (settings->format == FORMAT_TEXT && (report->parts.preset || report->insights)) {
		parts_print_text(destination.out, report);
	} else if (report->insights) {
		sheet_print(destination.out, report, __builtin_ctz(settings->insights));
	} else {
		format->print(destination.out, &view);
	}
	error = destination_close(&destination);
	if (error)
		return error_report(error);
	return report_traces_status(&report->traces, !destination.path || format->gives_notices);
}

static void report_free(struct report *report)
{
	focus_free(&report->focus);
	if (report->waits)
		profile_free(report->waits);
	free(report->waits);
	insights_destroy(report->insights);
	profile_free(&report->profile);
	timeline_free(&report->timeline);
	table_free(&report->traces_table);
	warnings_free(&report->health);
	report_traces_close(&report->traces);
	filter_free(&report->settings.filter);
}

int command_report(int argc, char **argv)
{
	CLEANUP(report_free) struct report report = { 0 };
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
		.of_waits = settings->waits,
		.filter = settings->filter.kinds ? &settings->filter : NULL,
		.timeline = settings->bandwidth ? &report.timeline : NULL,
	};
	error = report_load(&report, &operands) ?: view_prepare(&report);
	return error ? error_report(error) : report_print(&report);
}
