// SPDX-License-Identifier: MIT
/* An annotation for programs: every line that has code, and every instruction, as CSV or JSON. */
#include <inttypes.h>

#include "annotate/view.h"
#include "output/csv.h"
#include "output/overview_view.h"

enum {
	KIND,
	SAMPLES,
	PERCENT,
	WEIGHT,
	CALL_SAMPLES,
	CALL_WEIGHT,
	FILE_NAME,
	LINE,
	SOURCE,
	ADDRESS,
	OFFSET,
	SYMBOL,
	INSTRUCTION,
	INLINED,
	NR_COLUMNS,
};

static const struct column columns[NR_COLUMNS] = {
	[KIND] = { "kind", NULL, COLUMN_TEXT },
	[SAMPLES] = { "samples", NULL, COLUMN_COUNT },
	[PERCENT] = { "percent", NULL, COLUMN_PERCENT },
	[WEIGHT] = { "weight", NULL, COLUMN_COUNT },
	[CALL_SAMPLES] = { "call_samples", NULL, COLUMN_COUNT },
	[CALL_WEIGHT] = { "call_weight", NULL, COLUMN_COUNT },
	[FILE_NAME] = { "file", NULL, COLUMN_TEXT },
	[LINE] = { "line", NULL, COLUMN_ID },
	[SOURCE] = { "source", NULL, COLUMN_TEXT },
	[ADDRESS] = { "address", NULL, COLUMN_TEXT },
	[OFFSET] = { "offset", NULL, COLUMN_TEXT },
	[SYMBOL] = { "symbol", NULL, COLUMN_TEXT },
	[INSTRUCTION] = { "instruction", NULL, COLUMN_TEXT },
	[INLINED] = { "inlined", NULL, COLUMN_TEXT },
};

static int number_compare(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

uint32_t *source_list_numbers(const struct source_file *file)
{
	uint32_t *numbers = xcalloc(file->lines.count + 1, sizeof(*numbers)), *next = numbers;

	u64map_for_each(entry, &file->lines)
		*next++ = (uint32_t)entry->key;
	qsort(numbers, file->lines.count, sizeof(*numbers), number_compare);
	return numbers;
}

static struct cell *row_add(struct table *table, const struct annotation_view *view,
			    const struct heat *heat, const struct source_line *line)
{
	struct cell *cells = table_add_row(table);

	cells[SAMPLES] = cell_number(heat->self.samples);
	cells[PERCENT] = cell_percent(heat->self.weight, view->annotation->all.self.weight);
	cells[WEIGHT] = cell_measured(heat->self.weight);
	if (overview_has_stacks(view->overview)) {
		cells[CALL_SAMPLES] = cell_number(heat->calls.samples);
		cells[CALL_WEIGHT] = cell_measured(heat->calls.weight);
	}
	if (line) {
		cells[FILE_NAME] = cell_text(line->file->path);
		cells[LINE] = cell_number(line->number);
	}
	return cells;
}

static void lines_add(struct table *table, const struct annotation_view *view,
		      const struct source_file *file)
{
	CLEANUP_FREE uint32_t *numbers = source_list_numbers(file);

	for (size_t i = 0; i < file->lines.count; i++) {
		const struct source_line *line = u64map_pointer(&file->lines, numbers[i]);
		struct cell *cells = row_add(table, view, &line->heat, line);

		cells[KIND] = cell_text("line");
		cells[SOURCE] = cell_text(source_text(file, numbers[i]));
	}
}

static void spot_add(struct table *table, const struct annotation_view *view,
		     const struct spot *spot)
{
	struct cell *cells = row_add(table, view, &spot->heat, spot->origin.line);
	uint64_t address = code_address(&view->annotation->code, spot->offset);

	cells[KIND] = cell_text("instruction");
	cells[SYMBOL] = cell_text(spot->symbol ? spot->symbol->name : NULL);
	cells[INSTRUCTION] = cell_text(spot->instruction);
	cells[INLINED] = cell_text(spot->origin.inlined);
	if (spot->module->addressless)
		return;
	cells[ADDRESS] = table_keep(table, xasprintf("0x%" PRIx64, address));
	cells[OFFSET] = table_keep(table, xasprintf("0x%" PRIx64, spot->offset));
}

static void rows_tabulate(struct table *table, const struct annotation_view *view)
{
	const struct annotation *annotation = view->annotation;

	table_init(table, columns, NR_COLUMNS);
	for (size_t i = 0; view->shows_lines && i < annotation->files.count; i++)
		lines_add(table, view, annotation->files.items[i]);
	for (size_t i = 0; view->shows_instructions && i < annotation->spots.count; i++)
		spot_add(table, view, &annotation->spots.items[i]);
}

void annotation_print_csv(FILE *out, const struct annotation_view *view)
{
	CLEANUP(table_free) struct table table = { 0 };

	rows_tabulate(&table, view);
	csv_print_keys(out, &table);
	csv_print_rows(out, &table);
	fflush(out);
	warnings_print_notices(&view->annotation->warnings);
}

void annotation_print_json(FILE *out, const struct annotation_view *view)
{
	const struct annotation *annotation = view->annotation;
	const struct profile_event *event = &annotation->profile->events[annotation->event];
	const struct module *module = annotation->row->key.module;
	CLEANUP_FREE char *name = profile_row_label(annotation->row);
	CLEANUP(table_free) struct table table = { 0 };
	struct json_printer printer = { .out = out };

	rows_tabulate(&table, view);
	overview_print_json_head(&printer, view->overview, &event->stacks, &annotation->warnings);
	json_print_cell(&printer, "function", COLUMN_TEXT, cell_text(name));
	json_print_cell(&printer, "module", COLUMN_TEXT, cell_text(module->name));
	json_print_cell(&printer, "identity", COLUMN_TEXT, cell_text(module->identity));
	json_print_cell(&printer, "binary", COLUMN_TEXT, cell_text(annotation->code.file.path));
	json_print_cell(&printer, "event", COLUMN_TEXT,
			cell_text(view->overview->events[annotation->event].event.name));
	json_print_cell(&printer, "function_samples", COLUMN_COUNT,
			cell_number(annotation->all.self.samples));
	json_print_cell(&printer, "function_percent", COLUMN_PERCENT,
			cell_percent(annotation->all.self.weight, event->all.weight));
	json_print_tables(&printer, "rows", &table, 1);
	json_print_finish(&printer);
}
