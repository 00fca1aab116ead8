/* SPDX-License-Identifier: MIT */
/* The ways to name an event. Each sets its name, without a modifier, and its encodings. */
#ifndef SEP_EVENTS_ENCODE_H
#define SEP_EVENTS_ENCODE_H

#include "events/events.h"

/* The bits of an event selector that are not part of the event. */
#define SELECT_USER (UINT64_C(1) << 16)
#define SELECT_KERNEL (UINT64_C(1) << 17)
#define SELECT_CONTROL (SELECT_USER | SELECT_KERNEL | UINT64_C(1) << 20 | UINT64_C(1) << 22)

typedef void event_visitor(void *context, const char *name, const char *description);

/* syntax.c */

/* modifiers are those of its group, such as ":u". */
struct error *event_parse(const char *text, const char *modifiers, const struct cpu_model *cpu,
			  struct event *event);
/* Makes its name base and its modifiers. base may be the name itself. */
void event_rename(struct event *event, const char *base);

/* names.c */

/* Cuts off the blanks at the end, and returns what follows those at the start. */
char *name_trim(char *text);
/* As strcmp(), but letter case is ignored, '_' is '-' and ':' is '.'. */
int name_compare(const char *left, const char *right);
/* Asks the built-in names, the given files, libpfm4 and the installed files. ENOENT is as for vendor_encode(). */
struct error *name_encode(const char *name, const struct cpu_model *cpu, struct event *event);

/* hybrid.c. Each takes the core types that are wanted: 0 unless the CPU is hybrid. */

/* Makes these the codes that the event has outside its array of them. */
void event_code_set(struct event *event, const struct event_code *code);
/* Gives them all the code that the event has. */
void hybrid_spread(struct event *event, uint32_t types);
/* As name_encode(), for those of them that have the name. */
struct error *hybrid_name_encode(const char *name, const struct cpu_model *cpu, uint32_t types,
				 struct event *event);

/* fields.c */

#define BITS(low, high) (UINT64_MAX >> (63 - (high)) & UINT64_MAX << (low))

/* A value fills the bits of the mask from the lowest up. */
struct field {
	const char *name;
	uint64_t mask;
};

/* The list ends with a NULL name. */
const struct field *field_find(const struct field *fields, const char *name);
uint64_t field_max(const struct field *field);
void field_set(const struct field *field, uint64_t value, uint64_t *code);
/* text is NULL if the term has no value, which sets a single bit. */
struct error *field_parse(const struct field *field, const char *text, uint64_t *code);

/* generic.c */

struct generic_event;

/* NULL if it is no generic name, nor Intel's name for the same thing on a fixed counter. */
const struct generic_event *generic_find(const char *name, const struct cpu_model *cpu);
struct error *generic_encode(const struct generic_event *generic, const struct cpu_model *cpu,
			     struct event *event);
void generic_visit(event_visitor *visit, void *context);
void generic_visit_fixed(const struct cpu_model *cpu, event_visitor *visit, void *context);

/* builtin.c */

/* False if it is no such name. Otherwise *error is NULL, or says that this core lacks the event. */
bool builtin_encode(const char *name, const struct cpu_model *cpu, struct event *event,
		    struct error **error);
void builtin_visit(const struct cpu_model *cpu, event_visitor *visit, void *context);

/* precise.c */

bool code_takes_latency(uint64_t code, const struct cpu_model *cpu);
/* The last step: fits the codes of an event that is precise, or has an access, to that. */
struct error *precise_apply(struct event *event, const struct cpu_model *cpu);

/* raw.c */

struct raw_code {
	uint64_t select, extra;
};

/* Whether it is like r01c2. */
bool raw_scan(const char *name, struct raw_code *raw);
const struct field *raw_fields(const struct cpu_model *cpu);
/* Those of the event's second register. */
extern const struct field raw_extra_fields[];
/* The event must have its name already. */
struct error *raw_encode(struct raw_code raw, const struct cpu_model *cpu, struct event *event);

/* vendor.c: libpfm4, which looks at the CPU by itself */

/* The error's number is ENOENT for a name that is unknown or lacks its unit mask. */
struct error *vendor_encode(const char *name, const struct cpu_model *cpu, struct event *event);
void vendor_visit(const struct cpu_model *cpu, event_visitor *visit, void *context);

/* file.c */

enum file_shelf {
	FILES_GIVEN, /* by event_file_load() */
	FILES_INSTALLED, /* read at the first use */
};

/* False if no file has the name. Otherwise *error is NULL, or why the entry cannot be used. */
bool file_encode(enum file_shelf which, const char *name, const struct cpu_model *cpu,
		 struct event *event, struct error **error);
void file_visit(enum file_shelf which, const struct cpu_model *cpu, event_visitor *visit,
		void *context);

/* suggest.c */

/* Makes the nearest names the remedy, and returns the same error. */
struct error *suggest_names(struct error *error, const char *name, const struct cpu_model *cpu);

#endif
