// SPDX-License-Identifier: MIT
/* Event lists. libpfm4 is told that the CPU is a Cascade Lake; list.bats has its other tables. */
#include "event_checks.h"

static void events_have_their_known_codes_and_names(void **state)
{
	static const struct {
		const struct cpu_model *cpu;
		const char *text, *name;
		uint64_t code;
	} cases[] = {
		{ &cascade_lake, "cycles", "cycles", 0x3c },
		{ &cascade_lake, "Cache_Misses:U", "cache-misses:u", 0x412e },
		{ &cascade_lake, "ref-cycles:ku", "ref-cycles", 0x300 },
		{ &cascade_lake, "inst_retired.any", "INST_RETIRED.ANY", 0xc0 },
		{ &cascade_lake, "CPU_CLK_UNHALTED:THREAD:k", "CPU_CLK_UNHALTED.THREAD:k", 0x3c },
		{ &cascade_lake, "CPU_CLK_UNHALTED.REF_TSC", "CPU_CLK_UNHALTED.REF_TSC", 0x300 },
		{ &cascade_lake, "mem_load_retired:l3_miss:u", "MEM_LOAD_RETIRED.L3_MISS:u",
		  0x20d1 },
		{ &cascade_lake, "UOPS_ISSUED.STALL_CYCLES", "UOPS_ISSUED.STALL_CYCLES",
		  0x180010e },
		{ &cascade_lake, "uops_issued.any:c=2:e", "UOPS_ISSUED.ANY:c=2:e", 0x204010e },
		{ &cascade_lake, "cpu/uops_issued.any/u", "UOPS_ISSUED.ANY:u", 0x10e },
		{ &cascade_lake, "r01C2", "r01c2", 0x1c2 },
		{ &cascade_lake, "r0x1c2:k", "r0x1c2:k", 0x1c2 },
		{ &cascade_lake, "r5301c2", "r5301c2", 0x1c2 },
		{ &cascade_lake, "cpu/event=0xc2, umask=1/u", "cpu/event=0xc2,umask=1/u", 0x1c2 },
		{ &cascade_lake, "cpu/event=14,inv,cmask=1,name=idle/", "idle", 0x180000e },
		{ &zen_2, "cycles", "cycles", 0x76 },
		{ &zen_2, "branch-misses", "branch-misses", 0xc3 },
		{ &zen_2, "cache-misses", "cache-misses", 0x964 },
		{ &zen_2, "stalled-cycles-frontend", "stalled-cycles-frontend", 0xa9 },
		{ &zen_2, "cpu/event=0x1d0/", "cpu/event=0x1d0/", 0x1000000d0 },
		{ &zen_4, "ref-cycles", "ref-cycles", 0x100000120 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP_EVENTS struct event_list list = parsed(cases[i].text, cases[i].cpu);

		assert_int_equal(list.count, 1);
		assert_string_equal(list.items[0].name, cases[i].name);
		assert_int_equal(list.items[0].code, cases[i].code);
		assert_null(list.items[0].perf_only);
	}
}

static void each_event_of_a_list_has_its_own_modes_and_rate(void **state)
{
	CLEANUP_EVENTS struct event_list list = parsed(
		"cycles/period=10k/u, cpu/event=0xc4,freq=99/k , task-clock,", &cascade_lake);
	const struct event *events = list.items;

	(void)state;
	assert_int_equal(list.count, 3);
	assert_true(events[0].user && !events[0].kernel && events[0].is_cycles);
	assert_int_equal(events[0].period, 10000);
	assert_int_equal(events[0].perf_type, PERF_TYPE_HARDWARE);
	assert_true(!events[1].user && events[1].kernel && events[1].modes_given);
	assert_int_equal(events[1].frequency_hz, 99);
	assert_int_equal(events[1].perf_type, PERF_TYPE_RAW);
	assert_int_equal(events[1].perf_config, 0xc4);
	assert_true(events[2].user && events[2].kernel && !events[2].modes_given);
	assert_int_equal(events[2].kind, EVENT_CLOCK);
	assert_int_equal(events[2].perf_config, PERF_COUNT_SW_TASK_CLOCK);
}

static void events_beyond_the_driver_are_marked_for_perf(void **state)
{
	CLEANUP_EVENTS struct event_list intel =
		parsed("FRONTEND_RETIRED.DSB_MISS,cpu/event=0x3c,any/,r0400", &cascade_lake);
	CLEANUP_EVENTS struct event_list amd = parsed("rff03", &zen_2);

	(void)state;
	assert_int_equal(intel.items[0].perf_config1, 0x11);
	assert_int_equal(intel.items[0].extra, 0x11);
	assert_null(intel.items[0].perf_only);
	for (size_t i = 1; i < 3; i++)
		assert_non_null(intel.items[i].perf_only);
	assert_non_null(amd.items[0].perf_only);
}

static void braces_make_groups_with_modes_of_their_own(void **state)
{
	CLEANUP_EVENTS struct event_list list = parsed(
		"branches, { cycles, cpu/event=0xc0,umask=0/k }:u,{task-clock,msr/tsc/,uncore_upi/event=1/}",
		&cascade_lake);
	static const char *const names[] = { "branches",   "cycles:u", "cpu/event=0xc0,umask=0/",
					     "task-clock", "msr/tsc/", "uncore_upi/event=1/",
					     "cycles" };
	static const uint32_t groups[] = { 0, 1, 1, 0, 0, 2, 3 };

	(void)state;
	assert_null(event_list_parse_for(&list, "{cycles}", &cascade_lake));
	assert_int_equal(list.count, ARRAY_SIZE(groups));
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		assert_string_equal(list.items[i].name, names[i]);
		assert_int_equal(list.items[i].group, groups[i]);
	}
}

static void a_list_holds_as_many_events_as_can_be_counted(void **state)
{
	CLEANUP_EVENTS struct event_list list = { 0 };

	(void)state;
	for (int i = 0; i < SEP_MAX_COUNT_EVENTS; i++)
		assert_null(event_list_parse_for(&list, "cycles", &zen_4));
	assert_error(event_list_parse_for(&list, "cycles", &zen_4), STATUS_USAGE, "more than 64");
}

static void mistakes_are_refused_by_name(void **state)
{
	static const char *const cases[][2] = {
		{ "cylces", "Nearest names: cycles" },
		{ "mem_load_retired.l3_mis", "Nearest names: MEM_LOAD_RETIRED.L3_MISS" },
		{ "MEM_LOAD_RETIRED", "needs a unit mask" },
		{ "cycles:upppp", "more than three p's" },
		{ "UOPS_ISSUED.ANY:I", "':I'" },
		{ "cpu/event=1/H", "':H'" },
		{ "stalled-cycles-backend", "no event for stalled-cycles-backend" },
		{ "cpu/event=0x100/", "too large" },
		{ "cpu/event=1", "closing slash" },
		{ "cycles/period=1,freq=1/", "both" },
		{ "cycles/period=0/", "too small" },
		{ "cycles/call-graph=fp/", "unknown term 'call-graph'" },
		{ "cycles/cmask=1/", "only cpu/.../" },
		{ "r8003c", "bits 0x80000" },
		{ "{cycles,branches", "closing brace" },
		{ "{cycles,{branches}}", "do not nest" },
		{ "cycles}", "out of place" },
		{ "cycles,{ }", "empty" },
		{ "{cycles}:S", "':S'" },
		{ " , ", "empty" },
		{ ":u", "unknown event" },
		{ "cpu//", "unknown event" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(cases[i][0], &cascade_lake, cases[i][1]);
	assert_refused("ref-cycles", &zen_2, "no event for ref-cycles");
}

static void fallbacks_show_in_the_name(void **state)
{
	CLEANUP_EVENTS struct event_list list = parsed("cycles", &zen_4);

	(void)state;
	event_use_user_mode(&list.items[0]);
	assert_string_equal(list.items[0].name, "cycles:u");
	event_use_clock(&list.items[0]);
	assert_string_equal(list.items[0].name, "cpu-clock:u");
	assert_int_equal(list.items[0].code, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(events_have_their_known_codes_and_names),
		cmocka_unit_test(each_event_of_a_list_has_its_own_modes_and_rate),
		cmocka_unit_test(events_beyond_the_driver_are_marked_for_perf),
		cmocka_unit_test(braces_make_groups_with_modes_of_their_own),
		cmocka_unit_test(a_list_holds_as_many_events_as_can_be_counted),
		cmocka_unit_test(mistakes_are_refused_by_name),
		cmocka_unit_test(fallbacks_show_in_the_name),
	};

	setenv("LIBPFM_FORCE_PMU", "clx", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
