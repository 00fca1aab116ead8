/* SPDX-License-Identifier: MIT */
/* Counts memory traffic beside a recording, and moves it into the trace. It never waits. */
#ifndef SEP_COLLECT_METER_H
#define SEP_COLLECT_METER_H

#include "count/memory.h"

/* All zeros is one that is off, on which every call but meter_open() does nothing. */
struct meter {
	struct memory memory;
	struct event_list events;
	struct counting *counting;
	struct trace_writer *writer;
	uint64_t due_ns;
	bool is_waiting; /* for every counter to have its turn in the open interval */
	VEC(struct socket_traffic) sockets;
};

/* Takes the leases. Close it even after an error. */
struct error *meter_open(struct meter *meter, enum backend_choice backend);
void meter_close(struct meter *meter);

/* Announces and stores what limits trust in it, and begins. */
struct error *meter_start(struct meter *meter, struct trace_writer *writer, bool quiet);

/* When meter_step() next has work, or UINT64_MAX. */
uint64_t meter_due_ns(const struct meter *meter);
/* A failure is announced and ends the counting, since the samples are still worth having. */
void meter_step(struct meter *meter);
void meter_stop(struct meter *meter);

#endif
