// SPDX-License-Identifier: MIT
/* sep list: the events that have names, and which of them this machine can count. */
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "events/catalog.h"
#include "events/machine.h"
#include "output/csv.h"
#include "output/json.h"
#include "output/plain.h"

enum {
	NAME,
	KIND,
	CODE,
	COUNTABLE,
	BACKENDS,
	NOTE,
	DESCRIPTION
};

static const struct column columns[] = {
	[NAME] = { "name", NULL, COLUMN_TEXT },
	[KIND] = { "kind", NULL, COLUMN_TEXT },
	[CODE] = { "code", NULL, COLUMN_TEXT },
	[COUNTABLE] = { "countable", NULL, COLUMN_FLAG },
	[BACKENDS] = { "backends", NULL, COLUMN_TEXT },
	[NOTE] = { "note", NULL, COLUMN_TEXT },
	[DESCRIPTION] = { "description", NULL, COLUMN_TEXT },
};

struct listing {
	struct cpu_model cpu;
	struct event_machine machine;
	struct table table;
};

static bool has_pmu(const struct listing *listing)
{
	return listing->machine.perf_has_pmu || listing->machine.driver_has_pmu;
}

static void row_add(struct listing *listing, const struct catalog_entry *entry)
{
	CLEANUP(event_list_free) struct event_list events = { 0 };
	struct error *error = event_list_parse_for(&events, entry->name, &listing->cpu);
	struct cell *row = table_add_row(&listing->table);
	const struct event *event = events.items;

	row[NAME] = cell_text(entry->name);
	row[KIND] = cell_text(entry->kind == CATALOG_GENERIC ? "generic" : "vendor");
	row[DESCRIPTION] = cell_text(entry->description);
	if (error) {
		row[NOTE] = table_keep(&listing->table, TAKE(error->cause));
		error_destroy(error);
	} else {
		row[BACKENDS] = cell_text(event_machine_backends(&listing->machine, event));
		row[NOTE] = cell_text(row[BACKENDS].present ? event->perf_only : "needs a PMU");
		if (event->code)
			row[CODE] =
				table_keep(&listing->table, xasprintf("r%04" PRIx64, event->code));
	}
	row[COUNTABLE] = cell_number(row[BACKENDS].present);
}

static bool entry_matches(const struct catalog_entry *entry, const char *pattern)
{
	CLEANUP_FREE char *dotted = xstrdup(pattern);

	for (char *colon = dotted; (colon = strchr(colon, ':'));)
		*colon = '.';
	if (strpbrk(pattern, "*?["))
		return !fnmatch(dotted, entry->name, FNM_CASEFOLD);
	return strcasestr(entry->name, dotted) || strcasestr(entry->description, pattern);
}

static void description_print(const char *text)
{
	const size_t width = 74;

	while (*(text += strspn(text, " "))) {
		const char *blank = strlen(text) > width ? memrchr(text, ' ', width + 1) : NULL;
		size_t length = blank ? (size_t)(blank - text) : strlen(text);

		plain_print_line(stdout, "      %.*s", (int)length, text);
		text += length;
	}
}

static void text_print(const struct listing *listing)
{
	const char *kind = "";

	for (size_t i = 0; i < table_rows(&listing->table); i++) {
		const struct cell *row = table_row(&listing->table, i);

		if (strcmp(kind, row[KIND].text) != 0) {
			if (i)
				putchar('\n');
			kind = row[KIND].text;
			plain_print_heading(stdout, "%s events",
					    *kind == 'g' ? "Generic" : "Vendor");
		}
		plain_print_line(stdout, "  %-48s [%s%s%s]", row[NAME].text,
				 row[BACKENDS].present ? row[BACKENDS].text : "not here",
				 row[NOTE].present ? ": " : "",
				 row[NOTE].present ? row[NOTE].text : "");
		description_print(row[DESCRIPTION].text);
	}
	if (!has_pmu(listing))
		puts("\nThis machine has no PMU, so it counts only cpu-clock and task-clock.\n"
		     "'sep record' samples cpu-clock in place of cycles.");
}

static void json_print(const struct listing *listing)
{
	struct json_printer printer = { .out = stdout };

	json_print_cell(&printer, "pmu", COLUMN_FLAG, cell_number(has_pmu(listing)));
	json_print_cell(&printer, "driver", COLUMN_FLAG, cell_number(listing->machine.has_driver));
	json_print_tables(&printer, "events", &listing->table, 1);
	json_print_finish(&printer);
}

static void csv_print(const struct listing *listing)
{
	csv_print_keys(stdout, &listing->table);
	csv_print_rows(stdout, &listing->table);
}

static const char *const format_words[] = { "text", "json", "csv", NULL };
static void (*const format_printers[])(const struct listing *) = { text_print, json_print,
								   csv_print };

static struct error *option_apply(void *format, int key, const char *value)
{
	(void)key;
	return options_choose("--format", value, format_words, format);
}

static const struct option_spec options[] = {
	{ 'f', "format", "FORMAT", "text (the default), json or csv" },
	{ 0 },
};

static const struct command_spec command = {
	.name = "list",
	.usage = "[OPTIONS] [PATTERN]",
	.about =
		"Show the events that 'sep record -e' takes, and which back ends can count them here.\n"
		"PATTERN is a part of a name or description, or a glob for whole names.",
	.notes =
		"Add :u or :k to an event for user or kernel mode only, and /period=N/ or /freq=N/\n"
		"for a rate of its own. Raw codes are like r01c2 or cpu/event=0xc2,umask=1/.",
	.options = options,
	.max_operands = 1,
	.apply = option_apply,
};

int command_list(int argc, char **argv)
{
	CLEANUP_CATALOG struct catalog catalog = { 0 };
	struct listing listing = { .cpu = cpu_model_detect() };
	struct operands operands;
	int format = 0;
	struct error *error = options_parse(&command, argc, argv, &format, &operands);

	if (error || operands.helped)
		return error_report(error);
	catalog = catalog_load(&listing.cpu);
	listing.machine = event_machine_detect();
	table_init(&listing.table, columns, ARRAY_SIZE(columns));
	vec_for_each(entry, &catalog)
		if (!operands.count || entry_matches(entry, operands.words[0]))
			row_add(&listing, entry);
	if (table_rows(&listing.table))
		format_printers[format](&listing);
	else
		error = error_remedy(error_create("no event matches '%s'", operands.words[0]),
				     "Try a shorter pattern, or none.");
	table_free(&listing.table);
	return error_report(error);
}
