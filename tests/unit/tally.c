// SPDX-License-Identifier: MIT
/* From counts on units to the figures that sep stat prints. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

#include "count/tally.h"
#include "util/text.h"

#define SECOND NS_PER_S

static const struct cpu_model cascade_lake = { .vendor = CPU_VENDOR_INTEL, 6, 0x55, 7 };

struct fixture {
	struct event_list events;
	struct metric_list metrics;
	struct counting counting;
	struct tally tally;
};

static int fixture_create(void **state)
{
	struct fixture *fixture = xcalloc(1, sizeof(*fixture));

	fixture->tally.events = &fixture->events;
	fixture->tally.metrics = &fixture->metrics;
	fixture->counting.read_ns = SECOND;
	*state = fixture;
	return 0;
}

static int fixture_destroy(void **state)
{
	struct fixture *fixture = *state;

	tally_free(&fixture->tally);
	vec_free(&fixture->counting.interval);
	vec_free(&fixture->counting.total);
	metric_list_free(&fixture->metrics);
	event_list_free(&fixture->events);
	free(fixture);
	return 0;
}

static void choose(struct fixture *fixture, const char *events, const char *metrics)
{
	assert_null(event_list_parse_for(&fixture->events, events, &cascade_lake));
	if (metrics)
		assert_null(metric_list_parse_for(&fixture->metrics, &fixture->events, metrics,
						  &cascade_lake));
}

/* The run is one interval of a second. */
static struct count counted(uint32_t event, uint32_t socket, uint64_t value, uint64_t running_ns)
{
	return (struct count){ .event = event,
			       .socket = socket,
			       .end_ns = SECOND,
			       .value = value,
			       .enabled_ns = SECOND,
			       .running_ns = running_ns };
}

static void add(struct fixture *fixture, struct count count)
{
	vec_push(&fixture->counting.interval, count);
	vec_push(&fixture->counting.total, count);
}

static void sum_up(struct fixture *fixture)
{
	tally_prepare(&fixture->tally, &fixture->counting);
	tally_total(&fixture->tally, &fixture->counting);
}

/* Returns the nth figure of that name. value is NAN for none. */
static const struct figure *expect(const struct fixture *fixture, const char *name, int nth,
				   enum figure_status status, double value)
{
	vec_for_each(figure, &fixture->tally.figures) {
		if (strcmp(figure->event ? figure->event->name : figure->metric->name, name) != 0 ||
		    nth--)
			continue;
		assert_int_equal(figure->status, status);
		if (isnan(value) ? !isnan(figure->value) :
				   !(fabs(figure->value - value) <= value * 1e-12))
			fail_msg("%s is %f, not %f", name, figure->value, value);
		return figure;
	}
	fail_msg("there is no %s", name);
	abort();
}

static void each_unit_is_scaled_by_its_own_times(void **state)
{
	struct fixture *fixture = *state;

	choose(fixture, "instructions,cycles", "ipc");
	add(fixture, counted(0, 0, 1000, SECOND / 4));
	add(fixture, counted(0, 1, 10, SECOND));
	add(fixture, counted(1, 0, 2000, SECOND));
	add(fixture, counted(1, 1, 5, SECOND));
	sum_up(fixture);
	assert_true(expect(fixture, "instructions", 0, FIGURE_COUNTED, 4010)->raw == 1010);
	assert_true(expect(fixture, "ipc", 0, FIGURE_COUNTED, 2)->counted_percent == 62.5);
}

static void a_sum_that_lacks_a_unit_is_not_counted(void **state)
{
	struct fixture *fixture = *state;

	choose(fixture, "uncore_imc/cas_count_read/", "memory_read_mb_s");
	add(fixture, counted(0, 0, 1000, SECOND));
	add(fixture, counted(0, 1, 0, 0));
	sum_up(fixture);
	expect(fixture, "uncore_imc/cas_count_read/", 0, FIGURE_NOT_COUNTED, NAN);
	expect(fixture, "memory_read_mb_s", 0, FIGURE_NOT_COUNTED, NAN);
}

static void a_process_that_slept_counts_zero_and_one_without_a_turn_nothing(void **state)
{
	struct fixture *fixture = *state;

	choose(fixture, "instructions,cycles,branches,branch-misses", "ipc");
	fixture->tally.of_processes = true;
	add(fixture, (struct count){ .event = 0, .end_ns = SECOND });
	add(fixture, (struct count){ .event = 1, .end_ns = SECOND });
	add(fixture, counted(2, 0, 0, 0));
	add(fixture, counted(3, 0, 0, 0));
	add(fixture, counted(3, 1, 100, SECOND / 2));
	sum_up(fixture);
	expect(fixture, "instructions", 0, FIGURE_COUNTED, 0);
	expect(fixture, "ipc", 0, FIGURE_UNDEFINED, NAN);
	assert_true(isnan(expect(fixture, "branches", 0, FIGURE_NOT_COUNTED, NAN)->raw));
	expect(fixture, "branch-misses", 0, FIGURE_COUNTED, 400);
}

static void a_disturbed_interval_has_no_value(void **state)
{
	struct fixture *fixture = *state;
	struct count count = counted(0, 0, 500000, SECOND / 2);

	choose(fixture, "uncore_imc/cas_count_read/", "memory_read_mb_s");
	count.disturbed = true;
	add(fixture, count);
	sum_up(fixture);
	expect(fixture, "memory_read_mb_s", 0, FIGURE_DISTURBED, 64);
	tally_interval(&fixture->tally, &fixture->counting);
	expect(fixture, "uncore_imc/cas_count_read/", 0, FIGURE_DISTURBED, NAN);
	expect(fixture, "memory_read_mb_s", 0, FIGURE_DISTURBED, NAN);
}

static void energy_has_the_times_of_its_own_readings(void **state)
{
	struct fixture *fixture = *state;
	struct count count = { .end_ns = SECOND / 2,
			       .value = 60000000,
			       .enabled_ns = SECOND / 2,
			       .running_ns = SECOND / 2 };

	choose(fixture, "power/energy-pkg/", "power");
	fixture->tally.by = TALLY_BY_SOCKET;
	add(fixture, count);
	add(fixture, (struct count){ .socket = 1 });
	sum_up(fixture);
	assert_true(expect(fixture, "power/energy-pkg/", 0, FIGURE_COUNTED, 60)->per_second == 120);
	expect(fixture, "package_watts", 0, FIGURE_COUNTED, 120);
	expect(fixture, "package_watts", 1, FIGURE_NOT_COUNTED, NAN);
	expect(fixture, "dram_watts", 0, FIGURE_NOT_SUPPORTED, NAN);
}

static void the_uncore_stays_by_socket_beside_the_cpus(void **state)
{
	struct fixture *fixture = *state;
	const struct figure *lines;

	choose(fixture, "uncore_imc/cas_count_read/,cycles", NULL);
	fixture->tally.by = TALLY_BY_CPU;
	fixture->tally.of_processes = true;
	add(fixture, counted(0, 0, 7, SECOND));
	add(fixture, counted(0, 0, 2, SECOND));
	add(fixture, counted(1, 0, 5, SECOND));
	add(fixture, (struct count){ .event = 1, .index = 1, .offline = true });
	sum_up(fixture);
	assert_int_equal(fixture->tally.figures.count, 2);
	assert_int_equal(expect(fixture, "cycles", 0, FIGURE_COUNTED, 5)->place.cpu, 0);
	lines = expect(fixture, "uncore_imc/cas_count_read/", 0, FIGURE_COUNTED, 9);
	assert_true(lines->place.socket == 0 && lines->place.cpu == PLACE_ALL &&
		    !lines->is_of_processes);
}

static void only_nothing_reads_as_zero(void **state)
{
	(void)state;
	assert_string_equal(text_real(0).text, "0.00");
	assert_string_equal(text_real(0.00042).text, "0.00042");
	assert_string_equal(text_real(999.996).text, "1,000.00");
	assert_string_equal(text_real(-1234567.5).text, "-1,234,567.50");
	assert_string_equal(text_real(3e30).text, "3e+30");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, fixture_create, fixture_destroy)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_unit_is_scaled_by_its_own_times),
		TEST(a_sum_that_lacks_a_unit_is_not_counted),
		TEST(a_process_that_slept_counts_zero_and_one_without_a_turn_nothing),
		TEST(a_disturbed_interval_has_no_value),
		TEST(energy_has_the_times_of_its_own_readings),
		TEST(the_uncore_stays_by_socket_beside_the_cpus),
		cmocka_unit_test(only_nothing_reads_as_zero),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
