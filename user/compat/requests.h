/* SPDX-License-Identifier: MIT */
/* -stop, -pause and -resume, for what SEP's and EMON's command lines began. */
#ifndef SEP_COMPAT_REQUESTS_H
#define SEP_COMPAT_REQUESTS_H

#include "collect/control_client.h"

/* origins has a bit for each enum control_origin, and starter is what begins one: "sep -start". */
struct error *requests_send(unsigned int origins, const char *starter, enum control_verb verb);

#endif
