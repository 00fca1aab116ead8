/* SPDX-License-Identifier: MIT */
/* A table of typed cells, which any command can fill and every format can print. */
#ifndef SEP_OUTPUT_TABLE_H
#define SEP_OUTPUT_TABLE_H

#include <math.h>

#include "util/vec.h"

enum column_type {
	COLUMN_TEXT,
	COLUMN_ID, /* a whole number that is no amount: never grouped by thousands */
	COLUMN_COUNT,
	COLUMN_DURATION, /* nanoseconds; people see them in a fitting unit */
	COLUMN_PERCENT,
	COLUMN_BAR, /* a percentage, which people see as a bar on a terminal and else not at all */
	COLUMN_FLAG,
	COLUMN_REAL, /* people see two decimals; programs nine digits, or all of a whole number */
	COLUMN_FIGURE, /* text that stands for a number, and is aligned like one */
};

struct column {
	const char *key; /* in CSV and JSON; NULL leaves the column out of them */
	const char *title; /* in text; NULL leaves the column out of it */
	enum column_type type;
};

/* All zeros is a cell that does not apply or was not measured. */
struct cell {
	bool present;
	union {
		const char *text;
		uint64_t number;
		double real;
	};
};

struct table {
	VEC(struct column) columns;
	VEC(struct cell) cells;
	VEC(char *) strings;
};

void table_init(struct table *table, const struct column *columns, size_t count);
void table_free(struct table *table);

/* Before any row. */
void table_add_columns(struct table *table, const struct column *columns, size_t count);
/*
 * Appends the columns of another table, which has as many rows, and frees that. Those that no format
 * shows are dropped, and a key that the table has already stays its own.
 */
void table_join(struct table *table, struct table *right);

/* Appends a row of absent cells, which is valid until the next is added. */
struct cell *table_add_row(struct table *table);
/* A cell of allocated text, which the table frees. */
struct cell table_keep(struct table *table, char *text);

static inline size_t table_rows(const struct table *table)
{
	return table->cells.count / table->columns.count;
}

static inline const struct cell *table_row(const struct table *table, size_t row)
{
	return &table->cells.items[row * table->columns.count];
}

/* The text must outlive the table. NULL and "" are absent. */
static inline struct cell cell_text(const char *text)
{
	return (struct cell){ .present = text && *text, .text = text };
}

static inline struct cell cell_number(uint64_t number)
{
	return (struct cell){ .present = true, .number = number };
}

/* Absent for NAN and the infinities. Also for a percentage or a bar. */
static inline struct cell cell_real(double real)
{
	return (struct cell){ .present = isfinite(real), .real = real };
}

static inline bool cell_is_whole(const struct cell *cell)
{
	return fabs(cell->real) < 0x1p63 && cell->real == trunc(cell->real);
}

/* Absent if the whole is zero. */
static inline struct cell cell_percent(uint64_t part, uint64_t whole)
{
	return (struct cell){ .present = whole,
			      .real = whole ? 100.0 * (double)part / (double)whole : 0 };
}

#endif
