/* SPDX-License-Identifier: MIT */
/* The data of a perf.data: samples in order of time, each after the records that name it. */
#ifndef SEP_EXPORT_PERF_RECORDS_H
#define SEP_EXPORT_PERF_RECORDS_H

#include "export/perf_layout.h"

/* The sample_type of every event. */
uint64_t perf_records_sample_type(const struct capture *capture);

static inline uint64_t perf_event_id(uint32_t event)
{
	return event + 1;
}

/* Sorts the capture's samples. Records that are of no event get this one's id. */
void perf_records_write(FILE *out, struct capture *capture, const struct perf_layout *layout,
			uint32_t event);

#endif
