// SPDX-License-Identifier: MIT
#include "output/access_table.h"

#include <inttypes.h>

#include "analyze/phrases.h"
#include "output/overview_view.h"

struct column *access_columns_add(struct table *table, const struct access_sum *all)
{
	static const struct column columns[NR_ACCESS_COLUMNS] = {
		[ACCESS_CONTENTION] = { "contention_percent", NULL, COLUMN_PERCENT },
		[ACCESS_LATENCY_SHARE] = { "latency_percent", "Latency", COLUMN_PERCENT },
		[ACCESS_BAR] = { NULL, "", COLUMN_BAR },
		[ACCESS_LOAD_SHARE] = { "load_percent", "Loads", COLUMN_PERCENT },
		[ACCESS_STORE_SHARE] = { "store_percent", "Stores", COLUMN_PERCENT },
		[ACCESS_SAMPLES] = { "samples", "Samples", COLUMN_COUNT },
		[ACCESS_LOADS] = { "loads", NULL, COLUMN_COUNT },
		[ACCESS_STORES] = { "stores", NULL, COLUMN_COUNT },
		[ACCESS_CONTENDED] = { "contended", NULL, COLUMN_COUNT },
		[ACCESS_MEAN_SHOWN] = { NULL, "Cycles", COLUMN_COUNT },
		[ACCESS_MEAN] = { "mean_latency", NULL, COLUMN_REAL },
		[ACCESS_MAX] = { "max_latency", NULL, COLUMN_COUNT },
		[ACCESS_STORE_MEAN] = { "mean_store_latency", NULL, COLUMN_REAL },
		[ACCESS_LEVEL_SHOWN] = { NULL, "Mostly from", COLUMN_TEXT },
		[ACCESS_LEVEL] = { "main_level", NULL, COLUMN_TEXT },
		[ACCESS_LEVEL_SHARE] = { "main_level_percent", NULL, COLUMN_PERCENT },
	};
	struct column *own;

	table_add_columns(table, columns, NR_ACCESS_COLUMNS);
	own = table->columns.items + table->columns.count - NR_ACCESS_COLUMNS;
	if (!all->load_cycles) {
		own[ACCESS_LATENCY_SHARE].title = own[ACCESS_BAR].title = NULL;
		own[ACCESS_MEAN_SHOWN].title = own[ACCESS_LEVEL_SHOWN].title = NULL;
	}
	if (!all->loads)
		own[ACCESS_LOAD_SHARE].title = NULL;
	if (!all->stores)
		own[ACCESS_STORE_SHARE].title = NULL;
	return own;
}

struct cell *access_cells_fill(struct table *table, struct cell *cells,
			       const struct access_sum *sum, const struct access_sum *all)
{
	enum trace_level level = access_sum_main_level(sum);
	double mean = sum->load_cycles / sum->timed_load_weight;

	cells[ACCESS_CONTENTION] = cell_part(sum->contended_weight, all->contended_weight);
	cells[ACCESS_LATENCY_SHARE] = cells[ACCESS_BAR] =
		cell_part(sum->load_cycles, all->load_cycles);
	cells[ACCESS_LOAD_SHARE] = cell_part(sum->load_weight, all->load_weight);
	cells[ACCESS_STORE_SHARE] = cell_part(sum->store_weight, all->store_weight);
	cells[ACCESS_SAMPLES] = cell_number(sum->samples);
	cells[ACCESS_LOADS] = cell_number(sum->loads);
	cells[ACCESS_STORES] = cell_number(sum->stores);
	cells[ACCESS_CONTENDED] = cell_number(sum->contended);
	cells[ACCESS_MEAN] = cell_real(mean);
	cells[ACCESS_MAX] = cell_nonzero(sum->max_latency);
	cells[ACCESS_STORE_MEAN] = cell_real(sum->store_cycles / sum->timed_store_weight);
	if (cells[ACCESS_MEAN].present)
		cells[ACCESS_MEAN_SHOWN] = cell_number((uint64_t)llround(mean));
	if (level != TRACE_LEVEL_UNKNOWN) {
		cells[ACCESS_LEVEL] = cell_text(access_level_word(level));
		cells[ACCESS_LEVEL_SHARE] = cell_part(sum->level_cycles[level], sum->load_cycles);
		cells[ACCESS_LEVEL_SHOWN] =
			table_keep(table, xasprintf("%s %.0f%%", access_level_title(level),
						    cells[ACCESS_LEVEL_SHARE].real));
	}
	return cells + NR_ACCESS_COLUMNS;
}

char *data_object_describe(const struct data_object *object, bool wide)
{
	if (object->kind == TRACE_OBJECT_ANONYMOUS && object->start)
		return xasprintf("[anonymous 0x%" PRIx64 "]", object->start);
	if (wide && object->kind == TRACE_OBJECT_FILE && object->module && object->module->path)
		return xstrdup(object->module->path);
	return wide ? xstrdup(object->name) : name_shorten(object->name);
}
