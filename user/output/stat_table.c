// SPDX-License-Identifier: MIT
#include "output/stat_table.h"

#include "events/topdown.h"
#include "util/text.h"

enum {
	SHOWN_TIME,
	SHOWN_WHERE,
	SHOWN_NAME,
	SHOWN_VALUE,
	SHOWN_UNIT,
	SHOWN_COUNTED,
	SHOWN_MEANING,
	FIELD_TIME,
	FIELD_SECONDS,
	FIELD_SOCKET,
	FIELD_CORE,
	FIELD_CPU,
	FIELD_KIND,
	FIELD_NAME,
	FIELD_VALUE,
	FIELD_UNIT,
	FIELD_PER_SECOND,
	FIELD_COUNTED,
	FIELD_STATUS,
	FIELD_SCOPE,
	FIELD_RAW,
	FIELD_ENABLED,
	FIELD_RUNNING,
	FIELD_CORE_TYPE,
	FIELD_EVENT_CORE_TYPES,
	NR_COLUMNS,
};

static const struct column columns[NR_COLUMNS] = {
	[SHOWN_TIME] = { NULL, "Time", COLUMN_FIGURE },
	[SHOWN_WHERE] = { NULL, "Where", COLUMN_TEXT },
	[SHOWN_NAME] = { NULL, "Name", COLUMN_TEXT },
	[SHOWN_VALUE] = { NULL, "Value", COLUMN_FIGURE },
	[SHOWN_UNIT] = { NULL, "Unit", COLUMN_TEXT },
	[SHOWN_COUNTED] = { NULL, "Counted", COLUMN_PERCENT },
	[SHOWN_MEANING] = { NULL, "Meaning", COLUMN_TEXT },
	[FIELD_TIME] = { "time_s", NULL, COLUMN_REAL },
	[FIELD_SECONDS] = { "seconds", NULL, COLUMN_REAL },
	[FIELD_SOCKET] = { "socket", NULL, COLUMN_ID },
	[FIELD_CORE] = { "core", NULL, COLUMN_ID },
	[FIELD_CPU] = { "cpu", NULL, COLUMN_ID },
	[FIELD_KIND] = { "kind", NULL, COLUMN_TEXT },
	[FIELD_NAME] = { "name", NULL, COLUMN_TEXT },
	[FIELD_VALUE] = { "value", NULL, COLUMN_REAL },
	[FIELD_UNIT] = { "unit", NULL, COLUMN_TEXT },
	[FIELD_PER_SECOND] = { "per_second", NULL, COLUMN_REAL },
	[FIELD_COUNTED] = { "counted_percent", NULL, COLUMN_PERCENT },
	[FIELD_STATUS] = { "status", NULL, COLUMN_TEXT },
	[FIELD_SCOPE] = { "scope", NULL, COLUMN_TEXT },
	[FIELD_RAW] = { "raw", NULL, COLUMN_REAL },
	[FIELD_ENABLED] = { "enabled_ns", NULL, COLUMN_REAL },
	[FIELD_RUNNING] = { "running_ns", NULL, COLUMN_REAL },
	[FIELD_CORE_TYPE] = { "core_type", NULL, COLUMN_TEXT },
	[FIELD_EVENT_CORE_TYPES] = { "event_core_types", NULL, COLUMN_TEXT },
};

static const char *const status_words[] = {
	[FIGURE_COUNTED] = "counted",
	[FIGURE_UNDEFINED] = "undefined",
	[FIGURE_NOT_COUNTED] = "not counted",
	[FIGURE_DISTURBED] = "disturbed",
	[FIGURE_NOT_SUPPORTED] = "not supported",
};

/* Unlike an absent cell, it is no dash. */
static const struct cell blank = { .present = true, .text = "" };

static bool figure_is_clock(const struct figure *figure)
{
	return figure->event && figure->event->kind == EVENT_CLOCK;
}

static const char *figure_unit(const struct figure *figure)
{
	if (!figure->event)
		return figure->metric->unit;
	if (figure_is_clock(figure))
		return "ns";
	return event_is_energy(figure->event) ? "J" : "";
}

static const char *figure_scope(const struct figure *figure, const struct stat_rows *rows)
{
	if (figure->status == FIGURE_NOT_SUPPORTED)
		return NULL;
	if (figure->is_of_processes)
		return "process";
	return figure->is_of_cpus && rows->has_some_cpus ? "cpus" : "machine";
}

struct cell stat_place_cell(uint32_t number)
{
	return (struct cell){ .present = number != PLACE_ALL, .number = number };
}

/* NULL if it spans types, or is a CPU's and the machine has one. */
static const char *place_core_type(const struct place *place)
{
	enum core_type type = core_type_of(place->cpu);

	if (place->core_type == PLACE_ALL)
		return type < CORE_TYPES ? core_type_name(type) : NULL;
	if (place->core_type < CORE_TYPES)
		return core_type_name(place->core_type);
	return core_types_detect() ? "[unknown]" : "[all]";
}

static void fields_fill(struct table *table, struct cell *cells, const struct figure *figure,
			const struct stat_rows *rows)
{
	cells[FIELD_TIME] = cell_real(rows->time_s);
	cells[FIELD_SECONDS] = cell_real(rows->seconds);
	cells[FIELD_SOCKET] = stat_place_cell(figure->place.socket);
	cells[FIELD_CORE] = stat_place_cell(figure->place.core);
	cells[FIELD_CPU] = stat_place_cell(figure->place.cpu);
	cells[FIELD_KIND] = cell_text(figure->event ? "event" : "metric");
	cells[FIELD_NAME] = cell_text(figure->event ? figure->event->name : figure->metric->name);
	cells[FIELD_VALUE] = cell_real(figure->value);
	cells[FIELD_UNIT] = cell_text(figure_unit(figure));
	cells[FIELD_PER_SECOND] = cell_real(figure->per_second);
	cells[FIELD_COUNTED] = cell_real(figure->counted_percent);
	cells[FIELD_STATUS] = cell_text(status_words[figure->status]);
	cells[FIELD_SCOPE] = cell_text(figure_scope(figure, rows));
	cells[FIELD_RAW] = cell_real(figure->raw);
	cells[FIELD_ENABLED] = cell_real(figure->enabled_ns);
	cells[FIELD_RUNNING] = cell_real(figure->running_ns);
	cells[FIELD_CORE_TYPE] = cell_text(place_core_type(&figure->place));
	if (figure->event && figure->event->is_partial)
		cells[FIELD_EVENT_CORE_TYPES] = table_keep(table, event_coverage(figure->event));
}

char *stat_place_describe(const struct place *place)
{
	const char *type = place_core_type(place);

	if (place->cpu != PLACE_ALL)
		return type ? xasprintf("CPU %u (%s)", place->cpu, type) :
			      xasprintf("CPU %u", place->cpu);
	if (type)
		return xstrdup(type);
	if (place->core != PLACE_ALL)
		return xasprintf("socket %u core %u", place->socket, place->core);
	return xasprintf("socket %u", place->socket);
}

static char *value_describe(const struct figure *figure)
{
	if (!isfinite(figure->value))
		return xstrdup(status_words[figure->status]);
	if (figure_is_clock(figure))
		return xstrdup(text_real(figure->value / NS_PER_MS).text);
	if (!figure->event || event_is_energy(figure->event) || figure->value >= 0x1p64)
		return xstrdup(text_real(figure->value).text);
	return xstrdup(text_count((uint64_t)figure->value).text);
}

static char *meaning_describe(const struct figure *figure)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T" };
	double rate = figure->per_second;
	size_t prefix = 0;

	if (!figure->event)
		return xstrdup(figure->metric->title);
	if (!isfinite(rate))
		return xstrdup("");
	if (figure_is_clock(figure))
		return xasprintf("%s CPUs%s", text_real(rate / NS_PER_S).text,
				 figure->is_of_processes ? " busy" : "");
	if (event_is_energy(figure->event))
		return xasprintf("%s W", text_real(rate).text);
	for (; rate >= 1000 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
		rate /= 1000;
	return xasprintf("%s %s/s", text_real(rate).text, prefixes[prefix]);
}

static char *remark_add(char *text, const char *remark)
{
	CLEANUP_FREE char *before = text;

	return xasprintf("%s%s(%s)", before, *before ? " " : "", remark);
}

/* Whether it is a node of the top-down tree that stands under its parent. */
static bool figure_is_part(const struct tally *tally, const struct figure *figure)
{
	enum core_type type = CORE_TYPES;
	enum topdown_node node =
		figure->metric ? topdown_node_find(figure->metric->name, &type) : TOPDOWN_NODES;
	enum topdown_node parent = node < TOPDOWN_NODES ? topdown_nodes[node].parent : node;

	return parent < TOPDOWN_NODES &&
	       metric_list_find(tally->metrics, topdown_nodes[parent].names[type]);
}

static void shown_fill(struct table *table, struct cell *cells, const struct tally *tally,
		       const struct figure *figure, const struct stat_rows *rows)
{
	bool narrow_cpus = rows->has_some_cpus && figure->is_of_cpus;
	char *meaning = meaning_describe(figure);

	if (tally->of_processes ? !figure->is_of_processes : rows->has_some_cpus && !narrow_cpus)
		meaning = remark_add(meaning, narrow_cpus ? "all processes" : "machine-wide");
	if (cells[FIELD_EVENT_CORE_TYPES].present) {
		CLEANUP_FREE char *only =
			xasprintf("only on core type %s", cells[FIELD_EVENT_CORE_TYPES].text);

		meaning = remark_add(meaning, only);
	}
	if (figure->status == FIGURE_DISTURBED && isfinite(figure->value))
		meaning = remark_add(meaning, "disturbed");
	cells[SHOWN_TIME] = table_keep(table, xasprintf("%.3f", rows->time_s));
	cells[SHOWN_WHERE] = table_keep(table, stat_place_describe(&figure->place));
	cells[SHOWN_NAME] = figure_is_part(tally, figure) ?
				    table_keep(table, xasprintf("  %s", figure->metric->name)) :
				    cells[FIELD_NAME];
	cells[SHOWN_VALUE] = table_keep(table, value_describe(figure));
	cells[SHOWN_UNIT] = figure_is_clock(figure) ? cell_text("ms") : cells[FIELD_UNIT];
	cells[SHOWN_COUNTED] = cells[FIELD_COUNTED];
	cells[SHOWN_MEANING] = table_keep(table, meaning);
	if (!cells[SHOWN_UNIT].present || !isfinite(figure->value))
		cells[SHOWN_UNIT] = blank;
	if (!*meaning)
		cells[SHOWN_MEANING] = blank;
}

void stat_tabulate(struct table *table, const struct tally *tally, const struct stat_rows *rows)
{
	table_init(table, columns, NR_COLUMNS);
	if (isnan(rows->time_s))
		table->columns.items[SHOWN_TIME].title = NULL;
	if (tally->by == TALLY_BY_MACHINE)
		table->columns.items[SHOWN_WHERE].title = NULL;
	vec_for_each(figure, &tally->figures) {
		struct cell *cells;

		if (!(figure->event ? rows->events : rows->metrics) ||
		    (figure->status == FIGURE_NOT_SUPPORTED && !rows->unsupported) ||
		    (figure->event && figure->event->is_topdown_input && !rows->topdown_inputs))
			continue;
		cells = table_add_row(table);
		fields_fill(table, cells, figure, rows);
		shown_fill(table, cells, tally, figure, rows);
	}
}

int *stat_table_widths(void)
{
	int *widths = xcalloc(NR_COLUMNS, sizeof(*widths));

	widths[SHOWN_TIME] = sizeof("9999.999") - 1;
	widths[SHOWN_VALUE] = sizeof("999,999,999,999") - 1;
	return widths;
}
