/* SPDX-License-Identifier: MIT */
/* Counts the wake-ups that the driver's ring asks for, in a test on the host. */
#ifndef TEST_LINUX_IRQ_WORK_H
#define TEST_LINUX_IRQ_WORK_H

struct irq_work {
	unsigned int queued;
};

static inline void irq_work_queue(struct irq_work *work)
{
	work->queued++;
}

#endif
