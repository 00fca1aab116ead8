/* SPDX-License-Identifier: MIT */
/* What the driver's scheduler needs of the kernel, for a test on the host. */
#ifndef TEST_LINUX_SLAB_H
#define TEST_LINUX_SLAB_H

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "mm_types.h"

typedef uint8_t u8;

#define U32_MAX UINT32_MAX
#define BIT_ULL(bit) (1ULL << (bit))
#define GENMASK_ULL(high, low) (~0ULL >> (63 - (high)) & ~0ULL << (low))
#define __ffs64(word) ((u32)__builtin_ctzll(word)) /* NOLINT(bugprone-reserved-identifier) */
#define ERR_PTR(error) ((void *)(intptr_t)(error))
#define struct_size(pointer, array, count) \
	(sizeof(*(pointer)) + (count) * sizeof((pointer)->array[0]))
#define kzalloc(size, flags) calloc(1, size)
#define kfree free

#endif
