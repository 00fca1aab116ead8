/* SPDX-License-Identifier: MIT */
/* Where threads run: their cgroups, each kept once, and their ids inside a pid namespace. */
#ifndef SEP_COLLECT_PLACES_H
#define SEP_COLLECT_PLACES_H

#include "collect/cgroups.h"
#include "collect/source.h"
#include "util/u64map.h"

struct cgroup {
	char container[CONTAINER_ID_LENGTH + 1]; /* or empty */
	char path[];
};

/* All zeros is an unknown one. */
struct task_place {
	const struct cgroup *cgroup;
	uint32_t inner_pid, inner_tid;
};

/* All zeros is an empty set. */
struct places {
	struct u64map cgroups;
};

/* It lives as long as the set. */
const struct cgroup *places_cgroup(struct places *places, const char *path);
void places_free(struct places *places);

/* Takes over what a TASK_PLACE event knows, with its cgroup or NULL. True if that is news. */
bool place_update(struct task_place *place, const struct task_event *event,
		  const struct cgroup *cgroup);

#endif
