// SPDX-License-Identifier: MIT
/* emon: the flags of Intel's EMON, as the options of stat. */
#include <ctype.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "compat/banner.h"
#include "compat/event_text.h"
#include "compat/requests.h"
#include "util/parse.h"

#define SEE_HELP "'emon -h' lists the flags that it takes."
#define DEFAULT_INTERVAL_NS NS_PER_S

struct emon {
	struct words events, program, file;
	char *output;
	uint64_t interval_ns, delay_ns, loops;
	bool has_interval, has_loops, has_settings;
	bool help, stop, versions, map;
};

static const char help[] =
	"Usage: emon -C \"EVENT,EVENT\" [FLAGS] [PROGRAM [ARGUMENT...]]\n\n"
	"Counts events on the whole machine. Each row has tabs between an event, the time in\n"
	"clock ticks, and a count for each CPU or uncore unit. 'sep emon' is the same.\n\n"
	"Flags:\n"
	"  -C EVENTS    what to count; see 'sep list'\n"
	"  -t SECONDS   the interval (default: while PROGRAM runs, or else 1)\n"
	"  -l N         stop after N intervals; 0 for never (default: 1 without PROGRAM)\n"
	"  -s SECONDS   begin to count after this long\n"
	"  -f FILE      write the rows here\n"
	"  -i FILE      read more flags from this file\n"
	"  -stop        stop your emon from another shell\n"
	"  -v           show the versions\n"
	"  -M           show each CPU's socket, core and thread\n";

static bool *switch_find(struct emon *emon, const char *word)
{
	if (!strcmp(word, "-h") || !strcmp(word, "-help") || !strcmp(word, "--help") ||
	    !strcmp(word, "-?"))
		return &emon->help;
	if (!strcasecmp(word, "-stop"))
		return &emon->stop;
	if (!strcmp(word, "-v"))
		return &emon->versions;
	return strcmp(word, "-M") ? NULL : &emon->map;
}

/* A number may follow its letter at once, as may a list in parentheses. */
static bool takes_value(const char *word)
{
	if (!word[1] || !strchr("Ctlsfi", word[1]))
		return false;
	if (word[1] == 'C')
		return !word[2] || word[2] == '(';
	return !word[2] ||
	       (strchr("tls", word[1]) && (isdigit((unsigned char)word[2]) || word[2] == '.'));
}

static struct error *file_take(struct emon *emon, const char *path)
{
	if (emon->file.count)
		return error_remedy(error_usage("-i is given twice"),
				    "Put all the flags in one file.");
	return words_read(&emon->file, path);
}

static struct error *value_apply(struct emon *emon, char letter, const char *value, char ***rest)
{
	struct error *error;
	size_t taken = 0;

	emon->has_settings |= letter != 'i';
	switch (letter) {
	case 'C':
		error = event_text_translate(&emon->events, value, *rest, &taken);
		*rest += taken;
		return error;
	case 't':
		emon->has_interval = true;
		error = parse_duration("-t", value, 0, DURATION_MAX_NS, &emon->interval_ns);
		if (!error && emon->interval_ns)
			error = parse_duration("-t", value, NS_PER_MS, DURATION_MAX_NS,
					       &emon->interval_ns);
		return error;
	case 'l':
		emon->has_loops = true;
		return parse_count("-l", value, 0, INT64_MAX, &emon->loops);
	case 's':
		return parse_duration("-s", value, 0, DURATION_MAX_NS, &emon->delay_ns);
	case 'f':
		free(emon->output);
		emon->output = xstrdup(value);
		return NULL;
	default:
		return file_take(emon, value);
	}
}

/* Reads the flag at *words and its value, or else the program, and moves past them. */
static struct error *word_take(struct emon *emon, char ***words)
{
	const char *word = *(*words)++, *value;
	bool *flag = switch_find(emon, word);

	if (flag) {
		*flag = true;
		return NULL;
	}
	if (*word != '-' || !strcmp(word, "--")) {
		if (emon->program.count)
			return error_remedy(
				error_usage(
					"there is a program in the option file, and another: %s",
					word),
				"Leave one out.");
		if (*word != '-')
			words_add(&emon->program, "%s", word);
		while (**words)
			words_add(&emon->program, "%s", *(*words)++);
		return NULL;
	}
	if (!takes_value(word))
		return error_remedy(error_usage("emon's flag %s is not supported", word), SEE_HELP);
	value = word[2] ? word + 2 : **words;
	if (!value || !*value)
		return error_remedy(error_usage("%s needs a value", word), SEE_HELP);
	*words += !word[2];
	return value_apply(emon, word[1], value, words);
}

/* A file's flags stand where its -i does. */
static struct error *words_take(struct emon *emon, char **words)
{
	struct error *error = NULL;
	bool has_read_file = false;

	while (!error && *words) {
		error = word_take(emon, &words);
		if (has_read_file || !emon->file.count)
			continue;
		has_read_file = true;
		for (char **inner = emon->file.items; !error && *inner;)
			error = word_take(emon, &inner);
	}
	return error;
}

static struct error *emon_check(const struct emon *emon)
{
	bool counts = emon->has_settings || emon->program.count;

	if (emon->stop && (counts || emon->versions || emon->map))
		return error_remedy(error_usage("-stop takes no other flag"), "Give it alone.");
	if (!emon->events.count && (counts || !(emon->stop || emon->versions || emon->map)))
		return error_remedy(error_usage("emon needs events to count"),
				    "Name them with -C \"EVENT,EVENT\".");
	if (emon->output && (emon->versions || emon->map))
		return error_remedy(error_usage("-f is not supported with -v or -M"),
				    "Run those on their own, and redirect them.");
	if (emon->has_interval && !emon->interval_ns && emon->has_loops && emon->loops != 1)
		return error_remedy(error_usage("-l needs an interval, and -t is 0"),
				    "Give -t a time, or leave -l out.");
	return NULL;
}

static int emon_count(const struct emon *emon)
{
	uint64_t interval_ns = emon->interval_ns,
		 loops = emon->has_loops ? emon->loops : !emon->program.count;
	CLEANUP_WORDS struct words line = { 0 };

	if (!emon->has_interval && (emon->has_loops || !emon->program.count))
		interval_ns = DEFAULT_INTERVAL_NS;
	words_add(&line, "stat");
	words_add(&line, "--all-cpus");
	words_add(&line, "--format=emon");
	words_add(&line, "--output=%s", emon->output ?: "-");
	words_add(&line, "--delay=%lluns", (unsigned long long)emon->delay_ns);
	words_add_all(&line, emon->events.items, emon->events.count);
	if (interval_ns)
		words_add(&line, "--interval-print=%lluns", (unsigned long long)interval_ns);
	if (interval_ns && loops)
		words_add(&line, "--interval-count=%llu", (unsigned long long)loops);
	words_add(&line, "--");
	words_add_all(&line, emon->program.items, emon->program.count);
	return command_stat_for(CONTROL_BY_EMON, (int)line.count, line.items);
}

static int emon_run(const struct emon *emon)
{
	struct error *error = emon->help ? NULL : emon_check(emon);

	if (emon->help)
		fputs(help, stdout);
	if (error || emon->help)
		return error_report(error);
	if (emon->stop)
		return error_report(requests_send(1U << CONTROL_BY_EMON, "emon", CONTROL_STOP));
	if (emon->versions)
		banner_print_versions("emon");
	if (emon->map)
		error = banner_print_cpus();
	fflush(stdout);
	return error || !emon->events.count ? error_report(error) : emon_count(emon);
}

int command_emon(int argc, char **argv)
{
	struct emon emon = { 0 };
	struct error *error = words_take(&emon, argv + MIN(argc, 1));
	int status = error ? error_report(error) : emon_run(&emon);

	words_free(&emon.events);
	words_free(&emon.program);
	words_free(&emon.file);
	free(emon.output);
	return status;
}
