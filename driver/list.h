/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_LIST_H
#define SEP_LIST_H

#include "files.h"
#include "targets.h"

int sep_list_tasks(const struct sep_targets *targets, struct sep_files *files,
		   struct sep_task_list *request);

#endif
