/* SPDX-License-Identifier: MIT */
/* Works out what a surveyed trace lacks, and gives it to a writer. */
#ifndef SEP_SEAL_SEALING_H
#define SEP_SEAL_SEALING_H

#include "seal/finder.h"
#include "trace/writer.h"

/* What became of one content of code, however many ids it has. */
struct sealed_code {
	const struct trace_module *module;
	uint64_t new_functions, new_lines, new_data_symbols;
	uint64_t unnamed_addresses, unnamed_samples;
	char *why_unnamed; /* a clause */
	char *why_no_lines; /* the same, if it has debug information that is of no use; else NULL */
};

/* Set the first three, and leave the rest zero. */
struct sealing {
	struct survey *survey;
	const struct finder *finder;
	struct trace_writer *writer;

	uint64_t new_stacks;
	uint64_t fileless_samples; /* in code that was made at run time, or in no known mapping */
	VEC(struct sealed_code) codes; /* in the order of their paths */
};

/* First, since the new frames want names too. trace_path is where the spool lies beside. */
struct error *sealing_finish_stacks(struct sealing *sealing, const char *trace_path);
void sealing_add_names(struct sealing *sealing);
void sealing_free(struct sealing *sealing);

#endif
