// SPDX-License-Identifier: MIT
/* The reader of the driver's rings, on rings that the test fills. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "collect/driver_rings.h"

static uint64_t data[64];
static struct sep_ring_control control;
static struct driver_ring ring;
static struct {
	uint64_t sample_times[8];
	size_t samples, tasks;
	struct task_event task;
	uint64_t lost;
	struct source_stack stack;
} seen;

static void on_task(struct source_sink *sink, const struct task_event *event)
{
	(void)sink;
	seen.task = *event;
	seen.tasks++;
}

static void on_samples(struct source_sink *sink, uint32_t cpu, const struct source_sample *samples,
		       size_t count)
{
	(void)sink;
	assert_int_equal(cpu, 3);
	for (size_t i = 0; i < count; i++)
		seen.sample_times[seen.samples++] = samples[i].time_ns;
}

static bool on_stack_sample(struct source_sink *sink, uint32_t cpu,
			    const struct source_sample *sample, const struct source_stack *stack)
{
	on_samples(sink, cpu, sample, 1);
	seen.stack = *stack;
	return false;
}

static void on_gap(struct source_sink *sink, const struct source_gap *gap)
{
	(void)sink;
	seen.lost += gap->count;
}

static struct source_sink sink = {
	.task = on_task,
	.samples = on_samples,
	.stack_sample = on_stack_sample,
	.gap = on_gap,
};

static int setup(void **state)
{
	(void)state;
	memset(&seen, 0, sizeof(seen));
	control = (struct sep_ring_control){ 0 };
	ring = (struct driver_ring){
		.cpu = 3, .control = &control, .data = (uint8_t *)data, .size = sizeof(data)
	};
	return 0;
}

/* The word after the header is a time, and the fourth a gap's count. */
static void put(uint16_t type, uint16_t size, uint64_t time_ns, uint64_t count)
{
	struct sep_gap record = { { .type = type, .size = size }, time_ns, time_ns, count };

	memcpy((uint8_t *)data + control.head % sizeof(data), &record, MIN(size, sizeof(record)));
	control.head += size;
}

static void put_sample(uint64_t time_ns)
{
	put(SEP_RECORD_SAMPLE, sizeof(struct sep_sample), time_ns, 0);
}

static void samples_at_the_watermark_wait(void **state)
{
	(void)state;
	put_sample(10);
	put_sample(20);
	assert_null(driver_ring_read_samples(&ring, 20, &sink));
	assert_int_equal(seen.samples, 1);
	assert_int_equal(control.tail, sizeof(struct sep_sample));
	assert_null(driver_ring_read_samples(&ring, 21, &sink));
	assert_int_equal(seen.samples, 2);
}

static void padding_and_unknown_or_longer_records_are_passed(void **state)
{
	(void)state;
	control.head = control.tail = sizeof(data) - 48;
	put_sample(10);
	put(SEP_RECORD_PAD, 8, 0, 0);
	put(999, 24, 15, 0);
	put(SEP_RECORD_SAMPLE, 56, 20, 0);
	put_sample(30);
	assert_null(driver_ring_read_samples(&ring, 100, &sink));
	assert_int_equal(seen.samples, 3);
	assert_memory_equal(seen.sample_times, ((uint64_t[]){ 10, 20, 30 }), 3 * sizeof(uint64_t));
	assert_int_equal(control.tail, control.head);
}

static void a_last_loss_without_a_record_is_counted_once(void **state)
{
	(void)state;
	put(SEP_RECORD_LOST, sizeof(struct sep_gap), 10, 5);
	control.lost = 12;
	assert_null(driver_ring_read_samples(&ring, UINT64_MAX, &sink));
	assert_int_equal(seen.lost, 12);
}

static void a_task_loss_is_reported_before_its_record_and_not_again(void **state)
{
	(void)state;
	control.lost = 4;
	control.lost_since_ns = 10;
	assert_null(driver_ring_read_tasks(&ring, &sink));
	assert_int_equal(seen.task.kind, TASK_LOST);
	assert_int_equal(seen.task.time_ns, 10);
	assert_int_equal(seen.task.lost.count, 4);

	control.lost_since_ns = 0;
	put(SEP_RECORD_LOST, sizeof(struct sep_gap), 10, 4);
	assert_null(driver_ring_read_tasks(&ring, &sink));
	assert_int_equal(seen.tasks, 1);
}

static void a_short_record_is_an_error(void **state)
{
	struct error *error;

	(void)state;
	put(SEP_RECORD_SAMPLE, 16, 10, 0);
	error = driver_ring_read_samples(&ring, 100, &sink);
	assert_non_null(error);
	assert_int_equal(seen.samples, 0);
	error_destroy(error);
}

/* One caller in the kernel, two in user mode, and a word of memory. */
static struct sep_stack_sample *put_stack_sample(uint64_t time_ns)
{
	struct sep_stack_sample *record = (void *)data;

	*record = (struct sep_stack_sample){
		.flags = SEP_STACK_32_BIT,
		.nr_kernel = 1,
		.nr_user = 2,
		.copy_size = 8,
		.registers[SEP_REGISTER_SP] = 99,
	};
	for (size_t i = 0; i < 4; i++)
		record->words[i] = 100 + i;
	put(SEP_RECORD_STACK_SAMPLE, sizeof(*record) + 4 * sizeof(uint64_t), time_ns, 0);
	return record;
}

static void a_stack_is_split_into_its_parts(void **state)
{
	(void)state;
	put_stack_sample(10);
	assert_null(driver_ring_read_samples(&ring, 10, &sink));
	assert_int_equal(seen.samples, 0);
	assert_null(driver_ring_read_samples(&ring, 11, &sink));
	assert_int_equal(seen.samples, 1);
	assert_int_equal(seen.stack.flags, SOURCE_STACK_32_BIT | SOURCE_STACK_SIGNALS);
	assert_int_equal(seen.stack.registers[SOURCE_SP], 99);
	assert_int_equal(seen.stack.kernel[seen.stack.kernel_count - 1], 100);
	assert_int_equal(seen.stack.user[seen.stack.user_count - 1], 102);
	assert_int_equal(seen.stack.copy_size, 8);
	assert_int_equal(*(const uint64_t *)seen.stack.copy, 103);
}

static void a_stack_longer_than_its_record_is_an_error(void **state)
{
	struct error *error;

	(void)state;
	put_stack_sample(10)->copy_size += 8;
	error = driver_ring_read_samples(&ring, 100, &sink);
	assert_non_null(error);
	assert_int_equal(seen.samples, 0);
	error_destroy(error);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(samples_at_the_watermark_wait, setup),
		cmocka_unit_test_setup(padding_and_unknown_or_longer_records_are_passed, setup),
		cmocka_unit_test_setup(a_last_loss_without_a_record_is_counted_once, setup),
		cmocka_unit_test_setup(a_task_loss_is_reported_before_its_record_and_not_again,
				       setup),
		cmocka_unit_test_setup(a_short_record_is_an_error, setup),
		cmocka_unit_test_setup(a_stack_is_split_into_its_parts, setup),
		cmocka_unit_test_setup(a_stack_longer_than_its_record_is_an_error, setup),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
