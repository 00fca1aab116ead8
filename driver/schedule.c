// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shares counters among events. tests/unit/schedule.c also runs this on the host.
 *
 * Each turn admits whole groups, the least served first, until none of the others fits. Whether
 * one fits is a bipartite matching, so an earlier event moves aside where that makes room. With at
 * most 64 turns, events and counters, the work is bounded whatever is asked.
 */
#include <linux/slab.h>

#include "schedule.h"

#define MAX_EVENTS SEP_MAX_COUNT_EVENTS
#define MAX_SLOTS 64
#define MAX_TURNS MAX_EVENTS

/* The counters from 32 on are fixed ones, which few events can use. Those events go there first. */
#define SPECIAL_SLOTS GENMASK_ULL(63, 32)

/* Events to counters, or to extra registers. */
struct matching {
	u64 taken;
	u8 slots[MAX_EVENTS];
	u8 owners[MAX_SLOTS];
};

struct seating {
	struct matching counters;
	struct matching extras; /* of the events that stand for all with the same needs */
};

struct team {
	u64 events;
	u32 served; /* turns so far */
};

struct planner {
	u32 nr_events;
	u32 nr_teams;
	u64 counter_choices[MAX_EVENTS];
	u64 extra_choices[MAX_EVENTS];
	u8 extra_leaders[MAX_EVENTS];
	struct team teams[MAX_EVENTS];
	struct seating seating;
	struct seating trial;
	struct sep_turn turns[MAX_TURNS];
};

/* Gives the event a slot, by the shortest chain of others that each move to another of theirs. */
static bool matching_add(struct matching *matching, const u64 *choices, u8 event)
{
	u8 queue[MAX_SLOTS + 1], wanted_by[MAX_SLOTS];
	u32 head = 0, tail = 0;
	u64 seen = 0, free;
	u8 mover, slot;

	queue[tail++] = event;
	for (;;) {
		u64 others;

		if (head == tail)
			return false;
		mover = queue[head++];
		free = choices[mover] & ~matching->taken;
		if (free)
			break;
		for (others = choices[mover] & ~seen; others; others &= others - 1) {
			wanted_by[__ffs64(others)] = mover;
			queue[tail++] = matching->owners[__ffs64(others)];
		}
		seen |= choices[mover];
	}

	slot = __ffs64(free & SPECIAL_SLOTS ?: free);
	matching->taken |= BIT_ULL(slot);
	for (;;) {
		u8 vacated = matching->slots[mover];

		matching->slots[mover] = slot;
		matching->owners[slot] = mover;
		if (mover == event)
			return true;
		slot = vacated;
		mover = wanted_by[slot];
	}
}

static void seating_clear(struct seating *seating)
{
	memset(seating, SEP_NO_SLOT, sizeof(*seating));
	seating->counters.taken = 0;
	seating->extras.taken = 0;
}

/* Seats all of the events, or none. */
static bool planner_admit(struct planner *planner, u64 events)
{
	struct seating *trial = &planner->trial;

	*trial = planner->seating;
	for (; events; events &= events - 1) {
		u8 event = __ffs64(events), leader = planner->extra_leaders[event];

		if (!matching_add(&trial->counters, planner->counter_choices, event))
			return false;
		if (planner->extra_choices[leader] && trial->extras.slots[leader] == SEP_NO_SLOT &&
		    !matching_add(&trial->extras, planner->extra_choices, leader))
			return false;
	}
	planner->seating = *trial;
	return true;
}

static void planner_init(struct planner *planner, const struct sep_wish *wishes, u32 count)
{
	u64 placed = 0;
	u32 i, j;

	planner->nr_events = count;
	for (i = 0; i < count; i++) {
		const struct sep_wish *wish = &wishes[i];
		u64 members = BIT_ULL(i);

		planner->counter_choices[i] = wish->slots;
		planner->extra_choices[i] = wish->extra_slots;
		for (j = 0; j < i; j++)
			if (wishes[j].extra_slots == wish->extra_slots &&
			    wishes[j].extra == wish->extra)
				break;
		planner->extra_leaders[i] = j;

		if (placed & members || wish->absent)
			continue;
		for (j = i + 1; wish->group && j < count; j++)
			if (wishes[j].group == wish->group && !wishes[j].absent)
				members |= BIT_ULL(j);
		planner->teams[planner->nr_teams++].events = members;
		placed |= members;
	}
}

/* The least served of the teams in a set that is not empty. */
static u32 planner_neediest(const struct planner *planner, u64 teams)
{
	u32 best = __ffs64(teams);

	for (; teams; teams &= teams - 1)
		if (planner->teams[__ffs64(teams)].served < planner->teams[best].served)
			best = __ffs64(teams);
	return best;
}

static void planner_fill_turn(struct planner *planner, struct sep_turn *turn)
{
	const struct seating *seating = &planner->seating;
	u64 waiting = planner->nr_teams ? GENMASK_ULL(planner->nr_teams - 1, 0) : 0;
	u32 i;

	seating_clear(&planner->seating);
	while (waiting) {
		i = planner_neediest(planner, waiting);
		waiting &= ~BIT_ULL(i);
		if (planner_admit(planner, planner->teams[i].events))
			planner->teams[i].served++;
	}
	memset(turn, SEP_NO_SLOT, sizeof(*turn));
	for (i = 0; i < planner->nr_events; i++) {
		turn->slots[i] = seating->counters.slots[i];
		if (turn->slots[i] != SEP_NO_SLOT)
			turn->extra_slots[i] = seating->extras.slots[planner->extra_leaders[i]];
	}
}

/* An estimate's variance grows with the inverse of its share. This is the sum of those. */
static u32 planner_cost(const struct planner *planner, u32 nr_turns)
{
	u32 i, cost = 0;

	for (i = 0; i < planner->nr_teams; i++) {
		if (!planner->teams[i].served)
			return U32_MAX;
		cost += (nr_turns << 16) / planner->teams[i].served;
	}
	return cost;
}

/*
 * Returns the length of the fairest cycle. Each turn begins with a team that has not run, while
 * there is one, so as many turns as teams serve them all. Longer cycles gain too little to be
 * worth the wait between an event's turns.
 */
static u32 planner_run(struct planner *planner)
{
	u32 nr_turns = 0, best = 1, best_cost = U32_MAX;

	do {
		u32 cost;

		planner_fill_turn(planner, &planner->turns[nr_turns++]);
		cost = planner_cost(planner, nr_turns);
		if (cost < best_cost) {
			best_cost = cost;
			best = nr_turns;
		}
	} while (nr_turns < planner->nr_teams);
	return best;
}

static struct sep_schedule *planner_schedule(struct planner *planner, u32 *culprit)
{
	struct sep_schedule *schedule;
	u32 i, nr_turns;

	for (i = 0; i < planner->nr_teams; i++) {
		seating_clear(&planner->seating);
		if (!planner_admit(planner, planner->teams[i].events)) {
			*culprit = __ffs64(planner->teams[i].events);
			return ERR_PTR(-ENOSPC);
		}
	}
	nr_turns = planner_run(planner);
	schedule = kzalloc(struct_size(schedule, turns, nr_turns), GFP_KERNEL_ACCOUNT);
	if (!schedule)
		return ERR_PTR(-ENOMEM);
	schedule->nr_turns = nr_turns;
	memcpy(schedule->turns, planner->turns, nr_turns * sizeof(planner->turns[0]));
	return schedule;
}

struct sep_schedule *sep_schedule_create(const struct sep_wish *wishes, u32 count, u32 *culprit)
{
	struct sep_schedule *schedule;
	struct planner *planner;

	if (count > MAX_EVENTS)
		return ERR_PTR(-EINVAL);
	planner = kzalloc(sizeof(*planner), GFP_KERNEL);
	if (!planner)
		return ERR_PTR(-ENOMEM);
	planner_init(planner, wishes, count);
	schedule = planner_schedule(planner, culprit);
	kfree(planner);
	return schedule;
}
