/* SPDX-License-Identifier: MIT */
/* The function that a user means by a name. */
#ifndef SEP_ANALYZE_FOCUS_H
#define SEP_ANALYZE_FOCUS_H

#include "analyze/profile.h"

struct focus {
	bool *frames; /* for each of the profile's: whether it is this function, inlined or not */
	const struct profile_row *row; /* the heaviest of them */
};

/*
 * wanted is a name, which may lack its arguments, then maybe @MODULE and @OFFSET. It is a usage
 * error if it fits none of the profile's rows, or several functions.
 */
struct error *focus_choose(struct focus *focus, const struct profile *profile, const char *wanted);
void focus_free(struct focus *focus);

#endif
