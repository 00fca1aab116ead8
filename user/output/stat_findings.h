/* SPDX-License-Identifier: MIT */
/* What `sep stat` concludes from its totals: what bounds the code, and the preset to try next. */
#ifndef SEP_OUTPUT_STAT_FINDINGS_H
#define SEP_OUTPUT_STAT_FINDINGS_H

#include "output/stat_view.h"

void stat_findings_print(const struct stat_view *view, double seconds);
void stat_findings_print_json(struct stat_view *view, double seconds);

#endif
