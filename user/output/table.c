// SPDX-License-Identifier: MIT
#include "output/table.h"

void table_init(struct table *table, const struct column *columns, size_t count)
{
	*table = (struct table){ 0 };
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
