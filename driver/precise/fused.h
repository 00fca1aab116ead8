/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_PRECISE_FUSED_H
#define SEP_PRECISE_FUSED_H

#include <linux/types.h>

/* How far after from the current task's branch to that target lies. Safe in an NMI. */
u32 sep_fused_offset(u64 from, u64 to);

#endif
