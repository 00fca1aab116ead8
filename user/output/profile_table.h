/* SPDX-License-Identifier: MIT */
/* One event's rows of a profile, as a table. */
#ifndef SEP_OUTPUT_PROFILE_TABLE_H
#define SEP_OUTPUT_PROFILE_TABLE_H

#include "analyze/phases.h"
#include "output/table.h"

enum profile_shape {
	SHAPE_FLAT,
	SHAPE_CALLERS,
	SHAPE_CALLEES,
	SHAPE_TREE,
};

struct profile_section {
	enum profile_shape shape;
	enum profile_by by;
	bool has_totals, is_merged, of_waits;
	struct event_overview event; /* with the samples that the shares are of */
	bool unmeasured; /* the event covers none of the CPUs that were chosen */
	const struct core_map *core_types;
	struct call_sum focus; /* the function whose callers or callees these are */
	const struct profile_row *rows;
	size_t shown, count;
	uint64_t omitted; /* in a tree, these are not among the rows */
};

/* Initialises the table. Its keys are the same for every section; its titles are not. */
void profile_tabulate(struct table *table, const struct profile_section *section);

/* Adds the columns of a report of bandwidth. */
void profile_table_add_phases(struct table *table, const struct profile_row *rows,
			      const struct phases *phases);

/* Gives another table, with a row for each of the section's, the columns that say what those are. */
void profile_table_lend_names(struct table *table, const struct profile_section *section,
			      bool wide);

/* Fills in the names for people: short unless wide, and longer where rows would read the same. */
void profile_table_label(struct table *table, const struct profile_section *section, bool wide);

#endif
