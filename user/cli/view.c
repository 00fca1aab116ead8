// SPDX-License-Identifier: MIT
/* sep view and sep report --format html: a trace as a page. */
#include "cli/view.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/filter_options.h"
#include "cli/report_filters.h"
#include "cli/report_insights.h"
#include "output/destination.h"
#include "page/browser.h"
#include "page/survey.h"

enum {
	OPTION_INLINE = OPTION_LONG_ONLY,
	OPTION_NO_INLINE,
};

struct view {
	struct report_traces traces; /* only one */
	struct page_survey survey;
	struct page_content content;
	struct page_frame frame;
	struct insights *insights; /* or NULL */
};

static void view_free(struct view *view)
{
	page_frame_free(&view->frame);
	insights_destroy(view->insights);
	page_content_free(&view->content);
	page_survey_free(&view->survey);
	report_traces_close(&view->traces);
}

static struct error *settings_check(const struct report_settings *settings,
				    const struct operands *operands)
{
	const struct {
		bool is_given;
		const char *option, *remedy;
	} refusals[] = {
		{ settings->by != PROFILE_BY_FUNCTION || settings->topic > SHEET_ROWS, "--by",
		  "The page has functions, lines, threads and CPUs, and filters for the rest" },
		{ settings->shape != SHAPE_FLAT, report_stack_option(settings),
		  "The page has the tree, and every function's callers and callees" },
		{ settings->by_total, "--sort", "The page's tables sort by any column" },
		{ settings->limit, "--limit", "The page's tables have every row" },
		{ settings->waits, "--waits",
		  "The page has the waits too, and -e blocked leaves only them" },
		{ settings->wide, "--wide", "The page has whole names" },
		{ settings->bandwidth, settings->high.is_given ? "--high" : "--bandwidth",
		  "The page shows bandwidth whenever the trace has it" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		if (refusals[i].is_given)
			return error_remedy(error_usage("--format html does not go with %s",
							refusals[i].option),
					    "%s. Leave it out.", refusals[i].remedy);
	if (operands->count > 1)
		return error_remedy(error_usage("a page shows one trace, not %d", operands->count),
				    "Make a page for each, or merge them as text, CSV or JSON.");
	return NULL;
}

static struct error *view_survey(struct view *view, struct filter *filter,
				 const struct operands *operands)
{
	struct trace_visitor visitors[SURVEY_MAX_VISITORS];
	struct page_survey *survey = &view->survey;
	struct trace_visitor traffic = timeline_visitor(&survey->timeline);
	struct error *error = report_traces_open(&view->traces, operands, filter, &traffic);
	size_t count;

	if (error)
		return error;
	survey->names = &view->traces.names;
	survey->preview = &view->traces.items->preview;
	survey->overview = view->traces.overview = &view->traces.items->overview;
	count = page_survey_begin(survey, filter->kinds ? filter : NULL, visitors);
	error = trace_input_read(&view->traces.items->input, visitors, count,
				 &survey->overview->extent);
	if (error)
		return error;
	page_survey_finish(survey);
	return NULL;
}

static struct error *view_gather(struct view *view)
{
	struct trace_visitor visitor = page_content_visitor(&view->content);
	struct filter *filter = view->content.request.filter;
	uint64_t passed[NR_FILTER_KINDS];
	struct trace_extent extent;
	struct error *error;

	if (!filter)
		return trace_input_read(&view->traces.items->input, &visitor, 1, &extent);
	/* The survey has counted these. */
	memcpy(passed, filter->passed, sizeof(passed));
	error = trace_input_read(&view->traces.items->input, &visitor, 1, &extent);
	memcpy(filter->passed, passed, sizeof(passed));
	if (error)
		return error;
	/* A filter that leaves only waits is no mistake. */
	if (view->content.nr_waits)
		view->survey.profile.events[TRACE_WAIT_BLOCKED].all.samples =
			view->content.nr_waits;
	return report_filters_check(&view->survey.profile, &view->traces);
}

/* The one that was asked for. The views of two presets are the page's usual ones. */
static enum insight sheet_choose(const struct view *view, uint32_t asked)
{
	const char *preset = view->survey.overview->session.preset ?: "";
	uint32_t has = view->insights->wanted;

	if (!asked && (!strcmp(preset, "hotspots") || !strcmp(preset, "threading")))
		return NR_INSIGHTS;
	if (!asked && !strcmp(preset, "memory"))
		asked = INSIGHT_BIT(INSIGHT_MEMORY) & has;
	return __builtin_ctz(asked ?: has);
}

static struct error *view_analyse(struct view *view, struct report_settings *settings)
{
	uint32_t wanted = settings->insights | report_insights_offered(&view->traces);
	struct filter *filter = view->content.request.filter;
	struct trace_visitor visitor;
	struct error *error;

	if (!wanted)
		return NULL;
	error = report_insights_begin(&view->traces, settings, wanted, &view->insights);
	if (error)
		return error;
	visitor = insights_visitor(view->insights);
	view->frame.insights = view->insights;
	view->frame.first_sheet = sheet_choose(view, settings->insights);
	return report_traces_scan(&view->traces, filter, &visitor) ?:
		       report_insights_finish(&view->traces, filter, view->insights);
}

static struct error *view_load(struct view *view, struct report_settings *settings,
			       const struct operands *operands)
{
	struct error *error = view_survey(view, &settings->filter, operands);
	uint32_t event = PAGE_ALL_EVENTS;

	if (!error && settings->event)
		error = event_option_find(view->survey.overview, EVENTS_SAMPLED | EVENTS_OF_WAITS,
					  "the trace", settings->event, &event);
	if (error)
		return error;
	page_survey_plan(&view->survey, &view->content, event,
			 settings->inlined || !settings->inlined_is_given);
	error = view_gather(view);
	if (!error && !event_is_wait(event))
		error = view_analyse(view, settings);
	if (error)
		return error;
	page_survey_frame(&view->survey, &view->frame, event);
	view->frame.shows_inlined = settings->inlined;
	return NULL;
}

static struct error *view_write(struct view *view, const char *path)
{
	struct destination destination;
	struct error *error = destination_open(&destination, path, view->traces.items->input.fd);

	if (error)
		return error;
	page_print(destination.out, &view->content, &view->frame);
	return destination_close(&destination);
}

/* The warnings are inside the page, where nobody has seen them yet. */
static int view_status(const struct view *view)
{
	return report_traces_status(&view->traces, false);
}

int report_page(struct report_settings *settings, const struct operands *operands)
{
	CLEANUP(view_free) struct view view = { 0 };
	struct error *error = settings_check(settings, operands);

	if (!error)
		error = view_load(&view, settings, operands);
	if (!error)
		error = view_write(&view, settings->output);
	return error ? error_report(error) : view_status(&view);
}

static struct error *option_apply(void *context, int key, const char *value)
{
	struct report_settings *settings = context;

	switch (key) {
	case 'e':
		settings->event = value;
		return NULL;
	case 'o':
		settings->output = value;
		if (strcmp(value, "-") != 0)
			return NULL;
		return error_remedy(error_usage("a browser cannot open standard output"),
				    "sep report --format html writes the page there.");
	case OPTION_INLINE:
	case OPTION_NO_INLINE:
		settings->inlined_is_given = true;
		settings->inlined = key == OPTION_INLINE;
		return NULL;
	default:
		return filter_option_apply(&settings->filter, key, value);
	}
}

static const struct option_spec options[] = {
	{ 'e', "event", "EVENT", "Only this one of the trace's events; or blocked, or runnable" },
	FILTER_OPTIONS,
	{ OPTION_INLINE, "inline", NULL, "Begin with inlined functions shown" },
	{ OPTION_NO_INLINE, "no-inline", NULL, "Leave inlined functions out of the page" },
	{ 'o', "output", "FILE", "Keep the page as FILE, not in a private folder in TMPDIR" },
	{ 0 },
};

static const struct command_spec command = {
	.name = "view",
	.usage = "[OPTIONS] [FILE]",
	.about = "Open a trace as a page, with $BROWSER or xdg-open. FILE is sep.tb unless given.",
	.notes = "Exit status: 0 fine, 1 failed, 2 wrong usage, 3 incomplete or damaged trace.",
	.options = options,
	.max_operands = 1,
	.apply = option_apply,
};

/* The page outlives us, since nothing says when the browser has read it. */
static struct error *view_write_privately(struct view *view, char **path)
{
	const char *named = getenv("TMPDIR"), *parent = named && *named ? named : P_tmpdir;
	CLEANUP_FREE char *folder = xasprintf("%s/sep-view-XXXXXX", parent);
	struct error *error;
	mode_t mask;

	if (!mkdtemp(folder))
		return error_remedy(error_system(errno, "cannot make a folder in %s", parent),
				    "Set TMPDIR to a folder that you may write to, or give -o.");
	*path = xasprintf("%s/profile.html", folder);
	mask = umask(0077);
	error = view_write(view, *path);
	umask(mask);
	if (error)
		rmdir(folder);
	return error;
}

static struct error *page_show(const char *path)
{
	CLEANUP_FREE char *whole = realpath(path, NULL);

	if (!whole)
		return error_system(errno, "cannot find %s", path);
	if (!browser_is_at_hand()) {
		notice("There is no display, so no browser was opened. The page is %s", whole);
		return NULL;
	}
	notice("Opening %s", whole);
	return browser_open(whole);
}

static int view_run(struct report_settings *settings, const struct operands *operands)
{
	CLEANUP(view_free) struct view view = { 0 };
	struct error *error = view_load(&view, settings, operands);
	CLEANUP_FREE char *path = settings->output ? xstrdup(settings->output) : NULL;

	if (!error)
		error = path ? view_write(&view, path) : view_write_privately(&view, &path);
	if (!error)
		error = page_show(path);
	return error ? error_report(error) : view_status(&view);
}

int command_view(int argc, char **argv)
{
	struct report_settings settings = { .format = FORMAT_HTML };
	struct operands operands;
	struct error *error = options_parse(&command, argc, argv, &settings, &operands);
	int status =
		error || operands.helped ? error_report(error) : view_run(&settings, &operands);

	filter_free(&settings.filter);
	return status;
}
