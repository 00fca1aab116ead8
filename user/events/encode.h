/* SPDX-License-Identifier: MIT */
/* The three ways to name an event. Each sets its name, without a modifier, and its encodings. */
#ifndef SEP_EVENTS_ENCODE_H
#define SEP_EVENTS_ENCODE_H

#include "events/events.h"

/* The bits of an event selector that are not part of the event. */
#define SELECT_USER (UINT64_C(1) << 16)
#define SELECT_KERNEL (UINT64_C(1) << 17)
#define SELECT_CONTROL (SELECT_USER | SELECT_KERNEL | UINT64_C(1) << 20 | UINT64_C(1) << 22)

typedef void event_visitor(void *context, const char *name, const char *description);

/* generic.c */

struct generic_event;

/* NULL if it is no generic name, nor Intel's name for the same thing on a fixed counter. */
const struct generic_event *generic_find(const char *name, const struct cpu_model *cpu);
struct error *generic_encode(const struct generic_event *generic, const struct cpu_model *cpu,
			     struct event *event);
void generic_visit(event_visitor *visit, void *context);
void generic_visit_fixed(const struct cpu_model *cpu, event_visitor *visit, void *context);

/* raw.c */

struct raw_code {
	uint64_t select, extra;
};

/* Whether it is like r01c2. */
bool raw_scan(const char *name, struct raw_code *raw);
/* A term such as umask=1. value is NULL if it has none. */
struct error *raw_apply_term(struct raw_code *raw, const char *term, const char *value,
			     const struct cpu_model *cpu);
bool raw_is_term(const char *term);
/* The event must have its name already. */
struct error *raw_encode(struct raw_code raw, const struct cpu_model *cpu, struct event *event);

/* vendor.c: libpfm4, which looks at the CPU by itself */

/* The error's number is ENOENT for a name that is unknown or lacks its unit mask. */
struct error *vendor_encode(const char *name, const struct cpu_model *cpu, struct event *event);
void vendor_visit(event_visitor *visit, void *context);

/* suggest.c */

/* Makes the nearest names the remedy, and returns the same error. */
struct error *suggest_names(struct error *error, const char *name, const struct cpu_model *cpu);

#endif
