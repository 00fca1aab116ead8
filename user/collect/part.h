/* SPDX-License-Identifier: MIT */
/*
 * One file of a recording. Names and stacks are found after their samples, so a file that has all
 * its samples stays open for them a little longer, while the recording goes on.
 */
#ifndef SEP_COLLECT_PART_H
#define SEP_COLLECT_PART_H

#include "collect/collector.h"
#include "collect/output.h"

struct part {
	char *name;
	struct output output;
	struct trace_writer *writer;
	struct u64map topics; /* of the names that it has, and still gets */
	uint64_t after_ticket, last_ticket; /* the pending stacks between these are its own */
	uint64_t pending; /* how many of them are left */
	uint64_t request; /* the snapshot that it is, or 0 */

	/* Once it has all its samples */
	struct trace_end end;
	uint64_t quiet_ns, quiet_round; /* when it last had to wait for stacks, and for lines */
	int origin; /* the file whose first origin_size bytes it begins with */
	uint64_t origin_size, copied;
	bool finished;
	struct error *error;
};

/* Takes over name, and checks that it can be written. Destroy it even after an error. */
struct error *part_create(char *name, bool force, struct part **part);
/* Also destroys the writer, and removes a file that was not kept. No sync may be running. */
void part_destroy(struct part *part);

/* Opens it as a copy of what another has flushed, with a writer to go on from there. */
struct error *part_open_as_copy(struct part *part, const struct part *origin);

/*
 * For one that has all its samples: moves it towards its end block and its last sync. True once it
 * is closed, or has failed. is_last says that no further name or stack will come.
 */
bool part_settle(struct part *part, struct collector *collector, struct worker *syncer,
		 bool is_last);

#endif
