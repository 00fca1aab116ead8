// SPDX-License-Identifier: MIT
#include "collect/spread.h"

static bool topic_add(struct u64map *topics, uint64_t topic)
{
	if (u64map_find(topics, topic))
		return false;
	u64map_insert(topics, topic);
	return true;
}

void spread_subscribe(struct spread *spread, struct part *part, uint64_t topic)
{
	if (spread->mode != SPREAD_WHOLE && topic_add(&part->topics, topic))
		lexicon_write(&spread->lexicon, topic, part->writer);
}

/* Without a part, it is for what the collector's writer is given now. */
static void topic_use(struct spread *spread, struct part *part, uint64_t topic)
{
	if (!part && spread->mode == SPREAD_FLIGHT)
		topic_add(&flight_open_slice(&spread->flight)->topics, topic);
	else
		spread_subscribe(spread, part ?: spread->current, topic);
}

static void stack_use(struct spread *spread, struct part *part, const struct trace_stack *stack)
{
	for (uint32_t i = 0; spread->mode != SPREAD_WHOLE && i < stack->count; i++)
		if (!i || stack->frames[i].mapping != stack->frames[i - 1].mapping)
			topic_use(spread, part, stack->frames[i].mapping->module);
}

static void on_samples(struct trace_watcher *watcher, const struct trace_sample *samples,
		       size_t count)
{
	struct spread *spread = container_of(watcher, struct spread, watcher);

	for (size_t i = 0; spread->has_stacks && i < count; i++) {
		if (!samples[i].stack)
			continue;
		stack_use(spread, NULL, samples[i].stack);
		if (samples[i].stack->end == TRACE_STACK_PENDING) {
			spread->last_ticket = samples[i].stack->ticket;
			spread->current->pending++;
		}
	}
	for (size_t i = 0; spread->mode != SPREAD_WHOLE && i < count; i++) {
		const struct trace_thread *thread = samples[i].thread;

		if (!i || samples[i].mapping != samples[i - 1].mapping)
			topic_use(spread, NULL, samples[i].mapping->module);
		if (!i || thread != samples[i - 1].thread) {
			lexicon_set_pid(&spread->lexicon, TOPIC_PROCESS | thread->process,
					thread->pid);
			topic_use(spread, NULL, TOPIC_PROCESS | thread->process);
		}
	}
}

static void on_detail(struct trace_watcher *watcher, const struct trace_detail *detail)
{
	struct spread *spread = container_of(watcher, struct spread, watcher);
	uint32_t last = 0;

	if (spread->mode == SPREAD_WHOLE)
		return;
	if (detail->access)
		topic_use(spread, NULL, detail->access->module);
	for (uint32_t i = 0; i < 2 * detail->nr_branches; i++) {
		const struct trace_branch *branch = &detail->branches[i / 2];
		uint32_t module = (i % 2 ? branch->to : branch->from).mapping->module;

		if (module != last)
			topic_use(spread, NULL, module);
		last = module;
	}
}

static bool part_awaits(const struct part *part, uint64_t ticket)
{
	return !part->finished && ticket > part->after_ticket && ticket <= part->last_ticket;
}

static bool on_later_stack(struct trace_watcher *watcher, uint64_t ticket,
			   const struct trace_stack *stack)
{
	struct spread *spread = container_of(watcher, struct spread, watcher);

	vec_for_each(part, &spread->closing) {
		if (!part_awaits(*part, ticket))
			continue;
		stack_use(spread, *part, stack);
		trace_write_later_stack((*part)->writer, ticket, stack);
		(*part)->pending--;
	}
	if (!part_awaits(spread->current, ticket))
		return false;
	stack_use(spread, NULL, stack);
	spread->current->pending--;
	return true;
}

static void name_offer(const struct spread *spread, const struct part *part,
		       const struct trace_name *name)
{
	if (!part->finished &&
	    (spread->mode == SPREAD_WHOLE || u64map_find(&part->topics, name_topic(name))))
		trace_write_name(part->writer, name);
}

static void on_name(struct trace_watcher *watcher, const struct trace_name *name)
{
	struct spread *spread = container_of(watcher, struct spread, watcher);

	if (spread->mode != SPREAD_WHOLE && !lexicon_add(&spread->lexicon, name))
		return;
	name_offer(spread, spread->current, name);
	vec_for_each(part, &spread->closing)
		name_offer(spread, *part, name);
}

static void topics_add(struct u64map *to, const struct u64map *from)
{
	u64map_for_each(entry, from)
		u64map_insert(to, entry->key);
}

static bool process_lives(void *collector, uint64_t process, uint32_t pid)
{
	return collector_has_process(collector, process, pid);
}

void spread_prune(struct spread *spread, struct collector *collector)
{
	struct u64map used = { 0 };

	/* An open part has been given all that is known of its topics. */
	collector_list_modules(collector, &used);
	topics_add(&used, &spread->current->topics);
	vec_for_each(slice, &spread->flight.slices)
		topics_add(&used, &slice->topics);
	lexicon_prune(&spread->lexicon, &used, process_lives, collector);
	u64map_free(&used);
}

void spread_init(struct spread *spread)
{
	spread->watcher = (struct trace_watcher){ on_name, on_samples, on_later_stack, on_detail };
	trace_writer_watch(spread->writer, &spread->watcher);
}
