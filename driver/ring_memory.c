// SPDX-License-Identifier: GPL-2.0-only
/* A ring's pages, on its CPU's node, and its wake-up. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <linux/wait.h>

#include "ring.h"

/* Fail rather than wake the OOM killer: a profiler is not worth another process's life. */
#define RING_GFP (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

static void ring_wake(struct irq_work *work)
{
	struct sep_ring *ring = container_of(work, struct sep_ring, wake);

	wake_up_interruptible(ring->readers);
}

static int ring_map_pages(struct sep_ring *ring, int node)
{
	u32 wanted = sep_ring_pages(ring->size);

	ring->pages = kvmalloc_node(wanted * sizeof(*ring->pages), RING_GFP, node);
	if (!ring->pages)
		return -ENOMEM;
	while (ring->nr_pages < wanted) {
		struct page *page = alloc_pages_node(node, RING_GFP, 0);

		if (!page)
			return -ENOMEM;
		ring->pages[ring->nr_pages++] = page;
		cond_resched();
	}
	ring->control = vmap(ring->pages, ring->nr_pages, VM_MAP, PAGE_KERNEL);
	if (!ring->control)
		return -ENOMEM;
	ring->data = (void *)ring->control + PAGE_SIZE;
	return 0;
}

struct sep_ring *sep_ring_create(unsigned int cpu, u32 size, wait_queue_head_t *readers)
{
	struct sep_ring *ring = kzalloc_node(sizeof(*ring), GFP_KERNEL_ACCOUNT, cpu_to_node(cpu));

	if (!ring)
		return NULL;
	sep_ring_init(ring, size);
	ring->readers = readers;
	init_irq_work(&ring->wake, ring_wake);
	if (ring_map_pages(ring, cpu_to_node(cpu))) {
		sep_ring_destroy(ring);
		return NULL;
	}
	return ring;
}

void sep_ring_destroy(struct sep_ring *ring)
{
	if (!ring)
		return;
	irq_work_sync(&ring->wake);
	vunmap(ring->control);
	while (ring->nr_pages)
		put_page(ring->pages[--ring->nr_pages]);
	kvfree(ring->pages);
	kfree(ring);
}
