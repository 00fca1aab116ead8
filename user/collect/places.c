// SPDX-License-Identifier: MIT
#include "collect/places.h"

#include <string.h>
#include <xxhash.h>

const struct cgroup *places_cgroup(struct places *places, const char *path)
{
	size_t length = strlen(path);
	uint64_t key = XXH3_64bits(path, length);
	const char *container;
	struct cgroup *cgroup;

	for (; (cgroup = u64map_pointer(&places->cgroups, key)); key++)
		if (!strcmp(cgroup->path, path))
			return cgroup;
	cgroup = xcalloc(1, sizeof(*cgroup) + length + 1);
	memcpy(cgroup->path, path, length + 1);
	container = cgroup_container(path);
	if (container)
		memcpy(cgroup->container, container, CONTAINER_ID_LENGTH);
	u64map_insert(&places->cgroups, key)->pointer = cgroup;
	return cgroup;
}

void places_free(struct places *places)
{
	u64map_for_each(entry, &places->cgroups)
		free(entry->pointer);
	u64map_free(&places->cgroups);
}

bool place_update(struct task_place *place, const struct task_event *event,
		  const struct cgroup *cgroup)
{
	struct task_place before = *place;

	place->cgroup = cgroup ?: place->cgroup;
	place->inner_pid = event->place.inner_pid ?: place->inner_pid;
	place->inner_tid = event->place.inner_tid ?: place->inner_tid;
	return place->cgroup != before.cgroup || place->inner_pid != before.inner_pid ||
	       place->inner_tid != before.inner_tid;
}
