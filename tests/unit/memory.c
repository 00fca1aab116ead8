// SPDX-License-Identifier: MIT
/* From counts to memory traffic, and what sep bandwidth prints of it. */
#include <jansson.h>
#include <setjmp.h>
#include <string.h>

#include "output/bandwidth_live.h"

#include <cmocka.h>

#define LINE_BYTES 64
#define UNITS 4 /* channels 0 and 2, of sockets 1 and 4 */

static const struct memory_input split_inputs[] = {
	{ "read", MEMORY_READ, MEMORY_CHANNEL_OF_UNIT, LINE_BYTES },
	{ "write", MEMORY_WRITE, MEMORY_CHANNEL_OF_UNIT, LINE_BYTES },
};
static const struct memory_input fabric_inputs[] = {
	{ "channel 0", MEMORY_BOTH, 0, LINE_BYTES },
	{ "channel 1", MEMORY_BOTH, 1, LINE_BYTES },
};
static const struct uncore_platform split = { .name = "Split",
					      .memory = split_inputs,
					      .memory_count = 2 };
static const struct uncore_platform fabric = { .name = "Fabric",
					       .memory = fabric_inputs,
					       .memory_count = 2 };

struct rig {
	struct counting counting;
	struct memory memory;
	struct bandwidth_live live;
	char *text;
	size_t size;
	json_t *json;
};

static void rig_free(struct rig *rig)
{
	json_decref(rig->json);
	free(rig->text);
	bandwidth_live_free(&rig->live);
	memory_free(&rig->memory);
	vec_free(&rig->counting.interval);
	vec_free(&rig->counting.missing);
}

/*
 * The next interval's counts. Unit N reads (N + 1) * 640 MB/s times the load, and writes a tenth
 * of that: 6,400 and 640 in all.
 */
static struct count *rig_count(struct rig *rig, uint64_t ms, uint64_t load)
{
	struct counting *counting = &rig->counting;
	uint32_t units = rig->memory.platform == &split ? UNITS : 1;

	counting->previous_ns = counting->read_ns;
	counting->read_ns += ms * NS_PER_MS;
	counting->interval.count = 0;
	for (uint32_t unit = 0; unit < units; unit++)
		for (uint32_t event = 0; event < 2; event++)
			vec_push(&counting->interval,
				 (struct count){
					 .event = event,
					 .socket = unit < 2 ? 4 : 1,
					 .index = unit % 2 * 2,
					 .start_ns = counting->previous_ns,
					 .end_ns = counting->read_ns,
					 .value = ms * load * (unit + 1) * (event ? 1000 : 10000),
					 .enabled_ns = ms * NS_PER_MS,
					 .running_ns = ms * NS_PER_MS,
				 });
	return counting->interval.items;
}

static void rig_begin(struct rig *rig, const struct uncore_platform *platform,
		      enum bandwidth_format format)
{
	rig->memory.platform = platform;
	rig->live = (struct bandwidth_live){ .out = open_memstream(&rig->text, &rig->size),
					     .format = format,
					     .by_channel = true,
					     .interval_ns = NS_PER_S,
					     .memory = &rig->memory };
	rig_count(rig, 0, 0);
	bandwidth_live_begin(&rig->live, &rig->counting);
}

static void rig_print(struct rig *rig)
{
	bandwidth_live_interval(&rig->live, &rig->counting, false);
}

/* Prints the counts as the last interval. */
static void rig_end(struct rig *rig)
{
	bandwidth_live_interval(&rig->live, &rig->counting, true);
	bandwidth_live_end(&rig->live, &rig->counting);
	assert_int_equal(fclose(rig->live.out), 0);
	if (rig->live.format == BANDWIDTH_JSON)
		assert_non_null(rig->json = json_loads(rig->text, JSON_REJECT_DUPLICATES, NULL));
}

/* The JSON at a path such as "sockets.1.total_mb_s". */
static json_t *at(const struct rig *rig, const char *path)
{
	CLEANUP_FREE char *copy = xstrdup(path);
	json_t *value = rig->json;

	for (char *rest = copy, *key; (key = strsep(&rest, "."));)
		value = json_is_array(value) ? json_array_get(value, strtoul(key, NULL, 10)) :
					       json_object_get(value, key);
	assert_non_null(value);
	return value;
}

#define RIG CLEANUP(rig_free) struct rig rig = { 0 }
#define assert_figure(path, wanted)                                                  \
	do {                                                                         \
		assert_true(json_is_number(at(&rig, path)));                         \
		assert_float_equal(json_number_value(at(&rig, path)), wanted, 0.01); \
	} while (0)
#define assert_unknown(path) assert_true(json_is_null(at(&rig, path)))
#define assert_word(path, wanted) assert_string_equal(json_string_value(at(&rig, path)), wanted)
#define assert_printed(wanted) assert_non_null(strstr(rig.text, wanted))

static void channels_add_up_to_sockets_and_the_machine(void **state)
{
	RIG;

	(void)state;
	vec_push(&rig.counting.missing, (struct missing_unit){ SEP_UNIT_IMC, SEP_UNIT_DEAD, 4, 1 });
	rig_begin(&rig, &split, BANDWIDTH_JSON);
	rig_count(&rig, 1000, 1);
	rig_print(&rig);
	rig_count(&rig, 3000, 5);
	rig_end(&rig);
	assert_figure("read_mb_s", 4 * 6400);
	assert_figure("write_mb_s", 4 * 640);
	assert_figure("total_mb_s", 4 * 7040);
	assert_figure("peak_mb_s", 5 * 7040);
	assert_figure("sockets.0.socket", 1);
	assert_figure("sockets.0.read_mb_s", 4 * 7 * 640);
	assert_figure("channels.3.channel", 2);
	assert_figure("channels.3.socket", 4);
	assert_figure("channels.3.write_mb_s", 4 * 2 * 64);
	assert_figure("intervals.0.sockets.1.read_mb_s", 3 * 640);
	assert_figure("intervals.1.channels.0.read_mb_s", 5 * 3 * 640);
	assert_word("left_out.0.reason", "dead");
	assert_figure("left_out.0.channel", 1);
}

static void each_count_has_its_own_time(void **state)
{
	struct count *late;
	RIG;

	(void)state;
	rig_begin(&rig, &split, BANDWIDTH_JSON);
	late = rig_count(&rig, 1000, 1);
	late->end_ns = late->enabled_ns = late->running_ns = 2 * NS_PER_S;
	late->value *= 2;
	rig_end(&rig);
	assert_figure("read_mb_s", 6400);
	assert_true(json_is_false(at(&rig, "multiplexed")));
}

static void an_interval_that_is_disturbed_or_uncounted_has_no_number(void **state)
{
	struct count *counts;
	RIG;

	(void)state;
	rig_begin(&rig, &split, BANDWIDTH_JSON);
	counts = rig_count(&rig, 1000, 3);
	counts[1].disturbed = true;
	counts[1].value = UINT64_MAX;
	rig_print(&rig);
	rig_count(&rig, 1000, 3)[2].running_ns = 0;
	rig_print(&rig);
	rig_count(&rig, 1000, 1);
	rig_end(&rig);
	assert_word("intervals.0.state", "disturbed");
	assert_word("intervals.1.state", "not counted");
	assert_unknown("intervals.0.read_mb_s");
	assert_unknown("intervals.1.total_mb_s");
	assert_unknown("intervals.0.sockets.1.total_mb_s");
	assert_figure("intervals.0.sockets.0.read_mb_s", 3 * 7 * 640);
	assert_figure("total_mb_s", 7040);
	assert_figure("peak_mb_s", 7040);
	assert_figure("disturbed_intervals", 1);
	assert_figure("uncounted_intervals", 1);
}

static void a_socket_that_cannot_be_read_leaves_the_machine_unknown(void **state)
{
	RIG;

	(void)state;
	vec_push(&rig.counting.missing,
		 (struct missing_unit){ SEP_UNIT_IMC, SEP_UNIT_OFFLINE, 2, 0 });
	rig_begin(&rig, &split, BANDWIDTH_JSON);
	rig_count(&rig, 1000, 1);
	rig_end(&rig);
	assert_unknown("total_mb_s");
	assert_unknown("peak_mb_s");
	assert_unknown("sockets.1.total_mb_s");
	assert_figure("sockets.2.read_mb_s", 3 * 640);
}

static void a_sliver_makes_no_peak(void **state)
{
	RIG;

	(void)state;
	rig_begin(&rig, &split, BANDWIDTH_JSON);
	rig_count(&rig, 1000, 2);
	rig_print(&rig);
	rig_count(&rig, 999, 1);
	rig_print(&rig);
	rig_count(&rig, 1, 201);
	rig_end(&rig);
	assert_figure("peak_mb_s", 2 * 7040);
	assert_figure("total_mb_s", 1.6 * 7040);
}

static void a_run_of_one_sliver_peaks_at_its_average(void **state)
{
	RIG;

	(void)state;
	rig_begin(&rig, &split, BANDWIDTH_JSON);
	rig_count(&rig, 5, 1);
	rig_end(&rig);
	assert_figure("peak_mb_s", 7040);
}

static void fabric_run(struct rig *rig, enum bandwidth_format format)
{
	struct count *counts;

	rig_begin(rig, &fabric, format);
	counts = rig_count(rig, 1000, 1);
	counts[0].running_ns /= 2;
	counts[1].running_ns /= 4;
	rig_end(rig);
}

static void turns_are_scaled_and_unsplit_traffic_is_null(void **state)
{
	RIG;

	(void)state;
	fabric_run(&rig, BANDWIDTH_JSON);
	assert_figure("total_mb_s", 2 * 640 + 4 * 64);
	assert_figure("channels.1.total_mb_s", 4 * 64);
	assert_figure("traffic_counted_percent", 25);
	assert_word("intervals.0.state", "multiplexed");
	assert_unknown("read_mb_s");
	assert_unknown("peak_write_mb_s");
	assert_unknown("intervals.0.write_mb_s");
}

static void text_says_what_was_scaled(void **state)
{
	RIG;

	(void)state;
	fabric_run(&rig, BANDWIDTH_TEXT);
	assert_printed("cannot tell reads from writes");
	assert_printed("-    1,536.00  scaled: counted 25.0% of the time\n");
}

static void csv_has_intervals_average_and_peak(void **state)
{
	RIG;

	(void)state;
	fabric_run(&rig, BANDWIDTH_CSV);
	assert_printed("\ninterval,1000000000,1000000000,4,0,1280,,,multiplexed,50\n");
	assert_printed("\naverage,,1000000000,,,1536,,,multiplexed,25\n");
	assert_printed("\npeak,,1000000000,4,,1536,");
}

static void an_extended_interval_has_every_turn(void **state)
{
	RIG;

	(void)state;
	rig.memory.platform = &fabric;
	for (size_t waiting = 0; waiting < 2; waiting++) {
		struct count *count = &rig_count(&rig, 10, 1)[waiting];

		count->value = count->running_ns = 0;
		(waiting ? memory_extend : memory_update)(&rig.memory, &rig.counting);
		assert_int_equal(memory_machine(&rig.memory)->traffic.state,
				 waiting ? TRAFFIC_COUNTED : TRAFFIC_UNCOUNTED);
	}
	assert_float_equal(memory_machine(&rig.memory)->traffic.total_mb_s, 704, 0.01);
	assert_int_equal(memory_machine(&rig.memory)->start_ns, 0);
	assert_int_equal(memory_machine(&rig.memory)->end_ns, 20 * NS_PER_MS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(channels_add_up_to_sockets_and_the_machine),
		cmocka_unit_test(each_count_has_its_own_time),
		cmocka_unit_test(an_interval_that_is_disturbed_or_uncounted_has_no_number),
		cmocka_unit_test(a_socket_that_cannot_be_read_leaves_the_machine_unknown),
		cmocka_unit_test(a_sliver_makes_no_peak),
		cmocka_unit_test(a_run_of_one_sliver_peaks_at_its_average),
		cmocka_unit_test(turns_are_scaled_and_unsplit_traffic_is_null),
		cmocka_unit_test(text_says_what_was_scaled),
		cmocka_unit_test(csv_has_intervals_average_and_peak),
		cmocka_unit_test(an_extended_interval_has_every_turn),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
