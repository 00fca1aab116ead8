/* SPDX-License-Identifier: MIT */
/* What sep bandwidth prints: each interval as it ends, and then average and peak. */
#ifndef SEP_OUTPUT_BANDWIDTH_LIVE_H
#define SEP_OUTPUT_BANDWIDTH_LIVE_H

#include "count/memory.h"
#include "output/traffic_view.h"

enum bandwidth_format {
	BANDWIDTH_TEXT,
	BANDWIDTH_CSV,
	BANDWIDTH_JSON,
};

struct bandwidth_live {
	/* The caller sets these, and leaves the rest zero. */
	FILE *out;
	enum bandwidth_format format;
	bool by_channel;
	uint64_t interval_ns;
	struct memory *memory;

	struct traffic_summary *summaries; /* one for each of the memory's parts */
	size_t nr_sockets;
	struct json_printer json;
	int *widths;
	double full_bar_mb_s;
};

/* These follow struct run_observer. */
void bandwidth_live_begin(struct bandwidth_live *live, const struct counting *counting);
void bandwidth_live_interval(struct bandwidth_live *live, const struct counting *counting,
			     bool is_last);
void bandwidth_live_end(struct bandwidth_live *live, const struct counting *counting);
void bandwidth_live_free(struct bandwidth_live *live);

#endif
