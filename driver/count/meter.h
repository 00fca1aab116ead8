/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's counting. From its start to its stop only that CPU calls, with interrupts off. */
#ifndef SEP_COUNT_METER_H
#define SEP_COUNT_METER_H

#include "../pmu/program.h"

struct sep_core_meter;

struct sep_core_meter *sep_core_meter_create(const struct sep_program *program, unsigned int cpu);
void sep_core_meter_destroy(struct sep_core_meter *meter);

/* A meter starts again, with its totals, when its CPU comes back. */
void sep_core_meter_start(struct sep_core_meter *meter);
void sep_core_meter_stop(struct sep_core_meter *meter);

/* Says whether what the CPU does from now on is to be counted. At the start it is not. */
void sep_core_meter_watch(struct sep_core_meter *meter, bool watching);

/* One reading for each of the program's events, but for its event, socket and index. */
void sep_core_meter_read(struct sep_core_meter *meter, struct sep_reading *readings);

#endif
