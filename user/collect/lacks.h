/* SPDX-License-Identifier: MIT */
/* What to say when the CPU lacks a way of sampling, whichever back end finds that. */
#ifndef SEP_COLLECT_LACKS_H
#define SEP_COLLECT_LACKS_H

#include "collect/source.h"

struct error *lack_of_precision(const char *event);
/* Of call-stack mode, if that is what the stacks need. */
struct error *lack_of_branches(enum source_stacks stacks);

/* An error if one of the events can have no branch records on any CPU, and they are asked for. */
struct error *branches_check_events(const struct source_config *config);

#endif
