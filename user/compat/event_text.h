/* SPDX-License-Identifier: MIT */
/* From SEP's and EMON's lists of events to our own syntax. */
#ifndef SEP_COMPAT_EVENT_TEXT_H
#define SEP_COMPAT_EVENT_TEXT_H

#include "compat/words.h"

/*
 * Reads the list that begins with first and adds "-e" and an event to line for each of its events. A
 * list goes on in the words of rest after or before a comma, and within parentheses. *taken is how many
 * of those it took.
 */
struct error *event_text_translate(struct words *line, const char *first, char *const *rest,
				   size_t *taken);
/* The same for events that are to be sampled. Sets *has_lbr if one asks for branch records. */
struct error *event_text_translate_sampled(struct words *line, const char *first, char *const *rest,
					   size_t *taken, bool *has_lbr);

#endif
