// SPDX-License-Identifier: MIT
#include "cli/options.h"

#include <getopt.h>
#include <string.h>

#include "util/nearest.h"
#include "util/parse.h"

#define HELP_COLUMN 27

static const struct option_spec help_option = { 'h', "help", NULL, "Show this text" };

static size_t options_count(const struct command_spec *command)
{
	size_t count = 0;

	while (command->options && command->options[count].key)
		count++;
	return count;
}

/* The command's own options, then --help, then NULL. */
static const struct option_spec *option_at(const struct command_spec *command, size_t index)
{
	size_t count = options_count(command);

	if (index < count)
		return &command->options[index];
	return index == count ? &help_option : NULL;
}

static const struct option_spec *option_find(const struct command_spec *command, int key)
{
	const struct option_spec *option;

	for (size_t i = 0; (option = option_at(command, i)); i++)
		if (option->key == key)
			break;
	return option;
}

static void option_print(const struct option_spec *option)
{
	int column =
		option->key < OPTION_LONG_ONLY ? printf("  -%c, ", option->key) : printf("      ");

	column += printf("--%s", option->name);
	if (option->value)
		column += printf(" %s", option->value);
	if (column + 2 > HELP_COLUMN) {
		putchar('\n');
		column = 0;
	}
	for (const char *line = option->help; *line; column = 0) {
		int length = (int)strcspn(line, "\n");

		printf("%*s%.*s\n", HELP_COLUMN - column, "", length, line);
		line += length + (line[length] == '\n');
	}
}

static void paragraph_print(const char *text)
{
	if (text && *text)
		printf("\n%s%s", text, text[strlen(text) - 1] == '\n' ? "" : "\n");
}

static void help_print(const struct command_spec *command)
{
	const struct option_spec *option;

	printf("Usage: sep %s %s\n", command->name, command->usage);
	paragraph_print(command->about);
	printf("\nOptions:\n");
	for (size_t i = 0; (option = option_at(command, i)); i++)
		if (option->help)
			option_print(option);
	paragraph_print(command->notes);
}

static struct error *unknown_long_option(const struct command_spec *command, const char *word)
{
	CLEANUP_FREE char *name = xasprintf("%.*s", (int)strcspn(word + 2, "="), word + 2);
	struct error *error = error_usage("%s has no option --%s", command->name, name);
	const struct option_spec *option;
	struct nearest nearest = { .word = name };

	for (size_t i = 0; (option = option_at(command, i)); i++)
		nearest_offer(&nearest, option->name);
	return nearest.best ? error_remedy(error, "Did you mean --%s?", nearest.best) : error;
}

/* What getopt_long() meant by ':' or '?'. word is the last argument that it finished. */
static struct error *option_refused(const struct command_spec *command, int key, const char *word)
{
	const struct option_spec *option = option_find(command, optopt);

	if (!optopt)
		return unknown_long_option(command, word);
	if (!option)
		return error_usage("%s has no option -%c", command->name, optopt);
	if (key != ':')
		return error_usage("--%s takes no value", option->name);
	if (word[1] == '-')
		return error_usage("--%s needs a value: %s", option->name, option->value);
	return error_usage("-%c needs a value: %s", optopt, option->value);
}

static void tables_fill(const struct command_spec *command, char *letters, struct option *names)
{
	const struct option_spec *option;

	letters = stpcpy(letters, command->runs_command ? "+:" : ":");
	for (size_t i = 0; (option = option_at(command, i)); i++) {
		names[i].name = option->name;
		names[i].has_arg = option->value ? required_argument : no_argument;
		names[i].val = option->key;
		if (option->key >= OPTION_LONG_ONLY)
			continue;
		*letters++ = (char)option->key;
		if (option->value)
			*letters++ = ':';
	}
}

static struct error *options_walk(const struct command_spec *command, int argc, char **argv,
				  void *settings, struct operands *operands)
{
	size_t room = options_count(command) + 2;
	CLEANUP_FREE struct option *names = xcalloc(room, sizeof(*names));
	CLEANUP_FREE char *letters = xcalloc(room, 2);
	int key;

	tables_fill(command, letters, names);
	optind = 0;
	while ((key = getopt_long(argc, argv, letters, names, NULL)) != -1) {
		struct error *error;

		if (key == help_option.key) {
			help_print(command);
			operands->helped = true;
			return NULL;
		}
		if (key == '?' || key == ':')
			return option_refused(command, key, argv[optind - 1]);
		error = command->apply(settings, key, optarg);
		if (error)
			return error;
	}
	operands->count = argc - optind;
	operands->words = argv + optind;
	if (!command->runs_command && operands->count > command->max_operands)
		return error_usage("%s did not expect the argument '%s'", command->name,
				   operands->words[command->max_operands]);
	return NULL;
}

struct error *options_parse(const struct command_spec *command, int argc, char **argv,
			    void *settings, struct operands *operands)
{
	struct error *error;

	*operands = (struct operands){ .words = argv + argc };
	error = options_walk(command, argc, argv, settings, operands);
	if (error && error->status == STATUS_USAGE && !error->remedy)
		error_remedy(error, "See 'sep help %s'.", command->name);
	return error;
}

struct error *options_choose(const char *option, const char *word, const char *const *choices,
			     int *index)
{
	CLEANUP_FREE char *list = xstrdup("");

	for (int i = 0; choices[i]; i++) {
		CLEANUP_FREE char *before = list;
		const char *joint = choices[i + 1] ? ", " : " or ";

		list = xasprintf("%s%s%s", before, i ? joint : "", choices[i]);
		if (!strcasecmp(word, choices[i])) {
			*index = i;
			return NULL;
		}
	}
	return error_remedy(error_usage("%s cannot be '%s'", option, word), "Choose %s.", list);
}

struct error *options_choose_backend(const char *text, enum backend_choice *choice)
{
	static const char *const names[] = {
		[BACKEND_AUTO] = "auto",
		[BACKEND_DRIVER] = "driver",
		[BACKEND_PERF] = "perf",
		NULL,
	};
	int index = BACKEND_AUTO;
	struct error *error = options_choose("--backend", text, names, &index);

	*choice = (enum backend_choice)index;
	return error;
}

struct error *options_parse_limit(const char *text, uint64_t *limit)
{
	struct error *error = NULL;

	*limit = 0;
	if (strcasecmp(text, "all") != 0)
		error = parse_count("--limit", text, 0, UINT64_MAX, limit);
	*limit = *limit ?: UINT64_MAX;
	return error;
}

struct error *options_parse_interval(const char *text, uint64_t *interval_ns)
{
	bool is_bare = strpbrk(text, "0123456789") && !text[strspn(text, "0123456789.,_ \t\r\n")];
	CLEANUP_FREE char *whole = xasprintf("%s%s", text, is_bare ? "ms" : "");

	return parse_duration("-I", whole, NS_PER_MS, DURATION_MAX_NS, interval_ns);
}

struct error *options_parse_duration(const char *text, uint64_t *duration_ns)
{
	return parse_duration("-d", text, NS_PER_MS, DURATION_MAX_NS, duration_ns);
}

struct error *options_parse_delay(const char *text, uint64_t *delay_ns)
{
	return parse_duration("-D", text, 0, DURATION_MAX_NS, delay_ns);
}

struct error *options_settle_scope(bool *system_wide, const struct targets *targets,
				   const struct cpus *cpus, char *const *command)
{
	if (*system_wide && targets->pids.count)
		return error_remedy(error_usage("-a and -p cannot be used together"),
				    "Give -a for the whole machine, or -p for some processes.");
	if (!targets->pids.count && (!command || cpus_count(cpus)))
		*system_wide = true;
	return NULL;
}
