// SPDX-License-Identifier: MIT
#include "output/csv.h"

#include <inttypes.h>
#include <string.h>

#include "util/text.h"

static void text_print(FILE *out, const char *raw)
{
	CLEANUP_FREE char *text = text_printable(raw);
	char first = text[strspn(text, " ")];
	/* Some spreadsheets split at semicolons, and would start a cell after one. */
	bool quoted = strpbrk(text, ",;\"");

	if (quoted)
		fputc('"', out);
	if (first && strchr("=+-@", first))
		fputc('\'', out);
	for (const char *at = text; *at; at++) {
		if (*at == '"')
			fputc('"', out);
		fputc(*at, out);
	}
	if (quoted)
		fputc('"', out);
}

static void cell_print(FILE *out, const struct cell *cell, enum column_type type)
{
	if (!cell->present)
		return;
	if (type == COLUMN_TEXT || type == COLUMN_FIGURE)
		text_print(out, cell->text);
	else if (type == COLUMN_PERCENT || type == COLUMN_BAR)
		fprintf(out, "%.6g", cell->real);
	else if (type == COLUMN_REAL)
		fprintf(out, cell_is_whole(cell) ? "%.0f" : "%.9g", cell->real);
	else if (type == COLUMN_FLAG)
		fputs(cell->number ? "true" : "false", out);
	else
		fprintf(out, "%" PRIu64, cell->number);
}

/* Prints the keys if cells is NULL. */
static void line_print(FILE *out, const struct table *table, const struct cell *cells)
{
	const char *separator = "";

	for (size_t i = 0; i < table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];

		if (!column->key)
			continue;
		fputs(separator, out);
		separator = ",";
		if (cells)
			cell_print(out, &cells[i], column->type);
		else
			text_print(out, column->key);
	}
	fputc('\n', out);
}

void csv_print_keys(FILE *out, const struct table *table)
{
	line_print(out, table, NULL);
}

void csv_print_rows(FILE *out, const struct table *table)
{
	for (size_t row = 0; row < table_rows(table) && !ferror(out); row++)
		line_print(out, table, table_row(table, row));
}
