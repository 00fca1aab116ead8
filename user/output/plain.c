// SPDX-License-Identifier: MIT
#include "output/plain.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <string.h>
#include <wchar.h>

#include "analyze/figures.h"

#define GUTTER 2
#define BAR_WIDTH 10
/* A longer cell pushes its own row aside rather than all of them. */
#define MAX_PADDED_WIDTH 60

static bool is_styled(FILE *out)
{
	const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");

	return isatty(fileno(out)) && terminal && strcmp(terminal, "dumb") != 0 &&
	       !(no_colour && *no_colour);
}

static bool user_reads_utf8(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *value = getenv(variables[i]);

		if (value && *value)
			return strcasestr(value, "utf-8") || strcasestr(value, "utf8");
	}
	return false;
}

static int text_width(const char *text)
{
	static locale_t utf8;
	size_t length = strlen(text);
	CLEANUP_FREE wchar_t *wide = xcalloc(length + 1, sizeof(*wide));
	locale_t before;
	int width = -1;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	before = uselocale(utf8);
	if (mbstowcs(wide, text, length + 1) != (size_t)-1)
		width = wcswidth(wide, length);
	uselocale(before);
	return width < 0 ? (int)length : width;
}

static char *bar_format(double percent)
{
	static const char *const blocks[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	long eighths = lround(MIN(percent, 100) / 100 * BAR_WIDTH * 8);
	char *bar = xcalloc(BAR_WIDTH + 1, strlen(blocks[8]));

	for (char *end = bar; eighths > 0; eighths -= 8)
		end = stpcpy(end, blocks[MIN(eighths, 8)]);
	return bar;
}

static char *cell_format(const struct cell *cell, enum column_type type)
{
	if (!cell->present)
		return xstrdup(type == COLUMN_BAR ? "" : "-");
	switch (type) {
	case COLUMN_TEXT:
	case COLUMN_FIGURE:
		return text_printable(cell->text);
	case COLUMN_COUNT:
		return xstrdup(text_count(cell->number).text);
	case COLUMN_DURATION:
		return xstrdup(text_duration(cell->number).text);
	case COLUMN_PERCENT:
		return xstrdup(text_percent(cell->real).text);
	case COLUMN_REAL:
		return xstrdup(text_real(cell->real).text);
	case COLUMN_BAR:
		return bar_format(cell->real);
	case COLUMN_FLAG:
		return xstrdup(cell->number ? "yes" : "no");
	default:
		return xasprintf("%" PRIu64, cell->number);
	}
}

/* Widens each column to fit. One that is not shown keeps a width of 0. */
static void widths_measure(int *widths, const struct table *table, bool bars)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];

		if (!column->title || (column->type == COLUMN_BAR && !bars))
			continue;
		widths[i] = MAX(MAX(text_width(column->title), 1), widths[i]);
		for (size_t row = 0; row < table_rows(table); row++) {
			CLEANUP_FREE char *text =
				cell_format(&table_row(table, row)[i], column->type);
			int width = text_width(text);

			if (width > widths[i] && width <= MAX_PADDED_WIDTH)
				widths[i] = width;
		}
	}
}

/* Prints the titles if cells is NULL. */
static void row_print(FILE *out, const struct table *table, const int *widths,
		      const struct cell *cells)
{
	int owed = 0; /* blanks, which wait so that no line ends in them */

	for (size_t i = 0; i < table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];
		bool left = column->type == COLUMN_TEXT || column->type == COLUMN_BAR;
		CLEANUP_FREE char *text = NULL;
		int padding;

		if (!widths[i])
			continue;
		text = cells ? cell_format(&cells[i], column->type) : text_printable(column->title);
		padding = widths[i] - text_width(text);
		padding = MAX(padding, 0);
		fprintf(out, "%*s%s", owed + GUTTER + (left ? 0 : padding), "", text);
		owed = left ? padding : 0;
	}
}

void plain_print_stream(FILE *out, const struct table *table, int *widths, bool titled)
{
	bool styled = is_styled(out);

	widths_measure(widths, table, styled && user_reads_utf8());
	if (titled) {
		fputs(styled ? "\033[2m" : "", out);
		row_print(out, table, widths, NULL);
		fputs(styled ? "\033[0m\n" : "\n", out);
	}
	for (size_t row = 0; row < table_rows(table) && !ferror(out); row++) {
		row_print(out, table, widths, table_row(table, row));
		fputc('\n', out);
	}
}

void plain_print_table(FILE *out, const struct table *table)
{
	CLEANUP_FREE int *widths = xcalloc(table->columns.count, sizeof(*widths));

	plain_print_stream(out, table, widths, true);
}

PRINTF_LIKE(3, 0)
static void line_print(FILE *out, bool bold, const char *format, va_list arguments)
{
	CLEANUP_FREE char *text = xvasprintf(format, arguments);
	CLEANUP_FREE char *printable = text_printable(text);

	fprintf(out, "%s%s%s\n", bold ? "\033[1m" : "", printable, bold ? "\033[0m" : "");
}

void plain_print_line(FILE *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	line_print(out, false, format, arguments);
	va_end(arguments);
}

void plain_print_heading(FILE *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	line_print(out, is_styled(out), format, arguments);
	va_end(arguments);
}
