// SPDX-License-Identifier: MIT
#include "collect/meter.h"

#include "count/units.h"

#define INTERVAL_NS (10 * NS_PER_MS)
/* Where counters take turns, an interval grows until each has had this much of it, or this far. */
#define TURN_MIN_PERCENT 20
#define INTERVAL_MAX_NS (6 * INTERVAL_NS)

struct error *meter_open(struct meter *meter, enum backend_choice backend)
{
	struct error *error = memory_open(&meter->memory, &meter->events);
	struct counting_config config = {
		.backend = backend,
		.events = meter->events.items,
		.event_count = meter->events.count,
	};

	return error ?: counting_create(&config, &meter->counting);
}

void meter_close(struct meter *meter)
{
	counting_destroy(TAKE(meter->counting));
	event_list_free(&meter->events);
	memory_free(&meter->memory);
	vec_free(&meter->sockets);
}

static void meter_note(const struct meter *meter, const char *cause, const char *remedy)
{
	CLEANUP_FREE char *text = xasprintf("memory bandwidth: %s", cause);

	notice("%s.%s%s", text, remedy ? " " : "", remedy ?: "");
	trace_write_note(meter->writer, &(struct trace_note){ TRACE_NOTE_OTHER, text, remedy });
}

struct error *meter_start(struct meter *meter, struct trace_writer *writer, bool quiet)
{
	CLEANUP_FREE char *missing = NULL;
	struct trace_uncore uncore;

	if (!meter->counting)
		return NULL;
	meter->writer = writer;
	missing = units_describe_missing(meter->counting);
	uncore = (struct trace_uncore){
		.backend = meter->counting->is_driver ? TRACE_BACKEND_DRIVER : TRACE_BACKEND_PERF,
		.platform = meter->memory.platform->name,
		.left_out = missing,
	};
	trace_write_uncore(writer, &uncore);
	if (!quiet)
		notice("counting the memory traffic of %s %s%s%s.", uncore.platform,
		       meter->counting->is_driver ? "with the driver" : "through perf",
		       missing ? ", without " : "", missing ?: "");
	vec_for_each(note, &meter->counting->notes)
		meter_note(meter, (*note)->cause, (*note)->remedy);
	meter->due_ns = clock_ns(CLOCK_MONOTONIC) + INTERVAL_NS;
	return counting_start(meter->counting);
}

uint64_t meter_due_ns(const struct meter *meter)
{
	return meter->counting ? meter->due_ns : UINT64_MAX;
}

static void interval_write(struct meter *meter)
{
	const struct memory_part *machine = memory_machine(&meter->memory);

	meter->sockets.count = 0;
	vec_for_each(part, &meter->memory.parts)
		if (part != machine && part->channel == MEMORY_ALL)
			vec_push(&meter->sockets,
				 (struct socket_traffic){ part->socket, part->traffic });
	trace_write_traffic(meter->writer, &(struct traffic_interval){
						   .start_ns = machine->start_ns,
						   .end_ns = machine->end_ns,
						   .planned_ns = INTERVAL_NS,
						   .sockets = meter->sockets.items,
						   .nr_sockets = (uint32_t)meter->sockets.count,
					   });
}

static bool interval_is_unripe(const struct memory_part *machine)
{
	return machine->end_ns - machine->start_ns < INTERVAL_MAX_NS &&
	       (machine->traffic.state == TRAFFIC_UNCOUNTED ||
		machine->traffic.counted_percent < TURN_MIN_PERCENT);
}

static void meter_read(struct meter *meter, bool is_last)
{
	struct error *error = (is_last ? counting_stop : counting_read)(meter->counting);

	if (error) {
		CLEANUP_FREE char *cause =
			xasprintf("counting ended early, since %s", error->cause);

		meter_note(meter, cause, error->remedy);
		error_destroy(error);
		counting_destroy(TAKE(meter->counting));
		return;
	}
	(meter->is_waiting ? memory_extend : memory_update)(&meter->memory, meter->counting);
	meter->is_waiting = !is_last && interval_is_unripe(memory_machine(&meter->memory));
	if (!meter->is_waiting)
		interval_write(meter);
	meter->due_ns = clock_ns(CLOCK_MONOTONIC) + INTERVAL_NS;
}

void meter_step(struct meter *meter)
{
	if (meter->counting)
		meter_read(meter, false);
}

void meter_stop(struct meter *meter)
{
	if (meter->counting)
		meter_read(meter, true);
	counting_destroy(TAKE(meter->counting));
}
