/* SPDX-License-Identifier: MIT */
/* Turning the driver's records of tasks and mappings into events. */
#ifndef SEP_COLLECT_DRIVER_TASKS_H
#define SEP_COLLECT_DRIVER_TASKS_H

#include "collect/source.h"
#include "driver/uapi/tasks.h"

/* A shorter record of this type is malformed. */
size_t driver_task_record_size_min(uint16_t type);

/* The record's size has been checked. Returns its time, or 0 if it is not of a task. */
uint64_t driver_task_record_read(const struct sep_record *record, struct source_sink *sink);

#endif
