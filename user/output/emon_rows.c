// SPDX-License-Identifier: MIT
#include "output/emon_rows.h"

#include <inttypes.h>

#include "count/units.h"
#include "util/text.h"

static int count_compare_cpus(const void *left, const void *right)
{
	const struct count *a = left, *b = right;

	return COMPARE(a->index, b->index);
}

static int count_compare_units(const void *left, const void *right)
{
	const struct count *a = left, *b = right;

	return COMPARE(a->socket, b->socket) ?: COMPARE(a->index, b->index);
}

/* count may be NULL. */
static bool cell_print(FILE *out, const struct count *count)
{
	if (!count || !count_is_known(count) || count->disturbed || count->offline) {
		fputs("\tN/A", out);
		return true;
	}
	if (count->running_ns >= count->enabled_ns) {
		fprintf(out, "\t%" PRIu64, count->value);
		return true;
	}
	fprintf(out, "\t%.0f", count_estimate(count));
	return false;
}

/* Every core event has the same columns, also where a core type lacks it. */
static bool cells_print(FILE *out, const struct event *event, uint32_t index,
			const struct count *counts, size_t count, const struct cpus *cpus)
{
	VEC(struct count) own = { 0 };
	bool is_exact = true;

	for (size_t i = 0; i < count; i++)
		if (counts[i].event == index)
			vec_push(&own, counts[i]);
	if (event->unit == SEP_UNIT_CORE) {
		size_t at = 0;

		vec_sort(&own, count_compare_cpus);
		cpus_for_each(cpu, cpus) is_exact &= cell_print(
			out,
			at < own.count && own.items[at].index == cpu ? &own.items[at++] : NULL);
	} else {
		vec_sort(&own,
			 unit_is_of_cpu(event->unit) ? count_compare_cpus : count_compare_units);
		vec_for_each(each, &own)
			is_exact &= cell_print(out, each);
	}
	vec_free(&own);
	return is_exact;
}

bool emon_print_rows(FILE *out, const struct event_list *events, const struct count *counts,
		     size_t count, uint64_t elapsed_ns)
{
	CLEANUP_CPUS struct cpus cpus = { 0 };
	bool is_exact = true;

	error_destroy(cpus_present(&cpus));
	for (size_t i = 0; i < count; i++)
		if (events->items[counts[i].event].unit == SEP_UNIT_CORE)
			cpus_add(&cpus, counts[i].index);
	for (uint32_t i = 0; i < events->count; i++) {
		CLEANUP_FREE char *name = text_printable(events->items[i].name);

		fprintf(out, "%s\t%.0f", name, (double)elapsed_ns * cpu_tsc_hz() / NS_PER_S);
		is_exact &= cells_print(out, &events->items[i], i, counts, count, &cpus);
		fputc('\n', out);
	}
	fputs("==========\n", out);
	return is_exact;
}
