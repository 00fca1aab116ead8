// SPDX-License-Identifier: MIT
/* The fields of the metrics register are fractions of the slots, and are counted only with them. */
#include "events/design.h"
#include "events/encode.h"

bool event_is_slots(const struct event *event)
{
	return event->is_of_slots && event->code == CODE_SLOTS;
}

bool event_is_fraction(const struct event *event)
{
	return event->is_of_slots && code_is_fraction(event->code);
}

static bool modes_are_alike(const struct event *a, const struct event *b)
{
	return a->user == b->user && a->kernel == b->kernel;
}

/* The slots of its braces; or without braces, any of the same modes. */
static struct event *slots_find(const struct event_list *list, const struct event *fraction)
{
	vec_for_each(event, list)
		if (event_is_slots(event) && (fraction->group ? event->group == fraction->group :
								modes_are_alike(event, fraction)))
			return event;
	return NULL;
}

static struct error *slots_add(struct event_list *list, size_t index, const struct cpu_model *cpu)
{
	const struct event *fraction = &list->items[index];
	const char *modes = fraction->user == fraction->kernel ? "" : fraction->user ? "u" : "k";
	struct event slots;
	struct error *error = event_parse("slots", modes, cpu, &slots);

	if (error)
		return error;
	slots.modes_given = fraction->modes_given;
	slots.group = fraction->group;
	vec_push(list, slots);
	return NULL;
}

struct error *event_list_join_slots(struct event_list *list, const struct cpu_model *cpu)
{
	for (size_t i = 0; i < list->count; i++) {
		struct event *slots, *fraction;
		struct error *error;

		if (!event_is_fraction(&list->items[i]))
			continue;
		error = slots_find(list, &list->items[i]) ? NULL : slots_add(list, i, cpu);
		if (error)
			return error;
		fraction = &list->items[i];
		slots = slots_find(list, fraction);
		if (!slots || !modes_are_alike(slots, fraction))
			return error_remedy(
				error_usage(
					"%s must count the same modes as the slots of its group",
					fraction->name),
				"Put the modifier after the closing brace.");
		slots->group = slots->group ?: event_list_unused_group(list);
		fraction->group = slots->group;
	}
	return NULL;
}
