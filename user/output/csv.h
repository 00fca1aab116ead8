/* SPDX-License-Identifier: MIT */
/* The CSV format: a line of keys, then one line a row. No cell is a formula to a spreadsheet. */
#ifndef SEP_OUTPUT_CSV_H
#define SEP_OUTPUT_CSV_H

#include "output/table.h"

void csv_print_keys(FILE *out, const struct table *table);
void csv_print_rows(FILE *out, const struct table *table);

#endif
