/* SPDX-License-Identifier: MIT */
/* Hands a page to the user's browser. */
#ifndef SEP_PAGE_BROWSER_H
#define SEP_PAGE_BROWSER_H

#include "util/error.h"

/* Whether $BROWSER is set, or there is a display for xdg-open. */
bool browser_is_at_hand(void);

/*
 * Tries each command in $BROWSER, which has colons between them; without any, xdg-open. One that
 * still runs after a second is taken to be showing the page, and is left running.
 */
struct error *browser_open(const char *path);

#endif
