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

#endif
