/* SPDX-License-Identifier: MIT */
/* A comparison as sep diff prints it. */
#ifndef SEP_DIFF_VIEW_H
#define SEP_DIFF_VIEW_H

#include "diff/comparison.h"

struct diff_view {
	const struct comparison *comparison;
	uint64_t limit; /* of rows */
	bool wide; /* long names stay whole in text */
	bool weights; /* folded stacks have them rather than samples */
};

void diff_print_text(FILE *out, const struct diff_view *view);
void diff_print_csv(FILE *out, const struct diff_view *view);
void diff_print_json(FILE *out, const struct diff_view *view);
/* These two need the comparison's trees. */
void diff_print_folded(FILE *out, const struct diff_view *view);
void diff_print_svg(FILE *out, const struct diff_view *view);

/* "a.tb: 1,000 samples of cycles in 1.00 s, from ./app". The caller frees it. */
char *diff_describe_side(const struct comparison *comparison, size_t side);
/* A figure that is compared, and a difference of two with its sign. */
struct short_text diff_figure_text(const struct comparison *comparison, double figure);
struct short_text diff_size_text(const struct comparison *comparison, double size);

#endif
