/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_HOOKS_H
#define SEP_HOOKS_H

#include "area.h"
#include "files.h"
#include "ksyms.h"

struct sep_hooks;

/* Task records begin before this returns. */
struct sep_hooks *sep_hooks_create(struct sep_targets *targets, struct sep_area *area,
				   struct sep_files *files, struct sep_module_loads *loads,
				   struct sep_config *config);

/* When this returns nothing writes to a task ring. */
void sep_hooks_destroy(struct sep_hooks *hooks);

#endif
