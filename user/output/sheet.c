// SPDX-License-Identifier: MIT
#include "output/sheet.h"

#include <inttypes.h>
#include <string.h>

#include "analyze/phrases.h"
#include "output/csv.h"
#include "output/overview_view.h"
#include "output/plain.h"
#include "output/profile_table.h"

/* Of a table that has the screen to itself. */
#define ROWS_ALONE 25

void sheet_fill(struct sheet *sheet, enum insight insight, const struct insights *insights,
		const struct sheet_request *request)
{
	*sheet = (struct sheet){ .insight = insight,
				 .by = insights->request.by,
				 .topic = request->topic };
	if (insight == INSIGHT_MEMORY)
		memory_sheet_fill(sheet, &insights->accesses, request);
	else if (insight == INSIGHT_BRANCHES)
		branch_sheet_fill(sheet, &insights->branches, request);
	else
		metric_sheet_fill(sheet, &insights->sums, request);
}

void sheet_free(struct sheet *sheet)
{
	vec_for_each(section, &sheet->sections) {
		table_free(&section->table);
		free(section->heading);
		free(section->footing);
	}
	vec_free(&sheet->sections);
	vec_for_each(finding, &sheet->findings)
		free(*finding);
	vec_free(&sheet->findings);
	table_free(&sheet->totals);
	warnings_free(&sheet->warnings);
}

struct sheet_section *sheet_add_section(struct sheet *sheet, const char *key,
					enum sheet_topic topic)
{
	vec_push(&sheet->sections,
		 (struct sheet_section){ .key = key, .topic = topic, .in_csv = true });
	return &sheet->sections.items[sheet->sections.count - 1];
}

void sheet_add_finding(struct sheet *sheet, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vec_push(&sheet->findings, xvasprintf(format, arguments));
	va_end(arguments);
}

size_t sheet_limit(const struct sheet_request *request, size_t usual, size_t count)
{
	uint64_t limit = request->limit ?: request->topic == SHEET_ANY ? usual : ROWS_ALONE;

	return MIN(limit, count);
}

void sheet_section_omit(struct sheet_section *section, uint64_t count, const char *what)
{
	section->omitted = count;
	if (count)
		section->footing = xasprintf("... and %s%s%s more %s. --limit all shows them.",
					     what ?: "", what ? " in " : "", text_count(count).text,
					     plural(count, "row", "rows"));
}

void sheet_name_rows(struct table *table, const struct lens *lens, const uint32_t *indexes,
		     bool wide)
{
	static const struct core_map no_types;
	const struct lens_request *request = &lens->request;
	size_t count = table_rows(table);
	CLEANUP_FREE struct profile_row *rows = xcalloc(count + 1, sizeof(*rows));
	struct profile_section section = {
		.by = request->by,
		.is_merged = request->nr_traces > 1,
		.core_types =
			request->nr_traces > 1 ? &no_types : &request->traces->preview->core_types,
		.rows = rows,
		.shown = count,
		.count = count,
	};

	for (size_t i = 0; i < count; i++)
		rows[i] = lens->frames.set.rows.items[indexes[i]];
	profile_table_lend_names(table, &section, wide);
}

static char *function_label(const struct instruction *instruction)
{
	const struct module *module = instruction->module;

	if (instruction->function)
		return xstrdup(instruction->function);
	return module->addressless ? xstrdup(module->name) :
				     xasprintf("%s+0x%" PRIx64, module->name, instruction->offset);
}

char *instruction_describe(const struct instruction *instruction, bool with_offset, bool wide)
{
	CLEANUP_FREE char *whole = function_label(instruction);
	char *text = wide ? TAKE(whole) : name_shorten(whole);
	const char *file = instruction->file;

	if ((with_offset || !file) && instruction->function_start != TRACE_UNKNOWN &&
	    instruction->offset != instruction->function_start)
		phrase_append(&text, "", "+0x%" PRIx64,
			      instruction->offset - instruction->function_start);
	if (file)
		phrase_append(&text, " ", "(%s:%u)", wide ? file : basename(file),
			      instruction->line);
	return text;
}

struct cell cell_function(struct table *table, const struct instruction *instruction)
{
	return instruction->function ? cell_text(instruction->function) :
				       table_keep(table, function_label(instruction));
}

struct cell cell_hex(struct table *table, uint64_t number)
{
	return number == TRACE_UNKNOWN ? (struct cell){ 0 } :
					 table_keep(table, xasprintf("0x%" PRIx64, number));
}

void sheet_print_text(FILE *out, const struct sheet *sheet)
{
	const struct warnings *warnings = &sheet->warnings;
	size_t leading = sheet->nr_leading_warnings;

	warnings_print_text(out, warnings->items, leading);
	if (sheet->findings.count)
		fputc('\n', out);
	vec_for_each(finding, &sheet->findings)
		plain_print_line(out, "%s", *finding);
	vec_for_each(section, &sheet->sections) {
		if (!section->heading ||
		    (sheet->topic != SHEET_ANY && section->topic != SHEET_ANY &&
		     section->topic != sheet->topic))
			continue;
		fputc('\n', out);
		plain_print_heading(out, "%s", section->heading);
		if (table_rows(&section->table))
			plain_print_table(out, &section->table);
		if (section->footing)
			plain_print_line(out, "  %s", section->footing);
	}
	if (warnings->count > leading)
		warnings_print_text(out, warnings->items + leading, warnings->count - leading);
}

void sheet_print_csv(FILE *out, const struct sheet *sheet)
{
	bool begun = false;

	vec_for_each(section, &sheet->sections) {
		if (!section->in_csv || section->topic != sheet->csv_topic)
			continue;
		if (!begun)
			csv_print_keys(out, &section->table);
		csv_print_rows(out, &section->table);
		begun = true;
	}
}

/* Prints the array of a section's key, unless an earlier section has that too. */
static void key_print_json(struct json_printer *printer, const struct sheet *sheet,
			   const struct sheet_section *first)
{
	VEC(struct table) tables = { 0 };

	vec_for_each(section, &sheet->sections) {
		if (strcmp(section->key, first->key) != 0)
			continue;
		if (section < first)
			return;
		vec_push(&tables, section->table);
	}
	json_print_tables(printer, first->key, tables.items, tables.count);
	vec_free(&tables);
}

void sheet_print_json(struct json_printer *printer, const struct sheet *sheet)
{
	static const struct column finding_column = { "text", NULL, COLUMN_TEXT };
	CLEANUP(table_free) struct table findings = { 0 };
	uint64_t omitted = 0;

	json_print_cell(printer, "view", COLUMN_TEXT,
			cell_text(insight_texts[sheet->insight].word));
	json_print_cell(printer, "by", COLUMN_TEXT, cell_text(profile_by_words[sheet->by]));
	for (size_t i = 0; i < sheet->totals.columns.count; i++)
		if (sheet->totals.columns.items[i].key)
			json_print_cell(printer, sheet->totals.columns.items[i].key,
					sheet->totals.columns.items[i].type,
					table_row(&sheet->totals, 0)[i]);
	table_init(&findings, &finding_column, 1);
	vec_for_each(finding, &sheet->findings)
		*table_add_row(&findings) = cell_text(*finding);
	json_print_tables(printer, "findings", &findings, 1);
	vec_for_each(section, &sheet->sections)
		omitted += section->omitted;
	json_print_cell(printer, "omitted_rows", COLUMN_COUNT, cell_number(omitted));
	vec_for_each(section, &sheet->sections)
		if (section == sheet->sections.items || strcmp(section[-1].key, section->key) != 0)
			key_print_json(printer, sheet, section);
}
