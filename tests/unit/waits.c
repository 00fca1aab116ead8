// SPDX-License-Identifier: MIT
/* The pairing of switches, which come from several rings in any order of time. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <inttypes.h>
#include <string.h>

#include "collect/waits.h"

/* Each span as TID, b or r, and START-END; or TID, !, and the time by which it was broken. */
static char found[256];

static void on_span(struct waits *waits, const struct wait *wait, uint64_t end_ns)
{
	(void)waits;
	snprintf(found + strlen(found), sizeof(found) - strlen(found),
		 "%" PRIu32 "%c%" PRIu64 "-%" PRIu64 " ", wait->tid, wait->is_runnable ? 'r' : 'b',
		 wait->start_ns, end_ns);
}

static void on_broken(struct waits *waits, const struct wait *wait, uint64_t by_ns)
{
	(void)waits;
	snprintf(found + strlen(found), sizeof(found) - strlen(found), "%" PRIu32 "!%" PRIu64 " ",
		 wait->tid, by_ns);
}

#define WAITS(name) CLEANUP(waits_free) struct waits name = { .span = on_span, .broken = on_broken }

static void queue(struct waits *waits, enum wait_event_kind kind, uint32_t tid, uint64_t time_ns)
{
	waits_queue(waits, &(struct wait_event){ .kind = kind, .tid = tid, .time_ns = time_ns });
}

static void expect_until(struct waits *waits, uint64_t watermark_ns, const char *spans)
{
	found[0] = 0;
	waits_advance(waits, watermark_ns);
	waits_cut(waits);
	assert_string_equal(found, spans);
}

static void the_order_of_the_rings_does_not_matter(void **state)
{
	static const char *const orders[] = { "012", "021", "102", "120", "201", "210" };
	static const enum wait_event_kind kinds[] = { WAIT_BLOCKED, WAIT_WOKEN, WAIT_RUNNING };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
		WAITS(waits);

		for (const char *at = orders[i]; *at; at++)
			queue(&waits, kinds[*at - '0'], 7, 10 * (uint64_t)(*at - '0' + 1));
		expect_until(&waits, 100, "7b10-20 7r20-30 ");
		assert_int_equal(waits.open.count + waits.queue.count, 0);
	}
}

static void a_preempted_thread_needs_no_wake_up(void **state)
{
	WAITS(waits);

	(void)state;
	queue(&waits, WAIT_WOKEN, 7, 5);
	queue(&waits, WAIT_RUNNING, 7, 6);
	queue(&waits, WAIT_PREEMPTED, 7, 10);
	queue(&waits, WAIT_WOKEN, 7, 20);
	queue(&waits, WAIT_RUNNING, 7, 30);
	expect_until(&waits, 100, "7r10-30 ");
}

static void pieces_follow_each_other_up_to_the_watermark(void **state)
{
	WAITS(waits);

	(void)state;
	queue(&waits, WAIT_BLOCKED, 7, 10);
	queue(&waits, WAIT_RUNNING, 7, 250);
	expect_until(&waits, 100, "7b10-100 ");
	expect_until(&waits, 200, "7b100-200 ");
	expect_until(&waits, 300, "7b200-250 ");
}

static void no_wait_spans_a_loss_or_begins_in_one(void **state)
{
	WAITS(waits);

	(void)state;
	queue(&waits, WAIT_BLOCKED, 7, 10);
	queue(&waits, WAIT_RUNNING, 7, 90);
	queue(&waits, WAIT_BLOCKED, 8, 110);
	queue(&waits, WAIT_BLOCKED, 9, 130);
	waits_queue(&waits,
		    &(struct wait_event){ .kind = WAIT_DOUBT, .time_ns = 40, .end_ns = 120 });
	expect_until(&waits, 100, "7b10-40 ");
	expect_until(&waits, 200, "9b130-200 ");
}

static void a_wait_whose_end_was_missed_is_dropped(void **state)
{
	WAITS(waits);

	(void)state;
	queue(&waits, WAIT_BLOCKED, 7, 10);
	queue(&waits, WAIT_BLOCKED, 7, 50);
	expect_until(&waits, 100, "7!50 7b50-100 ");
}

static void the_dead_do_not_wait_and_are_forgotten(void **state)
{
	WAITS(waits);

	(void)state;
	queue(&waits, WAIT_EXITED, 7, 10);
	queue(&waits, WAIT_EXITED, 8, 10);
	queue(&waits, WAIT_BLOCKED, 7, 20);
	queue(&waits, WAIT_BORN, 7, 30);
	queue(&waits, WAIT_BLOCKED, 7, 40);
	queue(&waits, WAIT_RUNNING, 7, 50);
	expect_until(&waits, 100, "7b40-50 ");
	expect_until(&waits, 3600 * NS_PER_S, "");
	assert_int_equal(waits.exited.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_order_of_the_rings_does_not_matter),
		cmocka_unit_test(a_preempted_thread_needs_no_wake_up),
		cmocka_unit_test(pieces_follow_each_other_up_to_the_watermark),
		cmocka_unit_test(no_wait_spans_a_loss_or_begins_in_one),
		cmocka_unit_test(a_wait_whose_end_was_missed_is_dropped),
		cmocka_unit_test(the_dead_do_not_wait_and_are_forgotten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
