/* SPDX-License-Identifier: MIT */
/* Which samples and waits leave a trace, and what the code in them is called. */
#ifndef SEP_EXPORT_SELECTION_H
#define SEP_EXPORT_SELECTION_H

#include "analyze/filter.h"
#include "analyze/overview.h"

#define SELECTION_ALL_EVENTS UINT32_MAX

/* The two kinds of waits count as events here. */
struct selection {
	const struct overview *overview; /* finished */
	struct names *names; /* likewise */
	struct filter *filter; /* or NULL */
	uint32_t event; /* or SELECTION_ALL_EVENTS */
	bool keeps_waits; /* also beside one event */
	bool inlined; /* inlined functions are frames of their own */
};

/* One function at an address. Its strings are from the pool of the names. */
struct level {
	const char *name; /* NULL if no symbol covers the address */
	const char *file; /* NULL unless the line is known */
	uint32_t line;
	bool inlined;
};

/* The functions at an address, the innermost first. */
struct levels {
	struct verdict symbol;
	uint32_t count;
	struct level items[TRACE_MAX_INLINED];
};

/* The unwinder knew that callers are missing here. */
static inline bool caller_is_skipped(const struct trace_frame *frame)
{
	return !frame->mapping->module && frame->mapping->unmapped == TRACE_UNMAPPED_HIDDEN;
}

static inline const struct trace_event *selection_event(const struct selection *selection,
							uint32_t event)
{
	return &selection->overview->events[event].event;
}

/* Call it before each batch of samples or waits. */
void selection_begin_batch(const struct selection *selection);
bool selection_has(const struct selection *selection, const struct trace_sample *sample);

void selection_name(const struct selection *selection, const struct site *site,
		    struct levels *levels);

#endif
