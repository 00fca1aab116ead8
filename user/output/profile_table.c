// SPDX-License-Identifier: MIT
#include "output/profile_table.h"

#include <inttypes.h>

#include "output/overview_view.h"
#include "output/profile_columns.h"

static const struct column columns[NR_COLUMNS] = {
	[SHOWN_SHARE] = { NULL, "Share", COLUMN_PERCENT },
	[SHOWN_BAR] = { NULL, "", COLUMN_BAR },
	[SHOWN_CALL] = { NULL, "Share", COLUMN_PERCENT },
	[SHOWN_TREE_TOTAL] = { NULL, "Total", COLUMN_PERCENT },
	[SHOWN_TOTAL] = { NULL, "Total", COLUMN_PERCENT },
	[SHOWN_SAMPLES] = { NULL, "Samples", COLUMN_COUNT },
	[SHOWN_TIME] = { NULL, "CPU time", COLUMN_DURATION },
	[SHOWN_HOST] = { NULL, "Host", COLUMN_TEXT },
	[SHOWN_CPU] = { NULL, "CPU", COLUMN_ID },
	[SHOWN_CORE_TYPE] = { NULL, "Core type", COLUMN_TEXT },
	[SHOWN_PID] = { NULL, "PID", COLUMN_ID },
	[SHOWN_TID] = { NULL, "TID", COLUMN_ID },
	[SHOWN_INNER_PID] = { NULL, "Inner PID", COLUMN_ID },
	[SHOWN_INNER_TID] = { NULL, "Inner TID", COLUMN_ID },
	[SHOWN_CONTAINER] = { NULL, "Container", COLUMN_TEXT },
	[SHOWN_BUSIEST] = { NULL, "Busiest process", COLUMN_TEXT },
	[SHOWN_CGROUP] = { NULL, "Cgroup", COLUMN_TEXT },
	[SHOWN_TASK] = { NULL, "Task", COLUMN_TEXT },
	[SHOWN_LINE] = { NULL, "Line", COLUMN_TEXT },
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
	[FIELD_TOTAL_SAMPLES] = { "total_samples", NULL, COLUMN_COUNT },
	[FIELD_TOTAL_PERCENT] = { "total_percent", NULL, COLUMN_PERCENT },
	[FIELD_TOTAL_WEIGHT] = { "total_weight", NULL, COLUMN_COUNT },
	[FIELD_INLINED] = { "inlined", NULL, COLUMN_FLAG },
	[FIELD_FILE] = { "file", NULL, COLUMN_TEXT },
	[FIELD_LINE] = { "line", NULL, COLUMN_ID },
	[FIELD_CONTAINER] = { "container", NULL, COLUMN_TEXT },
	[FIELD_CGROUP] = { "cgroup", NULL, COLUMN_TEXT },
	[FIELD_TASK] = { "task", NULL, COLUMN_TEXT },
	[FIELD_INNER_PID] = { "inner_pid", NULL, COLUMN_ID },
	[FIELD_INNER_TID] = { "inner_tid", NULL, COLUMN_ID },
	[FIELD_DEPTH] = { "depth", NULL, COLUMN_ID },
	[FIELD_CALL_PERCENT] = { "call_percent", NULL, COLUMN_PERCENT },
	[FIELD_CORE_TYPE] = { "core_type", NULL, COLUMN_TEXT },
	[FIELD_EVENT_CORE_TYPES] = { "event_core_types", NULL, COLUMN_TEXT },
	[FIELD_HOST] = { "host", NULL, COLUMN_TEXT },
};

#define SHOW(name) (UINT64_C(1) << SHOWN_##name)

static const uint64_t shown_by[] = {
	[PROFILE_BY_FUNCTION] = SHOW(MODULE) | SHOW(FUNCTION),
	[PROFILE_BY_MODULE] = SHOW(MODULE) | SHOW(PATH),
	[PROFILE_BY_PROCESS] = SHOW(PID) | SHOW(PROCESS),
	[PROFILE_BY_THREAD] = SHOW(PID) | SHOW(TID) | SHOW(PROCESS) | SHOW(THREAD),
	[PROFILE_BY_CPU] = SHOW(CPU),
	[PROFILE_BY_LINE] = SHOW(MODULE) | SHOW(LINE) | SHOW(FUNCTION),
	[PROFILE_BY_CONTAINER] = SHOW(CONTAINER) | SHOW(BUSIEST),
	[PROFILE_BY_CGROUP] = SHOW(CGROUP) | SHOW(BUSIEST),
	[PROFILE_BY_TASK] = SHOW(TASK),
	[PROFILE_BY_CORE_TYPE] = SHOW(CORE_TYPE),
	[PROFILE_BY_HOST] = SHOW(HOST) | SHOW(BUSIEST),
};

static const uint64_t shown_in[] = {
	[SHAPE_FLAT] = SHOW(SHARE),
	[SHAPE_CALLERS] = SHOW(CALL) | SHOW(TOTAL),
	[SHAPE_CALLEES] = SHOW(CALL) | SHOW(TOTAL),
	[SHAPE_TREE] = SHOW(TREE_TOTAL) | SHOW(SHARE),
};

static void function_fill(struct table *table, struct cell *cells, const struct profile_row *row)
{
	const struct row_key *key = &row->key;

	cells[FIELD_FUNCTION] =
		key->name ? cell_text(key->name) : table_keep(table, profile_row_label(row));
	cells[FIELD_INLINED] = cell_number(key->inlined);
	cells[FIELD_FILE] = cell_text(key->file);
	cells[FIELD_LINE] = cell_nonzero(key->line);
	if (!key->module->addressless && !key->placeless)
		cells[FIELD_OFFSET] = table_keep(table, xasprintf("0x%" PRIx64, key->place));
	if (row->unnamed)
		cells[FIELD_WHY_UNNAMED] = cell_text(row->unnamed->reason);
}

static void task_fill(struct cell *cells, const struct task *task, bool is_thread)
{
	cells[SHOWN_PID] = cells[FIELD_PID] = cell_number(task->pid);
	cells[SHOWN_PROCESS] = cells[FIELD_PROCESS] = cell_text(task->process_name);
	cells[SHOWN_INNER_PID] = cells[FIELD_INNER_PID] = cell_nonzero(task->inner_pid);
	cells[FIELD_CONTAINER] = cell_text(task->container);
	cells[SHOWN_HOST] = cells[FIELD_HOST] = cell_text(task->host);
	if (!is_thread)
		return;
	cells[SHOWN_TID] = cells[FIELD_TID] = cell_number(task->tid);
	cells[SHOWN_THREAD] = cells[FIELD_THREAD] = cell_text(task->name);
	cells[SHOWN_INNER_TID] = cells[FIELD_INNER_TID] = cell_nonzero(task->inner_tid);
}

static void key_fill(struct table *table, struct cell *cells, const struct profile_row *row,
		     const struct core_map *core_types)
{
	const struct row_key *key = &row->key;

	if (key->module) {
		cells[SHOWN_MODULE] = cells[FIELD_MODULE] = cell_text(key->module->name);
		cells[SHOWN_PATH] = cells[FIELD_PATH] = cell_text(key->module->path);
		cells[FIELD_IDENTITY] = cell_text(key->module->identity);
		if (key->kind != PROFILE_BY_MODULE)
			function_fill(table, cells, row);
	}
	if (row->task)
		cells[SHOWN_BUSIEST] = cell_text(row->task->process_name);
	switch (key->kind) {
	case PROFILE_BY_CPU:
		cells[SHOWN_CPU] = cells[FIELD_CPU] = cell_number(key->place);
		cells[SHOWN_CORE_TYPE] = cells[FIELD_CORE_TYPE] =
			cell_text(core_map_find(core_types, key->place));
		cells[SHOWN_HOST] = cells[FIELD_HOST] = cell_text(key->name);
		break;
	case PROFILE_BY_HOST:
		cells[SHOWN_HOST] = cells[FIELD_HOST] = cell_text(key->name);
		break;
	case PROFILE_BY_CORE_TYPE:
		cells[SHOWN_CORE_TYPE] = cells[FIELD_CORE_TYPE] = cell_text(key->name);
		break;
	case PROFILE_BY_CONTAINER:
		cells[FIELD_CONTAINER] = cell_text(key->name);
		break;
	case PROFILE_BY_CGROUP:
		cells[SHOWN_CGROUP] = cells[FIELD_CGROUP] = cell_text(key->name);
		break;
	case PROFILE_BY_TASK:
		cells[FIELD_TASK] = cell_text(key->name);
		cells[SHOWN_TASK] = table_keep(table, profile_row_label(row));
		break;
	case PROFILE_MARK:
		cells[FIELD_FUNCTION] = cell_text(key->name);
		break;
	default:
		if (row->task)
			task_fill(cells, row->task, key->kind == PROFILE_BY_THREAD);
	}
}

static struct cell cell_share(struct amount part, uint64_t whole)
{
	return cell_percent(part.weight, whole == TRACE_UNKNOWN ? 0 : whole);
}

static void figures_fill(struct cell *cells, const struct profile_section *section,
			 const struct profile_row *row)
{
	const struct event_overview *event = &section->event;
	struct amount lead = section->shape == SHAPE_FLAT ? row->self : row->total;

	cells[FIELD_EVENT] = cell_text(event->event.name);
	cells[FIELD_EVENT_CORE_TYPES] = cell_text(event->event.core_types);
	cells[FIELD_SAMPLES] = cell_number(row->self.samples);
	cells[FIELD_WEIGHT] = cell_measured(row->self.weight);
	cells[FIELD_ESTIMATE] = cell_measured(overview_estimate(event, row->self.weight));
	cells[FIELD_COUNTED] = cell_counted(event);
	cells[SHOWN_SHARE] = cells[FIELD_PERCENT] = cell_share(row->self, event->weight);
	cells[SHOWN_SAMPLES] = cell_number(lead.samples);
	cells[SHOWN_TIME] = cell_measured(lead.weight);
	cells[SHOWN_BAR] = cell_share(lead, event->weight);
	if (!section->has_totals)
		return;
	cells[FIELD_TOTAL_SAMPLES] = cell_number(row->total.samples);
	cells[FIELD_TOTAL_WEIGHT] = cell_measured(row->total.weight);
	cells[FIELD_TOTAL_PERCENT] = cell_share(row->total, event->weight);
	cells[SHOWN_TOTAL] = cells[SHOWN_TREE_TOTAL] = cells[FIELD_TOTAL_PERCENT];
	cells[SHOWN_CALL] = cells[FIELD_CALL_PERCENT] =
		cell_share(row->total, section->focus.total.weight);
	if (section->shape == SHAPE_TREE)
		cells[FIELD_DEPTH] = cell_number(row->depth);
	else if (section->shape != SHAPE_FLAT)
		cells[SHOWN_BAR] = cells[SHOWN_CALL];
}

/* Inner ids and containers get columns only where some process has them. */
static uint64_t shown_of_tasks(const struct profile_section *section)
{
	uint64_t inner = SHOW(INNER_PID) | (section->by == PROFILE_BY_THREAD ? SHOW(INNER_TID) : 0);
	uint64_t shown = 0;

	for (size_t i = 0; i < section->shown; i++) {
		const struct task *task = section->rows[i].task;

		if (task->inner_pid && task->inner_pid != task->pid)
			shown |= inner;
		if (task->container)
			shown |= SHOW(CONTAINER);
	}
	return shown;
}

static uint64_t shown_choose(const struct profile_section *section)
{
	uint64_t shown = shown_in[section->shape] | SHOW(BAR) | SHOW(SAMPLES);
	enum profile_by by = section->by;

	if (section->event.event.flags & TRACE_EVENT_NANOSECONDS)
		shown |= SHOW(TIME);
	if (section->shape != SHAPE_FLAT && by == PROFILE_BY_MODULE)
		return shown | SHOW(FUNCTION);
	if (section->shape != SHAPE_FLAT)
		return shown | shown_by[by == PROFILE_BY_LINE ? by : PROFILE_BY_FUNCTION];
	if (by == PROFILE_BY_PROCESS || by == PROFILE_BY_THREAD)
		shown |= shown_of_tasks(section);
	if (section->is_merged &&
	    (by == PROFILE_BY_PROCESS || by == PROFILE_BY_THREAD || by == PROFILE_BY_CPU))
		shown |= SHOW(HOST);
	if (by == PROFILE_BY_CPU && section->core_types->count)
		shown |= SHOW(CORE_TYPE);
	return shown | shown_by[by] | (section->has_totals ? SHOW(TOTAL) : 0);
}

void profile_tabulate(struct table *table, const struct profile_section *section)
{
	uint64_t shown = shown_choose(section);
	struct column *all;

	table_init(table, columns, NR_COLUMNS);
	all = table->columns.items;
	if (section->of_waits) {
		all[SHOWN_SAMPLES].title = "Spans";
		all[SHOWN_TIME].title = "Time";
	}
	if (section->has_totals)
		all[SHOWN_SHARE].title = "Self";
	if (section->shape == SHAPE_CALLERS || section->shape == SHAPE_CALLEES)
		all[SHOWN_FUNCTION].title = section->shape == SHAPE_CALLERS ? "Caller" : "Callee";
	else if (section->by == PROFILE_BY_MODULE)
		all[SHOWN_FUNCTION].title = "Module";
	for (size_t i = 0; i < FIELD_FUNCTION; i++)
		if (!(shown >> i & 1))
			all[i].title = NULL;

	for (size_t i = 0; i < section->shown; i++) {
		struct cell *cells = table_add_row(table);

		figures_fill(cells, section, &section->rows[i]);
		key_fill(table, cells, &section->rows[i], section->core_types);
	}
}

/* The fields that say what a row is. Rows of several core types have that column themselves. */
static bool field_is_name(size_t field, enum profile_by by)
{
	switch (field) {
	case FIELD_FUNCTION:
	case FIELD_MODULE:
	case FIELD_PID ... FIELD_OFFSET:
	case FIELD_INLINED ... FIELD_TASK:
	case FIELD_HOST:
		return true;
	default:
		return field == FIELD_CORE_TYPE &&
		       (by == PROFILE_BY_CORE_TYPE || by == PROFILE_BY_CPU);
	}
}

/* Programs get the names before the figures, and people after them. */
void profile_table_lend_names(struct table *table, const struct profile_section *section, bool wide)
{
	struct table fields, shown;

	profile_tabulate(&fields, section);
	profile_tabulate(&shown, section);
	profile_table_label(&shown, section, wide);
	for (size_t i = 0; i < NR_COLUMNS; i++) {
		if (!field_is_name(i, section->by))
			fields.columns.items[i] = (struct column){ 0 };
		if (i < SHOWN_HOST || i > SHOWN_FUNCTION)
			shown.columns.items[i] = (struct column){ 0 };
	}
	table_join(&fields, table);
	table_join(&fields, &shown);
	*table = fields;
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
		const struct row_phases *own = rows[i].phases;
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
