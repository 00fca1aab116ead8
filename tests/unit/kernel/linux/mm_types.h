/* SPDX-License-Identifier: MIT */
/* What the driver's ring needs of the kernel, for a test on the host. */
#ifndef TEST_LINUX_MM_TYPES_H
#define TEST_LINUX_MM_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

typedef uint32_t u32;
typedef uint64_t u64;
typedef struct wait_queue_head wait_queue_head_t;

#define PAGE_SIZE 4096
#define U64_MAX UINT64_MAX
#define ____cacheline_aligned __attribute__((aligned(64)))
#define likely(condition) (condition)
#define min_t(type, a, b) MIN((type)(a), (type)(b))
#define READ_ONCE(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define WRITE_ONCE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define smp_load_acquire(address) __atomic_load_n(address, __ATOMIC_ACQUIRE)
#define smp_store_release(address, value) __atomic_store_n(address, value, __ATOMIC_RELEASE)

#endif
