/* SPDX-License-Identifier: MIT */
/* A trace's overview and warnings: all that sep info prints, and the frame around a report. */
#ifndef SEP_OUTPUT_OVERVIEW_VIEW_H
#define SEP_OUTPUT_OVERVIEW_VIEW_H

#include "analyze/warnings.h"
#include "output/json.h"

static inline struct cell cell_measured(uint64_t figure)
{
	return (struct cell){ .present = figure != TRACE_UNKNOWN, .number = figure };
}

static inline struct cell cell_nonzero(uint64_t number)
{
	return cell_measured(number ? number : TRACE_UNKNOWN);
}

/* The part of the time in which the event was on a counter. */
static inline struct cell cell_counted(const struct event_overview *event)
{
	const struct trace_event_times *times = &event->times;

	return cell_percent(trace_times_are_partial(times) ? times->running_ns : times->enabled_ns,
			    times->enabled_ns);
}

/* What was sampled, in words: "the whole machine, while running ./a". The caller frees it. */
char *overview_describe_target(const struct overview *overview);
/* "the driver, with the PMU". The caller frees it. */
char *overview_describe_method(const struct overview *overview);
/* "by frame pointer, 97.0% whole (970 of 1,000)"; NULL without stacks. The caller frees it. */
char *overview_describe_stacks(const struct overview *overview, const struct stack_ends *ends);

/* After a blank line, if there are any. */
void warnings_print_text(FILE *out, const struct warning *warnings, size_t count);
void warnings_print_notices(const struct warnings *warnings);
void warnings_print_json(struct json_printer *printer, const struct warnings *warnings);

/* The members that the JSON of a report shares with that of sep info. */
void overview_print_json_head(struct json_printer *printer, const struct overview *overview,
			      const struct stack_ends *ends, const struct warnings *warnings);
void overview_print_json_stacks(struct json_printer *printer, const struct overview *overview,
				const struct stack_ends *ends);

/* Marks, pauses and suspends: after a blank line, if there are any; only the first unless whole. */
void overview_print_moments(FILE *out, const struct overview *overview, bool whole);
void overview_print_json_moments(struct json_printer *printer, const struct overview *overview);

/* For a trace with memory traffic: its average and peak. The table is initialised. */
void overview_tabulate_traffic(struct table *table, const struct overview *overview, bool sockets,
			       bool machine);
void overview_print_bandwidth(FILE *out, const struct overview *overview);
void overview_print_json_bandwidth(struct json_printer *printer, const struct overview *overview);

void overview_print_text(FILE *out, const struct overview *overview,
			 const struct warnings *warnings);
void overview_print_json(FILE *out, const struct overview *overview,
			 const struct warnings *warnings);

#endif
