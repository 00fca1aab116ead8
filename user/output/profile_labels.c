// SPDX-License-Identifier: MIT
/* What people read in the rows of a profile's table. */
#include <inttypes.h>
#include <string.h>

#include "analyze/phrases.h"
#include "output/profile_columns.h"
#include "output/profile_table.h"

/* Enough of an identity to tell two builds apart: its kind and some digits. */
#define IDENTITY_SHOWN 17
/* As much of a container's id as runtimes show. */
#define CONTAINER_SHOWN 12
/* Deeper frames of a tree stay at this level, with their depth before them. */
#define MAX_INDENTED_DEPTH 40

/* A row, in the search for others that read the same. */
struct label {
	struct cell *cells;
	const struct profile_row *row;
};

/* One way to tell apart rows that compare as equal and yet differ. */
struct distinction {
	int (*compare)(const void *left, const void *right);
	bool (*differ)(const struct profile_row *a, const struct profile_row *b);
	void (*apply)(struct table *table, const struct label *label);
};

static int modules_compare(const void *left, const void *right)
{
	const struct label *a = left, *b = right;

	return strcmp(a->cells[SHOWN_MODULE].text, b->cells[SHOWN_MODULE].text);
}

static int functions_compare(const void *left, const void *right)
{
	const struct label *a = left, *b = right;
	int order = modules_compare(a, b);

	if (order || !a->cells[SHOWN_FUNCTION].present)
		return order;
	return strcmp(a->cells[SHOWN_FUNCTION].text, b->cells[SHOWN_FUNCTION].text);
}

static bool modules_differ(const struct profile_row *a, const struct profile_row *b)
{
	return a->key.module != b->key.module;
}

static bool names_differ(const struct profile_row *a, const struct profile_row *b)
{
	return a->key.name != b->key.name;
}

static bool places_differ(const struct profile_row *a, const struct profile_row *b)
{
	return !a->key.placeless && !b->key.placeless && a->key.place != b->key.place;
}

static bool processes_differ(const struct profile_row *a, const struct profile_row *b)
{
	return a->key.process != b->key.process;
}

static struct cell function_cell(struct table *table, const struct profile_row *row, bool whole)
{
	CLEANUP_FREE char *name = profile_row_label(row);
	CLEANUP_FREE char *shortened = whole || !row->key.module ? NULL : name_shorten(name);

	return table_keep(
		table, xasprintf("%s%s", shortened ?: name, row->key.inlined ? " (inlined)" : ""));
}

static void name_show(struct table *table, const struct label *label)
{
	label->cells[SHOWN_FUNCTION] = function_cell(table, label->row, true);
}

static void path_show(struct table *table, const struct label *label)
{
	if (label->row->key.module->path && !table->columns.items[SHOWN_PATH].title)
		label->cells[SHOWN_MODULE] = cell_text(label->row->key.module->path);
}

static void identity_show(struct table *table, const struct label *label)
{
	struct cell *cell = &label->cells[SHOWN_MODULE];
	const char *identity = label->row->key.module->identity;

	if (identity)
		*cell = table_keep(table,
				   xasprintf("%s (%.*s)", cell->text, IDENTITY_SHOWN, identity));
}

static void place_show(struct table *table, const struct label *label)
{
	struct cell *cell = &label->cells[SHOWN_FUNCTION];

	*cell = table_keep(table,
			   xasprintf("%s (at 0x%" PRIx64 ")", cell->text, label->row->key.place));
}

static void process_show(struct table *table, const struct label *label)
{
	struct cell *cell = &label->cells[SHOWN_FUNCTION];
	const struct task *task = label->row->task;

	if (task)
		*cell = table_keep(table, xasprintf("%s (pid %u%s%s)", cell->text, task->pid,
						    task->host ? " of " : "", task->host ?: ""));
}

static void distinction_try(struct table *table, struct label *labels, size_t count,
			    const struct distinction *distinction)
{
	qsort(labels, count, sizeof(*labels), distinction->compare);
	for (size_t first = 0, end; first < count; first = end) {
		bool confusable = false;

		for (end = first + 1;
		     end < count && !distinction->compare(&labels[first], &labels[end]); end++)
			confusable |= distinction->differ(labels[first].row, labels[end].row);
		for (size_t i = first; confusable && i < end; i++)
			distinction->apply(table, &labels[i]);
	}
}

static void label_fill(struct table *table, const struct label *label, bool wide)
{
	const struct row_key *key = &label->row->key;
	struct cell *cells = label->cells;
	const char *id = cells[FIELD_CONTAINER].text;

	if (table->columns.items[SHOWN_FUNCTION].title)
		cells[SHOWN_FUNCTION] = function_cell(table, label->row, wide);
	if (key->file)
		cells[SHOWN_LINE] =
			table_keep(table, xasprintf("%s:%u", wide ? key->file : basename(key->file),
						    key->line));
	if (id)
		cells[SHOWN_CONTAINER] =
			wide ? cell_text(id) :
			       table_keep(table, xasprintf("%.*s", CONTAINER_SHOWN, id));
}

static void label_indent(struct table *table, struct cell *cell, uint32_t depth)
{
	int blanks = 2 * (int)MIN(depth, MAX_INDENTED_DEPTH);

	if (depth > MAX_INDENTED_DEPTH)
		*cell = table_keep(table, xasprintf("%*s(%u) %s", blanks, "", depth, cell->text));
	else if (depth)
		*cell = table_keep(table, xasprintf("%*s%s", blanks, "", cell->text));
}

void profile_table_label(struct table *table, const struct profile_section *section, bool wide)
{
	static const struct distinction distinctions[] = {
		{ modules_compare, modules_differ, path_show },
		{ modules_compare, modules_differ, identity_show },
		{ functions_compare, names_differ, name_show },
		{ functions_compare, places_differ, place_show },
		{ functions_compare, processes_differ, process_show },
	};
	CLEANUP_FREE struct label *labels = xcalloc(section->shown + 1, sizeof(*labels));
	size_t count = 0;

	for (size_t i = 0; i < section->shown; i++) {
		labels[count] =
			(struct label){ &table->cells.items[i * NR_COLUMNS], &section->rows[i] };
		label_fill(table, &labels[count], wide);
		if (section->rows[i].key.module)
			count++;
	}
	for (size_t i = 0; i < ARRAY_SIZE(distinctions); i++)
		distinction_try(table, labels, count, &distinctions[i]);
	for (size_t i = 0; i < section->shown; i++)
		label_indent(table, &table->cells.items[i * NR_COLUMNS + SHOWN_FUNCTION],
			     section->rows[i].depth);
}
