// SPDX-License-Identifier: GPL-2.0-only
/* Checks a session's events against a type of box, and shares its counters among them. */
#include <linux/slab.h>

#include "duty.h"

/* Several times what any clock allows, for events that add 1 and 256 in a cycle. */
#define SINGLE_PER_NS 32
#define ANY_PER_NS 1024

/* Boxes differ in which counters others have left free. */
struct known_schedule {
	struct list_head link;
	u32 counters;
	u32 culprit;
	struct sep_schedule *schedule; /* or -ENOSPC */
};

static struct sep_event_rule rule_find(const struct sep_box_type *type, u64 code)
{
	const struct sep_event_rule *rule;

	for (rule = type->rules; rule && rule->event; rule++)
		if (rule->event == (code & SEP_EVENT_NUMBER))
			return *rule;
	return (struct sep_event_rule){};
}

static bool job_encode(struct sep_job *job, const struct sep_box_type *type,
		       const struct sep_count_event *event)
{
	u64 code = event->code[0];
	struct sep_event_rule rule = rule_find(type, code);

	if (event->flags || memchr_inv(&event->code[1], 0, sizeof(event->code) - sizeof(code)))
		return false;
	job->group = event->group;
	job->max_per_ns = rule.single ? SINGLE_PER_NS : ANY_PER_NS;
	if (type->free) {
		job->code = code;
		return code < SEP_FREE_COUNTERS && !event->extra && !event->counters;
	}

	if (code & ~type->fields || (!type->enable && !(code & SEP_EVENT_NUMBER)) ||
	    event->extra & ~(rule.filtered ? type->filter_fields : 0))
		return false;
	job->code = (type->complete ? type->complete(code) : code) | type->enable;
	job->filtered = rule.filtered;
	job->filter = event->extra;
	job->counters = (event->counters ?: U64_MAX) & (u16)~rule.barred;
	return job->counters;
}

struct sep_duty *sep_duty_create(const struct sep_box_type *type, const struct sep_count_plan *plan,
				 u32 *culprit)
{
	struct sep_duty *duty;
	u32 i;

	duty = kzalloc(struct_size(duty, jobs, plan->nr_events), GFP_KERNEL_ACCOUNT);
	if (!duty)
		return ERR_PTR(-ENOMEM);
	duty->type = type;
	duty->privileged = plan->privileged;
	INIT_LIST_HEAD(&duty->schedules);
	for (i = 0; i < plan->nr_events; i++) {
		struct sep_job *job = &duty->jobs[duty->nr_jobs];

		if (plan->events[i].kind != type->kind)
			continue;
		if (!job_encode(job, type, &plan->events[i])) {
			kfree(duty);
			*culprit = i;
			return ERR_PTR(-EINVAL);
		}
		job->event = i;
		duty->filtered |= job->filtered;
		duty->nr_jobs++;
	}
	return duty;
}

void sep_duty_destroy(struct sep_duty *duty)
{
	struct known_schedule *known, *next;

	if (!duty)
		return;
	list_for_each_entry_safe(known, next, &duty->schedules, link) {
		if (!IS_ERR(known->schedule))
			kfree(known->schedule);
		kfree(known);
	}
	kfree(duty);
}

static struct sep_schedule *schedule_create(const struct sep_duty *duty, u32 counters, u32 *culprit)
{
	struct sep_wish *wishes = kcalloc(duty->nr_jobs, sizeof(*wishes), GFP_KERNEL);
	struct sep_schedule *schedule;
	u32 i, slot, job = 0;

	if (!wishes)
		return ERR_PTR(-ENOMEM);
	for (i = 0; i < duty->nr_jobs; i++) {
		for (slot = 0; slot < SEP_BOX_MAX_COUNTERS; slot++)
			if (duty->jobs[i].counters & counters & BIT(sep_slot_counter(slot)))
				wishes[i].slots |= BIT_ULL(slot);
		wishes[i].group = duty->jobs[i].group;
		wishes[i].extra_slots = duty->jobs[i].filtered;
		wishes[i].extra = duty->jobs[i].filter;
	}
	schedule = sep_schedule_create(wishes, duty->nr_jobs, &job);
	*culprit = duty->jobs[job].event;
	kfree(wishes);
	return schedule;
}

const struct sep_schedule *sep_duty_schedule(struct sep_duty *duty, u32 counters, u32 *culprit)
{
	struct known_schedule *known;

	list_for_each_entry(known, &duty->schedules, link)
		if (known->counters == counters)
			goto found;

	known = kzalloc(sizeof(*known), GFP_KERNEL_ACCOUNT);
	if (!known)
		return ERR_PTR(-ENOMEM);
	known->counters = counters;
	known->schedule = schedule_create(duty, counters, &known->culprit);
	if (known->schedule == ERR_PTR(-ENOMEM)) {
		kfree(known);
		return ERR_PTR(-ENOMEM);
	}
	list_add(&known->link, &duty->schedules);
found:
	*culprit = known->culprit;
	return known->schedule;
}
