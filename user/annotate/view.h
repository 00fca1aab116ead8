/* SPDX-License-Identifier: MIT */
/* An annotation as sep annotate prints it. */
#ifndef SEP_ANNOTATE_VIEW_H
#define SEP_ANNOTATE_VIEW_H

#include "annotate/annotation.h"

#define CONTEXT_ALL UINT32_MAX

struct annotation_view {
	const struct annotation *annotation;
	const struct overview *overview;
	bool shows_lines, shows_instructions;
	uint32_t context; /* in text: rows without samples on each side of one that has some */
};

void annotation_print_text(FILE *out, const struct annotation_view *view);
void annotation_print_csv(FILE *out, const struct annotation_view *view);
void annotation_print_json(FILE *out, const struct annotation_view *view);

/* The numbers of the file's lines that have code of the function, rising. The caller frees them. */
uint32_t *source_list_numbers(const struct source_file *file);

#endif
