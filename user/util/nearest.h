/* SPDX-License-Identifier: MIT */
/* The name that a mistyped word most likely meant. */
#ifndef SEP_UTIL_NEAREST_H
#define SEP_UTIL_NEAREST_H

#include "util/base.h"

/* Start with { .word = word }, and offer each name. */
struct nearest {
	const char *word;
	const char *best; /* NULL while no name is close */
	size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *name);

/* The fewest insertions, deletions, changes and swaps from one to the other, ignoring case. */
size_t nearest_distance(const char *from, const char *to);

#endif
