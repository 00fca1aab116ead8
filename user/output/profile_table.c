// SPDX-License-Identifier: MIT
#include "output/profile_table.h"

#include <inttypes.h>
#include <string.h>

#include "output/overview_view.h"

/* Enough of an identity to tell two builds apart: its kind and some digits. */
#define IDENTITY_SHOWN 17

enum {
	/* For people */
	SHOWN_TRAFFIC,
	SHOWN_TRAFFIC_BAR,
	SHOWN_SHARE,
	SHOWN_BAR,
	SHOWN_ELSEWHERE,
	SHOWN_BANDWIDTH,
	SHOWN_SAMPLES,
	SHOWN_TIME,
	SHOWN_CPU,
	SHOWN_PID,
	SHOWN_TID,
	SHOWN_PROCESS,
	SHOWN_THREAD,
	SHOWN_MODULE,
	SHOWN_PATH,
	SHOWN_FUNCTION,

	/* For programs */
	FIELD_FUNCTION,
	FIELD_MODULE,
	FIELD_SAMPLES,
	FIELD_PERCENT,
	FIELD_EVENT,
	FIELD_WEIGHT,
	FIELD_PID,
	FIELD_TID,
	FIELD_PROCESS,
	FIELD_THREAD,
	FIELD_CPU,
	FIELD_PATH,
	FIELD_IDENTITY,
	FIELD_OFFSET,
	FIELD_WHY_UNNAMED,
	FIELD_ESTIMATE,
	FIELD_COUNTED,
	FIELD_TRAFFIC,
	FIELD_ELSEWHERE,
	FIELD_BANDWIDTH,
	NR_COLUMNS,
};

static const struct column columns[NR_COLUMNS] = {
	[SHOWN_SHARE] = { NULL, "Share", COLUMN_PERCENT },
	[SHOWN_BAR] = { NULL, "", COLUMN_BAR },
	[SHOWN_SAMPLES] = { NULL, "Samples", COLUMN_COUNT },
	[SHOWN_TIME] = { NULL, "CPU time", COLUMN_DURATION },
	[SHOWN_CPU] = { NULL, "CPU", COLUMN_ID },
	[SHOWN_PID] = { NULL, "PID", COLUMN_ID },
	[SHOWN_TID] = { NULL, "TID", COLUMN_ID },
	[SHOWN_PROCESS] = { NULL, "Process", COLUMN_TEXT },
	[SHOWN_THREAD] = { NULL, "Thread", COLUMN_TEXT },
	[SHOWN_MODULE] = { NULL, "Module", COLUMN_TEXT },
	[SHOWN_PATH] = { NULL, "Path", COLUMN_TEXT },
	[SHOWN_FUNCTION] = { NULL, "Function", COLUMN_TEXT },
	[FIELD_FUNCTION] = { "function", NULL, COLUMN_TEXT },
	[FIELD_MODULE] = { "module", NULL, COLUMN_TEXT },
	[FIELD_SAMPLES] = { "samples", NULL, COLUMN_COUNT },
	[FIELD_PERCENT] = { "percent", NULL, COLUMN_PERCENT },
	[FIELD_EVENT] = { "event", NULL, COLUMN_TEXT },
	[FIELD_WEIGHT] = { "weight", NULL, COLUMN_COUNT },
	[FIELD_PID] = { "pid", NULL, COLUMN_ID },
	[FIELD_TID] = { "tid", NULL, COLUMN_ID },
	[FIELD_PROCESS] = { "process", NULL, COLUMN_TEXT },
	[FIELD_THREAD] = { "thread", NULL, COLUMN_TEXT },
	[FIELD_CPU] = { "cpu", NULL, COLUMN_ID },
	[FIELD_PATH] = { "path", NULL, COLUMN_TEXT },
	[FIELD_IDENTITY] = { "identity", NULL, COLUMN_TEXT },
	[FIELD_OFFSET] = { "offset", NULL, COLUMN_TEXT },
	[FIELD_WHY_UNNAMED] = { "why_unnamed", NULL, COLUMN_TEXT },
	[FIELD_ESTIMATE] = { "estimate", NULL, COLUMN_COUNT },
	[FIELD_COUNTED] = { "counted_percent", NULL, COLUMN_PERCENT },
};

#define SHOW(name) (1U << SHOWN_##name)

static const uint32_t shown_by[] = {
	[PROFILE_BY_FUNCTION] = SHOW(MODULE) | SHOW(FUNCTION),
	[PROFILE_BY_MODULE] = SHOW(MODULE) | SHOW(PATH),
	[PROFILE_BY_PROCESS] = SHOW(PID) | SHOW(PROCESS),
	[PROFILE_BY_THREAD] = SHOW(PID) | SHOW(TID) | SHOW(PROCESS) | SHOW(THREAD),
	[PROFILE_BY_CPU] = SHOW(CPU),
};

static void function_fill(struct table *table, struct cell *cells, const struct profile_row *row)
{
	if (row->symbol)
		cells[FIELD_FUNCTION] = cell_text(row->symbol->name);
	else if (row->module->addressless)
		cells[FIELD_FUNCTION] = cell_text(row->module->name);
	else
		cells[FIELD_FUNCTION] = table_keep(
			table, xasprintf("%s+0x%" PRIx64, row->module->name, row->place));
	cells[SHOWN_FUNCTION] = cells[FIELD_FUNCTION];
	if (!row->module->addressless)
		cells[FIELD_OFFSET] = table_keep(table, xasprintf("0x%" PRIx64, row->place));
	if (row->unnamed)
		cells[FIELD_WHY_UNNAMED] = cell_text(row->unnamed->reason);
}

static void row_fill(struct table *table, struct cell *cells, enum profile_by by,
		     const struct profile_row *row)
{
	if (row->module) {
		cells[SHOWN_MODULE] = cells[FIELD_MODULE] = cell_text(row->module->name);
		cells[SHOWN_PATH] = cells[FIELD_PATH] = cell_text(row->module->path);
		cells[FIELD_IDENTITY] = cell_text(row->module->identity);
	}
	if (row->module && by == PROFILE_BY_FUNCTION)
		function_fill(table, cells, row);
	if (row->task) {
		cells[SHOWN_PID] = cells[FIELD_PID] = cell_number(row->task->pid);
		cells[SHOWN_PROCESS] = cells[FIELD_PROCESS] = cell_text(row->task->process_name);
	}
	if (row->task && by == PROFILE_BY_THREAD) {
		cells[SHOWN_TID] = cells[FIELD_TID] = cell_number(row->task->tid);
		cells[SHOWN_THREAD] = cells[FIELD_THREAD] = cell_text(row->task->name);
	}
	if (by == PROFILE_BY_CPU)
		cells[SHOWN_CPU] = cells[FIELD_CPU] = cell_number(row->place);
}

void profile_tabulate(struct table *table, enum profile_by by, const struct event_overview *event,
		      const struct profile_row *rows, size_t count)
{
	uint32_t shown = SHOW(SHARE) | SHOW(BAR) | SHOW(SAMPLES) | shown_by[by];
	uint64_t whole = event->weight == TRACE_UNKNOWN ? 0 : event->weight;

	if (event->event.flags & TRACE_EVENT_NANOSECONDS)
		shown |= SHOW(TIME);
	table_init(table, columns, NR_COLUMNS);
	for (size_t i = 0; i < NR_COLUMNS; i++)
		if (!(shown >> i & 1))
			table->columns.items[i].title = NULL;

	for (size_t i = 0; i < count; i++) {
		struct cell *cells = table_add_row(table);

		cells[FIELD_EVENT] = cell_text(event->event.name);
		cells[SHOWN_SAMPLES] = cells[FIELD_SAMPLES] = cell_number(rows[i].samples);
		cells[SHOWN_TIME] = cells[FIELD_WEIGHT] = cell_measured(rows[i].weight);
		cells[FIELD_ESTIMATE] = cell_measured(overview_estimate(event, rows[i].weight));
		cells[FIELD_COUNTED] = cell_counted(event);
		cells[FIELD_PERCENT] = cell_percent(rows[i].weight, whole);
		cells[SHOWN_SHARE] = cells[SHOWN_BAR] = cells[FIELD_PERCENT];
		row_fill(table, cells, by, &rows[i]);
	}
}

void profile_table_add_phases(struct table *table, const struct profile_row *rows,
			      const struct phases *phases)
{
	struct column *all = table->columns.items;

	all[FIELD_TRAFFIC] = (struct column){ "estimated_traffic_percent", NULL, COLUMN_PERCENT };
	all[FIELD_ELSEWHERE] = (struct column){ "low_percent", NULL, COLUMN_PERCENT };
	all[FIELD_BANDWIDTH] = (struct column){ "machine_mb_s", NULL, COLUMN_REAL };
	all[SHOWN_BANDWIDTH] = (struct column){ NULL, "Machine MB/s", COLUMN_COUNT };
	all[SHOWN_TIME].title = NULL;
	if (phases->low_weight) {
		all[SHOWN_SHARE].title = "When high";
		all[SHOWN_ELSEWHERE] = (struct column){ NULL, "When low", COLUMN_PERCENT };
	}
	if (phases->excess > 0) {
		all[SHOWN_TRAFFIC] = (struct column){ NULL, "Estimate", COLUMN_PERCENT };
		all[SHOWN_TRAFFIC_BAR] = (struct column){ NULL, "", COLUMN_BAR };
		all[SHOWN_BAR].title = NULL;
	}
	for (size_t i = 0; i < table_rows(table); i++) {
		const struct row_phases *own = &rows[i].phases;
		struct cell *cells = &table->cells.items[i * NR_COLUMNS];
		double mb_s = own->mb_s_sum / (double)(own->high_samples + own->low_samples);

		cells[FIELD_TRAFFIC] =
			cell_real(own->excess > 0 ? 100 * own->excess / phases->excess : NAN);
		cells[SHOWN_TRAFFIC] = cells[SHOWN_TRAFFIC_BAR] = cells[FIELD_TRAFFIC];
		cells[SHOWN_ELSEWHERE] = cells[FIELD_ELSEWHERE] =
			cell_percent(own->low_weight, phases->low_weight);
		cells[FIELD_BANDWIDTH] = cell_real(mb_s);
		cells[SHOWN_BANDWIDTH] = cell_number((uint64_t)fmin(round(mb_s), 0x1p63));
	}
}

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
	return a->module != b->module;
}

static bool places_differ(const struct profile_row *a, const struct profile_row *b)
{
	return a->place != b->place;
}

static bool processes_differ(const struct profile_row *a, const struct profile_row *b)
{
	return a->process != b->process;
}

static void path_show(struct table *table, const struct label *label)
{
	if (label->row->module->path && !table->columns.items[SHOWN_PATH].title)
		label->cells[SHOWN_MODULE] = cell_text(label->row->module->path);
}

static void identity_show(struct table *table, const struct label *label)
{
	struct cell *cell = &label->cells[SHOWN_MODULE];
	const char *identity = label->row->module->identity;

	if (identity)
		*cell = table_keep(table,
				   xasprintf("%s (%.*s)", cell->text, IDENTITY_SHOWN, identity));
}

static void place_show(struct table *table, const struct label *label)
{
	struct cell *cell = &label->cells[SHOWN_FUNCTION];

	*cell = table_keep(table,
			   xasprintf("%s (at 0x%" PRIx64 ")", cell->text, label->row->place));
}

static void process_show(struct table *table, const struct label *label)
{
	struct cell *cell = &label->cells[SHOWN_FUNCTION];

	if (label->row->task)
		*cell = table_keep(table,
				   xasprintf("%s (pid %u)", cell->text, label->row->task->pid));
}

static void distinction_try(struct table *table, struct label *labels,
			    const struct distinction *distinction)
{
	size_t count = table_rows(table);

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

void profile_table_disambiguate(struct table *table, const struct profile_row *rows)
{
	static const struct distinction distinctions[] = {
		{ modules_compare, modules_differ, path_show },
		{ modules_compare, modules_differ, identity_show },
		{ functions_compare, places_differ, place_show },
		{ functions_compare, processes_differ, process_show },
	};
	CLEANUP_FREE struct label *labels = NULL;

	if (!table_rows(table) || !rows->module)
		return;
	labels = xcalloc(table_rows(table), sizeof(*labels));
	for (size_t i = 0; i < table_rows(table); i++)
		labels[i] = (struct label){ &table->cells.items[i * NR_COLUMNS], &rows[i] };
	for (size_t i = 0; i < ARRAY_SIZE(distinctions); i++)
		distinction_try(table, labels, &distinctions[i]);
}
