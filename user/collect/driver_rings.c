// SPDX-License-Identifier: MIT
#include "collect/driver_rings.h"

#include <string.h>

#include "collect/driver_precise.h"
#include "collect/driver_tasks.h"
#include "util/vec.h"

/* Then their room is given back, which a full ring should not have to wait for. */
#define SAMPLES_AT_ONCE 8192

#define SAME_FIELD(ours, theirs) \
	(offsetof(struct source_sample, ours) == offsetof(struct sep_sample, theirs))

_Static_assert(sizeof(struct source_sample) == sizeof(struct sep_sample) &&
		       SAME_FIELD(flags, header.flags) && SAME_FIELD(event, header.event) &&
		       SAME_FIELD(time_ns, time_ns) && SAME_FIELD(pid, pid) &&
		       SAME_FIELD(tid, tid) && SAME_FIELD(ip, ip) && SAME_FIELD(period, period),
	       "samples are read in place");
/* NOLINTBEGIN(misc-redundant-expression): they are alike, and must stay so. */
_Static_assert(SOURCE_SAMPLE_KERNEL == SEP_SAMPLE_KERNEL, "samples are read in place");
_Static_assert(SOURCE_SAMPLE_GUEST == SEP_SAMPLE_GUEST, "samples are read in place");
_Static_assert(SOURCE_STACK_KERNEL_CUT == SEP_STACK_KERNEL_CUT &&
		       SOURCE_STACK_TOO_DEEP == SEP_STACK_TOO_DEEP &&
		       SOURCE_STACK_NO_USER == SEP_STACK_NO_USER &&
		       SOURCE_STACK_32_BIT == SEP_STACK_32_BIT &&
		       SOURCE_STACK_DENIED == SEP_STACK_DENIED && SOURCE_REGISTERS == SEP_REGISTERS,
	       "a stack's flags and registers are handed on as they are");
/* NOLINTEND(misc-redundant-expression) */

static size_t record_size_min(uint16_t type)
{
	switch (type) {
	case SEP_RECORD_SAMPLE:
		return sizeof(struct sep_sample);
	case SEP_RECORD_STACK_SAMPLE:
	case SEP_RECORD_SWITCH_OUT:
		return sizeof(struct sep_stack_sample);
	case SEP_RECORD_WAKE_UP:
	case SEP_RECORD_SWITCH_IN:
		return sizeof(struct sep_switch);
	case SEP_RECORD_LOST:
	case SEP_RECORD_THROTTLE:
	case SEP_RECORD_STALL:
	case SEP_RECORD_PRECISE_END:
		return sizeof(struct sep_gap);
	default:
		return driver_task_record_size_min(type);
	}
}

static bool stack_fits(const struct sep_stack_sample *record)
{
	size_t callers = (size_t)record->nr_kernel + record->nr_user;

	return callers <= SEP_STACK_CALLERS_MAX &&
	       sizeof(*record) + callers * sizeof(uint64_t) + record->copy_size <=
		       record->sample.header.size;
}

static struct error *error_malformed(void)
{
	return error_remedy(error_create("the driver wrote a malformed record"),
			    "Check that the modules and this program come from one release.");
}

static struct error *record_check(const struct sep_record *record, size_t available)
{
	if (available >= sizeof(*record) && record->size >= record_size_min(record->type) &&
	    record->size <= available && record->size % sizeof(uint64_t) == 0 &&
	    ((record->type != SEP_RECORD_STACK_SAMPLE && record->type != SEP_RECORD_SWITCH_OUT) ||
	     stack_fits((const void *)record)))
		return NULL;
	return error_malformed();
}

struct error *driver_list_read(const uint8_t *records, size_t size, struct source_sink *sink)
{
	for (size_t done = 0; done < size;) {
		const struct sep_record *record = (const void *)(records + done);
		struct error *error = record_check(record, size - done);

		if (error)
			return error;
		driver_task_record_read(record, sink);
		done += record->size;
	}
	return NULL;
}

/* The record at tail, and how many written bytes follow it before the ring's end. */
static const struct sep_record *ring_at(const struct driver_ring *ring, uint64_t tail,
					uint64_t head, size_t *available)
{
	uint64_t offset = tail % ring->size;

	*available = MIN(head - tail, ring->size - offset);
	return (const void *)(ring->data + offset);
}

/*
 * A loss gets its record only when the CPU next has something to report, which may be never, so
 * go by the count. The ring has just been emptied, so the loss is over. start_ns is 0 if unknown.
 */
static void ring_report_task_loss(struct driver_ring *ring, uint64_t start_ns,
				  struct source_sink *sink)
{
	uint64_t lost = __atomic_load_n(&ring->control->lost, __ATOMIC_ACQUIRE);
	uint64_t since_ns = __atomic_load_n(&ring->control->lost_since_ns, __ATOMIC_ACQUIRE);

	if (lost == ring->reported_lost)
		return;
	if (!start_ns)
		start_ns = since_ns ? since_ns : ring->last_ns;
	sink->task(sink, &(struct task_event){
				 .kind = TASK_LOST,
				 .time_ns = start_ns,
				 .end_ns = clock_ns(CLOCK_MONOTONIC),
				 .lost = { .cpu = ring->cpu, .count = lost - ring->reported_lost },
			 });
	ring->reported_lost = lost;
}

struct error *driver_ring_read_tasks(struct driver_ring *ring, struct source_sink *sink)
{
	uint64_t head = __atomic_load_n(&ring->control->head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->tail, loss_ns = 0;

	while (tail != head) {
		size_t available;
		const struct sep_record *record = ring_at(ring, tail, head, &available);
		struct error *error = record_check(record, available);
		uint64_t time_ns;

		if (error)
			return error;
		if (record->type == SEP_RECORD_LOST && !loss_ns)
			loss_ns = ((const struct sep_gap *)record)->time_ns;
		time_ns = driver_task_record_read(record, sink);
		ring->last_ns = MAX(ring->last_ns, time_ns);
		tail += record->size;
	}
	__atomic_store_n(&ring->control->tail, tail, __ATOMIC_RELEASE);
	ring_report_task_loss(ring, loss_ns, sink);
	return NULL;
}

static void ring_report_gap(struct driver_ring *ring, const struct sep_gap *record,
			    struct source_sink *sink)
{
	bool lost = record->header.type == SEP_RECORD_LOST;
	enum source_gap_kind idle =
		record->header.type == SEP_RECORD_STALL ? SOURCE_GAP_STALL : SOURCE_GAP_THROTTLE;

	ring->reported_lost += lost ? record->count : 0;
	sink->gap(sink, &(struct source_gap){
				.kind = lost ? SOURCE_GAP_RING_FULL : idle,
				.cpu = ring->cpu,
				.start_ns = record->time_ns,
				.end_ns = record->end_ns,
				.count = record->count,
			});
}

/* Hands over the samples that follow each other from first on. Returns their size in bytes. */
static size_t samples_read(uint32_t cpu, const struct sep_sample *first, size_t available,
			   uint64_t until_ns, struct source_sink *sink)
{
	size_t most = MIN(available / sizeof(*first), SAMPLES_AT_ONCE), count = 1;

	if (first->time_ns >= until_ns)
		return 0;
	if (first->header.size != sizeof(*first)) {
		sink->samples(sink, cpu, (const void *)first, 1);
		return first->header.size;
	}
#pragma GCC unroll 8
	for (; count < most; count++)
		if (first[count].header.type != SEP_RECORD_SAMPLE ||
		    first[count].header.size != sizeof(*first))
			break;
	count = array_count_upto(first, count, time_ns, until_ns - 1) ?: 1;
	sink->samples(sink, cpu, (const void *)first, count);
	return count * sizeof(*first);
}

static uint64_t word_at(const void *record, size_t offset)
{
	uint64_t word;

	memcpy(&word, (const char *)record + offset, sizeof(word));
	return word;
}

/* Where the records end that follow this one, and have its thread, weight and callers. */
static const uint8_t *repeats_end(const struct sep_stack_sample *model, const uint8_t *end,
				  uint64_t until_ns)
{
	const size_t ids_at = offsetof(struct sep_sample, pid);
	const size_t counts_at = offsetof(struct sep_stack_sample, flags);
	const uint64_t header = word_at(model, 0), ids = word_at(model, ids_at);
	const uint64_t counts = word_at(model, counts_at), period = model->sample.period;
	const size_t size = model->sample.header.size;
	const size_t callers_size = (model->nr_kernel + model->nr_user) * sizeof(uint64_t);
	const uint8_t *at = (const uint8_t *)model + size;

	for (end -= size; at <= end; at += size) {
		const struct sep_stack_sample *record = (const void *)at;

		if (word_at(at, 0) != header || word_at(at, ids_at) != ids ||
		    word_at(at, counts_at) != counts || record->sample.period != period ||
		    record->sample.time_ns >= until_ns ||
		    memcmp(record->words, model->words, callers_size) != 0)
			break;
	}
	return at;
}

static inline void stack_read(const struct sep_stack_sample *record, struct source_stack *stack)
{
	stack->flags = record->flags | SOURCE_STACK_SIGNALS;
	stack->kernel_count = record->nr_kernel;
	stack->user_count = record->nr_user;
	stack->kernel = (const void *)record->words;
	stack->user = stack->kernel + record->nr_kernel;
	stack->copy = stack->user + record->nr_user;
	stack->copy_size = record->copy_size;
	stack->skid = 0;
	memcpy(stack->registers, record->registers, sizeof(stack->registers));
}

static bool stack_sample_read(uint32_t cpu, const struct sep_stack_sample *record,
			      struct source_sink *sink)
{
	struct source_stack stack;

	stack_read(record, &stack);
	return sink->stack_sample(sink, cpu, (const void *)&record->sample, &stack);
}

/* Hands over the record and its repeats. Returns their size in bytes, or 0 if it has to wait. */
static size_t stack_samples_read(uint32_t cpu, const struct sep_stack_sample *first,
				 size_t available, uint64_t until_ns, struct source_sink *sink)
{
	const uint8_t *start = (const void *)first, *at, *end;
	size_t size = first->sample.header.size;
	bool is_invited = true;

	if (first->sample.time_ns >= until_ns)
		return 0;
	if (!stack_sample_read(cpu, first, sink))
		return size;
	end = repeats_end(first, start + available, until_ns);
	for (at = start + size; at < end; at += size) {
		if (is_invited)
			at += size * sink->stack_repeats(
					     sink, cpu,
					     &(struct source_series){ (const void *)at, size,
								      (size_t)(end - at) / size });
		if (at == end)
			break;
		is_invited = stack_sample_read(cpu, (const void *)at, sink);
	}
	return (size_t)(end - start);
}

static bool record_has_parts(const struct sep_record *record)
{
	return record->flags & SEP_SAMPLE_PARTS &&
	       (record->type == SEP_RECORD_SAMPLE || record->type == SEP_RECORD_STACK_SAMPLE);
}

static __attribute__((noinline)) struct error *
detailed_sample_read(uint32_t cpu, const struct sep_sample *sample, struct source_sink *sink)
{
	const struct sep_stack_sample *record = (const void *)sample;
	struct source_detail detail = { 0 };
	size_t offset = sizeof(*sample);
	struct source_stack stack;

	if (sample->header.type == SEP_RECORD_STACK_SAMPLE) {
		stack_read(record, &stack);
		detail.stack = &stack;
		offset = sizeof(*record) +
			 (record->nr_kernel + record->nr_user) * sizeof(uint64_t) +
			 roundup(record->copy_size, sizeof(uint64_t));
	}
	if (!driver_detail_read(sample, offset, &detail))
		return error_malformed();
	sink->detailed_sample(sink, cpu, (const void *)sample, &detail);
	return NULL;
}

static void precise_end_read(const struct sep_gap *record, struct source_sink *sink)
{
	sink->precise_end(sink, record->time_ns, driver_precise_end(record->count));
}

struct error *driver_ring_read_samples(struct driver_ring *ring, uint64_t until_ns,
				       struct source_sink *sink)
{
	struct sep_ring_control *control = ring->control;
	uint64_t head = __atomic_load_n(&control->head, __ATOMIC_ACQUIRE), tail = control->tail;

	while (tail != head) {
		size_t available, size;
		const struct sep_record *record = ring_at(ring, tail, head, &available);
		struct error *error = record_check(record, available);

		if (error)
			return error;
		size = record->size;
		if (record_has_parts(record) &&
		    ((const struct sep_sample *)record)->time_ns >= until_ns)
			break;
		if (record_has_parts(record))
			error = detailed_sample_read(ring->cpu, (const void *)record, sink);
		else if (record->type == SEP_RECORD_SAMPLE)
			size = samples_read(ring->cpu, (const void *)record, available, until_ns,
					    sink);
		else if (record->type == SEP_RECORD_STACK_SAMPLE)
			size = stack_samples_read(ring->cpu, (const void *)record, available,
						  until_ns, sink);
		else if (record->type == SEP_RECORD_LOST || record->type == SEP_RECORD_THROTTLE ||
			 record->type == SEP_RECORD_STALL)
			ring_report_gap(ring, (const void *)record, sink);
		else if (record->type == SEP_RECORD_PRECISE_END)
			precise_end_read((const void *)record, sink);
		if (error)
			return error;
		if (!size)
			break;
		tail += size;
		__atomic_store_n(&control->tail, tail, __ATOMIC_RELEASE);
	}
	if (until_ns == UINT64_MAX && control->lost > ring->reported_lost)
		ring_report_gap(ring,
				&(struct sep_gap){
					.header.type = SEP_RECORD_LOST,
					.time_ns = control->lost_since_ns,
					.end_ns = clock_ns(CLOCK_MONOTONIC),
					.count = control->lost - ring->reported_lost,
				},
				sink);
	return NULL;
}

/* A switch out begins as the others do. */
static void switch_read(uint32_t cpu, const struct sep_switch *record, struct source_sink *sink)
{
	const struct sep_stack_sample *out = (const void *)record;
	struct source_switch event = {
		.kind = record->header.type == SEP_RECORD_WAKE_UP ? SOURCE_SWITCH_WOKEN :
								    SOURCE_SWITCH_IN,
		.cpu = cpu,
		.sample = { .time_ns = record->time_ns, .pid = record->pid, .tid = record->tid },
	};
	struct source_stack stack;

	if (record->header.type == SEP_RECORD_SWITCH_OUT) {
		event.kind = record->header.flags & SEP_SWITCH_RUNNABLE ? SOURCE_SWITCH_PREEMPTED :
									  SOURCE_SWITCH_BLOCKED;
		event.sample.flags = record->header.flags & SEP_SAMPLE_KERNEL;
		event.sample.ip = out->sample.ip;
		event.stack = &stack;
		stack_read(out, &stack);
	}
	sink->switched(sink, &event);
}

static void switch_loss_report(enum source_switch_loss_kind kind, uint64_t start_ns, uint64_t count,
			       struct source_sink *sink)
{
	if (count)
		sink->switches_lost(sink, &(struct source_switch_loss){ kind, start_ns,
									clock_ns(CLOCK_MONOTONIC),
									count });
}

/* By the counts, as for tasks. sound_ns is a time before which the ring has lost nothing new. */
static void ring_report_switch_losses(struct driver_ring *ring, uint64_t sound_ns,
				      struct source_sink *sink)
{
	const struct sep_ring_control *control = ring->control;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	uint64_t lost = __atomic_load_n(&control->lost, __ATOMIC_ACQUIRE);
	uint64_t throttles = __atomic_load_n(&control->throttles, __ATOMIC_ACQUIRE);
	uint64_t no_room = __atomic_load_n(&control->filtered, __ATOMIC_ACQUIRE);

	switch_loss_report(SOURCE_SWITCHES_LOST, sound_ns, lost - ring->reported_lost, sink);
	switch_loss_report(SOURCE_SWITCHES_THROTTLED, ring->looked_ns,
			   throttles - ring->reported_throttles, sink);
	switch_loss_report(SOURCE_SWITCHES_NO_ROOM, ring->looked_ns,
			   no_room - ring->reported_no_room, sink);
	ring->reported_lost = lost;
	ring->reported_no_room = no_room;
	ring->reported_throttles = throttles;
	ring->looked_ns = now_ns;
}

struct error *driver_ring_read_switches(struct driver_ring *ring, uint64_t until_ns,
					struct source_sink *sink)
{
	uint64_t head = __atomic_load_n(&ring->control->head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->tail, loss_ns = UINT64_MAX;

	while (tail != head) {
		size_t available;
		const struct sep_record *record = ring_at(ring, tail, head, &available);
		const struct sep_switch *event = (const void *)record;
		struct error *error = record_check(record, available);

		if (error)
			return error;
		if (record->type == SEP_RECORD_LOST) {
			loss_ns = MIN(loss_ns, ((const struct sep_gap *)record)->time_ns);
		} else if (record->type == SEP_RECORD_SWITCH_OUT ||
			   record->type == SEP_RECORD_WAKE_UP ||
			   record->type == SEP_RECORD_SWITCH_IN) {
			if (event->time_ns >= until_ns)
				break;
			ring->last_ns = event->time_ns;
			switch_read(ring->cpu, event, sink);
		}
		tail += record->size;
		__atomic_store_n(&ring->control->tail, tail, __ATOMIC_RELEASE);
	}
	ring_report_switch_losses(ring, MIN(loss_ns, ring->last_ns), sink);
	return NULL;
}
