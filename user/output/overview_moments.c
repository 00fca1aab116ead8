// SPDX-License-Identifier: MIT
/* What happened when: marks, pauses and suspends, in seconds after the start as --time has them. */
#include "output/overview_view.h"

#include "output/plain.h"

/* In the text of a report. */
#define MOMENTS_SHOWN 10

enum {
	SHOWN_AT,
	FIELD_KIND,
	FIELD_TIME,
	FIELD_LENGTH,
	FIELD_TEXT,
};

static void moments_tabulate(struct table *table, const struct overview *overview, size_t limit)
{
	static const char *const kinds[] = {
		[MOMENT_MARK] = "mark",
		[MOMENT_PAUSE] = "pause",
		[MOMENT_SUSPEND] = "suspend",
	};
	static const struct column columns[] = {
		[SHOWN_AT] = { NULL, "At", COLUMN_FIGURE },
		[FIELD_KIND] = { "kind", "What", COLUMN_TEXT },
		[FIELD_TIME] = { "time_ns", NULL, COLUMN_COUNT },
		[FIELD_LENGTH] = { "duration_ns", "For", COLUMN_DURATION },
		[FIELD_TEXT] = { "text", "Text", COLUMN_TEXT },
	};
	uint64_t start_ns = overview->session.start_ns;

	table_init(table, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < MIN(overview->moments.count, limit); i++) {
		const struct moment *moment = &overview->moments.items[i];
		uint64_t after_ns = MAX(moment->time_ns, start_ns) - start_ns;
		struct cell *cells = table_add_row(table);

		cells[FIELD_KIND] = cell_text(kinds[moment->kind]);
		cells[FIELD_LENGTH] = cell_measured(moment->length_ns);
		cells[FIELD_TEXT] = cell_text(moment->text);
		if (!overview->has_session)
			continue;
		cells[FIELD_TIME] = cell_number(after_ns);
		cells[SHOWN_AT] =
			table_keep(table, xasprintf("%.3f s", (double)after_ns / NS_PER_S));
	}
}

void overview_print_moments(FILE *out, const struct overview *overview, bool whole)
{
	CLEANUP(table_free) struct table table = { 0 };
	uint64_t rest;

	moments_tabulate(&table, overview, whole ? SIZE_MAX : MOMENTS_SHOWN);
	if (!table_rows(&table))
		return;
	fputc('\n', out);
	plain_print_heading(out, "Marks and gaps");
	plain_print_table(out, &table);
	rest = overview->nr_moments - table_rows(&table);
	if (rest)
		plain_print_line(out, "  ... and %s more.%s", text_count(rest).text,
				 whole ? "" : " sep info shows them.");
}

void overview_print_json_moments(struct json_printer *printer, const struct overview *overview)
{
	CLEANUP(table_free) struct table table = { 0 };

	moments_tabulate(&table, overview, SIZE_MAX);
	json_print_cell(printer, "suspended_ns", COLUMN_COUNT,
			cell_measured(overview->suspended_ns));
	json_print_tables(printer, "moments", &table, 1);
	json_print_cell(printer, "omitted_moments", COLUMN_COUNT,
			cell_number(overview->nr_moments - table_rows(&table)));
}
