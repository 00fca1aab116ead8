/* SPDX-License-Identifier: MIT */
/* Whether sampling alone explains a difference between two traces: exact tests, and Holm's rule. */
#ifndef SEP_DIFF_NOISE_H
#define SEP_DIFF_NOISE_H

#include "analyze/figures.h"

/* All the samples of one trace that are compared. */
struct noise_base {
	struct amount all;
	double unit; /* the sum of the weights' squares over the sum of the weights */
	double scale; /* from a weight to the estimate for the whole time */
};

/* Two-sided p-values: that a part's shares are the same, or else its estimates. */
double noise_test_shares(const struct noise_base bases[2], const struct amount parts[2]);
double noise_test_amounts(const struct noise_base bases[2], const struct amount parts[2]);

/* Raises the p-values so that any level holds for all of them together. */
void noise_adjust(double *p_values, size_t count);

#endif
