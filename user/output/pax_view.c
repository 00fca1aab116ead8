// SPDX-License-Identifier: MIT
#include "output/pax_view.h"

#include "util/text.h"

static const char *holder_kind_name(const struct pax_holder *holder)
{
	switch (holder->kind) {
	case PAX_HOLDER_SESSION:
		return "session";
	case PAX_HOLDER_TOOL:
		return "tool";
	default:
		return "holder";
	}
}

static void holder_print(const char *resource, const struct pax_holder *holder)
{
	CLEANUP_FREE char *who = device_describe_holder(holder);
	CLEANUP_FREE char *printable = text_printable(who);

	if (holder->kind == PAX_HOLDER_NONE)
		printf("%-7s free\n", resource);
	else
		printf("%-7s held by a %s: %s%s\n", resource, holder_kind_name(holder), printable,
		       holder->flags & PAX_HOLDER_WATCHDOG_PAUSED ? "; the NMI watchdog is paused" :
								    "");
}

static json_t *holder_json(const struct pax_holder *holder)
{
	CLEANUP_FREE char *raw = xasprintf("%.*s", (int)sizeof(holder->command), holder->command);
	CLEANUP_FREE char *raw_user = device_user_name(holder->uid);
	CLEANUP_FREE char *command = text_utf8(raw);
	CLEANUP_FREE char *user = text_utf8(raw_user);

	if (holder->kind == PAX_HOLDER_NONE)
		return json_null();
	return json_pack("{ss so sI ss ss sI sb}", "kind", holder_kind_name(holder), "pid",
			 holder->pid ? json_integer(holder->pid) : json_null(), "uid",
			 (json_int_t)holder->uid, "user", user, "command", command, "since",
			 (json_int_t)holder->since_s, "watchdog_paused",
			 (int)(holder->flags & PAX_HOLDER_WATCHDOG_PAUSED));
}

void pax_view_print(const struct pax_holder holders[PAX_RESOURCES])
{
	for (int i = 0; i < PAX_RESOURCES; i++)
		holder_print(device_resource_names[i], &holders[i]);
}

json_t *pax_view_json(const struct pax_holder holders[PAX_RESOURCES])
{
	json_t *resources = json_array();

	for (int i = 0; i < PAX_RESOURCES; i++)
		json_array_append_new(resources,
				      json_pack("{ss so}", "name", device_resource_names[i],
						"holder", holder_json(&holders[i])));
	return resources;
}
