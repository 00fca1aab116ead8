// SPDX-License-Identifier: MIT
#include "analyze/frames.h"

#include <string.h>

#define CACHE_BITS_FIRST 16
#define CACHE_BITS_LAST 20
#define MISSES_TO_GROW 2 /* for each entry */

void frames_begin_batch(struct frames *frames)
{
	frames->batch++;
	if (frames->cache && frames->cached_trace != frames->names->trace)
		memset(frames->cache, 0, sizeof(*frames->cache) << frames->cache_bits);
	frames->cached_trace = frames->names->trace;
	if (frames->cache && (frames->misses >> frames->cache_bits < MISSES_TO_GROW ||
			      frames->cache_bits == CACHE_BITS_LAST))
		return;
	frames->cache_bits = frames->cache ? frames->cache_bits + 1 : CACHE_BITS_FIRST;
	frames->misses = 0;
	free(frames->cache);
	frames->cache = xcalloc((size_t)1 << frames->cache_bits, sizeof(*frames->cache));
	table_advise(frames->cache, sizeof(*frames->cache) << frames->cache_bits);
}

void frames_free(struct frames *frames)
{
	vec_for_each(part, &frames->parts)
		free(*part);
	vec_free(&frames->parts);
	free(TAKE(frames->cache));
	u64map_free(&frames->chain_by_location);
	vec_free(&frames->chains);
	row_set_free(&frames->set);
}

void *frames_allocate(struct frames *frames, size_t size)
{
	void *part = xcalloc(1, size);

	vec_push(&frames->parts, part);
	return part;
}

/* An empty name says nothing, so it replaces none. */
static void name_update(struct frames *frames, const char **name, const char *now)
{
	if (*now && (!*name || strcmp(*name, now) != 0))
		*name = string_pool_add(&frames->names->strings, now);
}

void frames_name_task(struct frames *frames, struct profile_row *row,
		      const struct trace_sample *sample)
{
	const struct trace_thread *thread = sample->thread;
	struct task *task = row->task;

	if (!task) {
		task = row->task = frames_allocate(frames, sizeof(*task));
		*task = (struct task){ .pid = thread->pid,
				       .tid = thread->tid,
				       .host = frames->host };
	}
	if (sample->time_ns < task->named_ns)
		return;
	task->named_ns = sample->time_ns;
	if (task->named_by == thread && task->named_in == frames->batch)
		return;
	task->named_by = thread;
	task->named_in = frames->batch;
	task->inner_pid = thread->inner_pid ?: task->inner_pid;
	task->inner_tid = thread->inner_tid ?: task->inner_tid;
	name_update(frames, &task->name, thread->name);
	name_update(frames, &task->process_name, thread->process_name);
	name_update(frames, &task->container, thread->container);
}

uint32_t frames_mark(struct frames *frames, const char *name, const struct trace_sample *sample)
{
	struct row_key key = { .name = name, .event = sample->event, .kind = PROFILE_MARK };

	return row_set_find(&frames->set, &key);
}

static void line_set(struct row_key *key, const struct trace_line *line)
{
	bool known = key->kind == PROFILE_BY_LINE && line->file && line->line;

	key->file = known ? line->file : NULL;
	key->line = known ? line->line : 0;
}

/* Adds the rows of the functions that are inlined into the one of key, outermost first. */
static void chain_add(struct frames *frames, struct row_key key, const struct location *location,
		      const struct trace_sample *sample)
{
	key.place = 0;
	key.inlined = key.placeless = true;
	for (uint32_t i = location->count - 1; i--;) {
		uint32_t row;

		key.name = location->lines[i].function ?: "[inlined]";
		line_set(&key, &location->lines[i]);
		row = row_set_find(&frames->set, &key);
		if (key.module->per_process)
			frames_name_task(frames, &frames->set.rows.items[row], sample);
		vec_push(&frames->chains, row);
	}
}

static void chain_find(struct frames *frames, const struct row_key *key,
		       const struct location *location, const struct trace_sample *sample,
		       struct address_rows *rows)
{
	/* The first row stands for the event and the process too. */
	for (uint64_t hash = hash_mix((uintptr_t)location, rows->innermost);; hash++) {
		struct u64map_entry *entry = u64map_insert(&frames->chain_by_location, hash);

		if (!entry->value) {
			entry->value = frames->chains.count + 1;
			vec_push(&frames->chains, location->number);
			vec_push(&frames->chains, rows->innermost);
			chain_add(frames, *key, location, sample);
		}
		rows->chain = (uint32_t)entry->value;
		if (frames->chains.items[rows->chain - 1] == location->number &&
		    frames->chains.items[rows->chain] == rows->innermost)
			break;
	}
	rows->count = (uint8_t)location->count;
	rows->innermost = frames->chains.items[rows->chain + rows->count - 1];
}

static struct address_rows site_find(struct frames *frames, const struct site *site,
				     const struct trace_sample *sample)
{
	const struct module *module = site->module;
	bool is_module = frames->kind == PROFILE_BY_MODULE;
	bool one_process = !is_module && module->per_process;
	struct row_key key = { .module = module->canonical,
			       .name = is_module ? NULL : site->jit_name,
			       .process = one_process ? names_process_id(frames->names,
									 sample->thread->process) :
							0,
			       .event = sample->event,
			       .kind = frames->kind,
			       .placeless = !is_module && site->jit_name };
	size_t known_rows = frames->set.rows.count;
	struct address_rows rows = { .count = 1 };
	const struct location *location = NULL;
	const struct unnamed *unnamed = NULL;
	struct claim *symbol = NULL;
	struct profile_row *row;

	if (!is_module && !key.placeless) {
		symbol = names_resolve(module, site->offset, &unnamed);
		location = u64map_pointer(&module->locations, site->offset);
		key.name = symbol ? symbol->name : NULL;
		key.place = symbol ? symbol->start : site->offset;
		if (module->goes_by_name) {
			key.module = symbol ? key.module : module;
			key.place = symbol ? 0 : key.place;
			key.placeless = symbol;
		}
	}
	if (location)
		line_set(&key, &location->lines[location->count - 1]);
	rows.innermost = symbol ? row_set_find_hinted(&frames->set, &key, &symbol->hint) :
				  row_set_find(&frames->set, &key);
	row = &frames->set.rows.items[rows.innermost];
	if (rows.innermost == known_rows)
		row->unnamed = unnamed;
	if (one_process)
		frames_name_task(frames, row, sample);
	rows.is_inlined = location && location->count > 1;
	if (rows.is_inlined && frames->inlined)
		chain_find(frames, &key, location, sample, &rows);
	return rows;
}

struct address_rows frames_resolve(struct frames *frames, const struct trace_frame *frame,
				   const struct trace_sample *sample, struct lifetime *lifetime)
{
	struct site site = names_site(frames->names, frame, sample);
	struct address_rows rows = site_find(frames, &site, sample);
	uint32_t module = frame->mapping->module;

	lifetime->from_ns = MAX(lifetime->from_ns, site.from_ns);
	lifetime->until_ns = MIN(lifetime->until_ns, site.until_ns);
	if (site.module->id != names_module_id(frames->names, module) || site.module->per_process ||
	    (site.module->may_be_jit && frames->names->jit.processes.count))
		return rows;
	frames->misses++;
	*frames_slot(frames, module, site.offset, sample->event) = (struct known_address){
		site.offset,	 module,	 sample->event, rows.count,
		rows.is_inlined, rows.innermost, rows.chain,
	};
	return rows;
}
