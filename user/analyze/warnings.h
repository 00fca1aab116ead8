/* SPDX-License-Identifier: MIT */
/* Whatever limits trust in a trace, in plain words and with a remedy. */
#ifndef SEP_ANALYZE_WARNINGS_H
#define SEP_ANALYZE_WARNINGS_H

#include "analyze/profile.h"

struct warning {
	const char *kind; /* one word for programs, from the list in docs/report.md */
	char *message; /* whole sentences */
	char *remedy; /* the same, or empty */
};

/* All zeros is an empty list. */
struct warnings {
	struct warning *items;
	size_t count, capacity;
};

void warnings_add(struct warnings *warnings, const char *kind, const char *remedy,
		  const char *format, ...) PRINTF_LIKE(4, 5);
void warnings_free(struct warnings *warnings);

/* Damage, losses, throttling and fallbacks: the gravest first. */
void warnings_of_health(struct warnings *warnings, const struct overview *overview);

/* What the waits lack. */
void warnings_of_waits(struct warnings *warnings, const struct overview *overview);

/* Intervals of the machine's memory traffic that have no figure, or only an estimate. */
void warnings_of_traffic(struct warnings *warnings, const struct traffic_summary *machine);
/* The same for a trace, if it has any. */
void warnings_of_bandwidth(struct warnings *warnings, const struct overview *overview);

/* Why stacks were cut, if the trace has stacks. */
void warnings_of_stacks(struct warnings *warnings, const struct overview *overview,
			const struct stack_ends *ends);

/* Why the profile's code lacks names or lines: the reasons with most samples first. */
void warnings_of_names(struct warnings *warnings, const struct profile *profile);

#endif
