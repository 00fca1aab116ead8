// SPDX-License-Identifier: MIT
#include "output/json.h"

#include <jansson.h>

#include "util/text.h"

/* Only ASCII, so that no name can carry a control character to a terminal. */
#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9))

static void *memory_get(size_t size)
{
	return xreallocarray(NULL, size, 1);
}

static json_t *percent_convert(double percent)
{
	struct short_text rounded;

	snprintf(rounded.text, sizeof(rounded.text), "%.6g", percent);
	return json_real(strtod(rounded.text, NULL));
}

static json_t *cell_convert(const struct cell *cell, enum column_type type)
{
	CLEANUP_FREE char *text = NULL;

	if (!cell->present)
		return json_null();
	switch (type) {
	case COLUMN_TEXT:
	case COLUMN_FIGURE:
		text = text_utf8(cell->text);
		return json_string(text);
	case COLUMN_PERCENT:
	case COLUMN_BAR:
		return percent_convert(cell->real);
	case COLUMN_REAL:
		return cell_is_whole(cell) ? json_integer((json_int_t)cell->real) :
					     json_real(cell->real);
	case COLUMN_FLAG:
		return json_boolean(cell->number);
	default:
		return cell->number > INT64_MAX ? json_real((double)cell->number) :
						  json_integer((json_int_t)cell->number);
	}
}

static void member_begin(struct json_printer *printer, const char *key)
{
	/* Jansson would leave a value out if it had no memory for it. */
	json_set_alloc_funcs(memory_get, free);
	fprintf(printer->out, "%s\n  \"%s\": ", printer->begun ? "," : "{", key);
	printer->begun = true;
}

/* A failure stays in the stream's error flag. */
static void value_print(FILE *out, json_t *value)
{
	json_dumpf(value, out, DUMP_FLAGS);
	json_decref(value);
}

void json_print_cell(struct json_printer *printer, const char *key, enum column_type type,
		     struct cell cell)
{
	member_begin(printer, key);
	value_print(printer->out, cell_convert(&cell, type));
}

static json_t *row_convert(const struct table *table, const struct cell *cells)
{
	json_t *object = json_object();

	for (size_t i = 0; i < table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];

		if (column->key)
			json_object_set_new(object, column->key,
					    cell_convert(&cells[i], column->type));
	}
	return object;
}

void json_print_tables(struct json_printer *printer, const char *key, const struct table *tables,
		       size_t count)
{
	bool empty = true;

	member_begin(printer, key);
	for (const struct table *table = tables; count; table++, count--) {
		for (size_t row = 0; row < table_rows(table) && !ferror(printer->out); row++) {
			fputs(empty ? "[\n    " : ",\n    ", printer->out);
			value_print(printer->out, row_convert(table, table_row(table, row)));
			empty = false;
		}
	}
	fputs(empty ? "[]" : "\n  ]", printer->out);
}

void json_print_stream(struct json_printer *printer, const char *key, const struct table *table,
		       bool is_last)
{
	if (!printer->streaming) {
		member_begin(printer, key);
		fputs("[\n", printer->out);
	}
	for (size_t row = 0; row < table_rows(table); row++) {
		fputs("    ", printer->out);
		value_print(printer->out, row_convert(table, table_row(table, row)));
		fputs(is_last && row + 1 == table_rows(table) ? "\n" : ",\n", printer->out);
	}
	if (is_last)
		fputs("  ]", printer->out);
	printer->streaming = !is_last;
}

void json_print_finish(struct json_printer *printer)
{
	fputs("\n}\n", printer->out);
}
