/* SPDX-License-Identifier: MIT */
/* The definitions of the metrics, and the placing of their inputs. */
#ifndef SEP_EVENTS_METRIC_TABLE_H
#define SEP_EVENTS_METRIC_TABLE_H

#include "events/metrics.h"

/* metric_table.c. The list ends with a NULL name. */

struct metric_row {
	const char *set, *name, *title, *unit;
	uint32_t platforms;
	const char *formula;
};

extern const struct metric_row metric_rows[];

/* The row's formula on this CPU, or NULL if it has no such metric. The caller frees it. */
char *metric_row_formula(const struct metric_row *row, const struct cpu_model *cpu);

/* metric_inputs.c */

/*
 * Makes events hold each of wanted, those of one kind of unit in one group where they fit, and adds
 * only what it must. indexes, unless NULL, gets the place of each.
 */
void metric_inputs_place(struct event_list *events, const struct event_list *wanted,
			 const struct cpu_model *cpu, uint32_t *indexes);
/* Whether those of each kind fit in one group. */
bool metric_inputs_fit(const struct event_list *wanted, const struct cpu_model *cpu);
/* The index of the event that counts the same as this one, or the list's count. */
size_t metric_inputs_find(const struct event_list *events, const struct event *event);

#endif
