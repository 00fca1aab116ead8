/* SPDX-License-Identifier: MIT */
/* Memory traffic, as it is counted, stored and reported. The enum's values are in the file. */
#ifndef SEP_TRACE_TRAFFIC_H
#define SEP_TRACE_TRAFFIC_H

#include <math.h>

#include "util/base.h"

#define TRAFFIC_MAX_SOCKETS 256

enum traffic_state {
	TRAFFIC_COUNTED = 0,
	TRAFFIC_UNCOUNTED = 1, /* a counter had no turn, or could not be read */
	TRAFFIC_DISTURBED = 2, /* something else had a counter */
};

/* Of a channel, a socket or the machine. A megabyte is 10^6 bytes, and NAN is not known. */
struct traffic {
	enum traffic_state state;
	double total_mb_s, read_mb_s, write_mb_s;
	double counted_percent; /* of the time, by the counter that ran least */
};

struct socket_traffic {
	uint32_t socket;
	struct traffic traffic;
};

/* The traffic between two readings. */
struct traffic_interval {
	uint64_t start_ns, end_ns; /* kept to a microsecond */
	uint64_t planned_ns; /* the length that it was meant to have */
	const struct socket_traffic *sockets;
	uint32_t nr_sockets; /* from 1 to TRAFFIC_MAX_SOCKETS */
};

/* What a sum starts from. */
static inline struct traffic traffic_none(void)
{
	return (struct traffic){ .counted_percent = 100 };
}

static inline struct traffic traffic_unknown(enum traffic_state state)
{
	return (struct traffic){ state, NAN, NAN, NAN, NAN };
}

/* A sum with an unknown part is unknown. */
static inline void traffic_add(struct traffic *sum, const struct traffic *part)
{
	if (sum->state != TRAFFIC_COUNTED || part->state != TRAFFIC_COUNTED) {
		*sum = traffic_unknown(MAX(sum->state, part->state));
		return;
	}
	sum->total_mb_s += part->total_mb_s;
	sum->read_mb_s += part->read_mb_s;
	sum->write_mb_s += part->write_mb_s;
	sum->counted_percent = MIN(sum->counted_percent, part->counted_percent);
}

static inline struct traffic traffic_of_machine(const struct traffic_interval *interval)
{
	struct traffic sum = traffic_none();

	for (uint32_t i = 0; i < interval->nr_sockets; i++)
		traffic_add(&sum, &interval->sockets[i].traffic);
	return sum;
}

static inline bool traffic_is_multiplexed(const struct traffic *traffic)
{
	return traffic->counted_percent < 100;
}

#endif
