// SPDX-License-Identifier: MIT
#include "collect/waits.h"

/* A thread may free its memory, without one switch, for seconds after its exit is reported. */
#define EXITED_KEPT_NS (30 * NS_PER_S)

void waits_queue(struct waits *waits, const struct wait_event *event)
{
	vec_push(&waits->queue, *event);
	waits->queue.items[waits->queue.count - 1].sequence = waits->sequence++;
}

static void wait_hand_over(struct waits *waits, struct wait *wait, uint64_t end_ns)
{
	if (end_ns <= wait->start_ns)
		return;
	waits->span(waits, wait, end_ns);
	wait->start_ns = end_ns;
}

static void wait_destroy(struct wait *wait)
{
	held_stack_put(wait->held);
	free(wait);
}

static void wait_close(struct waits *waits, struct wait *wait)
{
	u64map_remove(&waits->open, wait->tid);
	wait_destroy(wait);
}

static void wait_open(struct waits *waits, const struct wait_event *event)
{
	struct u64map_entry *exited = u64map_find(&waits->exited, event->tid);
	struct wait *wait;

	if (exited)
		exited->value = event->time_ns;
	if (exited || event->time_ns <= waits->doubt_end_ns) {
		held_stack_put(event->held);
		return;
	}
	wait = xcalloc(1, sizeof(*wait));
	*wait = (struct wait){
		.cpu = event->cpu,
		.pid = event->pid,
		.tid = event->tid,
		.is_runnable = event->kind == WAIT_PREEMPTED,
		.start_ns = event->time_ns,
		.held = event->held,
	};
	u64map_insert(&waits->open, event->tid)->pointer = wait;
}

/* What is certain of each open wait ends here. */
static void waits_doubt(struct waits *waits, const struct wait_event *event)
{
	u64map_for_each(entry, &waits->open) {
		wait_hand_over(waits, entry->pointer, event->time_ns);
		wait_destroy(entry->pointer);
	}
	u64map_clear(&waits->open);
	waits->doubt_end_ns = MAX(waits->doubt_end_ns, event->end_ns);
}

static void event_apply(struct waits *waits, const struct wait_event *event)
{
	struct wait *wait = u64map_pointer(&waits->open, event->tid);

	if (event->kind == WAIT_DOUBT) {
		waits_doubt(waits, event);
		return;
	}
	if (event->kind == WAIT_WOKEN) {
		if (wait && !wait->is_runnable) {
			wait_hand_over(waits, wait, event->time_ns);
			wait->is_runnable = true;
		}
		return;
	}

	/* Any other event shows that the thread has run, but only one shows since when. */
	if (wait && event->kind == WAIT_RUNNING)
		wait_hand_over(waits, wait, event->time_ns);
	else if (wait)
		waits->broken(waits, wait, event->time_ns);
	if (wait)
		wait_close(waits, wait);

	if (event->kind == WAIT_EXITED)
		u64map_insert(&waits->exited, event->tid)->value = event->time_ns;
	else if (event->kind == WAIT_BORN)
		u64map_remove(&waits->exited, event->tid);
	else if (event->kind != WAIT_RUNNING)
		wait_open(waits, event);
}

static int event_compare(const void *left, const void *right)
{
	const struct wait_event *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->sequence, b->sequence);
}

void waits_advance(struct waits *waits, uint64_t watermark_ns)
{
	size_t kept = 0;

	vec_sort(&waits->queue, event_compare);
	vec_for_each(event, &waits->queue) {
		if (event->time_ns < watermark_ns)
			event_apply(waits, event);
		else
			waits->queue.items[kept++] = *event;
	}
	waits->queue.count = kept;
	waits->watermark_ns = watermark_ns;
}

void waits_cut(struct waits *waits)
{
	VEC(uint64_t) forgotten = { 0 };

	u64map_for_each(entry, &waits->open)
		wait_hand_over(waits, entry->pointer, waits->watermark_ns);
	u64map_for_each(entry, &waits->exited)
		if (entry->value + EXITED_KEPT_NS < waits->watermark_ns)
			vec_push(&forgotten, entry->key);
	vec_for_each(tid, &forgotten)
		u64map_remove(&waits->exited, *tid);
	vec_free(&forgotten);
}

void waits_free(struct waits *waits)
{
	vec_for_each(event, &waits->queue)
		held_stack_put(event->held);
	vec_free(&waits->queue);
	u64map_for_each(entry, &waits->open)
		wait_destroy(entry->pointer);
	u64map_free(&waits->open);
	u64map_free(&waits->exited);
}
