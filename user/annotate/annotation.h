/* SPDX-License-Identifier: MIT */
/* One function's samples of one event, by source line and by instruction. */
#ifndef SEP_ANNOTATE_ANNOTATION_H
#define SEP_ANNOTATE_ANNOTATION_H

#include "analyze/focus.h"
#include "annotate/code.h"

/* A sample counts once, however often its stack passes there. */
struct heat {
	struct amount self; /* the code there was running */
	struct amount calls; /* it was waiting for a callee */
	uint64_t last_call; /* the number of the last sample among those */
};

struct source_file {
	const char *path; /* as recorded */
	struct u64map lines; /* by number: those that have code of the function */
	struct amount self;
	char *text; /* or NULL if it was not read */
	VEC(const char *) starts; /* of its lines, each of which ends in a NUL */
};

struct source_line {
	struct source_file *file;
	uint32_t number;
	struct heat heat;
};

/* Where an address is in the function's source. Code that is inlined into it is at the call. */
struct origin {
	bool is_known; /* to belong to the function */
	struct source_line *line; /* or NULL */
	const char *inlined; /* the innermost function that is inlined there, or NULL */
};

/* An address that has samples, or else an instruction. */
struct spot {
	uint64_t offset; /* in code made at run time, the address */
	const struct module *module; /* with the names for it */
	const struct claim *symbol; /* or NULL */
	struct origin origin;
	struct heat heat;
	char *instruction; /* or NULL */
	bool follows; /* it comes right after the instruction before it */
};

struct spots {
	struct spot *items;
	size_t count, capacity;
};

/*
 * Set the members up to the blank line, call annotation_begin, open the code, read the trace again
 * with the visitor, and call annotation_finish.
 */
struct annotation {
	struct profile *profile; /* finished, by function, as_stacks and inlined */
	const struct focus *focus;
	uint32_t event;

	const struct profile_row *row; /* stands for the function */
	struct rows forms; /* the rows of its symbol and of its inlined copies */
	struct code code;
	struct heat all;
	struct spots spots; /* in the end by offset, and with the instructions between them */
	VEC(struct source_file *) files; /* in the end the heaviest first */
	struct warnings warnings;

	struct u64map spot_indexes, files_by_path;
	uint64_t sample_number;
	size_t nr_rows; /* that the focus knows */
};

void annotation_begin(struct annotation *annotation);
struct trace_visitor annotation_visitor(struct annotation *annotation);
void annotation_finish(struct annotation *annotation);
void annotation_free(struct annotation *annotation);

/* For a spot with its offset, module and symbol. */
struct origin annotation_origin(struct annotation *annotation, const struct spot *spot);

/* After annotation_finish. Without the code, the spots stay as they are. */
struct error *annotation_disassemble(struct annotation *annotation, bool intel_syntax);

/* Looks in each of folders, which ends with NULL, and then at the recorded paths. */
void annotation_read_sources(struct annotation *annotation, const char *const *folders,
			     uint64_t recorded_unix_ns);

static inline bool heat_is_some(const struct heat *heat)
{
	return heat->self.samples || heat->calls.samples;
}

/* The text of a line, or NULL. */
static inline const char *source_text(const struct source_file *file, uint32_t number)
{
	return number && number <= file->starts.count ? file->starts.items[number - 1] : NULL;
}

#endif
