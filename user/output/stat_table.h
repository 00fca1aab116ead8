/* SPDX-License-Identifier: MIT */
/* The figures of `sep stat` as a table. */
#ifndef SEP_OUTPUT_STAT_TABLE_H
#define SEP_OUTPUT_STAT_TABLE_H

#include "count/tally.h"
#include "output/table.h"

struct stat_rows {
	bool events, metrics, unsupported, topdown_inputs; /* which figures to take */
	bool has_some_cpus; /* -C */
	double time_s; /* when the interval ended, or NAN for the totals */
	double seconds; /* how long it was */
};

void stat_tabulate(struct table *table, const struct tally *tally, const struct stat_rows *rows);

/* One of a place's numbers, which is absent for PLACE_ALL. */
struct cell stat_place_cell(uint32_t number);
/* Like "socket 0 core 3". The caller frees it. */
char *stat_place_describe(const struct place *place);

/* Widths for plain_print_stream() that later intervals seldom outgrow. The caller frees them. */
int *stat_table_widths(void);

#endif
