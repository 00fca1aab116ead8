/* SPDX-License-Identifier: MIT */
/* What sep report --bandwidth prints. */
#ifndef SEP_OUTPUT_BANDWIDTH_REPORT_H
#define SEP_OUTPUT_BANDWIDTH_REPORT_H

#include "output/profile_view.h"

/* The view has one event, and its phases. */
void bandwidth_print_text(FILE *out, const struct profile_view *view);
/* Warnings go to standard error. */
void bandwidth_print_csv(FILE *out, const struct profile_view *view);
void bandwidth_print_json(FILE *out, const struct profile_view *view);

#endif
