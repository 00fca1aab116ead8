/* SPDX-License-Identifier: MIT */
/*
 * The events of a recording that is asked for by its purpose. Each function adds to the lists, and
 * leaves the events without a period or a frequency. Its error names what the CPU lacks.
 *
 * To store a metric in a trace, take its name, title, unit, formula->text and inputs: the indexes
 * of the formula's events, in the order in which formula_create() finds them.
 */
#ifndef SEP_EVENTS_PRESETS_H
#define SEP_EVENTS_PRESETS_H

#include "events/metrics.h"

enum preset_kind {
	PRESET_HOTSPOTS,
	PRESET_UARCH,
	PRESET_MEMORY,
	PRESET_THREADING,
	PRESET_HPC,
	PRESETS,
};

/* What a preset wants besides its events. */
struct preset {
	const char *purpose; /* follows "shows" */
	bool stacks, switches;
	bool bandwidth; /* where it can be had */
	bool is_topdown, is_memory; /* it includes --topdown, or --memory */
};

extern const struct preset presets[PRESETS];
/* Their names, by kind, and then NULL. */
extern const char *const preset_words[PRESETS + 1];

struct preset_request {
	struct cpu_model cpu;
	bool has_pmu; /* without one, hotspots and threading make do with what a timer can stand for */
	const char *modes; /* "u", "k", or NULL for both */
	uint32_t latency_cycles; /* only slower loads are sampled; 0 for all. AMD cannot choose */
};

/* For this machine, with both modes and all loads. With -C, pass its cpu to cpu_model_narrow(). */
struct preset_request preset_request_detect(void);

struct error *preset_add(enum preset_kind kind, const struct preset_request *request,
			 struct event_list *events, struct metric_list *metrics);
/* For --topdown. */
struct error *preset_add_topdown(const struct preset_request *request, struct event_list *events,
				 struct metric_list *metrics);
/* For --memory. */
struct error *preset_add_memory(const struct preset_request *request, struct event_list *events);

#endif
