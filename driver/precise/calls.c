// SPDX-License-Identifier: GPL-2.0-only
/*
 * The scheduler's hook can neither allocate nor wait, so threads share a fixed table by their ids.
 * One that finds its place taken, or in use on another CPU, goes without its outer calls.
 */
#include <linux/bitops.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "calls.h"

#define PLACES 4096

/* One thread, between two of its runs. */
struct stay {
	u64 start_time;
	unsigned long switches;
	pid_t tid;
};

struct place {
	unsigned long in_use;
	struct stay stay;
	u32 count;
	struct {
		u64 from;
		u64 to;
	} calls[SEP_BRANCHES_MAX];
};

struct sep_calls {
	struct place places[PLACES];
};

struct sep_calls *sep_calls_create(void)
{
	return kvzalloc(sizeof(struct sep_calls), GFP_KERNEL_ACCOUNT);
}

void sep_calls_destroy(struct sep_calls *calls)
{
	kvfree(calls);
}

/* The scheduler has counted a switch by the time that its tracepoint tells of it. */
static struct stay task_stay(const struct task_struct *task)
{
	return (struct stay){ task->start_time, task->nvcsw + task->nivcsw, task->pid };
}

static struct place *place_get(struct sep_calls *calls, const struct task_struct *task)
{
	struct place *place = &calls->places[task->pid % PLACES];

	return test_and_set_bit_lock(0, &place->in_use) ? NULL : place;
}

static void place_put(struct place *place)
{
	clear_bit_unlock(0, &place->in_use);
}

void sep_calls_keep(struct sep_calls *calls, const struct task_struct *task,
		    const struct sep_lbr_entry *entries, u32 count)
{
	struct place *place = count ? place_get(calls, task) : NULL;
	u32 i;

	if (!place)
		return;
	place->stay = task_stay(task);
	place->count = count;
	for (i = 0; i < count; i++) {
		place->calls[i].from = entries[i].from;
		place->calls[i].to = entries[i].to;
	}
	place_put(place);
}

u32 sep_calls_fetch(struct sep_calls *calls, const struct task_struct *task,
		    struct sep_lbr_entry *entries)
{
	struct place *place = place_get(calls, task);
	struct stay stay = task_stay(task);
	u32 i, count = 0;

	if (!place)
		return 0;
	if (place->stay.tid == stay.tid && place->stay.start_time == stay.start_time &&
	    place->stay.switches == stay.switches)
		count = place->count;
	for (i = 0; i < count; i++)
		entries[i] = (struct sep_lbr_entry){ place->calls[i].from, place->calls[i].to };
	place_put(place);
	return count;
}
