/* SPDX-License-Identifier: MIT */
/* The events and formulas of top-down analysis, for each design of core. */
#ifndef SEP_EVENTS_TOPDOWN_TABLE_H
#define SEP_EVENTS_TOPDOWN_TABLE_H

#include "events/design.h"
#include "events/topdown.h"

/* Those of one group are counted together. The first of each is its clock. */
struct topdown_input {
	uint8_t group;
	const char *name;
	uint64_t code; /* 0 for a generic event */
};

/*
 * A formula in which [EVENT] is the event's count for each count of its group's clock, and {TERM}
 * is another term. Those with the name of a node, less its "_percent", give it as a part of 1.
 */
struct topdown_term {
	const char *name, *formula;
};

enum topdown_condition {
	TOPDOWN_ALWAYS,
	TOPDOWN_WITH_SMT,
	TOPDOWN_WITH_REGISTER, /* the metrics register can be used */
};

struct topdown_scheme {
	uint32_t designs;
	enum topdown_condition condition;
	/* Each list ends with a NULL name. Of terms with one name, that of the first list holds. */
	const struct topdown_input *inputs;
	const struct topdown_term *terms[3];
};

/* The first that fits a core is its own. The list ends with no designs. */
extern const struct topdown_scheme topdown_schemes[];

#endif
