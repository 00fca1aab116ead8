// SPDX-License-Identifier: MIT
/* sep -start and the other flags of Intel's SEP, as the options of record, stat and list. */
#include <string.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "compat/banner.h"
#include "compat/branch_text.h"
#include "compat/event_text.h"
#include "compat/requests.h"
#include "util/nearest.h"
#include "util/parse.h"

#define SEE_PAGE "docs/from-sep.md lists the flags that sep takes."

enum flag {
	/* One of these says what to do. */
	FLAG_START,
	FLAG_STOP,
	FLAG_PAUSE,
	FLAG_RESUME,
	FLAG_LIST,
	FLAG_VERSION,
	/* These go with -start. */
	FLAG_COUNT,
	FLAG_PAUSED,
	/* And have a value. */
	FLAG_DURATION,
	FLAG_DELAY,
	FLAG_OUT,
	FLAG_EVENTS,
	FLAG_APP,
	FLAG_ARGS,
	FLAG_LBR,
	FLAG_SCRIPT,
	FLAGS,
};

static const struct {
	const char *name;
	enum flag flag;
} flag_names[] = {
	{ "-start", FLAG_START },
	{ "-stop", FLAG_STOP },
	{ "-pause", FLAG_PAUSE },
	{ "-resume", FLAG_RESUME },
	{ "-el", FLAG_LIST },
	{ "-event-list", FLAG_LIST },
	{ "-version", FLAG_VERSION },
	{ "-count", FLAG_COUNT },
	{ "-sp", FLAG_PAUSED },
	{ "-start-paused", FLAG_PAUSED },
	{ "-d", FLAG_DURATION },
	{ "-duration", FLAG_DURATION },
	{ "-sd", FLAG_DELAY },
	{ "-sampling-delay", FLAG_DELAY },
	{ "-out", FLAG_OUT },
	{ "-ec", FLAG_EVENTS },
	{ "-event-config", FLAG_EVENTS },
	{ "-app", FLAG_APP },
	{ "-args", FLAG_ARGS },
	{ "-lbr", FLAG_LBR },
	{ "-perf-script", FLAG_SCRIPT },
};

struct flags {
	const char *given[FLAGS]; /* as typed, or NULL */
	const char *values[FLAGS];
	enum flag action; /* FLAGS until there is one */
	struct words events;
	bool has_lbr; /* one of them asks for branch records */
};

static struct error *flag_find(const char *word, enum flag *flag)
{
	struct nearest nearest = { .word = word };
	struct error *error;

	for (size_t i = 0; i < ARRAY_SIZE(flag_names); i++) {
		*flag = flag_names[i].flag;
		if (!strcasecmp(word, flag_names[i].name))
			return NULL;
		if (strlen(word) > strlen("-xyz"))
			nearest_offer(&nearest, flag_names[i].name);
	}
	if (*word != '-')
		return error_remedy(
			error_usage("'%s' follows no flag that takes it", word),
			"Give the program with -app, and its arguments in one pair of quotes with -args.");
	error = error_usage("the flag %s is not supported", word);
	return nearest.best ? error_remedy(error, "Did you mean %s?", nearest.best) :
			      error_remedy(error, SEE_PAGE);
}

/* Reads the flag at *words and its value, and moves past them. */
static struct error *flag_take(struct flags *flags, char ***words)
{
	const char *word = *(*words)++;
	enum flag flag = FLAGS;
	struct error *error = flag_find(word, &flag);
	size_t taken = 0;

	if (error)
		return error;
	if (flag <= FLAG_VERSION && flags->action != FLAGS && flags->action != flag)
		return error_remedy(error_usage("%s and %s cannot be used together",
						flags->given[flags->action], word),
				    "Give them in two commands.");
	if (flag >= FLAG_DURATION && flag != FLAG_EVENTS && flags->given[flag])
		return error_remedy(error_usage("%s is given twice", word), "Leave one out.");
	flags->given[flag] = word;
	if (flag <= FLAG_VERSION)
		flags->action = flag;
	if (flag < FLAG_DURATION)
		return NULL;
	if (!**words || (!***words && flag != FLAG_ARGS))
		return error_remedy(error_usage("%s needs a value", word), SEE_PAGE);
	flags->values[flag] = *(*words)++;
	if (flag == FLAG_EVENTS)
		error = event_text_translate_sampled(&flags->events, flags->values[flag], *words,
						     &taken, &flags->has_lbr);
	*words += taken;
	return error;
}

static struct error *flags_check(const struct flags *flags)
{
	for (enum flag flag = FLAG_COUNT; flag < FLAGS; flag++)
		if (flags->given[flag] && flags->action != FLAG_START)
			return error_remedy(
				error_usage("%s goes only with -start", flags->given[flag]),
				flags->action == FLAGS ? "Add -start." : "Leave it out.");
	if (flags->given[FLAG_ARGS] && !flags->given[FLAG_APP])
		return error_remedy(error_usage("-args needs a program"), "Name it with -app.");
	if (flags->given[FLAG_COUNT] && flags->given[FLAG_PAUSED])
		return error_remedy(
			error_usage("%s is not supported with -count", flags->given[FLAG_PAUSED]),
			"Start it when the count is to begin, or give a delay with -sd.");
	if (flags->given[FLAG_COUNT] &&
	    (flags->has_lbr || flags->given[FLAG_LBR] || flags->given[FLAG_SCRIPT]))
		return error_remedy(error_usage("-count has no samples, and so no branch records"),
				    "Leave out -count, or else -lbr, :lbr and -perf-script.");
	return NULL;
}

/* For both flags, 0 is no time at all. */
static struct error *time_translate(struct words *line, const struct flags *flags, enum flag flag,
				    const char *option)
{
	uint64_t ns = 0;
	struct error *error = flags->given[flag] ?
				      parse_duration(flags->given[flag], flags->values[flag], 0,
						     DURATION_MAX_NS, &ns) :
				      NULL;

	if (ns)
		words_add(line, "%s=%lluns", option, (unsigned long long)MAX(ns, NS_PER_MS));
	return error;
}

/* NAME has no fields, and gets our extension in place of Intel's. */
static void trace_name_translate(struct words *line, const char *name)
{
	CLEANUP_FREE char *escaped = xcalloc(strlen(name) + 1, 2);
	const char *dot = strrchr(name, '.') ?: "";
	bool is_intels = !strcasecmp(dot, ".tb6") || !strcasecmp(dot, ".tb7");
	size_t length = strlen(name) - (is_intels ? strlen(dot) : 0);

	for (size_t from = 0, to = 0; from < length; from++) {
		escaped[to++] = name[from];
		if (name[from] == '%')
			escaped[to++] = '%';
	}
	words_add(line, "--output=%s%s", escaped, strcasecmp(dot, ".tb") ? ".tb" : "");
	if (is_intels)
		notice("the trace will be %.*s.tb, since its format is not Intel's.", (int)length,
		       name);
}

/* NAME.perf.data.script, for a trace that is called NAME with or without an extension. */
static void script_name_translate(struct words *line, const char *name)
{
	const char *dot = strrchr(name, '.') ?: "";
	bool is_traces =
		!strcasecmp(dot, ".tb") || !strcasecmp(dot, ".tb6") || !strcasecmp(dot, ".tb7");

	words_add(line, "--perf-script=%.*s.perf.data.script",
		  (int)(strlen(name) - (is_traces ? strlen(dot) : 0)), name);
}

static struct error *branches_translate(struct words *line, const struct flags *flags)
{
	const char *mode = flags->values[FLAG_LBR] ?: flags->has_lbr ? "no_filter" : NULL;
	bool is_call_stack = false;
	struct error *error = mode ? lbr_text_translate(line, mode, &is_call_stack) : NULL;

	if (error || !flags->given[FLAG_SCRIPT])
		return error;
	if (!mode || is_call_stack)
		return error_remedy(error_usage("-perf-script needs the records of all branches"),
				    "Give -lbr no_filter:usr.");
	script_name_translate(line, flags->values[FLAG_OUT] ?: "sep");
	return script_fields_translate(line, flags->values[FLAG_SCRIPT]);
}

static struct error *start_translate(struct words *line, const struct flags *flags)
{
	const char *out = flags->values[FLAG_OUT];
	struct error *error;

	words_add(line, "%s", flags->given[FLAG_COUNT] ? "stat" : "record");
	words_add(line, "--all-cpus");
	words_add_all(line, flags->events.items, flags->events.count);
	error = time_translate(line, flags, FLAG_DURATION, "--duration") ?:
			time_translate(line, flags, FLAG_DELAY, "--delay");
	error = error ?: branches_translate(line, flags);
	if (flags->given[FLAG_PAUSED])
		words_add(line, "--paused");
	if (!error && out && !flags->given[FLAG_COUNT])
		trace_name_translate(line, out);
	else if (out || flags->given[FLAG_COUNT])
		words_add(line, "--output=%s", out ?: "-");
	if (error || !flags->given[FLAG_APP])
		return error;
	words_add(line, "--");
	words_add(line, "%s", flags->values[FLAG_APP]);
	return words_split(line, "-args", flags->values[FLAG_ARGS] ?: "");
}

static int flags_run(const struct flags *flags)
{
	static const enum control_verb verbs[] = { [FLAG_STOP] = CONTROL_STOP,
						   [FLAG_PAUSE] = CONTROL_PAUSE,
						   [FLAG_RESUME] = CONTROL_RESUME };
	CLEANUP_WORDS struct words line = { 0 };
	struct error *error;

	switch (flags->action) {
	case FLAG_START:
		error = start_translate(&line, flags);
		if (error)
			return error_report(error);
		if (flags->given[FLAG_COUNT])
			return command_stat_for(CONTROL_BY_COUNT, (int)line.count, line.items);
		return command_record_for(CONTROL_BY_START, (int)line.count, line.items);
	case FLAG_STOP:
	case FLAG_PAUSE:
	case FLAG_RESUME:
		return error_report(requests_send(1U << CONTROL_BY_START | 1U << CONTROL_BY_COUNT,
						  "sep -start", verbs[flags->action]));
	case FLAG_LIST:
		words_add(&line, "list");
		return command_list((int)line.count, line.items);
	default:
		banner_print_versions("sep");
		return STATUS_OK;
	}
}

int command_flags(int argc, char **argv)
{
	struct flags flags = { .action = FLAGS };
	struct error *error = NULL;
	int status;

	for (char **words = argv; !error && words < argv + argc && *words;)
		error = flag_take(&flags, &words);
	error = error ?: flags_check(&flags);
	status = error ? error_report(error) : flags_run(&flags);
	words_free(&flags.events);
	return status;
}
