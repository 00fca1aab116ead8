// SPDX-License-Identifier: MIT
#include "count/perf_counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <sys/ioctl.h>

#include "count/units.h"

#define READ_SLOW_NS (2 * NS_PER_MS)
#define READ_ATTEMPTS 3

static struct perf_counters *counters_of(struct count_source *source)
{
	return container_of(source, struct perf_counters, source);
}

static struct error *counters_start(struct count_source *source)
{
	struct perf_counters *counters = counters_of(source);

	vec_for_each(descriptor, &counters->descriptors) {
		if (!descriptor->leads || (counters->awaits_exec &&
					   counters->slots.items[descriptor->slot].is_of_threads))
			continue;
		if (ioctl(descriptor->fd, PERF_EVENT_IOC_ENABLE, 0))
			return error_system(errno, "PERF_EVENT_IOC_ENABLE");
	}
	return NULL;
}

/* The events of a CPU that goes offline stop for good, even if it comes back. */
static void slot_check_life(struct perf_slot *slot, struct sep_reading *now)
{
	const struct sep_reading *before = &slot->reading;

	now->state = SEP_UNIT_READY;
	if (slot->is_of_threads || !before->time_ns || now->enabled_ns != before->enabled_ns)
		return;
	if (slot->is_of_cpu && !cpu_attribute(before->index, "online"))
		now->state = SEP_UNIT_OFFLINE;
	else
		slot->lost_ns += now->time_ns - before->time_ns;
}

/* Linux 7.3 forgets the last wait for a counter of each child that ends. */
static uint64_t slot_enabled_ns(const struct perf_counters *counters, const struct perf_slot *slot)
{
	uint64_t present_ns = counters->slots.items[slot->presence].reading.running_ns;
	const struct sep_reading *reading = &slot->reading;

	if (counters->threads_have_cpus)
		return present_ns;
	if (reading->running_ns == reading->enabled_ns)
		return reading->enabled_ns;
	return MAX(reading->enabled_ns, present_ns);
}

static struct sep_reading slot_convert(const struct perf_counters *counters,
				       const struct perf_slot *slot)
{
	struct sep_reading reading = slot->reading;

	if (slot->scale != 1)
		reading.value = (uint64_t)llroundl((long double)reading.value * slot->scale);
	if (slot->is_clock)
		reading.enabled_ns = reading.running_ns = reading.value;
	else if (slot->presence != NO_SLOT)
		reading.enabled_ns = slot_enabled_ns(counters, slot);
	reading.enabled_ns += slot->lost_ns;
	return reading;
}

static void readings_update(struct perf_counters *counters, const struct sep_reading *sums)
{
	for (size_t i = 0; i < counters->slots.count; i++) {
		struct perf_slot *slot = &counters->slots.items[i];
		struct sep_reading now = sums[i];

		now.event = slot->reading.event;
		now.socket = slot->reading.socket;
		now.index = slot->reading.index;
		slot_check_life(slot, &now);
		slot->reading = now;
	}
	counters->source.readings.count = 0;
	vec_for_each(slot, &counters->slots)
		if (!slot->is_hidden)
			vec_push(&counters->source.readings, slot_convert(counters, slot));
}

/* Adds to the sum. If we lost the CPU meanwhile, the time would not be that of the value. */
static struct error *descriptor_read(int fd, struct sep_reading *sum)
{
	uint64_t after_ns = clock_ns(CLOCK_MONOTONIC), before_ns;
	unsigned int attempts = 0;
	struct {
		uint64_t value, enabled_ns, running_ns;
	} got;

	do {
		ssize_t size = read(fd, &got, sizeof(got));

		if (size != sizeof(got))
			return error_system(size < 0 ? errno : EIO,
					    "cannot read a counter of perf");
		before_ns = after_ns;
		after_ns = clock_ns(CLOCK_MONOTONIC);
	} while (after_ns - before_ns > READ_SLOW_NS && ++attempts < READ_ATTEMPTS);
	sum->value += got.value;
	sum->enabled_ns += got.enabled_ns;
	sum->running_ns += got.running_ns;
	sum->time_ns = after_ns;
	return NULL;
}

/* Backwards, so that a presence is read before the events that it times, and never exceeds them. */
static struct error *counters_read(struct count_source *source)
{
	struct perf_counters *counters = counters_of(source);
	CLEANUP_FREE struct sep_reading *sums = xcalloc(counters->slots.count, sizeof(*sums));

	for (size_t i = counters->descriptors.count; i--;) {
		const struct perf_descriptor *descriptor = &counters->descriptors.items[i];
		struct error *error = descriptor_read(descriptor->fd, &sums[descriptor->slot]);

		if (error)
			return error;
	}
	readings_update(counters, sums);
	return NULL;
}

void perf_counters_truncate(struct perf_counters *counters, size_t count)
{
	while (counters->descriptors.count > count)
		close(counters->descriptors.items[--counters->descriptors.count].fd);
}

static struct error *counters_stop(struct count_source *source)
{
	struct error *error = counters_read(source);

	perf_counters_truncate(counters_of(source), 0);
	return error;
}

static void counters_destroy(struct count_source *source)
{
	struct perf_counters *counters = counters_of(source);

	perf_counters_truncate(counters, 0);
	vec_free(&counters->descriptors);
	vec_free(&counters->slots);
	vec_free(&source->readings);
	free(counters);
}

struct perf_counters *perf_counters_create(void)
{
	static const struct count_source_ops ops = {
		.start = counters_start,
		.read = counters_read,
		.stop = counters_stop,
		.destroy = counters_destroy,
	};
	struct perf_counters *counters = xcalloc(1, sizeof(*counters));

	counters->source.ops = &ops;
	return counters;
}
