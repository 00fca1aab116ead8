/* SPDX-License-Identifier: MIT */
/* A trace as one HTML file: a style, a script, and the data that the script draws. */
#ifndef SEP_PAGE_PAGE_H
#define SEP_PAGE_PAGE_H

#include "analyze/insights.h"
#include "page/content.h"

/* The function that most stands out while memory bandwidth is high. */
struct page_streamer {
	char *function; /* NULL if none does */
	double high_mb_s;
	uint64_t high_ns;
	struct short_text high_share, low_share;
};

/* What a page says around its content. */
struct page_frame {
	const struct overview *overview;
	struct warnings warnings;
	struct stack_ends stack_ends;
	struct page_streamer streamer;
	bool shows_inlined; /* at first */
	const struct insights *insights; /* finished; or NULL */
	enum insight first_sheet; /* NR_INSIGHTS to begin with none open */
};

/* Coarsens and reduces the content until the page is small enough, and prints that. */
void page_print(FILE *out, struct page_content *content, const struct page_frame *frame);

#endif
