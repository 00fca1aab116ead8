/* SPDX-License-Identifier: GPL-2.0-only */
/* What CPUID does not say of PEBS on Intel's cores. */
#ifndef SEP_PRECISE_CORES_H
#define SEP_PRECISE_CORES_H

#include "../pmu/pmu.h"

/* What the records of an event say of memory. */
enum sep_touch {
	SEP_TOUCH_NOTHING,
	SEP_TOUCH_LOAD, /* only its address */
	SEP_TOUCH_STORE, /* its address, and on a big core whether it hit the L1 */
	SEP_TOUCH_TIMED_LOAD,
	SEP_TOUCH_TIMED_STORE,
};

void sep_cores_probe(void);

/* Nothing below may be called unless this CPU's cores are known. */
bool sep_cores_are_known(void);
bool sep_cores_are_adaptive(void);

void sep_cores_demands(u32 type, const struct sep_core_event *event, struct sep_demands *demands);
enum sep_touch sep_cores_touch(u32 type, u64 code);

/* Fills in the level, the latency and the flags from those two words of a record. */
void sep_cores_decode(u32 type, enum sep_touch touch, u64 source, u64 latency,
		      struct sep_access *access);

#endif
