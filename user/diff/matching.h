/* SPDX-License-Identifier: MIT */
/* Which rows of two profiles are the same code, though it was rebuilt between them. */
#ifndef SEP_DIFF_MATCHING_H
#define SEP_DIFF_MATCHING_H

#include "analyze/rows.h"

/* A module of the first trace that has another name in the second. */
struct renaming {
	char *before;
	const char *after;
};

/* A function, a module or a mark such as "[cut: broken]". Its strings are the matching's. */
struct match {
	const char *name; /* NULL for a module */
	const char *module; /* as the later trace has it; NULL for a mark */
	const char *family; /* the module without a library's version */
};

/* Add the renamings, and leave the rest zero. */
struct matching {
	VEC(struct renaming) renamings;
	VEC(struct match) matches; /* in order of their names */
	uint32_t *of_rows[2]; /* for each row of each trace, the index of its match */
	struct string_pool strings;
};

void matching_run(struct matching *matching, const struct rows *const rows[2]);
void matching_free(struct matching *matching);

static inline const char *match_label(const struct match *match)
{
	return match->name ?: match->module;
}

#endif
