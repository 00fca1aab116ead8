/* SPDX-License-Identifier: MIT */
/* A line on standard error that is written over, and taken away in the end. */
#ifndef SEP_UTIL_TERMINAL_H
#define SEP_UTIL_TERMINAL_H

#include "util/base.h"

/* Both do nothing in the background, or where it is no terminal that can erase. */
void terminal_show_status(const char *format, ...) PRINTF_LIKE(1, 2);
void terminal_hide_status(void);

#endif
