// SPDX-License-Identifier: MIT
#include "analyze/profile.h"

#include <string.h>

const char *const profile_by_words[] = { "function", "module", "process", "thread", "cpu", NULL };

static uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0xff51afd7ed558ccd);
	return hash ^ hash >> 32;
}

static struct profile_row *row_find(struct profile *profile, const struct profile_row *key)
{
	uint64_t hash = hash_mix((uintptr_t)key->module + key->event, key->process);

	for (hash = hash_mix(hash, key->place);; hash++) {
		struct u64map_entry *entry = u64map_find(&profile->row_by_hash, hash);
		struct profile_row *row;

		if (!entry)
			break;
		row = &profile->rows.items[entry->value];
		if (row->module == key->module && row->place == key->place &&
		    row->process == key->process && row->event == key->event)
			return row;
	}
	u64map_insert(&profile->row_by_hash, hash)->value = profile->rows.count;
	vec_push(&profile->rows, *key);
	return &profile->rows.items[profile->rows.count - 1];
}

/* An empty name says nothing, so it replaces none. */
static void name_update(char **name, const char *now)
{
	if (!*now || (*name && !strcmp(*name, now)))
		return;
	free(*name);
	*name = xstrdup(now);
}

static void task_update(struct profile *profile, struct profile_row *row,
			const struct trace_sample *sample)
{
	const struct trace_thread *thread = sample->thread;

	if (!row->task) {
		row->task = xcalloc(1, sizeof(*row->task));
		*row->task = (struct task){ .pid = thread->pid, .tid = thread->tid };
		vec_push(&profile->tasks, row->task);
	}
	if (sample->time_ns < row->task->named_ns)
		return;
	row->task->named_ns = sample->time_ns;
	name_update(&row->task->name, thread->name);
	name_update(&row->task->process_name, thread->process_name);
}

/* Fills in the key, and says whether its row belongs to one process. */
static bool key_fill(enum profile_by by, const struct trace_sample *sample, struct profile_row *key)
{
	const struct trace_thread *thread = sample->thread;

	switch (by) {
	case PROFILE_BY_FUNCTION:
		key->place = key->module->addressless ? 0 : trace_sample_offset(sample);
		return key->module->per_process;
	case PROFILE_BY_PROCESS:
		key->place = (uint64_t)thread->pid << 32;
		return true;
	case PROFILE_BY_THREAD:
		key->place = (uint64_t)thread->pid << 32 | thread->tid;
		return true;
	case PROFILE_BY_CPU:
		key->place = sample->cpu;
		return false;
	default:
		return false;
	}
}

static void phases_add(struct row_phases *sum, const struct row_phases *part)
{
	sum->high_samples += part->high_samples;
	sum->low_samples += part->low_samples;
	sum->high_weight = figure_add(sum->high_weight, part->high_weight);
	sum->low_weight = figure_add(sum->low_weight, part->low_weight);
	sum->mb_s_sum += part->mb_s_sum;
}

static void phases_count(struct row_phases *sum, uint64_t weight, double mb_s, double high_mb_s)
{
	struct row_phases high = { .high_samples = 1, .high_weight = weight, .mb_s_sum = mb_s };
	struct row_phases low = { .low_samples = 1, .low_weight = weight, .mb_s_sum = mb_s };

	phases_add(sum, mb_s >= high_mb_s ? &high : &low);
}

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	struct profile *profile = context;
	enum profile_by by = profile->by;
	bool by_code = by == PROFILE_BY_FUNCTION || by == PROFILE_BY_MODULE;
	const struct timeline *timeline = profile->timeline;
	const struct timeline_span *span = NULL;
	const struct module *module = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct trace_sample *sample = &samples[i];
		struct profile_row key = { .event = sample->event }, *row;
		bool one_process;

		if (by_code && (!module || sample->mapping != sample[-1].mapping ||
				sample->mode != sample[-1].mode))
			module = names_module(&profile->names, sample);
		if (timeline) {
			span = timeline_find(timeline, sample->time_ns, span);
			if (!span || !sample->thread->pid)
				continue;
		}
		key.module = module;
		one_process = key_fill(by, sample, &key);
		key.process = one_process ? sample->thread->process : 0;
		row = row_find(profile, &key);
		row->samples++;
		row->weight = figure_add(row->weight, sample->weight);
		if (timeline)
			phases_count(&row->phases, sample->weight, span->mb_s, timeline->high_mb_s);
		if (one_process)
			task_update(profile, row, sample);
	}
}

void profile_visitors(struct profile *profile, struct trace_visitor visitors[PROFILE_VISITORS])
{
	visitors[0] = names_visitor(&profile->names);
	visitors[1] = (struct trace_visitor){ .context = profile, .samples = on_samples };
}

/* Only now is all known: names may come after their samples. */
static void row_resolve(struct profile_row *row, enum profile_by by)
{
	if (by == PROFILE_BY_FUNCTION) {
		row->symbol = names_resolve(row->module, row->place, &row->unnamed);
		if (row->symbol)
			row->place = row->symbol->start;
	}
	if (!row->module->per_process) {
		row->process = 0;
		row->task = NULL;
	}
	row->module = row->module->canonical;
}

static int key_compare(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;

	if (a->event != b->event)
		return COMPARE(a->event, b->event);
	if (a->module != b->module)
		return COMPARE(a->module->id, b->module->id);
	if (a->place != b->place)
		return COMPARE(a->place, b->place);
	if (a->process != b->process)
		return COMPARE(a->process, b->process);
	if (a->symbol && b->symbol)
		return strcmp(a->symbol->name, b->symbol->name);
	return COMPARE(!a->symbol, !b->symbol);
}

int profile_row_compare(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;

	if (a->event == b->event && a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	if (a->event == b->event && a->samples != b->samples)
		return COMPARE(b->samples, a->samples);
	return key_compare(a, b);
}

static void rows_merge(struct profile *profile)
{
	struct profile_row *rows = profile->rows.items;
	size_t kept = 0;

	vec_sort(&profile->rows, key_compare);
	for (size_t i = 0; i < profile->rows.count; i++) {
		if (kept && !key_compare(&rows[kept - 1], &rows[i])) {
			rows[kept - 1].samples += rows[i].samples;
			rows[kept - 1].weight = figure_add(rows[kept - 1].weight, rows[i].weight);
			phases_add(&rows[kept - 1].phases, &rows[i].phases);
		} else {
			rows[kept++] = rows[i];
		}
	}
	profile->rows.count = kept;
}

void profile_finish(struct profile *profile)
{
	u64map_free(&profile->row_by_hash);
	names_finish(&profile->names);
	vec_for_each(row, &profile->rows)
		if (row->module)
			row_resolve(row, profile->by);
	rows_merge(profile);
	vec_sort(&profile->rows, profile_row_compare);
}

void profile_keep_event(struct profile *profile, uint32_t event)
{
	size_t kept = 0;

	vec_for_each(row, &profile->rows)
		if (row->event == event)
			profile->rows.items[kept++] = *row;
	profile->rows.count = kept;
}

void profile_free(struct profile *profile)
{
	vec_for_each(pointer, &profile->tasks) {
		struct task *task = *pointer;

		free(task->name);
		free(task->process_name);
		free(task);
	}
	vec_free(&profile->tasks);
	u64map_free(&profile->row_by_hash);
	vec_free(&profile->rows);
	names_free(&profile->names);
}
