// SPDX-License-Identifier: MIT
/* sep diff: what changed between two traces. */
#include <string.h>

#include "cli/commands.h"
#include "cli/study.h"
#include "cli/trace_guard.h"
#include "diff/view.h"
#include "output/destination.h"

#define TEXT_ROWS 25
#define DEFAULT_ALPHA 0.01

enum {
	OPTION_ABSOLUTE = OPTION_LONG_ONLY,
	OPTION_TOTAL,
	OPTION_ALPHA,
	OPTION_RENAME,
	OPTION_INLINE,
	OPTION_NO_INLINE,
	OPTION_WEIGHTS,
	OPTION_WIDE,
};

enum {
	DIFF_TEXT,
	DIFF_CSV,
	DIFF_JSON,
	DIFF_FOLDED,
	DIFF_SVG
};

static const char *const format_words[] = { "text", "csv", "json", "folded", "svg", NULL };
static const char *const by_words[] = { "function", "module", NULL };

static const struct format {
	void (*print)(FILE *out, const struct diff_view *view);
	bool gives_notices; /* its warnings go to standard error */
	bool shows_stacks;
} formats[] = {
	[DIFF_TEXT] = { diff_print_text, false, false },
	[DIFF_CSV] = { diff_print_csv, true, false },
	[DIFF_JSON] = { diff_print_json, false, false },
	[DIFF_FOLDED] = { diff_print_folded, true, true },
	[DIFF_SVG] = { diff_print_svg, false, true },
};

struct diff {
	int format, by_module;
	const char *event, *output;
	bool inlined, inlined_is_given;
	struct study studies[2];
	struct comparison comparison;
	struct diff_view view;
	uint64_t bytes; /* of both traces */
};

static struct error *alpha_parse(const char *text, double *alpha)
{
	char *end;

	*alpha = strtod(text, &end);
	if (*end == '%') {
		*alpha /= 100;
		end++;
	}
	if (!*end && *alpha > 0 && *alpha < 1)
		return NULL;
	return error_remedy(error_usage("--alpha cannot be '%s'", text),
			    "Give a chance between 0 and 1, such as 0.05 or 5%%.");
}

static struct error *renaming_parse(const char *text, struct matching *matching)
{
	const char *sign = strchr(text, '=');

	if (!sign || sign == text || !sign[1])
		return error_remedy(error_usage("--rename cannot be '%s'", text),
				    "Give a module's name in each trace: app-old=app-new.");
	vec_push(&matching->renamings, { xasprintf("%.*s", (int)(sign - text), text), sign + 1 });
	return NULL;
}

static struct error *option_apply(void *context, int key, const char *value)
{
	struct diff *diff = context;

	switch (key) {
	case 'b':
		return options_choose("--by", value, by_words, &diff->by_module);
	case 'f':
		return options_choose("--format", value, format_words, &diff->format);
	case 'n':
		return options_parse_limit(value, &diff->view.limit);
	case 'e':
		diff->event = value;
		return NULL;
	case 'o':
		diff->output = value;
		return NULL;
	case OPTION_ABSOLUTE:
		diff->comparison.is_absolute = true;
		return NULL;
	case OPTION_TOTAL:
		diff->comparison.of_totals = true;
		return NULL;
	case OPTION_ALPHA:
		return alpha_parse(value, &diff->comparison.alpha);
	case OPTION_RENAME:
		return renaming_parse(value, &diff->comparison.matching);
	case OPTION_INLINE:
	case OPTION_NO_INLINE:
		diff->inlined_is_given = true;
		diff->inlined = key == OPTION_INLINE;
		return NULL;
	case OPTION_WEIGHTS:
		diff->view.weights = true;
		return NULL;
	case OPTION_WIDE:
		diff->view.wide = true;
		return NULL;
	default:
		return filter_option_apply(&diff->studies[0].filter, key, value) ?:
			       filter_option_apply(&diff->studies[1].filter, key, value);
	}
}

static const struct option_spec options[] = {
	{ 'b', "by", "KEY", "function (the default) or module" },
	{ 'e', "event", "EVENT", "Compare this event (default: the first that both have)" },
	{ OPTION_ABSOLUTE, "absolute", NULL,
	  "Compare time or events, not shares: for runs of equal work" },
	{ OPTION_TOTAL, "total", NULL, "Count with each row what it called" },
	{ OPTION_ALPHA, "alpha", "CHANCE", "Of taking any noise for a change (default 0.01)" },
	{ OPTION_RENAME, "rename", "OLD=NEW", "The module OLD of BEFORE is NEW in AFTER" },
	{ OPTION_INLINE, "inline", NULL,
	  "Give inlined functions their own rows (the default in stacks)" },
	{ OPTION_NO_INLINE, "no-inline", NULL, "Count them as the function that they are in" },
	FILTER_OPTIONS,
	{ 'n', "limit", "ROWS", "Rows, or 'all' (default: 25 in text, else all)" },
	{ 'f', "format", "FORMAT",
	  "text (the default), csv, json, svg for a flame graph,\nor folded: stacks with two counts" },
	{ OPTION_WEIGHTS, "weights", NULL, "Give folded stacks their weights, not their samples" },
	{ OPTION_WIDE, "wide", NULL, "Shorten no name in text" },
	{ 'o', "output", "FILE", "Write to FILE instead of standard output" },
	{ 0 },
};

static const struct command_spec command = {
	.name = "diff",
	.usage = "[OPTIONS] BEFORE AFTER",
	.about = "Show what changed between two traces, and which changes are only sampling noise.",
	.notes = "Exit status: 0 fine, 1 failed, 2 wrong usage, 3 incomplete or damaged trace.",
	.options = options,
	.max_operands = 2,
	.apply = option_apply,
};

static struct error *usage_check(const struct diff *diff, const struct operands *operands)
{
	const char *word = format_words[diff->format];

	if (operands->count != 2)
		return error_remedy(error_usage("diff needs two traces"),
				    "Name the earlier one first: sep diff before.tb after.tb");
	if (!strcmp(operands->words[0], "-") && !strcmp(operands->words[1], "-"))
		return error_remedy(error_usage("only one trace can be standard input"),
				    "Name a file for the other.");
	if (diff->view.weights && diff->format != DIFF_FOLDED)
		return error_remedy(error_usage("--weights is only for --format folded"),
				    "CSV and JSON have the weights already.");
	if (formats[diff->format].shows_stacks && diff->view.limit &&
	    diff->view.limit != UINT64_MAX)
		return error_remedy(error_usage("--format %s does not go with --limit", word),
				    "It has every sample. Narrow it with a filter.");
	return NULL;
}

static struct error *side_load(struct diff *diff, size_t index, char *path)
{
	struct comparison_side *side = &diff->comparison.sides[index];
	struct study *study = &diff->studies[index];
	struct trace_visitor of_sums = weight_sums_visitor(&side->sums);
	bool shows_stacks = formats[diff->format].shows_stacks;
	struct error *error;

	study->profile.request = (struct profile_request){
		.by = diff->by_module ? PROFILE_BY_MODULE : PROFILE_BY_FUNCTION,
		.as_stacks = shows_stacks || diff->comparison.of_totals,
		.inlined = diff->inlined_is_given ? diff->inlined : shows_stacks,
	};
	error = study_load(study, path, NULL, &of_sums) ?: study_check_filter(study);
	if (error && error->status == STATUS_USAGE) {
		CLEANUP_FREE char *cause = error->cause;

		error->cause = xasprintf("in %s, %s", study->input->name, cause);
	}
	if (error)
		return error;
	side->name = study->input->name;
	side->overview = study->overview;
	side->profile = &study->profile;
	diff->bytes += study->overview->extent.bytes;
	if (!study->overview->all.samples)
		return error_remedy(error_create("%s has no samples to compare", side->name),
				    "sep info shows what it holds.");
	if (diff->comparison.of_totals && !overview_has_stacks(study->overview))
		return error_remedy(
			error_create("%s has no stacks, which --total needs", side->name),
			"Record them with -g, or with --stacks dwarf.");
	if (shows_stacks && !overview_has_stacks(study->overview))
		notice("%s has no stacks, so its functions have no callers. Record them with -g, or with --stacks dwarf.",
		       side->name);
	return NULL;
}

/* The first event that has samples in both. */
static struct error *events_pair(struct diff *diff)
{
	const struct study *first = &diff->studies[0], *second = &diff->studies[1];
	CLEANUP_FREE char *first_list = events_describe(first->overview, EVENTS_SAMPLED);
	CLEANUP_FREE char *second_list = events_describe(second->overview, EVENTS_SAMPLED);

	for (uint32_t i = 0; i < first->overview->nr_events; i++) {
		for (uint32_t j = 0; j < second->overview->nr_events; j++) {
			const char *name = first->overview->events[i].event.name;

			if (!first->profile.events[i].all.samples ||
			    !second->profile.events[j].all.samples ||
			    strcmp(name, second->overview->events[j].event.name) != 0)
				continue;
			diff->comparison.sides[0].event = i;
			diff->comparison.sides[1].event = j;
			if (first->overview->nr_events > 1 && second->overview->nr_events > 1)
				notice("This compares %s. --event chooses another.", name);
			return NULL;
		}
	}
	return error_remedy(
		error_create("no event has samples in both traces: %s has %s, and %s has %s",
			     first->input->name, first_list ?: "none", second->input->name,
			     second_list ?: "none"),
		"Record both with the same -e. If only the modes differ, give --event the bare name.");
}

static struct error *event_settle(struct diff *diff, size_t index)
{
	struct comparison_side *side = &diff->comparison.sides[index];
	struct study *study = &diff->studies[index];
	struct error *error =
		diff->event ? event_option_find(study->overview, EVENTS_SAMPLED, study->input->name,
						diff->event, &side->event) :
			      NULL;
	const struct event_overview *event = &study->overview->events[side->event];
	uint64_t weight = study->profile.events[side->event].all.weight;
	uint64_t estimate = overview_estimate(event, weight);

	if (error)
		return error;
	if (!weight || weight == TRACE_UNKNOWN)
		return error_remedy(error_create("%s has no %s of %s to compare", side->name,
						 weight ? "sum" : "samples", event->event.name),
				    "sep info shows what it holds. --event chooses another event.");
	if (diff->comparison.is_absolute && (!estimate || estimate == TRACE_UNKNOWN))
		return error_remedy(
			error_create("%s has no total of %s, which --absolute needs", side->name,
				     event->event.name),
			"Compare shares, or record fewer events so that they take no turns.");
	profile_keep_event(&study->profile, side->event);
	return NULL;
}

static struct error *diff_load(struct diff *diff, const struct operands *operands)
{
	struct error *error = usage_check(diff, operands);

	for (size_t i = 0; !error && i < 2; i++)
		error = side_load(diff, i, operands->words[i]);
	if (!error && !diff->event)
		error = events_pair(diff);
	for (size_t i = 0; !error && i < 2; i++)
		error = event_settle(diff, i);
	return error;
}

static int diff_print(struct diff *diff)
{
	const struct format *format = &formats[diff->format];
	struct destination destination;
	struct error *error = NULL;
	int status = STATUS_OK;
	bool is_seen;

	/* Opening standard output only checks it, against one trace. */
	if (!diff->output || !strcmp(diff->output, "-"))
		error = destination_open(&destination, NULL, diff->studies[1].input->fd);
	if (!error)
		error = destination_open(&destination, diff->output, diff->studies[0].input->fd);
	if (error)
		return error_report(error);
	diff->view.comparison = &diff->comparison;
	if (!diff->view.limit)
		diff->view.limit = diff->format == DIFF_TEXT ? TEXT_ROWS : UINT64_MAX;
	format->print(destination.out, &diff->view);
	is_seen = !destination.path || format->gives_notices;
	error = destination_close(&destination);
	if (error)
		return error_report(error);
	for (size_t i = 0; i < 2; i++)
		status = report_traces_status(&diff->studies[i].traces, is_seen) ?: status;
	return status;
}

static void diff_free(struct diff *diff)
{
	comparison_free(&diff->comparison);
	study_free(&diff->studies[1]);
	study_free(&diff->studies[0]);
}

int command_diff(int argc, char **argv)
{
	CLEANUP(diff_free)
	struct diff diff = { .comparison.alpha = DEFAULT_ALPHA };
	struct operands operands;
	struct error *error = options_parse(&command, argc, argv, &diff, &operands);

	if (error || operands.helped)
		return error_report(error);
	error = diff_load(&diff, &operands);
	if (error)
		return error_report(error);
	trace_guard_start("the comparison", &diff.bytes);
	comparison_run(&diff.comparison);
	return diff_print(&diff);
}
