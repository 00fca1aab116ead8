// SPDX-License-Identifier: MIT
#include "diff/noise.h"

#include <math.h>

#define NEGLIGIBLE 1e-12

/* How many of some samples fall to the first trace, if nothing has changed. */
struct law {
	double drawn;
	double sizes[2]; /* of the two traces */
	bool is_binomial; /* then only their ratio counts; else it is hypergeometric */
};

static double log_choose(double n, double k)
{
	return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

static double law_log_chance(const struct law *law, double first)
{
	double both = law->sizes[0] + law->sizes[1], second = law->drawn - first;

	if (law->is_binomial)
		return log_choose(law->drawn, first) + first * log(law->sizes[0] / both) +
		       second * log(law->sizes[1] / both);
	return log_choose(law->sizes[0], first) + log_choose(law->sizes[1], second) -
	       log_choose(both, law->drawn);
}

/* The chance of first + 1 over that of first. It is 0 at the greatest possible count. */
static double law_step(const struct law *law, double first)
{
	double second = law->drawn - first, step = second / (first + 1);

	if (law->is_binomial)
		return step * law->sizes[0] / law->sizes[1];
	return step * (law->sizes[0] - first) / (law->sizes[1] - second + 1);
}

/* Twice the chance of a count at least this far to its side of the mean. */
static double law_test(struct law law, double first)
{
	double sum = 1, term = 1;

	if (first * (law.sizes[0] + law.sizes[1]) < law.drawn * law.sizes[0]) {
		law = (struct law){ law.drawn, { law.sizes[1], law.sizes[0] }, law.is_binomial };
		first = law.drawn - first;
	}
	for (uint64_t more = 0; term > sum * NEGLIGIBLE; more++) {
		term *= law_step(&law, first + (double)more);
		sum += term;
	}
	return fmin(1, 2 * sum * exp(law_log_chance(&law, first)));
}

static double mean_weight(struct amount amount)
{
	return amount.samples ? (double)amount.weight / (double)amount.samples : 0;
}

/*
 * Unequal weights say less than their number, so they count as fewer samples, each of this weight.
 * If nothing changed, a part whose samples are heavy in one trace would have heavy ones in both.
 */
static double unit_of(const struct noise_base bases[2], const struct amount parts[2], size_t side)
{
	double heaviness = fmax(mean_weight(parts[0]) / mean_weight(bases[0].all),
				mean_weight(parts[1]) / mean_weight(bases[1].all));

	return fmax(bases[side].unit, heaviness * mean_weight(bases[side].all));
}

double noise_test_shares(const struct noise_base bases[2], const struct amount parts[2])
{
	struct law law = { 0 };
	double counts[2];

	for (size_t i = 0; i < 2; i++) {
		double unit = unit_of(bases, parts, i);

		law.sizes[i] = round((double)bases[i].all.weight / unit);
		counts[i] = fmin(round((double)parts[i].weight / unit), law.sizes[i]);
		law.drawn += counts[i];
	}
	return law_test(law, counts[0]);
}

double noise_test_amounts(const struct noise_base bases[2], const struct amount parts[2])
{
	struct law law = { .is_binomial = true };
	double counts[2];

	for (size_t i = 0; i < 2; i++) {
		double unit = unit_of(bases, parts, i);

		law.sizes[i] = 1 / (unit * bases[i].scale);
		counts[i] = round((double)parts[i].weight / unit);
		law.drawn += counts[i];
	}
	return law_test(law, counts[0]);
}

static int index_compare(const void *left, const void *right, void *context)
{
	const double *p_values = context;

	return COMPARE(p_values[*(const size_t *)left], p_values[*(const size_t *)right]);
}

void noise_adjust(double *p_values, size_t count)
{
	CLEANUP_FREE size_t *order = xcalloc(count + 1, sizeof(*order));
	double least = 0;

	for (size_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), index_compare, p_values);
	for (size_t i = 0; i < count; i++) {
		least = fmax(least, fmin(1, p_values[order[i]] * (double)(count - i)));
		p_values[order[i]] = least;
	}
}
