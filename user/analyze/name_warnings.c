// SPDX-License-Identifier: MIT
/* Gathers a profile's rows without names by their reason. */
#include <string.h>

#include "analyze/warnings.h"

#define MAX_REASONS_LISTED 8

struct culprit {
	const struct unnamed *why;
	const char *module;
	uint64_t samples;
};

struct reason {
	struct culprit worst; /* the module with most samples */
	uint64_t samples, nr_modules;
};

static int culprit_compare(const void *left, const void *right)
{
	const struct culprit *a = left, *b = right;
	int order = strcmp(a->why->reason, b->why->reason);

	return order ? order : strcmp(a->module, b->module);
}

static int reason_compare(const void *left, const void *right)
{
	const struct reason *a = left, *b = right;

	return a->samples != b->samples ? COMPARE(b->samples, a->samples) :
					  culprit_compare(&a->worst, &b->worst);
}

/* culprits is sorted. Sums up those with the first one's reason, and returns how many they are. */
static size_t reason_sum(const struct culprit *culprits, size_t count, struct reason *reason)
{
	struct culprit module = { 0 };
	size_t i;

	*reason = (struct reason){ .worst = culprits[0] };
	for (i = 0; i < count && !strcmp(culprits[i].why->reason, culprits[0].why->reason); i++) {
		if (i && !strcmp(culprits[i].module, module.module)) {
			module.samples += culprits[i].samples;
		} else {
			module = culprits[i];
			reason->nr_modules++;
		}
		if (module.samples > reason->worst.samples)
			reason->worst = module;
		reason->samples += culprits[i].samples;
	}
	return i;
}

static void reason_warn(struct warnings *warnings, const struct reason *reason)
{
	uint64_t others = reason->nr_modules - 1;
	CLEANUP_FREE char *more = others ? xasprintf(" and %s other %s", text_count(others).text,
						     plural(others, "module", "modules")) :
					   xstrdup("");

	if (!reason->samples) {
		warnings_add(warnings, "unnamed", reason->worst.why->remedy,
			     "Callers in %s%s have no function name: %s.", reason->worst.module,
			     more, reason->worst.why->reason);
		return;
	}
	warnings_add(warnings, "unnamed", reason->worst.why->remedy,
		     "%s %s in %s%s %s no function name: %s.", text_count(reason->samples).text,
		     plural(reason->samples, "sample", "samples"), reason->worst.module, more,
		     plural(reason->samples, "has", "have"), reason->worst.why->reason);
}

static void lines_warn(struct warnings *warnings, const struct profile *profile)
{
	uint64_t samples = 0;

	vec_for_each(row, &profile->rows)
		if (row->key.kind == PROFILE_BY_LINE && !row->key.line)
			samples += row->self.samples;
	if (samples)
		warnings_add(
			warnings, "no-lines",
			"Lines come from debug information: build with -g, or install the debug files and run sep seal.",
			"%s %s no source line in the trace.", text_count(samples).text,
			plural(samples, "sample has", "samples have"));
}

void warnings_of_names(struct warnings *warnings, const struct profile *profile)
{
	VEC(struct culprit) culprits = { 0 };
	VEC(struct reason) reasons = { 0 };
	uint64_t unlisted = 0;

	for (size_t i = 0; i < profile->rows.count; i++) {
		const struct profile_row *row = &profile->rows.items[i];

		if (row->unnamed)
			vec_push(&culprits, (struct culprit){ row->unnamed, row->key.module->name,
							      row->self.samples });
	}
	vec_sort(&culprits, culprit_compare);
	for (size_t i = 0; i < culprits.count;) {
		struct reason reason;

		i += reason_sum(&culprits.items[i], culprits.count - i, &reason);
		vec_push(&reasons, reason);
	}
	vec_sort(&reasons, reason_compare);
	for (size_t i = 0; i < reasons.count; i++) {
		if (i < MAX_REASONS_LISTED)
			reason_warn(warnings, &reasons.items[i]);
		else
			unlisted += reasons.items[i].samples;
	}
	if (unlisted)
		warnings_add(warnings, "unnamed", "Each row of --format json has its reason.",
			     "Samples without a name for other reasons: %s.",
			     text_count(unlisted).text);
	lines_warn(warnings, profile);
	vec_free(&reasons);
	vec_free(&culprits);
}
