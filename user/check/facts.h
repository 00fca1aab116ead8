/* SPDX-License-Identifier: MIT */
/* What a bug report needs to know of the machine. */
#ifndef SEP_CHECK_FACTS_H
#define SEP_CHECK_FACTS_H

#include <jansson.h>

/* A new object. What cannot be found out is null. */
json_t *facts_gather(void);

/* A new string of any bytes, or null for NULL. */
json_t *facts_text(const char *text);

#endif
