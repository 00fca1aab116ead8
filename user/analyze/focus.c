// SPDX-License-Identifier: MIT
#include "analyze/focus.h"

#include <inttypes.h>
#include <string.h>

#include "analyze/phrases.h"
#include "util/nearest.h"

#define MAX_LISTED 8
/* The cost of the search for a mistyped name is the product of two lengths. */
#define MAX_MISTYPED_LENGTH 100

/* From the best fit to the worst. */
enum fit {
	FIT_WHOLE,
	FIT_BARE, /* as the text shortens it, or without arguments */
	FIT_TAIL, /* without its namespace or class too */
	FIT_NONE,
};

static bool row_is_function(const struct profile_row *row)
{
	return row->key.kind == PROFILE_BY_FUNCTION || row->key.kind == PROFILE_BY_LINE;
}

static bool qualifiers_hold(const struct row_key *key, const char *qualifiers)
{
	CLEANUP_FREE char *copy = xstrdup(qualifiers);

	if (module_is_called(key->module, qualifiers))
		return true;
	for (char *rest = copy, *part; (part = strsep(&rest, "@"));) {
		char *end = part;
		bool is_place = !strncmp(part, "0x", 2) && !key->placeless &&
				strtoull(part, &end, 16) == key->place && !*end;

		if (!is_place && !module_is_called(key->module, part))
			return false;
	}
	return true;
}

static bool name_fits(const struct row_key *key, const char *name, const char *wanted)
{
	size_t length = strlen(name);

	return !strncmp(name, wanted, length) &&
	       (!wanted[length] ||
		(wanted[length] == '@' && qualifiers_hold(key, wanted + length + 1)));
}

static enum fit row_fit(const struct profile_row *row, const char *wanted)
{
	CLEANUP_FREE char *name = profile_row_label(row);
	CLEANUP_FREE char *shortened = NULL;
	CLEANUP_FREE char *bare = NULL;

	if (name_fits(&row->key, name, wanted))
		return FIT_WHOLE;
	shortened = name_shorten(name);
	bare = name_strip(name);
	if (name_fits(&row->key, shortened, wanted) || name_fits(&row->key, bare, wanted))
		return FIT_BARE;
	for (const char *at = bare; (at = strstr(at, "::")); at += 2)
		if (name_fits(&row->key, at + 2, wanted))
			return FIT_TAIL;
	return FIT_NONE;
}

/* Debug information may name an inlined copy without the arguments that its symbol has. */
static bool is_copy_of(const struct row_key *copy, const struct row_key *function)
{
	CLEANUP_FREE char *bare = NULL;

	if (!copy->inlined || !function->name || copy->module != function->module)
		return false;
	bare = name_strip(function->name);
	return !strcmp(bare, copy->name);
}

static bool is_same_function(const struct row_key *a, const struct row_key *b)
{
	if (a->module != b->module)
		return false;
	if (a->name != b->name)
		return is_copy_of(a, b) || is_copy_of(b, a);
	return a->placeless || b->placeless || a->place == b->place;
}

/* Keeps one row for each function, up to one more than are listed. */
static void distinct_add(struct rows *distinct, const struct profile_row *row)
{
	vec_for_each(known, distinct) {
		if (!is_same_function(&known->key, &row->key))
			continue;
		if (known->key.inlined && !row->key.inlined)
			*known = *row;
		return;
	}
	if (distinct->count <= MAX_LISTED)
		vec_push(distinct, *row);
}

static size_t fits_count(const struct rows *rows, const char *wanted)
{
	size_t count = 0;

	vec_for_each(row, rows)
		count += row_fit(row, wanted) == FIT_WHOLE;
	return count;
}

/* The shortest way to ask for this one of the rivals. */
static char *selector_create(const struct profile_row *row, const struct rows *rivals)
{
	const struct module *module = row->key.module;
	CLEANUP_FREE char *name = profile_row_label(row);
	CLEANUP_FREE char *place = xasprintf("0x%" PRIx64, row->key.place);
	const char *qualifiers[] = { module->name, module->path, module->identity,
				     row->key.placeless ? NULL : place };

	if (fits_count(rivals, name) == 1)
		return TAKE(name);
	for (size_t i = 0; i < ARRAY_SIZE(qualifiers); i++) {
		CLEANUP_FREE char *selector = xasprintf("%s@%s", name, qualifiers[i] ?: "");

		if (qualifiers[i] && fits_count(rivals, selector) == 1)
			return TAKE(selector);
	}
	return xasprintf("%s@%s@%s", name, module->identity ?: module->name, place);
}

static struct error *ambiguous_refuse(const struct rows *rivals, const char *wanted)
{
	CLEANUP_FREE char *list = NULL;

	for (size_t i = 0; i < MIN(rivals->count, MAX_LISTED); i++) {
		CLEANUP_FREE char *selector = selector_create(&rivals->items[i], rivals);

		phrase_append(&list, ", ", "'%s'", selector);
	}
	return error_remedy(error_usage("several functions could be '%s'", wanted),
			    "Choose one of: %s%s. Or add a filter, such as --process.", list,
			    rivals->count > MAX_LISTED ? ", and more" : "");
}

static bool name_resembles(const char *name, const char *wanted)
{
	CLEANUP_FREE char *bare = name_strip(name);
	struct nearest nearest = { .word = wanted };

	if (strcasestr(name, wanted))
		return true;
	if (strlen(wanted) <= MAX_MISTYPED_LENGTH && strlen(bare) <= 2 * strlen(wanted))
		nearest_offer(&nearest, bare);
	return nearest.best;
}

static struct error *unknown_refuse(const struct profile *profile, const char *wanted)
{
	CLEANUP_FREE char *name = xasprintf("%.*s", (int)strcspn(wanted, "@"), wanted);
	struct error *error =
		error_usage("no stack%s has a function '%s'",
			    profile->request.filter ? " that passes the filters" : "", wanted);
	CLEANUP_FREE char *list = NULL;
	struct rows similar = { 0 };

	vec_for_each(row, &profile->rows)
		if (row_is_function(row) && row->key.name && similar.count < MAX_LISTED &&
		    name_resembles(row->key.name, name))
			distinct_add(&similar, row);
	vec_for_each(row, &similar) {
		CLEANUP_FREE char *selector = selector_create(row, &similar);

		phrase_append(&list, " or ", "'%s'", selector);
	}
	vec_free(&similar);
	if (list)
		return error_remedy(error, "Did you mean %s?", list);
	return error_remedy(error, "sep report --inline --limit all lists the functions.");
}

struct error *focus_choose(struct focus *focus, const struct profile *profile, const char *wanted)
{
	const struct rows *frames = &profile->frames.set.rows;
	struct rows rivals = { 0 };
	struct error *error = NULL;
	enum fit best = FIT_TAIL;

	vec_for_each(row, &profile->rows) {
		enum fit fit = row_is_function(row) ? row_fit(row, wanted) : FIT_NONE;

		/* An inlined copy's name may be bare, so it does not outdo a symbol's. */
		if (fit == FIT_WHOLE && row->key.inlined && !strchr(wanted, '('))
			fit = FIT_BARE;
		if (fit < best)
			rivals.count = 0;
		if (fit <= best)
			distinct_add(&rivals, row);
		best = MIN(best, fit);
	}
	if (!rivals.count)
		error = unknown_refuse(profile, wanted);
	else if (rivals.count > 1)
		error = ambiguous_refuse(&rivals, wanted);
	focus->frames = xcalloc(frames->count + 1, sizeof(*focus->frames));
	for (size_t i = 0; rivals.count == 1 && i < frames->count; i++) {
		const struct profile_row *row = &frames->items[i];

		focus->frames[i] =
			row_is_function(row) && is_same_function(&row->key, &rivals.items[0].key);
		if (focus->frames[i] &&
		    (!focus->row || amount_compare(row->total, focus->row->total) < 0))
			focus->row = row;
	}
	vec_free(&rivals);
	return error;
}

void focus_free(struct focus *focus)
{
	free(focus->frames);
}
