/* SPDX-License-Identifier: MIT */
/* From the values of SEP's -lbr and -perf-script to our own options. */
#ifndef SEP_COMPAT_BRANCH_TEXT_H
#define SEP_COMPAT_BRANCH_TEXT_H

#include "compat/words.h"

/* Adds the options of sep record for such as "no_filter:usr". */
struct error *lbr_text_translate(struct words *line, const char *text, bool *is_call_stack);
/* Likewise for such as "ip,brstack". */
struct error *script_fields_translate(struct words *line, const char *text);

#endif
