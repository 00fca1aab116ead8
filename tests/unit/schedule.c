// SPDX-License-Identifier: MIT
/* The driver's scheduler, on known cases and against an exhaustive search. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "driver/schedule.c" /* NOLINT(bugprone-suspicious-include) */

#define FOUR 0xfULL
#define FIXED(number) BIT_ULL(32 + (number))

static u64 team_of(const struct sep_wish *wishes, u32 count, u32 event)
{
	u64 team = BIT_ULL(event);

	for (u32 i = 0; wishes[event].group && i < count; i++)
		team |= wishes[i].group == wishes[event].group ? BIT_ULL(i) : 0;
	return team;
}

/* Hall's condition: every subset has as many counters among its choices as it has events. */
static bool could_fit(const struct sep_wish *wishes, u64 events)
{
	for (u64 subset = events; subset; subset = (subset - 1) & events) {
		u64 slots = 0, values = 0;

		for (u64 rest = subset; rest; rest &= rest - 1) {
			const struct sep_wish *wish = &wishes[__ffs64(rest)];

			slots |= wish->slots;
			values |= wish->extra_slots ? BIT_ULL(wish->extra) : 0;
		}
		if (__builtin_popcountll(slots) < __builtin_popcountll(subset) ||
		    __builtin_popcountll(values) > 2)
			return false;
	}
	return true;
}

/* Checks that a turn keeps every wish, and returns its events. */
static u64 turn_check(const struct sep_turn *turn, const struct sep_wish *wishes, u32 count)
{
	u64 events = 0, slots = 0, extras[32] = { 0 };

	for (u32 i = 0; i < count; i++) {
		u8 slot = turn->slots[i], extra = turn->extra_slots[i];

		if (slot == SEP_NO_SLOT || !wishes[i].extra_slots)
			assert_int_equal(extra, SEP_NO_SLOT);
		if (slot == SEP_NO_SLOT)
			continue;
		assert_true(wishes[i].slots & ~slots & BIT_ULL(slot));
		slots |= BIT_ULL(slot);
		events |= BIT_ULL(i);
		if (!wishes[i].extra_slots)
			continue;
		assert_true(extra < 32 && wishes[i].extra_slots & BIT_ULL(extra));
		assert_true(!extras[extra] || extras[extra] == wishes[i].extra);
		extras[extra] = wishes[i].extra;
	}
	for (u32 i = 0; i < count; i++)
		if (events & BIT_ULL(i))
			assert_false(team_of(wishes, count, i) & ~events);
	return events;
}

static void expect(const struct sep_wish *wishes, u32 count, u32 nr_turns, const u32 *shares)
{
	u32 culprit = 0, served[MAX_EVENTS] = { 0 };
	struct sep_schedule *schedule = sep_schedule_create(wishes, count, &culprit);

	if ((intptr_t)schedule <= 0) {
		fail_msg("event %u does not fit", culprit);
		return;
	}
	assert_int_equal(schedule->nr_turns, nr_turns);
	for (u32 turn = 0; turn < nr_turns; turn++) {
		u64 events = turn_check(&schedule->turns[turn], wishes, count);

		for (u32 i = 0; i < count; i++)
			served[i] += events >> i & 1;
	}
	assert_memory_equal(served, shares, count * sizeof(*shares));
	free(schedule);
}

static void equal_events_get_equal_shares_of_every_counter(void **state)
{
	static const struct {
		u32 count, nr_turns, share;
	} cases[] = { { 0, 1, 1 }, { 4, 1, 1 },	 { 5, 5, 4 },	{ 6, 3, 2 },
		      { 8, 2, 1 }, { 12, 3, 1 }, { 63, 63, 4 }, { 64, 16, 1 } };
	struct sep_wish wishes[MAX_EVENTS];
	u32 shares[MAX_EVENTS];

	(void)state;
	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		for (u32 j = 0; j < MAX_EVENTS; j++) {
			wishes[j] = (struct sep_wish){ .slots = FOUR };
			shares[j] = cases[i].share;
		}
		expect(wishes, cases[i].count, cases[i].nr_turns, shares);
	}
}

static void earlier_events_move_aside_for_a_constrained_one(void **state)
{
	const struct sep_wish wishes[] = {
		{ .slots = 0x3 }, { .slots = 0x6 }, { .slots = 0xc }, { .slots = 0x1 }
	};

	(void)state;
	expect(wishes, 4, 1, (u32[]){ 1, 1, 1, 1 });
}

static void an_event_that_can_always_run_does(void **state)
{
	const struct sep_wish wishes[] = {
		{ .slots = FOUR | FIXED(0) }, { .slots = 0x4 },	 { .slots = 0x4 },
		{ .slots = FIXED(2) },	      { .slots = FOUR },
	};

	(void)state;
	expect(wishes, 5, 2, (u32[]){ 2, 1, 1, 2, 2 });
}

static void events_that_agree_share_an_extra_register(void **state)
{
	struct sep_wish wishes[] = {
		{ .slots = FOUR, .extra_slots = 3, .extra = 7 },
		{ .slots = FOUR, .extra_slots = 3, .extra = 8 },
		{ .slots = FOUR, .extra_slots = 3, .extra = 7 },
	};

	(void)state;
	expect(wishes, 3, 1, (u32[]){ 1, 1, 1 });
	wishes[2].extra = 9;
	expect(wishes, 3, 3, (u32[]){ 2, 2, 2 });
}

static void random_case_check(const struct sep_wish *wishes, u32 count)
{
	u32 culprit = count;
	struct sep_schedule *schedule = sep_schedule_create(wishes, count, &culprit);
	u64 all = BIT_ULL(count) - 1, served = 0;

	if (schedule == ERR_PTR(-ENOSPC)) {
		assert_in_range(culprit, 0, count - 1);
		assert_false(could_fit(wishes, team_of(wishes, count, culprit)));
		return;
	}
	assert_int_equal(schedule->nr_turns == 1, could_fit(wishes, all));
	for (u32 turn = 0; turn < schedule->nr_turns; turn++) {
		u64 events = turn_check(&schedule->turns[turn], wishes, count);

		for (u32 i = 0; i < count; i++)
			if (!(events & BIT_ULL(i)))
				assert_false(could_fit(wishes, events | team_of(wishes, count, i)));
		served |= events;
	}
	assert_int_equal(served, all);
	free(schedule);
}

static void no_turn_has_room_for_more_and_no_refusal_is_needless(void **state)
{
	unsigned short seed[3] = { 1, 2, 3 };
	struct sep_wish wishes[10];

	(void)state;
	for (u32 round = 0; round < 20000; round++) {
		u32 count = 1 + round % 10;

		for (u32 i = 0; i < count; i++)
			wishes[i] = (struct sep_wish){
				.slots = (1 + nrand48(seed) % 31) |
					 (nrand48(seed) % 4 ? 0 : FIXED(0)),
				.group = nrand48(seed) % 2 ? 0 : nrand48(seed) % 3,
				.extra_slots = nrand48(seed) % 3 ? 0 : 3,
				.extra = 1 + nrand48(seed) % 4,
			};
		random_case_check(wishes, count);
	}
}

static void an_absent_event_takes_no_room_from_its_group(void **state)
{
	struct sep_wish wishes[] = {
		{ .absent = true, .group = 1 },
		{ .slots = 1, .group = 1 },
		{ .absent = true, .group = 1 },
	};
	u32 culprit = 0;

	(void)state;
	for (u32 count = 1; count <= 3; count += 2) {
		struct sep_schedule *schedule = sep_schedule_create(wishes, count, &culprit);

		assert_true((intptr_t)schedule > 0);
		assert_int_equal(schedule->nr_turns, 1);
		for (u32 i = 0; i < count; i++)
			assert_int_equal(schedule->turns[0].slots[i], i == 1 ? 0 : SEP_NO_SLOT);
		kfree(schedule);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_events_get_equal_shares_of_every_counter),
		cmocka_unit_test(earlier_events_move_aside_for_a_constrained_one),
		cmocka_unit_test(an_event_that_can_always_run_does),
		cmocka_unit_test(events_that_agree_share_an_extra_register),
		cmocka_unit_test(an_absent_event_takes_no_room_from_its_group),
		cmocka_unit_test(no_turn_has_room_for_more_and_no_refusal_is_needless),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
