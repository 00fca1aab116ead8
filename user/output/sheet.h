/* SPDX-License-Identifier: MIT */
/* A report of several tables, with the sentences that sum them up. Any format can print it. */
#ifndef SEP_OUTPUT_SHEET_H
#define SEP_OUTPUT_SHEET_H

#include "analyze/insights.h"
#include "output/json.h"

/* Tables that --by can choose, besides those of the rows. */
enum sheet_topic {
	SHEET_ANY, /* in a request: no choice. Of a section: it goes with every choice */
	SHEET_ROWS,
	SHEET_OBJECT,
	SHEET_LEVEL,
	SHEET_NODE,
	SHEET_CACHE_LINE,
	SHEET_BRANCH,
};

struct sheet_request {
	enum sheet_topic topic;
	uint64_t limit; /* of each table's rows, or 0 for as many as suit a screen */
	bool is_strict; /* no row is shown past the limit, however notable */
	bool wide;
};

struct sheet_section {
	const char *key; /* in JSON, where those of one key are one array */
	enum sheet_topic topic;
	bool in_csv; /* if its topic is the chosen one */
	char *heading; /* NULL leaves it out of text */
	char *footing; /* or NULL */
	struct table table;
	uint64_t omitted; /* rows */
};

/* All zeros is an empty one. */
struct sheet {
	enum insight insight;
	enum profile_by by;
	enum sheet_topic topic, csv_topic;
	struct table totals; /* one row, whose cells are members of the JSON; or zeros */
	VEC(char *) findings; /* whole sentences */
	VEC(struct sheet_section) sections;
	struct warnings warnings;
	size_t nr_leading_warnings; /* which text has before the figures */
};

/* The insights must be finished, and outlive the sheet. */
void sheet_fill(struct sheet *sheet, enum insight insight, const struct insights *insights,
		const struct sheet_request *request);
void sheet_free(struct sheet *sheet);

void sheet_print_text(FILE *out, const struct sheet *sheet);
void sheet_print_csv(FILE *out, const struct sheet *sheet);
void sheet_print_json(struct json_printer *printer, const struct sheet *sheet);

/* For the files that fill sheets. */

void memory_sheet_fill(struct sheet *sheet, const struct accesses *accesses,
		       const struct sheet_request *request);
void branch_sheet_fill(struct sheet *sheet, const struct branches *branches,
		       const struct sheet_request *request);
void metric_sheet_fill(struct sheet *sheet, const struct metric_sums *sums,
		       const struct sheet_request *request);

/* It is valid until the next is added. */
struct sheet_section *sheet_add_section(struct sheet *sheet, const char *key,
					enum sheet_topic topic);
void sheet_add_finding(struct sheet *sheet, const char *format, ...) PRINTF_LIKE(2, 3);

/* How many of count rows to show. usual is for a screen that has other tables too. */
size_t sheet_limit(const struct sheet_request *request, size_t usual, size_t count);
/* Notes that rows were left out. what, which may be NULL, is what they hold together. */
void sheet_section_omit(struct sheet_section *section, uint64_t count, const char *what);

/* Adds the columns that name rows of the lens. The table has a row for each of these indexes. */
void sheet_name_rows(struct table *table, const struct lens *lens, const uint32_t *indexes,
		     bool wide);

/* For people: "walk+0x1c (list.c:40)". The caller frees it. */
char *instruction_describe(const struct instruction *instruction, bool with_offset, bool wide);
/* As a row's function is called. */
struct cell cell_function(struct table *table, const struct instruction *instruction);
/* As "0x1c"; absent for TRACE_UNKNOWN. */
struct cell cell_hex(struct table *table, uint64_t number);

/* Absent if the whole is zero. */
static inline struct cell cell_part(double part, double whole)
{
	return cell_real(whole > 0 ? 100 * part / whole : NAN);
}

static inline struct short_text text_part(double part, double whole)
{
	return text_percent(whole > 0 ? 100 * part / whole : 0);
}

#endif
