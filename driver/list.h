/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_LIST_H
#define SEP_LIST_H

#include "names.h"
#include "targets.h"

int sep_list_tasks(const struct sep_targets *targets, const struct sep_names *names,
		   struct sep_task_list *request);

#endif
