// SPDX-License-Identifier: MIT
/* What limits trust in a comparison. */
#include <string.h>

#include "diff/comparison.h"

/* A module with this much of one trace and nothing of the other may have been renamed. */
#define LONE_PERCENT 10

struct module_sum {
	const char *name;
	struct amount amounts[2];
};

static void side_warn(struct warnings *warnings, const struct comparison_side *side)
{
	const struct profile *profile = side->profile;
	const struct filter *filter = profile->request.filter;

	warnings_of_health(warnings, side->overview);
	for (size_t i = 0; filter && i < filter->terms.count; i++)
		if (!filter->terms.items[i].matched)
			warnings_add(warnings, "unmatched", "", "No sample matches --%s %s.",
				     filter_words[filter->terms.items[i].kind],
				     filter->terms.items[i].text);
	if (profile->request.as_stacks)
		warnings_of_stacks(warnings, side->overview, &profile->events[side->event].stacks);
	warnings_of_names(warnings, profile);
}

static bool warnings_have(const struct warnings *warnings, const struct warning *wanted)
{
	vec_for_each(warning, warnings)
		if (!strcmp(warning->message, wanted->message))
			return true;
	return false;
}

static void sides_warn(struct comparison *comparison)
{
	struct warnings own[2] = { 0 };

	for (size_t side = 0; side < 2; side++)
		side_warn(&own[side], &comparison->sides[side]);
	for (size_t side = 0; side < 2; side++) {
		vec_for_each(warning, &own[side]) {
			bool is_shared = warnings_have(&own[!side], warning);

			if (!is_shared || !side)
				warnings_add(&comparison->warnings, warning->kind, warning->remedy,
					     "%s: %s",
					     is_shared ? "Both" : comparison->sides[side].name,
					     warning->message);
		}
	}
	warnings_free(&own[0]);
	warnings_free(&own[1]);
}

static void unlike_warn(struct comparison *comparison, const char *what, const char *first,
			const char *second)
{
	if (first && second && strcmp(first, second) != 0)
		warnings_add(&comparison->warnings, "unlike",
			     "Some changes may come from that. Record both in the same way.",
			     "The traces differ in their %s: %s, and %s.", what, first, second);
}

/* Each side's heaviest module of which the other has nothing. */
static void lone_modules_warn(struct comparison *comparison)
{
	VEC(struct module_sum) sums = { 0 };
	const struct module_sum *lone[2] = { NULL, NULL };
	CLEANUP(u64map_free) struct u64map indexes = { 0 };
	CLEANUP_FREE char *remedy = NULL;

	vec_for_each(row, &comparison->rows) {
		struct u64map_entry *entry = u64map_insert(&indexes, (uintptr_t)row->match->family);

		if (!entry->value) {
			vec_push(&sums, { .name = row->match->module });
			entry->value = sums.count;
		}
		for (size_t side = 0; sums.count && side < 2; side++)
			amount_add(&sums.items[entry->value - 1].amounts[side], row->amounts[side]);
	}
	for (size_t side = 0; side < 2; side++)
		vec_for_each(sum, &sums)
			if (!sum->amounts[!side].samples &&
			    comparison_percent(comparison, side, sum->amounts[side]) >=
				    LONE_PERCENT &&
			    (!lone[side] ||
			     sum->amounts[side].weight > lone[side]->amounts[side].weight))
				lone[side] = sum;
	if (lone[0] && lone[1]) {
		remedy = xasprintf("If they are one program, add --rename %s=%s.", lone[0]->name,
				   lone[1]->name);
		warnings_add(&comparison->warnings, "renamed", remedy,
			     "Only %s has samples in %s, and only %s in %s.",
			     comparison->sides[0].name, lone[0]->name, comparison->sides[1].name,
			     lone[1]->name);
	}
	vec_free(&sums);
}

static void renamings_warn(struct comparison *comparison)
{
	vec_for_each(renaming, &comparison->matching.renamings) {
		const char *const names[2] = { renaming->before, renaming->after };

		for (size_t side = 0; side < 2; side++) {
			bool found = false;

			vec_for_each(row, &comparison->sides[side].profile->rows)
				found |= side ? !strcmp(row->key.module->name, names[side]) :
						module_is_called(row->key.module, names[side]);
			if (!found)
				warnings_add(&comparison->warnings, "unmatched",
					     "sep report --by module lists the modules.",
					     "%s: No module is called %s, as --rename has it.",
					     comparison->sides[side].name, names[side]);
		}
	}
}

void comparison_warn(struct comparison *comparison)
{
	const struct overview *first = comparison->sides[0].overview;
	const struct overview *second = comparison->sides[1].overview;

	sides_warn(comparison);
	unlike_warn(comparison, "events", comparison_event(comparison, 0)->event.name,
		    comparison_event(comparison, 1)->event.name);
	unlike_warn(comparison, "CPU models", first->session.cpu_model, second->session.cpu_model);
	if (comparison->sides[0].profile->request.as_stacks)
		unlike_warn(comparison, "stacks", overview_stacks(first) ?: "none",
			    overview_stacks(second) ?: "none");
	renamings_warn(comparison);
	lone_modules_warn(comparison);
}
