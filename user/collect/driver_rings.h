/* SPDX-License-Identifier: MIT */
/* Reading the driver's rings and records. */
#ifndef SEP_COLLECT_DRIVER_RINGS_H
#define SEP_COLLECT_DRIVER_RINGS_H

#include "collect/source.h"
#include "driver/uapi/sep.h"

struct driver_ring {
	uint32_t cpu;
	struct sep_ring_control *control;
	const uint8_t *data;
	uint64_t size;
	uint64_t reported_lost; /* of control->lost, how much the sink has been told */
	uint64_t last_ns; /* the time of the last record that was read */
	/* In a switch ring: the control's counts at the last look. */
	uint64_t looked_ns, reported_no_room, reported_throttles;
};

struct error *driver_ring_read_tasks(struct driver_ring *ring, struct source_sink *sink);
/* With UINT64_MAX, the session has stopped: a loss that has no record yet is handed over too. */
struct error *driver_ring_read_samples(struct driver_ring *ring, uint64_t until_ns,
				       struct source_sink *sink);
struct error *driver_ring_read_switches(struct driver_ring *ring, uint64_t until_ns,
					struct source_sink *sink);

/* Hands over the records of a listing. */
struct error *driver_list_read(const uint8_t *records, size_t size, struct source_sink *sink);

#endif
