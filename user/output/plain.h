/* SPDX-License-Identifier: MIT */
/* The text format, for people. Whatever is printed through here is harmless on a terminal. */
#ifndef SEP_OUTPUT_PLAIN_H
#define SEP_OUTPUT_PLAIN_H

#include "output/table.h"

/* Aligned and indented, under a line of titles. An absent cell is a dash. */
void plain_print_table(FILE *out, const struct table *table);
/* A table in several calls. widths has one for each column: start it at 0, or at a least width. */
void plain_print_stream(FILE *out, const struct table *table, int *widths, bool titled);

/* One line. A heading is bold on a terminal. */
void plain_print_line(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);
void plain_print_heading(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
