// SPDX-License-Identifier: MIT
#include "diff/matching.h"

#include <string.h>

#define DIGITS "0123456789"
#define RUST_HASH_DIGITS 16

struct candidate {
	struct match match;
	uint32_t side, row;
};

/* Whether the compiler added this to the name of a copy or a piece of a function. */
static bool is_clone_suffix(const char *at)
{
	static const char *const suffixes[] = {
		".constprop",  ".isra", ".part",   ".cold",	   ".lto_priv",
		".localalias", ".llvm", ".__uniq", ".specialized",
	};

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		size_t length = strlen(suffixes[i]);

		if (!strncmp(at, suffixes[i], length) &&
		    !at[length + strspn(at + length, "." DIGITS)])
			return true;
	}
	return false;
}

/* Cuts off what differs from build to build. */
static void name_steady(char *name)
{
	size_t hash = strlen("::h") + RUST_HASH_DIGITS, length;
	char *clone = strstr(name, " [clone .");

	if (clone && clone > name)
		*clone = 0;
	for (char *at = name + strlen(name); at > name; at--)
		if (*at == '.' && is_clone_suffix(at))
			*at = 0;
	length = strlen(name);
	if (length > hash && !strncmp(name + length - hash, "::h", strlen("::h")) &&
	    !name[length - RUST_HASH_DIGITS +
		  strspn(name + length - RUST_HASH_DIGITS, DIGITS "abcdef")])
		name[length - hash] = 0;
}

static const char *name_of(struct matching *matching, const struct row_key *key)
{
	CLEANUP_FREE char *name = NULL;

	if (key->kind == PROFILE_BY_MODULE)
		return NULL;
	name = xstrdup(key->name ?: "[unnamed]");
	/* A runtime's names are not a compiler's: "Text.part" is a method. */
	if (key->module && !key->module->per_process)
		name_steady(name);
	return string_pool_add(&matching->strings, name);
}

static const char *family_of(struct matching *matching, const char *module)
{
	CLEANUP_FREE char *family = xstrdup(module);
	char *suffix = strstr(family, ".so.");

	if (suffix && !suffix[strlen(".so") + strspn(suffix + strlen(".so"), "." DIGITS)])
		suffix[strlen(".so")] = 0;
	return string_pool_add(&matching->strings, family);
}

static struct match match_of(struct matching *matching, const struct row_key *key, uint32_t side)
{
	struct match match = { .name = name_of(matching, key) };
	const char *module = key->module ? key->module->name : NULL;

	if (!module)
		return match;
	vec_for_each(renaming, &matching->renamings)
		if (!side && module_is_called(key->module, renaming->before))
			module = renaming->after;
	match.module = string_pool_add(&matching->strings, module);
	match.family = family_of(matching, module);
	return match;
}

static int match_compare(const struct match *a, const struct match *b)
{
	int order = a->name == b->name ? 0 : strcmp(a->name ?: "", b->name ?: "");

	return order ?: strcmp(a->family ?: "", b->family ?: "");
}

static int candidate_compare(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = match_compare(&a->match, &b->match) ?: COMPARE(b->side, a->side);

	return order ?: COMPARE(a->row, b->row);
}

void matching_run(struct matching *matching, const struct rows *const rows[2])
{
	VEC(struct candidate) candidates = { 0 };
	const struct match *last = NULL;

	for (uint32_t side = 0; side < 2; side++) {
		matching->of_rows[side] = xcalloc(rows[side]->count + 1, sizeof(uint32_t));
		for (uint32_t i = 0; i < rows[side]->count; i++)
			vec_push(&candidates,
				 { match_of(matching, &rows[side]->items[i].key, side), side, i });
	}
	vec_sort(&candidates, candidate_compare);
	vec_for_each(candidate, &candidates) {
		if (!last || match_compare(last, &candidate->match))
			vec_push(&matching->matches, candidate->match);
		last = &candidate->match;
		matching->of_rows[candidate->side][candidate->row] =
			(uint32_t)matching->matches.count - 1;
	}
	vec_free(&candidates);
}

void matching_free(struct matching *matching)
{
	vec_for_each(renaming, &matching->renamings)
		free(renaming->before);
	vec_free(&matching->renamings);
	vec_free(&matching->matches);
	free(matching->of_rows[0]);
	free(matching->of_rows[1]);
	string_pool_free(&matching->strings);
}
