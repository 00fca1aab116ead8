/* SPDX-License-Identifier: GPL-2.0-only */
/* The platforms whose uncore is known. intel.c and amd.c hold the tables. */
#ifndef SEP_UNCORE_PLATFORM_H
#define SEP_UNCORE_PLATFORM_H

#include "box.h"

#define SEP_PLATFORM_MAX_TYPES 5

/* A 48-bit counter that adds 256 in each cycle at 4 GHz lasts for 274 s. */
#define SEP_TIMES_48_BITS .poll_ms = 1000, .wrap_ms = 250000
/* 32 bits of 2^-16 J last for 32 s at 2 kW. */
#define SEP_TIMES_ENERGY .poll_ms = 1000, .wrap_ms = 30000

struct sep_platform {
	const struct sep_box_type *types[SEP_PLATFORM_MAX_TYPES];
	u16 ubox_device; /* the PCI device that knows its socket, if any */
	bool ubox_is_last; /* it is on the last of its socket's buses, else on the first */
};

/* NULL on another vendor's CPU, an unknown one, or where a hypervisor hides the uncore. */
const struct sep_platform *sep_intel_platform(void);
const struct sep_platform *sep_amd_platform(void);

#endif
