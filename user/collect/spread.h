/* SPDX-License-Identifier: MIT */
/* Gets each name and each late stack of a recording to the files that hold its samples. */
#ifndef SEP_COLLECT_SPREAD_H
#define SEP_COLLECT_SPREAD_H

#include "collect/flight.h"
#include "collect/lexicon.h"
#include "collect/part.h"

enum spread_mode {
	SPREAD_WHOLE, /* one file, and copies of its beginning: all get every name */
	SPREAD_ROTATE, /* a sample is in one file of several */
	SPREAD_FLIGHT, /* samples stay in memory until a file is made of them */
};

struct spread {
	struct trace_watcher watcher;
	enum spread_mode mode;
	bool has_stacks;
	struct trace_writer *writer; /* the collector's; the current part's own unless in flight */
	struct part *current;
	VEC(struct part *) closing;
	struct flight flight;
	struct lexicon lexicon;
	uint64_t last_ticket;
};

/* Watches the writer. The caller has set mode, has_stacks, writer and current. */
void spread_init(struct spread *spread);
/* Has a part get the names of a topic: those that are known now, and those to come. */
void spread_subscribe(struct spread *spread, struct part *part, uint64_t topic);
/* Forgets the names that no file and no later sample can need. */
void spread_prune(struct spread *spread, struct collector *collector);

#endif
