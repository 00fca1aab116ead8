/* SPDX-License-Identifier: MIT */
/* One event's rows of a profile, as a table. */
#ifndef SEP_OUTPUT_PROFILE_TABLE_H
#define SEP_OUTPUT_PROFILE_TABLE_H

#include "analyze/phases.h"
#include "output/table.h"

/* Initialises the table. Its keys are the same for every grouping; its titles are not. */
void profile_tabulate(struct table *table, enum profile_by by, const struct event_overview *event,
		      const struct profile_row *rows, size_t count);

/* Adds the columns of a report of bandwidth. */
void profile_table_add_phases(struct table *table, const struct profile_row *rows,
			      const struct phases *phases);

/* Adds to the labels of the rows that people could not otherwise tell apart. */
void profile_table_disambiguate(struct table *table, const struct profile_row *rows);

#endif
