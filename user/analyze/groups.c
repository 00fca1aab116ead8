// SPDX-License-Identifier: MIT
#include "analyze/groups.h"

static bool groups_have_tasks(const struct groups *groups)
{
	return groups->by != PROFILE_BY_CPU && groups->by != PROFILE_BY_CORE_TYPE;
}

static const char *core_type_of(const struct groups *groups, uint32_t cpu)
{
	if (!groups->core_types->count)
		return "[all]";
	return core_map_find(groups->core_types, cpu) ?: "[unknown]";
}

static struct row_key key_of(const struct groups *groups, const struct trace_sample *sample)
{
	const struct trace_thread *thread = sample->thread;
	struct row_key key = { .event = sample->event, .kind = groups->by };
	struct names *names = groups->frames->names;

	switch (groups->by) {
	case PROFILE_BY_CPU:
		key.place = sample->cpu;
		key.name = groups->frames->host;
		break;
	case PROFILE_BY_CORE_TYPE:
		key.name = string_pool_add(&names->strings, core_type_of(groups, sample->cpu));
		break;
	case PROFILE_BY_HOST:
		key.name = groups->host;
		break;
	case PROFILE_BY_PROCESS:
	case PROFILE_BY_THREAD:
		key.place = (uint64_t)thread->pid << 32 |
			    (groups->by == PROFILE_BY_THREAD ? thread->tid : 0);
		key.process = names_process_id(names, thread->process);
		break;
	case PROFILE_BY_TASK:
		key.name = names_task(names, sample);
		break;
	case PROFILE_BY_CONTAINER:
		key.name = string_pool_add(&names->strings, thread_container(thread));
		break;
	default:
		key.name = string_pool_add(&names->strings,
					   *thread->cgroup ? thread->cgroup : "[unknown]");
	}
	return key;
}

static void row_look_up(struct groups *groups, const struct trace_sample *sample)
{
	struct row_key key = key_of(groups, sample);

	groups->batch = groups->frames->batch;
	groups->thread = sample->thread;
	groups->cpu = sample->cpu;
	groups->event = sample->event;
	groups->row = row_set_find(&groups->frames->set, &key);
	if (!groups_have_tasks(groups))
		return;
	key.process = names_process_id(groups->frames->names, sample->thread->process);
	groups->part = row_set_find(&groups->parts, &key);
	groups->parts.rows.items[groups->part].depth = groups->row;
}

uint32_t groups_find(struct groups *groups, const struct trace_sample *sample, uint64_t weight)
{
	struct profile_row *part;

	if (groups->batch != groups->frames->batch || groups->thread != sample->thread ||
	    groups->cpu != sample->cpu || groups->event != sample->event ||
	    groups->by == PROFILE_BY_TASK)
		row_look_up(groups, sample);
	if (!groups_have_tasks(groups))
		return groups->row;
	part = &groups->parts.rows.items[groups->part];
	part->self.weight = figure_add(part->self.weight, weight);
	frames_name_task(groups->frames, part, sample);
	return groups->row;
}

void groups_finish(struct groups *groups)
{
	struct rows *rows = &groups->frames->set.rows;
	CLEANUP_FREE uint64_t *weights = xcalloc(rows->count, sizeof(*weights));

	vec_for_each(part, &groups->parts.rows) {
		struct profile_row *row = &rows->items[part->depth];

		if (row->task && part->self.weight <= weights[part->depth])
			continue;
		weights[part->depth] = part->self.weight;
		row->task = part->task;
	}
	groups_free(groups);
}

void groups_free(struct groups *groups)
{
	row_set_free(&groups->parts);
}
