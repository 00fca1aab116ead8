// SPDX-License-Identifier: MIT
/*
 * The driver's ring against the collector's reader, on two real cores. The lab's CPUs take turns,
 * so only here do the two run at once.
 */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "collect/driver_rings.h"
#include "driver/ring.c" /* NOLINT(bugprone-suspicious-include) */

#define RING_SIZE 4096
#define SAMPLES 3000000

struct rig {
	struct sep_ring ring;
	struct sep_ring_control control;
	uint64_t data[RING_SIZE / sizeof(uint64_t)];
	struct driver_ring reader;
	struct source_sink sink;
	uint64_t next, stored, lost, wrong;
	bool done;
};

/* A sample's time is its number, and so each one shows whether it is whole and in its place. */
static bool sample_write(struct sep_ring *ring, uint64_t number)
{
	struct sep_sample *sample = sep_ring_reserve(ring, sizeof(*sample), number);

	if (!sample)
		return false;
	*sample = (struct sep_sample){
		.header = { .type = SEP_RECORD_SAMPLE, .size = sizeof(*sample) },
		.time_ns = number,
		.ip = ~number,
		.period = number * 3,
	};
	sep_ring_commit(ring, sizeof(*sample));
	return true;
}

static void on_samples(struct source_sink *sink, uint32_t cpu, const struct source_sample *samples,
		       size_t count)
{
	struct rig *rig = container_of(sink, struct rig, sink);

	(void)cpu;
	for (size_t i = 0; i < count; i++, rig->next++)
		rig->wrong += samples[i].time_ns != rig->next || samples[i].ip != ~rig->next ||
			      samples[i].period != rig->next * 3;
	rig->stored += count;
}

static void on_gap(struct source_sink *sink, const struct source_gap *gap)
{
	struct rig *rig = container_of(sink, struct rig, sink);

	rig->wrong += gap->start_ns != rig->next;
	rig->next += gap->count;
	rig->lost += gap->count;
}

static void rig_init(struct rig *rig)
{
	*rig = (struct rig){
		.ring = { .data = rig->data, .control = &rig->control },
		.reader = { .control = &rig->control,
			    .data = (void *)rig->data,
			    .size = RING_SIZE },
		.sink = { .samples = on_samples, .gap = on_gap },
		.next = 1,
	};
	sep_ring_init(&rig->ring, RING_SIZE);
}

static void *writer_run(void *argument)
{
	struct rig *rig = argument;

	for (uint64_t number = 1; number <= SAMPLES; number++)
		sample_write(&rig->ring, number);
	sep_ring_flush(&rig->ring);
	smp_store_release(&rig->done, true);
	return NULL;
}

static void every_sample_is_read_whole_or_counted_lost(void **state)
{
	struct rig rig;
	pthread_t writer;

	(void)state;
	rig_init(&rig);
	assert_int_equal(pthread_create(&writer, NULL, writer_run, &rig), 0);
	while (!smp_load_acquire(&rig.done))
		assert_null(driver_ring_read_samples(&rig.reader, UINT64_MAX - 1, &rig.sink));
	assert_int_equal(pthread_join(writer, NULL), 0);
	assert_null(driver_ring_read_samples(&rig.reader, UINT64_MAX, &rig.sink));

	assert_int_equal(rig.wrong, 0);
	assert_int_equal(rig.stored + rig.lost, SAMPLES);
	assert_int_equal(rig.lost, rig.control.lost);
}

static void the_reader_is_woken_once_each_time_the_ring_is_half_full(void **state)
{
	const uint64_t half = RING_SIZE / 2 / sizeof(struct sep_sample);
	uint64_t number = 1;
	struct rig rig;

	(void)state;
	rig_init(&rig);
	for (unsigned int round = 0; round < 20; round++) {
		uint64_t first = number;

		while (rig.ring.wake.queued == round)
			assert_true(sample_write(&rig.ring, number++));
		assert_in_range(number - first, half, half + 12);
		for (int i = 0; i < 10; i++)
			assert_true(sample_write(&rig.ring, number++));
		assert_int_equal(rig.ring.wake.queued, round + 1);
		assert_true(sep_ring_is_filling(&rig.ring));
		assert_null(driver_ring_read_samples(&rig.reader, UINT64_MAX, &rig.sink));
		assert_false(sep_ring_is_filling(&rig.ring));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_sample_is_read_whole_or_counted_lost),
		cmocka_unit_test(the_reader_is_woken_once_each_time_the_ring_is_half_full),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
