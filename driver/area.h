/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_AREA_H
#define SEP_AREA_H

#include <linux/mm_types.h>

#include "plan.h"
#include "ring.h"

#define SEP_RING_KINDS 3

/* All of a session's rings, and the pages that describe them. */
struct sep_area {
	struct sep_layout *layout;
	u32 layout_size;
	u64 size;
	struct sep_ring *rings[]; /* by CPU, then kind; NULL where there is none */
};

struct sep_area *sep_area_create(const struct sep_plan *plan, wait_queue_head_t *readers,
				 struct sep_config *config);
void sep_area_destroy(struct sep_area *area);

int sep_area_mmap(const struct sep_area *area, struct vm_area_struct *vma);
bool sep_area_is_filling(const struct sep_area *area);
void sep_area_flush(struct sep_area *area);

static inline struct sep_ring *sep_area_ring(const struct sep_area *area, unsigned int cpu,
					     enum sep_ring_kind kind)
{
	return area->rings[cpu * SEP_RING_KINDS + kind - 1];
}

#endif
