/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_HOOKS_H
#define SEP_HOOKS_H

#include "area.h"
#include "names.h"

struct sep_hooks;

/* Task records begin before this returns. */
struct sep_hooks *sep_hooks_create(struct sep_targets *targets, struct sep_area *area,
				   const struct sep_names *names, struct sep_config *config);

/* When this returns nothing writes to a task ring. */
void sep_hooks_destroy(struct sep_hooks *hooks);

#endif
