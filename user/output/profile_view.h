/* SPDX-License-Identifier: MIT */
/* A profile as sep report prints it. */
#ifndef SEP_OUTPUT_PROFILE_VIEW_H
#define SEP_OUTPUT_PROFILE_VIEW_H

#include "analyze/focus.h"
#include "output/overview_view.h"
#include "output/profile_table.h"
#include "output/sheet.h"

struct profile_view {
	const struct overview *overview;
	const struct profile *profile;
	const struct warnings *health; /* or NULL for those of the overview */
	const struct table *traces; /* if there are several: as profile_traces_add() makes it */
	enum profile_shape shape;
	uint32_t first_event, nr_events;
	uint64_t limit; /* of rows for each event */
	double least_percent; /* of a row of a tree */
	bool wide; /* long names stay whole in text */
	bool weights; /* folded stacks have them rather than samples */
	const struct focus *focus; /* for callers and callees */
	const struct phases *phases; /* for a report of bandwidth */
	/* What is shown besides, so that the text need not point to it. */
	uint32_t insights;
	bool with_waits, with_bandwidth;
	bool without_rows; /* only sheets are, which make no use of stacks */
};

/* Adds a row to a table that begins as zeros. */
void profile_traces_add(struct table *table, const char *name, const struct overview *overview);

/* What was sampled, for how long and how. */
void profile_print_title(FILE *out, const struct overview *overview);

/* Tells standard error what a format without room for it would not say. */
void profile_print_notices(const struct profile_view *view);

void profile_print_text(FILE *out, const struct profile_view *view);
/* Its three parts. The last has the notes on names and stacks. */
void profile_print_head(FILE *out, const struct profile_view *view);
void profile_print_tables(FILE *out, const struct profile_view *view);
void profile_print_notes(FILE *out, const struct profile_view *view);
void profile_print_csv(FILE *out, const struct profile_view *view);
void profile_print_json(FILE *out, const struct profile_view *view);
/* With the sheet in place of the profile's rows. */
void profile_print_sheet_json(FILE *out, const struct profile_view *view,
			      const struct sheet *sheet);
/* Only the first of the view's events. */
void profile_print_folded(FILE *out, const struct profile_view *view);

#endif
