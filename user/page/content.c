// SPDX-License-Identifier: MIT
#include "page/content.h"

static uint64_t time_on_axis(const struct page_content *content, uint64_t time_ns)
{
	return MAX(time_ns, content->request.start_ns) - content->request.start_ns;
}

uint32_t page_content_thread(struct page_content *content, const struct row_key *key,
			     uint32_t process)
{
	uint32_t index = row_set_find(&content->thread_rows, key);

	if (index == content->threads.count)
		vec_push(&content->threads, (struct page_thread){ process, UINT64_MAX, 0 });
	return index;
}

static uint32_t thread_look_up(struct page_content *content, const struct trace_thread *thread)
{
	struct row_key key = { .place = (uint64_t)thread->pid << 32, .process = thread->process };
	uint32_t process = row_set_find(&content->process_rows, &key);

	key.place |= thread->tid;
	key.name = string_pool_add(&content->request.names->strings, thread_container(thread));
	return page_content_thread(content, &key, process);
}

/* The sample lasts for length_ns. */
static struct cell_sum sum_create(struct page_content *content, const struct trace_sample *sample,
				  uint64_t length_ns)
{
	struct u64map_entry *known =
		u64map_insert(&content->batch_threads, (uintptr_t)sample->thread);
	uint64_t time_ns = time_on_axis(content, sample->time_ns);
	struct frames *frames = &content->stacks.frames;
	struct page_thread *thread;
	uint32_t index;

	if (!known->value)
		known->value = thread_look_up(content, sample->thread) + 1;
	index = (uint32_t)known->value - 1;
	thread = &content->threads.items[index];
	thread->first_ns = MIN(thread->first_ns, time_ns);
	thread->last_ns = MAX(thread->last_ns, figure_add(time_ns, length_ns));
	frames_name_task(frames, &content->thread_rows.rows.items[index], sample);
	frames_name_task(frames, &content->process_rows.rows.items[thread->process], sample);
	return (struct cell_sum){ .thread = index,
				  .cpu = sample->cpu,
				  .node = page_stacks_find(&content->stacks, sample),
				  .event = sample->event,
				  .amount = { 1, sample->weight } };
}

static void batch_begin(struct page_content *content)
{
	cells_settle(&content->cells);
	frames_begin_batch(&content->stacks.frames);
	u64map_clear(&content->batch_threads);
	if (content->request.filter)
		filter_forget(content->request.filter);
}

static bool sample_passes(const struct page_request *request, const struct trace_sample *sample)
{
	struct trace_frame sampled = { sample->address, sample->mapping, sample->mode };

	return !request->filter ||
	       filter_passes(request->filter, sample,
			     names_site(request->names, &sampled, sample).module);
}

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	struct page_content *content = context;
	const struct page_request *request = &content->request;

	batch_begin(content);
	for (const struct trace_sample *sample = samples; count; sample++, count--) {
		if ((request->event != PAGE_ALL_EVENTS && sample->event != request->event) ||
		    !sample_passes(request, sample))
			continue;
		content->nr_samples++;
		cells_add_sample(&content->cells, sum_create(content, sample, 0),
				 time_on_axis(content, sample->time_ns));
	}
}

/* The first moment after time_ns at which --time may change its verdict. */
static uint64_t verdict_until_ns(const struct page_content *content, uint64_t time_ns)
{
	const struct filter *filter = content->request.filter;
	uint64_t until_ns = UINT64_MAX;

	for (size_t i = 0; filter && i < filter->terms.count; i++) {
		const struct filter_term *term = &filter->terms.items[i];
		uint64_t edge_ns = figure_add(filter->start_ns, term->from_ns);

		if (edge_ns <= time_ns)
			edge_ns = figure_add(filter->start_ns, term->until_ns);
		if (term->kind == FILTER_TIME && edge_ns > time_ns)
			until_ns = MIN(until_ns, edge_ns);
	}
	return until_ns;
}

/* Keeps the parts of a wait that pass the filter, and counts the first of them. */
static void wait_add(struct page_content *content, const struct trace_sample *wait)
{
	uint64_t end_ns = figure_add(wait->time_ns, wait->weight);
	struct trace_sample part = *wait;
	bool is_counted = false;

	do {
		part.weight = MIN(end_ns, verdict_until_ns(content, part.time_ns)) - part.time_ns;
		if (sample_passes(&content->request, &part)) {
			struct cell_sum sum = sum_create(content, &part, part.weight);

			sum.amount.samples = !is_counted;
			is_counted = true;
			cells_add_wait(&content->cells, sum, time_on_axis(content, part.time_ns));
		}
		part.time_ns += part.weight;
	} while (part.time_ns < end_ns);
	content->nr_waits += is_counted;
}

static void on_waits(void *context, const struct trace_sample *waits, size_t count)
{
	batch_begin(context);
	for (size_t i = 0; i < count; i++)
		wait_add(context, &waits[i]);
}

static void on_traffic(void *context, const struct traffic_interval *interval)
{
	struct page_content *content = context;

	for (uint32_t i = 0; i < interval->nr_sockets; i++) {
		const struct socket_traffic *socket = &interval->sockets[i];

		if (socket->traffic.state == TRAFFIC_COUNTED)
			vec_push(&content->traffic,
				 (struct page_traffic){ time_on_axis(content, interval->start_ns),
							time_on_axis(content, interval->end_ns),
							socket->socket, socket->traffic.total_mb_s,
							socket->traffic.read_mb_s });
	}
}

static void on_gap(void *context, const struct trace_gap *gap)
{
	struct page_content *content = context;
	const struct axis *axis = &content->cells.axis;
	struct trace_gap placed = *gap;

	placed.start_ns = time_on_axis(content, gap->start_ns);
	placed.end_ns = MIN(time_on_axis(content, gap->end_ns), axis->until_ns);
	placed.end_ns = MAX(placed.end_ns, placed.start_ns);
	/* A suspend takes no time on the axis, and is among the overview's moments. */
	if (gap->cause != TRACE_GAP_SUSPENDED && placed.end_ns >= axis->from_ns &&
	    placed.start_ns <= axis->until_ns)
		vec_push(&content->gaps, placed);
}

struct trace_visitor page_content_visitor(struct page_content *content)
{
	const struct page_request *request = &content->request;

	page_stacks_init(&content->stacks, request->names, request->inlined, request->has_stacks);
	return (struct trace_visitor){ .context = content,
				       .samples = on_samples,
				       .waits = on_waits,
				       .traffic = on_traffic,
				       .gap = on_gap };
}

void page_content_free(struct page_content *content)
{
	vec_free(&content->cells.sums);
	page_stacks_free(&content->stacks);
	row_set_free(&content->process_rows);
	row_set_free(&content->thread_rows);
	vec_free(&content->threads);
	vec_free(&content->traffic);
	vec_free(&content->gaps);
	vec_free(&content->reduction.hidden);
	u64map_free(&content->batch_threads);
}
