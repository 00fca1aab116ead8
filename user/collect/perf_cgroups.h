/* SPDX-License-Identifier: MIT */
/*
 * The paths of cgroups. perf stamps each sample with the id of a cgroup in one hierarchy, its own:
 * version 1's perf_event if there is one, else version 2. Only /proc tells of the others.
 */
#ifndef SEP_COLLECT_PERF_CGROUPS_H
#define SEP_COLLECT_PERF_CGROUPS_H

#include "collect/places.h"

#define PERF_CGROUP_ROOT 1

/* A task's cgroups at one time. A path may be NULL, and lives as long as the table. */
struct perf_membership {
	const char *own; /* in perf's hierarchy */
	uint64_t own_id; /* 0 if that hierarchy is not mounted as far as this */
	const char *other; /* the best in the others */
};

struct perf_cgroups {
	struct places paths;
	struct u64map by_id;
	int root_fd; /* of perf's hierarchy, or -1 */
	/*
	 * An id other than the root's was seen. Until a controller is first enabled in version 2,
	 * perf takes every task there to be in the root.
	 */
	bool tells_ids;
	bool is_version_1;
	bool is_nested; /* we are in a cgroup namespace, which perf's records take no notice of */
};

void perf_cgroups_init(struct perf_cgroups *cgroups);
void perf_cgroups_free(struct perf_cgroups *cgroups);

void perf_cgroups_created(struct perf_cgroups *cgroups, uint64_t id, const char *path);

/* From the text of /proc/PID/cgroup. It also learns the path of that id. */
struct perf_membership perf_cgroups_parse(struct perf_cgroups *cgroups, const char *text);

/* The path to show for a member whose sample has this id (0 for none); empty if it is unknown. */
const char *perf_cgroups_choose(const struct perf_cgroups *cgroups,
				const struct perf_membership *member, uint64_t id);

#endif
