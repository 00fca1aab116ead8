// SPDX-License-Identifier: GPL-2.0-only
/* Hooks into the kernel's tracepoints by name, since few of them are exported. */
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "tracepoints.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void tracepoint_match(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

static struct tracepoint *tracepoint_find(const char *name)
{
	struct search search = { .name = name };

	for_each_kernel_tracepoint(tracepoint_match, &search);
	return search.found;
}

unsigned long sep_tracepoint_relay(const char *name)
{
	struct tracepoint *found = IS_ENABLED(CONFIG_TRACEPOINTS) ? tracepoint_find(name) : NULL;

	return found ? (unsigned long)found->iterator : 0;
}

int sep_tracepoints_attach(const struct sep_tracepoint *points, u32 count, void *data)
{
	u32 i;

	if (!IS_ENABLED(CONFIG_TRACEPOINTS))
		return count ? -ENOENT : 0;
	for (i = 0; i < count; i++) {
		struct tracepoint *found = tracepoint_find(points[i].name);
		int err = found ? tracepoint_probe_register(found, points[i].hook, data) : -ENOENT;

		if (err) {
			sep_tracepoints_detach(points, i, data);
			return err;
		}
	}
	return 0;
}

void sep_tracepoints_detach(const struct sep_tracepoint *points, u32 count, void *data)
{
	if (!IS_ENABLED(CONFIG_TRACEPOINTS) || !count)
		return;
	while (count--)
		tracepoint_probe_unregister(tracepoint_find(points[count].name), points[count].hook,
					    data);
	tracepoint_synchronize_unregister();
}
