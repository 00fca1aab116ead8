/* SPDX-License-Identifier: MIT */
/* What must be known of a trace before its page's content can be gathered, and its warnings. */
#ifndef SEP_PAGE_SURVEY_H
#define SEP_PAGE_SURVEY_H

#include "page/page.h"

#define SURVEY_MAX_VISITORS 4

/* Read the trace without samples, with the timeline's visitor. Then set the first three members. */
struct page_survey {
	const struct overview *preview;
	struct overview *overview; /* zeros so far */
	struct names *names; /* finished */

	struct timeline timeline;
	struct profile profile;
	struct profile phases; /* read with the timeline, if there is bandwidth and no filter */
	uint64_t first_ns, last_ns; /* of the samples, waits and traffic */
};

/* Fills in the visitors of a whole reading, and returns their count. filter may be NULL. */
size_t page_survey_begin(struct page_survey *survey, struct filter *filter,
			 struct trace_visitor *visitors);
void page_survey_finish(struct page_survey *survey);
void page_survey_free(struct page_survey *survey);

/* Sets the content's request and axis. */
void page_survey_plan(struct page_survey *survey, struct page_content *content, uint32_t event,
		      bool inlined);

/* Once the content is gathered, since waits can match a filter too. The frame starts as zeros. */
void page_survey_frame(struct page_survey *survey, struct page_frame *frame, uint32_t event);
void page_frame_free(struct page_frame *frame);

#endif
