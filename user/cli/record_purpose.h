/* SPDX-License-Identifier: MIT */
/* The options of sep record that choose events by their purpose: --preset, --memory, --topdown. */
#ifndef SEP_CLI_RECORD_PURPOSE_H
#define SEP_CLI_RECORD_PURPOSE_H

#include "collect/recording.h"
#include "events/presets.h"

/* All zeros asks for nothing. */
struct purpose {
	bool has_preset, memory, topdown;
	enum preset_kind preset;
	const char *modes; /* "u", "k", or NULL for both */
	uint64_t latency_cycles;
	bool stacks_given, frequency_given; /* by other options */
	uint64_t period; /* likewise; or 0 */
};

struct error *purpose_parse_preset(struct purpose *purpose, const char *text);
struct error *purpose_set_modes(struct purpose *purpose, const char *modes);

/* Gives the plan its first events, and what else a preset has. Stacks that were given stay. */
struct error *purpose_apply(const struct purpose *purpose, struct recording_plan *plan);

#endif
