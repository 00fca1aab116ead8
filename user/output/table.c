// SPDX-License-Identifier: MIT
#include "output/table.h"

#include <string.h>

void table_init(struct table *table, const struct column *columns, size_t count)
{
	*table = (struct table){ 0 };
	table_add_columns(table, columns, count);
}

void table_add_columns(struct table *table, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vec_push(&table->columns, columns[i]);
}

void table_free(struct table *table)
{
	vec_for_each(string, &table->strings)
		free(*string);
	vec_free(&table->strings);
	vec_free(&table->cells);
	vec_free(&table->columns);
}

static bool table_has_key(const struct table *table, const char *key)
{
	vec_for_each(column, &table->columns)
		if (column->key && !strcmp(column->key, key))
			return true;
	return false;
}

static bool column_is_shown(const struct column *column)
{
	return column->key || column->title;
}

static void row_copy(struct table *to, const struct table *from, size_t row)
{
	for (size_t i = 0; i < from->columns.count; i++)
		if (column_is_shown(&from->columns.items[i]))
			vec_push(&to->cells, table_row(from, row)[i]);
}

static void columns_move(struct table *to, struct table *from)
{
	vec_for_each(column, &from->columns) {
		if (column->key && table_has_key(to, column->key))
			column->key = NULL;
		if (column_is_shown(column))
			vec_push(&to->columns, *column);
	}
	vec_for_each(string, &from->strings)
		vec_push(&to->strings, *string);
	from->strings.count = 0;
}

void table_join(struct table *table, struct table *right)
{
	struct table joined = { 0 };

	columns_move(&joined, table);
	columns_move(&joined, right);
	for (size_t row = 0; row < table_rows(right); row++) {
		row_copy(&joined, table, row);
		row_copy(&joined, right, row);
	}
	table_free(table);
	table_free(right);
	*table = joined;
}

struct cell *table_add_row(struct table *table)
{
	size_t first = table->cells.count;

	for (size_t i = 0; i < table->columns.count; i++)
		vec_push(&table->cells, (struct cell){ 0 });
	return &table->cells.items[first];
}

struct cell table_keep(struct table *table, char *text)
{
	vec_push(&table->strings, text);
	return cell_text(text);
}
