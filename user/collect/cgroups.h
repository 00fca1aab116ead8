/* SPDX-License-Identifier: MIT */
/* What the names of cgroups say about containers, and where a cgroup's folder is. */
#ifndef SEP_COLLECT_CGROUPS_H
#define SEP_COLLECT_CGROUPS_H

#include "util/error.h"

#define CONTAINER_ID_LENGTH 64

/* Where the id of the innermost container stands in a cgroup's path, or NULL. No zero ends it. */
const char *cgroup_container(const char *path);

/*
 * Whether a task is better named by its path in one hierarchy than by the best so far, which may be
 * NULL: one with a container comes first, then any but the root. Offer version 2's path first.
 */
bool cgroup_is_better(const char *path, const char *best);

/* The best path in the text of /proc/PID/cgroup, or NULL. The caller frees it. */
char *cgroup_of_listing(const char *text);

/*
 * The folder of a cgroup, which the caller frees. path is the folder itself, or a path as in
 * /proc/PID/cgroup. id is the start of a container's id, with or without a runtime's "name://".
 */
struct error *cgroup_find(const char *path, char **folder);
struct error *cgroup_find_container(const char *id, char **folder);

#endif
