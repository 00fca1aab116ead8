/* SPDX-License-Identifier: MIT */
/* The JSON format: one object, printed member by member, so that a long table needs no memory. */
#ifndef SEP_OUTPUT_JSON_H
#define SEP_OUTPUT_JSON_H

#include "output/table.h"

/* Set out and leave the rest zero. Print at least one member, then finish. */
struct json_printer {
	FILE *out;
	bool begun, streaming;
};

/* Keys are the program's own plain words. An absent cell is null. */
void json_print_cell(struct json_printer *printer, const char *key, enum column_type type,
		     struct cell cell);
/* The rows of all the tables, as one array of objects. */
void json_print_tables(struct json_printer *printer, const char *key, const struct table *tables,
		       size_t count);
/* One array in several calls, each of which ends its lines. The last must bring a row. */
void json_print_stream(struct json_printer *printer, const char *key, const struct table *table,
		       bool is_last);
void json_print_finish(struct json_printer *printer);

#endif
