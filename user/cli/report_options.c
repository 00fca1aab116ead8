// SPDX-License-Identifier: MIT
#include "cli/report_options.h"

#include <string.h>

#include "cli/filter_options.h"
#include "cli/report_traces.h"

enum {
	OPTION_BANDWIDTH = OPTION_LONG_ONLY,
	OPTION_HIGH,
	OPTION_WAITS,
	OPTION_CALLERS,
	OPTION_CALLEES,
	OPTION_TREE,
	OPTION_INLINE,
	OPTION_NO_INLINE,
	OPTION_SORT,
	OPTION_WIDE,
	OPTION_WEIGHTS,
	OPTION_INSIGHT, /* and the keys after it, one for each */
};

static const char *const format_words[] = { "text", "csv", "json", "folded", "html", NULL };
static const char *const sort_words[] = { "self", "total", NULL };
static const char *const shape_options[] = { NULL, "--callers", "--callees", "--tree" };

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

static struct error *shape_set(struct report_settings *settings, enum profile_shape shape,
			       const char *function)
{
	if (settings->shape != SHAPE_FLAT)
		return error_usage("give only one of --callers, --callees and --tree");
	if (function && !*function)
		return error_usage("%s needs a function's name", shape_options[shape]);
	settings->shape = shape;
	settings->function = function;
	return NULL;
}

/* The groupings that only accesses have imply --memory. */
static struct error *by_parse(struct report_settings *settings, const char *value)
{
	static const struct {
		const char *word;
		enum sheet_topic topic;
	} topics[] = {
		{ "object", SHEET_OBJECT },
		{ "level", SHEET_LEVEL },
		{ "node", SHEET_NODE },
		{ "cache-line", SHEET_CACHE_LINE },
	};
	const char *words[PROFILE_MARK + ARRAY_SIZE(topics) + 1] = { NULL };
	struct error *error;
	int index;

	memcpy(words, profile_by_words, PROFILE_MARK * sizeof(*words));
	for (size_t i = 0; i < ARRAY_SIZE(topics); i++)
		words[PROFILE_MARK + i] = topics[i].word;
	error = options_choose("--by", value, words, &index);
	if (error)
		return error;
	settings->by = index < PROFILE_MARK ? index : PROFILE_BY_FUNCTION;
	settings->topic = index < PROFILE_MARK ? SHEET_ROWS : topics[index - PROFILE_MARK].topic;
	return NULL;
}

static struct error *option_apply(void *context, int key, const char *value)
{
	struct report_settings *settings = context;

	switch (key) {
	case 'b':
		return by_parse(settings, value);
	case OPTION_INSIGHT ... OPTION_INSIGHT + NR_INSIGHTS - 1:
		settings->insights |= INSIGHT_BIT(key - OPTION_INSIGHT);
		return NULL;
	case 'f':
		return options_choose("--format", value, format_words, &settings->format);
	case 'n':
		return options_parse_limit(value, &settings->limit);
	case OPTION_BANDWIDTH:
		settings->bandwidth = true;
		return NULL;
	case OPTION_WAITS:
		settings->waits = true;
		return NULL;
	case OPTION_HIGH:
		settings->bandwidth = true;
		return level_parse(value, &settings->high);
	case 'e':
		settings->event = value;
		return NULL;
	case 'o':
		settings->output = value;
		return NULL;
	case OPTION_CALLERS:
		return shape_set(settings, SHAPE_CALLERS, value);
	case OPTION_CALLEES:
		return shape_set(settings, SHAPE_CALLEES, value);
	case OPTION_TREE:
		return shape_set(settings, SHAPE_TREE, NULL);
	case OPTION_INLINE:
	case OPTION_NO_INLINE:
		settings->inlined_is_given = true;
		settings->inlined = key == OPTION_INLINE;
		return NULL;
	case OPTION_SORT:
		settings->sort_is_given = true;
		return options_choose("--sort", value, sort_words, &settings->by_total);
	case OPTION_WIDE:
		settings->wide = true;
		return NULL;
	case OPTION_WEIGHTS:
		settings->weights = true;
		return NULL;
	default:
		return filter_option_apply(&settings->filter, key, value);
	}
}

static const struct option_spec options[] = {
	{ 'b', "by", "KEY",
	  "function (the default), line, module, process, thread,\ncpu, core-type, container, cgroup, task or host;\nwith --memory also object, level, node or cache-line" },
	{ OPTION_CALLERS, "callers", "FUNCTION", "Show what called it" },
	{ OPTION_CALLEES, "callees", "FUNCTION", "Show what it called" },
	{ OPTION_TREE, "tree", NULL, "Show the call tree, from the outermost callers down" },
	{ OPTION_SORT, "sort", "COLUMN", "self (the default), or total: with what a row called" },
	{ OPTION_INLINE, "inline", NULL,
	  "Give inlined functions their own rows (the default\nin views of stacks and by line)" },
	{ OPTION_NO_INLINE, "no-inline", NULL, "Count them as the function that they are in" },
	{ 'e', "event", "EVENT", "Show only this one of the trace's events" },
	FILTER_OPTIONS,
	{ OPTION_WAITS, "waits", NULL, "Show where threads were blocked, or had no CPU" },
	{ OPTION_INSIGHT + INSIGHT_MEMORY, "memory", NULL,
	  "Show loads and stores: their data, their latency,\nand the cache lines that CPUs fight over" },
	{ OPTION_INSIGHT + INSIGHT_BRANCHES, "branches", NULL,
	  "Show the hot and the mispredicted branches" },
	{ OPTION_INSIGHT + INSIGHT_TOPDOWN, "topdown", NULL,
	  "Show what bounds the code, as a whole and by function" },
	{ OPTION_INSIGHT + INSIGHT_METRICS, "metrics", NULL,
	  "Show a preset's metrics, such as instructions per cycle" },
	{ OPTION_BANDWIDTH, "bandwidth", NULL,
	  "Show memory bandwidth, and what ran while it was high" },
	{ OPTION_HIGH, "high", "RATE",
	  "What is high: 8000 (MB/s), 8GB/s, or 80% of the peak\n(default: halfway between the quiet and busy levels)" },
	{ 'n', "limit", "ROWS", "Rows for each event, or 'all' (default: 25 in text, else all)" },
	{ 'f', "format", "FORMAT",
	  "text (the default), csv, json, folded for flame graphs,\nor html: one page with every view" },
	{ OPTION_WEIGHTS, "weights", NULL, "Give folded stacks their weights, not their samples" },
	{ OPTION_WIDE, "wide", NULL, "Shorten no name, path or id in text" },
	{ 'o', "output", "FILE", "Write to FILE instead of standard output" },
	{ 0 },
};

static const struct command_spec command = {
	.name = "report",
	.usage = "[OPTIONS] [FILE...]",
	.about =
		"Show where a trace's samples fell. FILE is sep.tb unless given;\nseveral are merged.",
	.notes = "Exit status: 0 fine, 1 failed, 2 wrong usage, 3 incomplete or damaged trace.",
	.options = options,
	.max_operands = REPORT_TRACES_MAX,
	.apply = option_apply,
};

static struct error *bandwidth_check(const struct report_settings *settings)
{
	const char *other = settings->waits ? "--waits" : report_stack_option(settings);

	if (other)
		return error_remedy(error_usage("--bandwidth does not go with %s", other),
				    "Give one at a time.");
	if (settings->filter.kinds)
		return error_remedy(
			error_usage("--bandwidth does not go with --%s",
				    filter_words[settings->filter.terms.items[0].kind]),
			"The traffic is the whole machine's, so it is set against all that ran. Group the rows with --by instead.");
	return NULL;
}

static struct error *insight_check(const struct report_settings *settings)
{
	uint32_t others = settings->insights & (settings->insights - 1);
	const char *word = insight_texts[__builtin_ctz(settings->insights)].word;
	const char *other = settings->bandwidth ? "--bandwidth" :
			    settings->waits	? "--waits" :
						  report_stack_option(settings);

	if (others)
		return error_remedy(error_usage("--%s does not go with --%s", word,
						insight_texts[__builtin_ctz(others)].word),
				    "Give one at a time.");
	if (other)
		return error_remedy(error_usage("--%s does not go with %s", word, other),
				    "Give one at a time.");
	if (settings->event && settings->insights & INSIGHTS_OF_FORMULAS)
		return error_remedy(error_usage("--%s does not go with --event", word),
				    "Its formulas need all their events. Leave it out.");
	return NULL;
}

static struct error *settings_check(const struct report_settings *settings)
{
	const char *shape = shape_options[settings->shape];
	bool folded = settings->format == FORMAT_FOLDED;

	if (folded && shape)
		return error_remedy(error_usage("--format folded does not go with %s", shape),
				    "Folded stacks are the whole tree. Give one at a time.");
	if (folded && settings->limit && settings->limit != ALL_ROWS)
		return error_remedy(error_usage("--format folded does not go with --limit"),
				    "Folded stacks have every sample. Narrow them with a filter.");
	if (settings->weights && !folded)
		return error_usage("--weights is only for --format folded");
	if (settings->by_total && (folded || !profile_by_is_code((enum profile_by)settings->by)))
		return error_usage("--sort total is only for tables by function, line or module");
	if (settings->function && settings->by != PROFILE_BY_FUNCTION &&
	    settings->by != PROFILE_BY_LINE)
		return error_remedy(error_usage("%s does not go with --by %s", shape,
						profile_by_words[settings->by]),
				    "Its rows are functions or lines. Narrow them with a filter.");
	if (settings->insights)
		return insight_check(settings);
	return settings->bandwidth ? bandwidth_check(settings) : NULL;
}

struct error *report_options_parse(struct report_settings *settings, int argc, char **argv,
				   struct operands *operands)
{
	struct error *error = options_parse(&command, argc, argv, settings, operands);

	if (error || operands->helped)
		return error;
	if (settings->topic > SHEET_ROWS)
		settings->insights |= INSIGHT_BIT(INSIGHT_MEMORY);
	if (!settings->inlined_is_given)
		settings->inlined = settings->shape != SHAPE_FLAT ||
				    settings->format == FORMAT_FOLDED ||
				    settings->by == PROFILE_BY_LINE;
	if (settings->bandwidth && operands->count > 1)
		return error_remedy(
			error_usage("--bandwidth is for one trace"),
			"Each has the traffic of its own machine. Report them in turn.");
	return settings_check(settings);
}

bool report_view_is_open(const struct report_settings *settings)
{
	return settings->format == FORMAT_TEXT && settings->shape == SHAPE_FLAT &&
	       settings->topic == SHEET_ANY && !settings->sort_is_given && !settings->event &&
	       !settings->insights && !settings->waits && !settings->bandwidth;
}

const char *report_stack_option(const struct report_settings *settings)
{
	if (settings->format == FORMAT_FOLDED)
		return "--format folded";
	if (settings->shape != SHAPE_FLAT)
		return shape_options[settings->shape];
	return settings->by_total ? "--sort total" : NULL;
}
