/* SPDX-License-Identifier: MIT */
/* The columns that the tables of sep report --memory share. */
#ifndef SEP_OUTPUT_ACCESS_TABLE_H
#define SEP_OUTPUT_ACCESS_TABLE_H

#include "output/sheet.h"

enum access_column {
	ACCESS_CONTENTION,
	ACCESS_LATENCY_SHARE,
	ACCESS_BAR,
	ACCESS_LOAD_SHARE,
	ACCESS_STORE_SHARE,
	ACCESS_SAMPLES,
	ACCESS_LOADS,
	ACCESS_STORES,
	ACCESS_CONTENDED,
	ACCESS_MEAN_SHOWN,
	ACCESS_MEAN,
	ACCESS_MAX,
	ACCESS_STORE_MEAN,
	ACCESS_LEVEL_SHOWN,
	ACCESS_LEVEL,
	ACCESS_LEVEL_SHARE,
	NR_ACCESS_COLUMNS,
};

/* Appends them, with titles for those in which all has something to show. Returns the first. */
struct column *access_columns_add(struct table *table, const struct access_sum *all);
/* Returns the cell after them. */
struct cell *access_cells_fill(struct table *table, struct cell *cells,
			       const struct access_sum *sum, const struct access_sum *all);

/* A variable's name is shortened, and an anonymous mapping has its address. The caller frees it. */
char *data_object_describe(const struct data_object *object, bool wide);

/* The sections of the contended lines, and their finding. */
void cache_line_sections_add(struct sheet *sheet, const struct accesses *accesses,
			     const struct sheet_request *request);

#endif
