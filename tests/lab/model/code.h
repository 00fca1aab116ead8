/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/* The part of abi.h that QEMU's translator needs, apart so that it is seldom compiled again. */
#ifndef LAB_CODE_H
#define LAB_CODE_H

enum lab_ring {
	LAB_KERNEL,
	LAB_USER,
	LAB_RING_COUNT
};

/* The instruction `nopl LAB_MISS_MARK + N(%rax)` misses the cache N times, up to 255. */
#define LAB_MISS_MARK 0x4c414200
/* With this mark it stalls for a random time, of N * LAB_STALL_UNIT cycles on average. */
#define LAB_STALL_MARK 0x4c414300
#define LAB_STALL_UNIT 8
/* With this one it gives top-down mix N to the next LAB_MIX_INSTRUCTIONS in user mode. */
#define LAB_MIX_MARK 0x4c414400
#define LAB_MIX_INSTRUCTIONS 1024
#define LAB_MARKS_END 0x4c414500

#endif
