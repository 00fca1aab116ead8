/* SPDX-License-Identifier: MIT */
/* From the counts of a platform's memory events to traffic by channel and socket. */
#ifndef SEP_COUNT_MEMORY_H
#define SEP_COUNT_MEMORY_H

#include "count/counting.h"
#include "events/uncore.h"
#include "trace/traffic.h"

#define MEMORY_ALL UINT32_MAX

/* A channel; or with MEMORY_ALL for the channel a socket, and for both the machine. */
struct memory_part {
	uint32_t socket, channel;
	uint64_t start_ns, end_ns; /* by the last of its counters to be read */
	struct traffic traffic;
};

/* Set platform and leave the rest zero, or call memory_open(). */
struct memory {
	const struct uncore_platform *platform;
	/* After an update: each socket's channels and then the socket, and last the machine. */
	VEC(struct memory_part) parts;

	VEC(struct count) counts;
};

/* Finds this machine's platform, and fills an empty list with the events to count. Opens nothing. */
struct error *memory_open(struct memory *memory, struct event_list *events);
void memory_free(struct memory *memory);

/* Takes the counting's last interval. The parts are the same each time. */
void memory_update(struct memory *memory, const struct counting *counting);
/* Likewise, but adds it to the interval that the parts already cover. */
void memory_extend(struct memory *memory, const struct counting *counting);

static inline const struct memory_part *memory_machine(const struct memory *memory)
{
	return &memory->parts.items[memory->parts.count - 1];
}

/* The channel that a unit counts, or MEMORY_ALL where one unit counts all of its socket's. */
uint32_t memory_unit_channel(const struct memory *memory, uint32_t index);

#endif
