// SPDX-License-Identifier: MIT
/* sep report: where a trace's samples fell. */
#include <string.h>

#include "cli/commands.h"
#include "cli/trace_input.h"
#include "output/bandwidth_report.h"
#include "output/destination.h"
#include "util/parse.h"

#define ALL_ROWS UINT64_MAX

enum {
	OPTION_BANDWIDTH = OPTION_LONG_ONLY,
	OPTION_HIGH,
};

static const char *const format_words[] = { "text", "csv", "json", NULL };
static const struct format {
	void (*print)(FILE *out, const struct profile_view *view);
	void (*print_bandwidth)(FILE *out, const struct profile_view *view);
	uint64_t default_limit;
} formats[] = {
	{ profile_print_text, bandwidth_print_text, 25 },
	{ profile_print_csv, bandwidth_print_csv, ALL_ROWS },
	{ profile_print_json, bandwidth_print_json, ALL_ROWS },
};

struct settings {
	int by, format;
	uint64_t limit; /* 0 for the format's own */
	const char *event, *output;
	bool bandwidth;
	struct timeline_level high;
};

static struct error *limit_parse(const char *text, uint64_t *limit)
{
	struct error *error = NULL;

	*limit = 0;
	if (strcasecmp(text, "all") != 0)
		error = parse_count("--limit", text, 0, ALL_ROWS, limit);
	if (!*limit)
		*limit = ALL_ROWS;
	return error;
}

static struct error *level_parse(const char *text, struct timeline_level *level)
{
	static const struct {
		const char *word;
		double factor;
	} units[] = {
		{ "", 1 },     { "%", 1 },    { "M", 1 },     { "MB", 1 },
		{ "MB/s", 1 }, { "G", 1000 }, { "GB", 1000 }, { "GB/s", 1000 },
	};
	CLEANUP_FREE char *bare = xstrdup(text);
	char *end = bare;
	double value;

	/* Only a comma before three digits groups thousands: 1,5 is refused. */
	for (const char *at = text; *at; at++)
		if (!strchr(" \t\r\n", *at) && !(*at == ',' && strspn(at + 1, "0123456789") == 3))
			*end++ = *at;
	*end = 0;
	value = strtod(bare, &end);
	for (size_t i = 0; end > bare && isfinite(value) && i < ARRAY_SIZE(units); i++) {
		*level = (struct timeline_level){ true, *end == '%', value * units[i].factor };
		if (!strcasecmp(end, units[i].word) && value >= 0 &&
		    (value <= 100 || !level->is_percent))
			return NULL;
	}
	return error_remedy(
		error_usage("--high cannot be '%s'", text),
		"Give a rate such as 8000 (MB/s) or 8GB/s, or a part of the peak: 80%%.");
}

static struct error *option_apply(void *context, int key, const char *value)
{
	struct settings *settings = context;

	switch (key) {
	case 'b':
		return options_choose("--by", value, profile_by_words, &settings->by);
	case 'f':
		return options_choose("--format", value, format_words, &settings->format);
	case 'n':
		return limit_parse(value, &settings->limit);
	case OPTION_BANDWIDTH:
		settings->bandwidth = true;
		return NULL;
	case OPTION_HIGH:
		settings->bandwidth = true;
		return level_parse(value, &settings->high);
	case 'e':
		settings->event = value;
		return NULL;
	default:
		settings->output = value;
		return NULL;
	}
}

static const struct option_spec options[] = {
	{ 'b', "by", "KEY", "function (the default), module, process, thread or cpu" },
	{ 'e', "event", "EVENT", "Show only this one of the trace's events" },
	{ OPTION_BANDWIDTH, "bandwidth", NULL,
	  "Show memory bandwidth, and what ran while it was high" },
	{ OPTION_HIGH, "high", "RATE",
	  "What is high: 8000 (MB/s), 8GB/s, or 80% of the peak\n(default: halfway between the quiet and busy levels)" },
	{ 'n', "limit", "ROWS", "Rows for each event, or 'all' (default: 25 in text, else all)" },
	{ 'f', "format", "FORMAT", "text (the default), csv or json" },
	{ 'o', "output", "FILE", "Write to FILE instead of standard output" },
	{ 0 },
};

static const struct command_spec command = {
	.name = "report",
	.usage = "[OPTIONS] [FILE]",
	.about = "Show where a trace's samples fell. FILE is sep.tb unless given.",
	.notes = "Exit status: 0 fine, 1 failed, 2 wrong usage, 3 incomplete or damaged trace.",
	.options = options,
	.max_operands = 1,
	.apply = option_apply,
};

static struct error *event_refuse(const struct overview *overview, const char *wanted, bool several)
{
	struct error *error =
		error_usage("the trace has %s '%s'",
			    several ? "several events that could be" : "no event", wanted);
	CLEANUP_FREE char *list = NULL;

	for (uint32_t i = 0; i < overview->nr_events; i++) {
		CLEANUP_FREE char *before = list;

		list = xasprintf("%s%s%s", before ? before : "", before ? ", " : "",
				 overview->events[i].event.name);
	}
	return list ? error_remedy(error, "Choose one of: %s.", list) : error;
}

/* "cycles" finds "cycles:u", unless "cycles" or "cycles:k" is there too. */
static struct error *event_choose(const struct overview *overview, const char *wanted,
				  uint32_t *index)
{
	size_t length = strlen(wanted), matches = 0;

	for (uint32_t i = 0; i < overview->nr_events; i++) {
		const char *name = overview->events[i].event.name;

		if (strncasecmp(name, wanted, length) != 0 || (name[length] && name[length] != ':'))
			continue;
		*index = i;
		if (!name[length])
			return NULL;
		matches++;
	}
	return matches == 1 ? NULL : event_refuse(overview, wanted, matches);
}

/* What is high is known only at the trace's end, so this is a pass of its own. */
static struct error *timeline_load(struct trace_input *input, const struct timeline_level *high,
				   struct timeline *timeline)
{
	CLEANUP(overview_free) struct overview overview = { 0 };
	struct trace_visitor visitors[] = { overview_visitor(&overview),
					    timeline_visitor(timeline) };
	struct error *error =
		trace_input_preview(input, visitors, ARRAY_SIZE(visitors), &overview.extent);

	if (error)
		return error;
	if (!overview.has_bandwidth)
		return error_remedy(error_create("%s has no memory bandwidth", input->name),
				    "Record it with: sep record -a --bandwidth -- COMMAND");
	timeline_finish(timeline, high, traffic_summary_peak(&overview.traffic).total_mb_s);
	return NULL;
}

static uint32_t event_first_sampled(const struct overview *overview)
{
	for (uint32_t i = 0; i < overview->nr_events; i++)
		if (overview->events[i].samples)
			return i;
	return 0;
}

static struct error *profile_load(const struct trace_input *input, struct overview *overview,
				  struct profile *profile)
{
	struct trace_visitor visitors[1 + PROFILE_VISITORS] = { overview_visitor(overview) };
	struct error *error;

	profile_visitors(profile, &visitors[1]);
	error = trace_read(input->fd, input->name, visitors, ARRAY_SIZE(visitors),
			   &overview->extent);
	if (error)
		return error;
	overview_finish(overview);
	profile_finish(profile);
	return NULL;
}

static int report_print(const struct settings *settings, const struct trace_input *input,
			const struct overview *overview, struct profile *profile)
{
	const struct format *format = &formats[settings->format];
	struct profile_view view = {
		.overview = overview,
		.profile = profile,
		.nr_events = settings->event ? 1 : overview->nr_events,
		.limit = settings->limit ? settings->limit : format->default_limit,
	};
	struct destination destination;
	struct phases phases;
	struct error *error = NULL;

	if (settings->event)
		error = event_choose(overview, settings->event, &view.first_event);
	else if (settings->bandwidth)
		view.first_event = event_first_sampled(overview);
	if (!error)
		error = destination_open(&destination, settings->output, input->fd);
	if (error)
		return error_report(error);
	if (settings->event || settings->bandwidth)
		profile_keep_event(profile, view.first_event);
	if (settings->bandwidth) {
		phases = phases_rank(profile, &overview->events[view.first_event]);
		view.phases = &phases;
		format->print_bandwidth(destination.out, &view);
	} else {
		format->print(destination.out, &view);
	}
	error = destination_close(&destination);
	if (error)
		return error_report(error);
	return trace_input_status(input, overview,
				  !destination.path || format->print == profile_print_csv);
}

int command_report(int argc, char **argv)
{
	CLEANUP(trace_input_close) struct trace_input input = { .fd = -1 };
	CLEANUP(overview_free) struct overview overview = { 0 };
	CLEANUP(profile_free) struct profile profile = { 0 };
	CLEANUP(timeline_free) struct timeline timeline = { 0 };
	struct settings settings = { 0 };
	struct operands operands;
	struct error *error = options_parse(&command, argc, argv, &settings, &operands);

	if (error || operands.helped)
		return error_report(error);
	profile.by = (enum profile_by)settings.by;
	error = trace_input_open(&input, &operands);
	if (!error && settings.bandwidth) {
		error = timeline_load(&input, &settings.high, &timeline);
		profile.timeline = &timeline;
	}
	if (!error)
		error = profile_load(&input, &overview, &profile);
	return error ? error_report(error) : report_print(&settings, &input, &overview, &profile);
}
