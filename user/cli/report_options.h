/* SPDX-License-Identifier: MIT */
/* The command line of sep report. */
#ifndef SEP_CLI_REPORT_OPTIONS_H
#define SEP_CLI_REPORT_OPTIONS_H

#include "cli/options.h"
#include "output/profile_table.h"
#include "output/sheet.h"

#define ALL_ROWS UINT64_MAX

enum {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_FOLDED,
	FORMAT_HTML,
};

/* Start with zeros. The caller frees the filter. */
struct report_settings {
	int by, format, by_total;
	enum profile_shape shape;
	const char *function; /* for callers and callees */
	uint64_t limit; /* 0 for the format's own */
	const char *event, *output;
	bool inlined, inlined_is_given, wide, weights, bandwidth, waits;
	uint32_t insights; /* a bit for the one that was asked for */
	enum sheet_topic topic; /* SHEET_ANY without --by */
	bool sort_is_given;
	struct timeline_level high;
	struct filter filter;
};

/* Also refuses options that do not go together. */
struct error *report_options_parse(struct report_settings *settings, int argc, char **argv,
				   struct operands *operands);

/* Whether no option chose a view, so that a preset's own is shown. */
bool report_view_is_open(const struct report_settings *settings);

/* The option that asks for stacks, as "--tree"; or NULL. */
const char *report_stack_option(const struct report_settings *settings);

#endif
