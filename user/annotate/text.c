// SPDX-License-Identifier: MIT
/* An annotation for people: the rows that have samples, among their neighbours. */
#include <inttypes.h>
#include <string.h>

#include "analyze/phrases.h"
#include "annotate/view.h"
#include "output/plain.h"
#include "output/profile_view.h"

#define TAB_WIDTH 8
#define SOURCE_MAX_BYTES 400 /* of a line */
#define SOURCE_MARGIN 5 /* around all of a function's lines */
#define LEAST_OMITTED 4 /* fewer rows than this are shown, rather than a line that says so */
#define LONG_TABLE_ROWS 40 /* with more, the hottest are named above it */
#define HOTTEST_SHOWN 5

struct hottest {
	struct {
		struct amount self;
		const void *owner;
	} items[HOTTEST_SHOWN + 1]; /* the last is for one that drops out */
	size_t count;
};

enum {
	SHARE,
	BAR,
	SAMPLES,
	CALLS,
	ADDRESS,
	LINE,
	TEXT,
	NR_COLUMNS
};

static const struct column columns[NR_COLUMNS] = {
	[SHARE] = { NULL, "Share", COLUMN_FIGURE },
	[BAR] = { NULL, "", COLUMN_BAR },
	[SAMPLES] = { NULL, "Samples", COLUMN_FIGURE },
	[CALLS] = { NULL, "In calls", COLUMN_FIGURE },
	[ADDRESS] = { NULL, "Address", COLUMN_FIGURE },
	[LINE] = { NULL, "Line", COLUMN_FIGURE },
	[TEXT] = { NULL, "Source", COLUMN_TEXT },
};

static void table_begin(struct table *table, const struct annotation *annotation)
{
	table_init(table, columns, NR_COLUMNS);
	if (!annotation->all.calls.samples)
		table->columns.items[CALLS].title = NULL;
}

/* Its cells are empty, and not absent: a dash on each cold line would hide the hot ones. */
static struct cell *row_add(struct table *table, const struct annotation *annotation,
			    const struct heat *heat)
{
	struct cell *cells = table_add_row(table);

	for (size_t i = 0; i < NR_COLUMNS; i++)
		if (i != BAR)
			cells[i] = (struct cell){ .present = true, .text = "" };
	if (heat && heat->self.samples) {
		uint64_t whole = annotation->all.self.weight;

		cells[SHARE] =
			table_keep(table, xstrdup(text_share(heat->self.weight, whole).text));
		cells[BAR] = cell_percent(heat->self.weight, whole);
		cells[SAMPLES] = table_keep(table, xstrdup(text_count(heat->self.samples).text));
	}
	if (heat && heat->calls.samples)
		cells[CALLS] = table_keep(table, xstrdup(text_count(heat->calls.samples).text));
	return cells;
}

static char *source_format(const char *raw)
{
	char *text = xcalloc(SOURCE_MAX_BYTES + TAB_WIDTH + sizeof("..."), 1), *out = text;

	for (; *raw && out - text < SOURCE_MAX_BYTES; raw++) {
		*out++ = *raw;
		if (*raw != '\t')
			continue;
		for (out[-1] = ' '; (out - text) % TAB_WIDTH;)
			*out++ = ' ';
	}
	while (out > text && out[-1] == ' ')
		*--out = 0;
	if (*raw)
		memcpy(out, "...", sizeof("..."));
	return text;
}

/* Adds the lines from first to last. */
static void lines_add(struct table *table, const struct annotation *annotation,
		      const struct source_file *file, uint64_t first, uint64_t last)
{
	for (uint64_t number = first; number <= last; number++) {
		const struct source_line *line = u64map_pointer(&file->lines, number);
		const char *raw = source_text(file, (uint32_t)number);
		struct cell *cells = row_add(table, annotation, line ? &line->heat : NULL);

		cells[LINE] = table_keep(table, xasprintf("%" PRIu64, number));
		cells[TEXT] = table_keep(table, source_format(raw ?: ""));
		cells[TEXT].present = true;
	}
}

static void lines_tabulate(struct table *table, const struct annotation_view *view,
			   const struct source_file *file)
{
	CLEANUP_FREE uint32_t *numbers = source_list_numbers(file);
	bool shows_all = view->context == CONTEXT_ALL;
	uint64_t margin = shows_all ? SOURCE_MARGIN : view->context, shown = 0;

	for (size_t i = 0; i < file->lines.count; i++) {
		const struct source_line *line = u64map_pointer(&file->lines, numbers[i]);
		uint64_t first = numbers[i], last = numbers[i];

		if (!shows_all && !heat_is_some(&line->heat))
			continue;
		if (source_text(file, numbers[i])) {
			first -= MIN(margin, first - 1);
			last = MIN(last + margin, file->starts.count);
			if (shown && (shows_all || first <= shown + (margin ? LEAST_OMITTED : 1)))
				first = shown + 1;
			else if (shown)
				row_add(table, view->annotation, NULL)[LINE] = cell_text("...");
		}
		lines_add(table, view->annotation, file, MAX(first, shown + 1), last);
		shown = MAX(shown, last);
	}
}

/* Keeps the heaviest few, in order. */
static void hottest_offer(struct hottest *hottest, const struct heat *heat, const void *owner)
{
	size_t at = hottest->count;

	if (!heat->self.samples)
		return;
	hottest->count = MIN(hottest->count + 1, HOTTEST_SHOWN);
	for (; at && amount_compare(heat->self, hottest->items[at - 1].self) < 0; at--)
		hottest->items[at] = hottest->items[at - 1];
	hottest->items[at].self = heat->self;
	hottest->items[at].owner = owner;
}

static void hottest_lines_print(FILE *out, const struct annotation *annotation,
				const struct source_file *file)
{
	CLEANUP_FREE uint32_t *numbers = source_list_numbers(file);
	CLEANUP_FREE char *list = NULL;
	struct hottest hottest = { 0 };

	for (size_t i = 0; i < file->lines.count; i++) {
		const struct source_line *line = u64map_pointer(&file->lines, numbers[i]);

		hottest_offer(&hottest, &line->heat, line);
	}
	for (size_t i = 0; i < hottest.count; i++)
		phrase_append(
			&list, ", ", "%u (%s)",
			((const struct source_line *)hottest.items[i].owner)->number,
			text_share(hottest.items[i].self.weight, annotation->all.self.weight).text);
	if (list)
		plain_print_line(out, "Hottest: %s", list);
}

static void hottest_spots_print(FILE *out, const struct annotation *annotation)
{
	CLEANUP_FREE char *list = NULL;
	struct hottest hottest = { 0 };

	vec_for_each(spot, &annotation->spots)
		hottest_offer(&hottest, &spot->heat, spot);
	for (size_t i = 0; i < hottest.count; i++) {
		const struct spot *spot = hottest.items[i].owner;

		phrase_append(&list, ", ", "0x%" PRIx64 " (%s)",
			      code_address(&annotation->code, spot->offset),
			      text_share(spot->heat.self.weight, annotation->all.self.weight).text);
	}
	if (list)
		plain_print_line(out, "Hottest: %s", list);
}

static void file_print(FILE *out, const struct annotation_view *view,
		       const struct source_file *file)
{
	CLEANUP(table_free) struct table table = { 0 };

	table_begin(&table, view->annotation);
	table.columns.items[ADDRESS].title = NULL;
	if (!file->text)
		table.columns.items[TEXT].title = NULL;
	lines_tabulate(&table, view, file);
	if (!table_rows(&table))
		return;
	fputc('\n', out);
	plain_print_heading(out, "%s", file->path);
	if (table_rows(&table) > LONG_TABLE_ROWS)
		hottest_lines_print(out, view->annotation, file);
	plain_print_table(out, &table);
}

/* For each spot, whether it is near one with samples, or in a gap too short to leave out. */
static bool *spots_choose(const struct spots *spots, uint32_t context)
{
	bool *shown = xcalloc(spots->count + 1, sizeof(*shown));
	size_t end = 0, slack = context ? LEAST_OMITTED : 0;

	for (size_t i = 0; i < spots->count; i++) {
		size_t first = i - MIN(i, context), last = MIN(i + context + 1, spots->count);

		if (!heat_is_some(&spots->items[i].heat))
			continue;
		if (last + slack > spots->count)
			last = spots->count;
		for (size_t at = first < end + slack ? end : MAX(first, end); at < last; at++)
			shown[at] = true;
		end = last;
	}
	return shown;
}

static char *place_describe(const struct spot *spot)
{
	CLEANUP_FREE char *name = spot->symbol ? name_shorten(spot->symbol->name) : NULL;

	return name ? xasprintf("%s+0x%" PRIx64, name, spot->offset - spot->symbol->start) :
		      xstrdup("-");
}

static void spot_add(struct table *table, const struct annotation *annotation,
		     const struct spot *spot)
{
	struct cell *cells = row_add(table, annotation, &spot->heat);
	const struct source_line *line = spot->origin.line;
	char *text = spot->instruction ? xstrdup(spot->instruction) : place_describe(spot);

	if (spot->origin.inlined) {
		CLEANUP_FREE char *name = name_shorten(spot->origin.inlined);
		CLEANUP_FREE char *bare = text;

		text = xasprintf("%-36s  # %s", bare, name);
	}
	cells[TEXT] = table_keep(table, text);
	if (!spot->module->addressless)
		cells[ADDRESS] =
			table_keep(table, xasprintf("0x%" PRIx64,
						    code_address(&annotation->code, spot->offset)));
	if (line && annotation->files.count > 1)
		cells[LINE] = table_keep(
			table, xasprintf("%s:%u", basename(line->file->path), line->number));
	else if (line)
		cells[LINE] = table_keep(table, xasprintf("%u", line->number));
}

static void remark_add(struct table *table, const struct annotation *annotation, char *text)
{
	struct cell *cells = row_add(table, annotation, NULL);

	cells[TEXT] = table_keep(table, text);
}

static void omission_add(struct table *table, const struct annotation *annotation, uint64_t count)
{
	if (count)
		remark_add(table, annotation,
			   xasprintf("... %s without samples", text_count(count).text));
}

static void spots_tabulate(struct table *table, const struct annotation_view *view)
{
	const struct annotation *annotation = view->annotation;
	const struct spots *spots = &annotation->spots;
	CLEANUP_FREE bool *shown = spots_choose(spots, view->context);
	bool has_copies = false;
	const struct spot *last = NULL;
	uint64_t omitted = 0;

	vec_for_each(form, &annotation->forms)
		has_copies |= form->key.inlined;
	for (size_t i = 0; i < spots->count; i++) {
		const struct spot *spot = &spots->items[i];

		if (!shown[i]) {
			omitted++;
			continue;
		}
		omission_add(table, annotation, omitted);
		if (spot->instruction && spot->symbol && has_copies &&
		    (!last || last->symbol != spot->symbol)) {
			CLEANUP_FREE char *name = name_shorten(spot->symbol->name);

			remark_add(table, annotation, xasprintf("In %s:", name));
		} else if (spot->instruction && last && !spot->follows && !omitted) {
			remark_add(table, annotation, xstrdup("..."));
		}
		spot_add(table, annotation, spot);
		last = spot;
		omitted = 0;
	}
	omission_add(table, annotation, omitted);
}

static void spots_print(FILE *out, const struct annotation_view *view)
{
	const struct annotation *annotation = view->annotation;
	const struct code *code = &annotation->code;
	CLEANUP(table_free) struct table table = { 0 };

	table_begin(&table, annotation);
	table.columns.items[TEXT].title = code->reader.read ? "Instruction" : "Place";
	if (!code->reader.read && annotation->row->key.placeless && !annotation->row->key.inlined)
		table.columns.items[TEXT].title = NULL;
	if (!annotation->files.count)
		table.columns.items[LINE].title = NULL;
	spots_tabulate(&table, view);
	fputc('\n', out);
	if (code->reader.read)
		plain_print_heading(out, "Instructions, from %s", code->file.path ?: "this vDSO");
	else
		plain_print_heading(out, "Addresses with samples");
	if (table_rows(&table) > LONG_TABLE_ROWS)
		hottest_spots_print(out, annotation);
	plain_print_table(out, &table);
	if (code->reader.read)
		plain_print_line(out,
				 "Samples land late: look at the instructions before a hot one.");
}

static void function_print(FILE *out, const struct annotation_view *view)
{
	const struct annotation *annotation = view->annotation;
	const struct filter *filter = annotation->profile->request.filter;
	CLEANUP_FREE char *name = profile_row_label(annotation->row);
	const struct heat *all = &annotation->all;
	uint64_t whole = annotation->profile->events[annotation->event].all.weight;

	fputc('\n', out);
	plain_print_heading(out, "%s%s, in %s: %s %s, %s of %s", name,
			    annotation->row->key.inlined ? " (inlined)" : "",
			    annotation->row->key.module->name, text_count(all->self.samples).text,
			    plural(all->self.samples, "sample", "samples"),
			    text_share(all->self.weight, whole).text,
			    view->overview->events[annotation->event].event.name);
	if (filter) {
		CLEANUP_FREE char *options = filter_describe(filter, UINT32_MAX);

		plain_print_line(out, "Filtered by %s.", options);
	}
	if (all->calls.samples)
		plain_print_line(out,
				 "Shares below are of those. %s %s (%s) fell in what it called.",
				 text_count(all->calls.samples).text,
				 plural(all->calls.samples, "sample", "samples"),
				 text_share(all->calls.weight, whole).text);
	else
		plain_print_line(out, "Shares below are of those.");
}

void annotation_print_text(FILE *out, const struct annotation_view *view)
{
	const struct annotation *annotation = view->annotation;

	profile_print_title(out, view->overview);
	warnings_print_text(out, annotation->warnings.items, annotation->warnings.count);
	function_print(out, view);
	for (size_t i = 0; view->shows_lines && i < annotation->files.count; i++)
		file_print(out, view, annotation->files.items[i]);
	if (view->shows_instructions)
		spots_print(out, view);
}
