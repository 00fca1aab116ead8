/* SPDX-License-Identifier: MIT */
/* The kinds of unit outside the cores, under the names that perf gives their PMUs. */
#ifndef SEP_EVENTS_UNITS_H
#define SEP_EVENTS_UNITS_H

#include "events/encode.h"
#include "events/uncore.h"

/* An event with a name of its own, such as cas_count_read. */
struct unit_alias {
	const char *name;
	uint64_t code;
	const char *description;
};

struct unit_type {
	const char *name; /* "uncore_imc" */
	enum sep_unit_kind kind;
	uint32_t families; /* a bit for each enum uncore_family that has it */
	const struct field *fields; /* NULL if it runs free. Both lists end with a NULL name */
	const struct unit_alias *aliases;
};

/* unit_types.c. The list ends with a NULL name. */
extern const struct unit_type unit_types[];
extern const struct field skx_cha_filters[];

/* units.c */

static inline bool unit_is_programmable(enum sep_unit_kind kind)
{
	return kind < SEP_UNIT_CLIENT_IMC;
}

/* *type is NULL if no CPU has a unit of that name. It is an error if only others do. */
struct error *unit_find(const char *name, const struct cpu_model *cpu,
			const struct unit_type **type);
/* NULL if this CPU has none. */
const struct unit_type *unit_of_kind(enum sep_unit_kind kind, const struct cpu_model *cpu);
const struct unit_alias *unit_alias_find(const struct unit_type *type, const char *name);
/* The fields of its filter register, or NULL. */
const struct field *unit_filters(const struct unit_type *type, const struct cpu_model *cpu);
/* The event must have its name already. raw.extra is the filter. */
struct error *unit_encode(const struct unit_type *type, struct raw_code raw,
			  const struct cpu_model *cpu, struct event *event);
/* Whether it has a filter if, and only if, it needs one. Terms may add that to a name, so ask last. */
struct error *unit_check_filter(const struct event *event, const struct cpu_model *cpu);
void unit_visit(const struct cpu_model *cpu, event_visitor *visit, void *context);

#endif
