// SPDX-License-Identifier: MIT
#include "count/memory.h"

#include "trace/model.h"

#define MB_S_PER_BYTE_NS 1000.0

struct error *memory_open(struct memory *memory, struct event_list *events)
{
	struct cpu_model cpu = cpu_model_detect();
	const struct uncore_platform *platform = uncore_platform_find(&cpu);
	struct error *error = NULL;

	if (!platform) {
		struct error *why = uncore_unknown_error(&cpu);

		error = error_create("cannot measure memory bandwidth: %s", why->cause);
		error_destroy(why);
		return error_remedy(
			error,
			"docs/support.md lists the platforms. A virtual machine seldom has an uncore.");
	}
	/* Neither our driver nor Linux's looks for Intel's uncore under a hypervisor. */
	if (cpu.vendor == CPU_VENDOR_INTEL && cpu_is_virtual())
		return error_remedy(error_create("cannot measure memory bandwidth: this virtual "
						 "machine has no known uncore"),
				    "Measure on its host.");
	memory->platform = platform;
	for (size_t i = 0; !error && i < platform->memory_count; i++)
		error = event_list_parse(events, platform->memory[i].event);
	return error;
}

void memory_free(struct memory *memory)
{
	vec_free(&memory->parts);
	vec_free(&memory->counts);
}

uint32_t memory_unit_channel(const struct memory *memory, uint32_t index)
{
	return memory->platform->memory[0].channel == MEMORY_CHANNEL_OF_UNIT ? index : MEMORY_ALL;
}

static int part_compare(const void *left, const void *right)
{
	const struct memory_part *a = left, *b = right;

	return COMPARE(a->socket, b->socket) ?: COMPARE(a->channel, b->channel);
}

static struct memory_part *part_find(struct memory *memory, uint32_t socket, uint32_t channel)
{
	struct memory_part key = { .socket = socket, .channel = channel };
	size_t at = 0, end = memory->parts.count;

	while (at < end) {
		size_t middle = at + (end - at) / 2;
		int order = part_compare(&memory->parts.items[middle], &key);

		if (!order)
			return &memory->parts.items[middle];
		if (order < 0)
			at = middle + 1;
		else
			end = middle;
	}
	key.traffic = traffic_none();
	vec_push(&memory->parts, key);
	vec_sort(&memory->parts, part_compare);
	return &memory->parts.items[at];
}

static void part_add(struct memory_part *part, const struct memory_part *piece)
{
	part->start_ns = MAX(part->start_ns, piece->start_ns);
	part->end_ns = MAX(part->end_ns, piece->end_ns);
	traffic_add(&part->traffic, &piece->traffic);
}

/* Adds it to its channel, its socket and the machine. */
static void piece_add(struct memory *memory, const struct memory_part *piece)
{
	if (piece->channel != MEMORY_ALL)
		part_add(part_find(memory, piece->socket, piece->channel), piece);
	part_add(part_find(memory, piece->socket, MEMORY_ALL), piece);
	part_add(part_find(memory, MEMORY_ALL, MEMORY_ALL), piece);
}

static struct traffic count_traffic(const struct count *count, const struct memory_input *input)
{
	struct trace_event_times times = { 0, count->enabled_ns, count->running_ns };
	struct traffic traffic = traffic_none();

	if (count->disturbed)
		return traffic_unknown(TRAFFIC_DISTURBED);
	if (!count->running_ns || count->offline)
		return traffic_unknown(TRAFFIC_UNCOUNTED);
	traffic.total_mb_s =
		(double)count->value * input->bytes * MB_S_PER_BYTE_NS / (double)count->running_ns;
	if (input->direction == MEMORY_READ)
		traffic.read_mb_s = traffic.total_mb_s;
	else if (input->direction == MEMORY_WRITE)
		traffic.write_mb_s = traffic.total_mb_s;
	else
		traffic.read_mb_s = traffic.write_mb_s = NAN;
	if (trace_times_are_partial(&times))
		traffic.counted_percent =
			100 * (double)count->running_ns / (double)count->enabled_ns;
	return traffic;
}

static bool socket_has_counts(const struct memory *memory, uint32_t socket)
{
	vec_for_each(count, &memory->counts)
		if (count->socket == socket)
			return true;
	return false;
}

static void parts_compute(struct memory *memory, const struct counting *counting)
{
	vec_for_each(part, &memory->parts)
		*part = (struct memory_part){ part->socket, part->channel, 0, 0, traffic_none() };
	vec_for_each(count, &memory->counts) {
		const struct memory_input *input = &memory->platform->memory[count->event];
		bool of_unit = input->channel == MEMORY_CHANNEL_OF_UNIT;

		piece_add(memory, &(struct memory_part){ count->socket,
							 of_unit ? count->index : input->channel,
							 count->start_ns, count->end_ns,
							 count_traffic(count, input) });
	}
	/*
	 * An absent or dead channel moves nothing. But one that nobody can read may, and a socket
	 * with none alive is more likely frozen than empty.
	 */
	vec_for_each(unit, &counting->missing)
		if (unit->state == SEP_UNIT_OFFLINE ||
		    (unit->state == SEP_UNIT_DEAD && !socket_has_counts(memory, unit->socket)))
			piece_add(memory,
				  &(struct memory_part){ unit->socket, MEMORY_ALL,
							 counting->previous_ns, counting->read_ns,
							 traffic_unknown(TRAFFIC_UNCOUNTED) });
	if (!memory->counts.count)
		part_find(memory, MEMORY_ALL, MEMORY_ALL)->traffic =
			traffic_unknown(TRAFFIC_UNCOUNTED);
}

void memory_update(struct memory *memory, const struct counting *counting)
{
	memory->counts.count = 0;
	vec_for_each(count, &counting->interval)
		vec_push(&memory->counts, *count);
	parts_compute(memory, counting);
}

void memory_extend(struct memory *memory, const struct counting *counting)
{
	for (size_t i = 0; i < MIN(memory->counts.count, counting->interval.count); i++) {
		const struct count *more = &counting->interval.items[i];
		struct count *count = &memory->counts.items[i];

		count->end_ns = more->end_ns;
		count->value += more->value;
		count->enabled_ns += more->enabled_ns;
		count->running_ns += more->running_ns;
		count->disturbed |= more->disturbed;
		count->offline |= more->offline;
	}
	parts_compute(memory, counting);
}
