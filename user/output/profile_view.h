/* SPDX-License-Identifier: MIT */
/* A profile as sep report prints it. */
#ifndef SEP_OUTPUT_PROFILE_VIEW_H
#define SEP_OUTPUT_PROFILE_VIEW_H

#include "analyze/phases.h"

struct profile_view {
	const struct overview *overview;
	const struct profile *profile;
	uint32_t first_event, nr_events;
	uint64_t limit; /* of rows for each event */
	const struct phases *phases; /* for a report of bandwidth */
};

/* What was sampled, for how long and how. */
void profile_print_title(FILE *out, const struct overview *overview);

void profile_print_text(FILE *out, const struct profile_view *view);
/* Warnings go to standard error. */
void profile_print_csv(FILE *out, const struct profile_view *view);
void profile_print_json(FILE *out, const struct profile_view *view);

#endif
