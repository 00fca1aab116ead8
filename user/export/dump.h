/* SPDX-License-Identifier: MIT */
/* Prints samples and waits as they are read. Its memory grows with the names, not with them. */
#ifndef SEP_EXPORT_DUMP_H
#define SEP_EXPORT_DUMP_H

#include "export/selection.h"
#include "trace/buffer.h"

/* Set the first three members, leave the rest zero, and read the trace with the visitor. */
struct dump {
	const struct selection *selection;
	FILE *out;
	bool as_json;

	struct buffer text; /* that is not written yet */
	struct u64map escaped; /* the form in which a name is printed, by its address */
	const struct trace_thread *thread; /* the last one of this batch */
	char *thread_text;
};

struct trace_visitor dump_visitor(struct dump *dump);
void dump_free(struct dump *dump);

#endif
