/* SPDX-License-Identifier: MIT */
/* A trace as a page. */
#ifndef SEP_CLI_VIEW_H
#define SEP_CLI_VIEW_H

#include "cli/report_options.h"

/* All of sep report --format html, once its options are read. Returns the exit status. */
int report_page(struct report_settings *settings, const struct operands *operands);

#endif
