/* SPDX-License-Identifier: MIT */
/*
 * Arithmetic over events: numbers, + - * /, parentheses, an event in square brackets, "seconds" and
 * "tsc_hz". For example: 100 * [branch-misses] / [branches]. There are two functions: max(a, b),
 * and ratio(a, b), which is a / b but 0 where b is.
 */
#ifndef SEP_EVENTS_FORMULA_H
#define SEP_EVENTS_FORMULA_H

#include "util/error.h"
#include "util/vec.h"

#define FORMULA_STEPS_MAX 256
#define FORMULA_DEPTH_MAX 32

struct formula {
	char *text;
	VEC(char *) events; /* each once, in order of appearance */
	VEC(struct formula_step) steps;
};

struct error *formula_create(const char *text, struct formula **formula);
void formula_destroy(struct formula *formula);

/* The value of event i is values[indexes[i]]. NAN if one is NAN, or for a division by zero. */
double formula_evaluate(const struct formula *formula, const double *values,
			const uint32_t *indexes, double seconds);

#endif
