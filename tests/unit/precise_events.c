// SPDX-License-Identifier: MIT
/* Precise and memory events, the slots, and the presets. libpfm4 has Cascade Lake's names. */
#include "event_checks.h"
#include "events/presets.h"

#define FIXED_0 (UINT64_C(1) << 32)

static const struct cpu_model sierra_forest = { .vendor = CPU_VENDOR_INTEL, 6, 0xaf, 1 };

static void precise_events_get_the_codes_and_counters_of_their_core(void **state)
{
	static const struct {
		const struct cpu_model *cpu;
		const char *text, *name;
		uint64_t code, counters, perf_config;
		uint32_t perf_precise;
	} cases[] = {
		{ &cascade_lake, "cycles:p", "cycles:p", 0x3c, 0xf, PERF_COUNT_HW_CPU_CYCLES, 2 },
		{ &cascade_lake, "cycles:ppp:u", "cycles:uppp", 0x108001c0, 0x2,
		  PERF_COUNT_HW_CPU_CYCLES, 3 },
		{ &cascade_lake, "instructions:ppp", "instructions:ppp", 0x1c0, 0x2, 0x1c0, 3 },
		{ &cascade_lake, "{branch-misses}:pp", "branch-misses:pp", 0x4c5, 0xf, 0x4c5, 2 },
		{ &cascade_lake, "mem_load_retired.l3_miss:kp", "MEM_LOAD_RETIRED.L3_MISS:kp",
		  0x20d1, 0xf, 0x20d1, 2 },
		{ &ice_lake_sp, "cycles:ppp", "cycles:ppp", 0x3c, 0, PERF_COUNT_HW_CPU_CYCLES, 3 },
		{ &ice_lake_sp, "r0100:p", "r0100:p", 0xc0, FIXED_0, 0x100, 2 },
		{ &sapphire_rapids, "instructions:pp", "instructions:pp", 0xc0, FIXED_0 | 0xfe,
		  PERF_COUNT_HW_INSTRUCTIONS, 2 },
		{ &sapphire_rapids, "instructions:ppp", "instructions:ppp", 0xc0, FIXED_0,
		  PERF_COUNT_HW_INSTRUCTIONS, 3 },
		{ &sapphire_rapids, "cpu/event=0xc4/ppp", "cpu/event=0xc4/ppp", 0xc4, 0x1, 0xc4,
		  3 },
		{ &sierra_forest, "r00c4:ppp", "r00c4:ppp", 0xc4, 0x3, 0xc4, 3 },
		{ &zen_2, "cycles:ppp", "cycles:ppp", 0x76, 0, PERF_COUNT_HW_CPU_CYCLES, 2 },
		{ &zen_4, "r00c1:up", "r00c1:up", 0xc1, 0, 0xc1, 2 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP_EVENTS struct event_list list = parsed(cases[i].text, cases[i].cpu);
		const struct event *event = list.items;

		assert_string_equal(event->name, cases[i].name);
		assert_int_equal(event->code, cases[i].code);
		assert_int_equal(event->counters, cases[i].counters);
		assert_int_equal(event->perf_config, cases[i].perf_config);
		assert_int_equal(event->perf_type, cases[i].perf_config > PERF_COUNT_HW_MAX ?
							   PERF_TYPE_RAW :
							   PERF_TYPE_HARDWARE);
		assert_int_equal(event->perf_precise, cases[i].perf_precise);
		assert_int_equal(event->is_ibs, cases[i].cpu->vendor == CPU_VENDOR_AMD);
		assert_false(event->is_cycles || event->access || event->perf_only);
	}
}

static void memory_events_are_precise_by_themselves(void **state)
{
	static const struct {
		const struct cpu_model *cpu;
		const char *text, *name;
		enum event_access access;
		uint64_t code, latency, counters, companion;
	} cases[] = {
		{ &cascade_lake, "mem-loads", "mem-loads", EVENT_LOADS, 0x1cd, 3, 0xf, 0 },
		{ &cascade_lake, "cpu/mem-loads,ldlat=30/u", "mem-loads/ldlat=30/u", EVENT_LOADS,
		  0x1cd, 30, 0xf, 0 },
		{ &cascade_lake, "cpu/event=0xcd,umask=1,ldlat=9/pp",
		  "cpu/event=0xcd,umask=1,ldlat=9/pp", EVENT_LOADS, 0x1cd, 9, 0xf, 0 },
		{ &cascade_lake, "mem_trans_retired.load_latency:ldlat=64",
		  "MEM_TRANS_RETIRED.LOAD_LATENCY:ldlat=64", EVENT_LOADS, 0x1cd, 64, 0xf, 0 },
		{ &ice_lake_sp, "mem-stores:k", "mem-stores:k", EVENT_STORES, 0x82d0, 0, 0xf, 0 },
		{ &sapphire_rapids, "mem-loads", "mem-loads", EVENT_LOADS, 0x1cd, 3, 0xfe, 0x8203 },
		{ &sapphire_rapids, "mem-stores", "mem-stores", EVENT_STORES, 0x2cd, 0, 0x1, 0 },
		{ &granite_rapids, "mem-loads", "mem-loads", EVENT_LOADS, 0x1cd, 3, 0xfe, 0 },
		{ &alder_lake, "cpu_atom/mem-loads,ldlat=5/", "cpu_atom/mem-loads,ldlat=5/",
		  EVENT_LOADS, 0x5d0, 5, 0x3, 0 },
		{ &zen_2, "mem-accesses", "mem-accesses", EVENT_LOADS_AND_STORES, 0xc1, 0, 0, 0 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP_EVENTS struct event_list list = parsed(cases[i].text, cases[i].cpu);
		const struct event *event = list.items;

		assert_string_equal(event->name, cases[i].name);
		assert_int_equal(event->access, cases[i].access);
		assert_int_equal(event->precise, PRECISE_EXACT);
		assert_int_equal(event->code, cases[i].code);
		assert_int_equal(event->extra, cases[i].latency);
		assert_int_equal(event->perf_config1, cases[i].latency);
		assert_int_equal(event->counters, cases[i].counters);
		assert_int_equal(event->companion, cases[i].companion);
	}
}

static void each_core_type_has_its_own_event_of_loads(void **state)
{
	CLEANUP_EVENTS struct event_list list = parsed("mem-loads/ldlat=40/", &alder_lake);
	struct event_code big = event_code_on(list.items, CORE_TYPE_CORE);
	struct event_code small = event_code_on(list.items, CORE_TYPE_ATOM);

	(void)state;
	assert_true(big.code == 0x1cd && big.extra == 40 && big.companion == 0x8203);
	assert_true(small.perf_config == 0x5d0 && small.perf_config1 == 40 && !small.companion);
}

static void what_a_cpu_lacks_is_named(void **state)
{
	static const struct {
		const struct cpu_model *cpu;
		const char *text, *words;
	} cases[] = {
		{ &cascade_lake, "cache-misses:p", "no precise sampling (PEBS) of cache-misses" },
		{ &cascade_lake, "ref-cycles:p", "no precise sampling (PEBS)" },
		{ &cascade_lake, "cpu-clock:p", "only a core's counters" },
		{ &cascade_lake, "power/energy-pkg/p", "only a core's counters" },
		{ &cascade_lake, "slots", "top-down counters of Ice Lake" },
		{ &cascade_lake, "mem-accesses", "IBS" },
		{ &cascade_lake, "cycles/ldlat=30/", "no latency" },
		{ &cascade_lake, "mem-stores/ldlat=30/", "no latency" },
		{ &cascade_lake, "mem-loads/ldlat=2/", "too small" },
		{ &cascade_lake, "cpu/config=0x1cd,config1=0x10000/", "above 65535" },
		{ &ice_lake_sp, "topdown-mem-bound", "metrics register of Sapphire Rapids" },
		{ &ice_lake_sp, "topdown-retiring:p", "cannot be sampled" },
		{ &sapphire_rapids, "mem-loads:ppp", "that precisely" },
		{ &alder_lake, "cpu_atom/slots/", "no event for slots" },
		{ &haswell, "mem-loads", "PEBS" },
		{ &zen_4, "instructions:p", "IBS counts only" },
		{ &zen_4, "mem-loads", "PEBS" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(cases[i].text, cases[i].cpu, cases[i].words);
}

static void an_older_core_is_left_to_perf(void **state)
{
	CLEANUP_EVENTS struct event_list list = parsed("cycles:p", &haswell);

	(void)state;
	assert_non_null(list.items->perf_only);
	assert_int_equal(list.items->perf_precise, 1);
}

static void user_mode_joins_the_modifier(void **state)
{
	CLEANUP_EVENTS struct event_list list =
		parsed("cycles:pp,cpu/event=0xc4/p,mem-loads", &cascade_lake);

	(void)state;
	vec_for_each(event, &list)
		event_use_user_mode(event);
	assert_string_equal(list.items[0].name, "cycles:upp");
	assert_string_equal(list.items[1].name, "cpu/event=0xc4/up");
	assert_string_equal(list.items[2].name, "mem-loads:u");
}

static void some_events_are_only_counted_and_some_only_sampled(void **state)
{
	CLEANUP_EVENTS struct event_list list = parsed(
		"cycles:p,mem-loads,topdown-retiring,cpu_atom/topdown-retiring/", &alder_lake);

	(void)state;
	assert_error(event_check_counted(&list.items[0]), STATUS_USAGE, "Leave out :p");
	assert_error(event_check_counted(&list.items[1]), STATUS_USAGE, "record --memory");
	assert_error(event_check_sampled(&list.items[2]), STATUS_USAGE, "record --topdown");
	assert_null(event_check_counted(&list.items[2]));
	assert_null(event_check_sampled(&list.items[3]));
}

/* Like "cycles@1 instructions@1". */
static void assert_listed(const struct event_list *events, const char *wanted)
{
	char found[512] = "";

	vec_for_each(event, events)
		snprintf(found + strlen(found), sizeof(found) - strlen(found), "%s%s@%u",
			 *found ? " " : "", event->name, event->group);
	assert_string_equal(found, wanted);
}

static void fractions_are_joined_to_slots_of_their_modes(void **state)
{
	CLEANUP_EVENTS struct event_list list =
		parsed("topdown-retiring,slots,r8300:u,{cycles,topdown-fe-bound}", &ice_lake_sp);
	CLEANUP_EVENTS struct event_list mixed = parsed("{slots,topdown-retiring:u}", &ice_lake_sp);

	(void)state;
	assert_null(event_list_join_slots(&list, &ice_lake_sp));
	assert_listed(&list, "topdown-retiring@2 slots@2 r8300:u@3 cycles@1 topdown-fe-bound@1 "
			     "slots:u@3 slots@1");
	vec_for_each(event, &list)
		assert_null(event->perf_only);
	assert_error(event_list_join_slots(&mixed, &ice_lake_sp), STATUS_USAGE, "same modes");
}

static void presets_pick_the_events_of_the_cpu(void **state)
{
	const struct cpu_model small_only = { .vendor = CPU_VENDOR_INTEL,
					      6,
					      0x97,
					      2,
					      alder_lake.core_types,
					      .unchosen_types = CORE_TYPE_BIT(CORE_TYPE_CORE) };
	const struct {
		enum preset_kind kind;
		struct preset_request request;
		const char *events;
	} cases[] = {
		{ PRESET_HOTSPOTS, { zen_2, true, "u", 0 }, "cycles:u@1 instructions:u@1" },
		{ PRESET_HOTSPOTS, { zen_2, false, NULL, 0 }, "cycles@0" },
		{ PRESET_THREADING, { haswell, true, NULL, 0 }, "cycles@0" },
		{ PRESET_MEMORY, { zen_4, true, NULL, 0 }, "mem-accesses@0" },
		{ PRESET_MEMORY,
		  { alder_lake, true, "u", 30 },
		  "mem-loads/ldlat=30/u@0 mem-stores:u@0" },
		{ PRESET_HPC,
		  { haswell, true, NULL, 0 },
		  "cycles@1 instructions@1 cache-misses@1" },
		{ PRESET_HPC,
		  { zen_4, true, NULL, 0 },
		  "cycles@1 instructions@1 cache-misses@1 fp-vector@2 fp-scalar@2" },
		{ PRESET_HPC,
		  { small_only, true, NULL, 0 },
		  "cycles@1 instructions@1 cache-misses@1" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP_EVENTS struct event_list events = { 0 };
		CLEANUP(metric_list_free) struct metric_list metrics = { 0 };

		assert_null(preset_add(cases[i].kind, &cases[i].request, &events, &metrics));
		assert_listed(&events, cases[i].events);
	}
}

static void a_preset_that_the_cpu_cannot_serve_says_what_it_lacks(void **state)
{
	const struct {
		enum preset_kind kind;
		struct preset_request request;
		const char *words;
	} cases[] = {
		{ PRESET_UARCH, { haswell, true, NULL, 0 }, "top-down analysis" },
		{ PRESET_UARCH, { cascade_lake, false, NULL, 0 }, "no PMU" },
		{ PRESET_MEMORY, { haswell, true, NULL, 0 }, "PEBS" },
		{ PRESET_MEMORY, { zen_4, true, NULL, 30 }, "IBS cannot choose loads" },
		{ PRESET_MEMORY, { zen_4, false, NULL, 0 }, "no PMU" },
		{ PRESET_HPC, { zen_4, false, NULL, 0 }, "no PMU" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP_EVENTS struct event_list events = { 0 };
		CLEANUP(metric_list_free) struct metric_list metrics = { 0 };

		assert_error(preset_add(cases[i].kind, &cases[i].request, &events, &metrics),
			     STATUS_FAILED, cases[i].words);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(precise_events_get_the_codes_and_counters_of_their_core),
		cmocka_unit_test(memory_events_are_precise_by_themselves),
		cmocka_unit_test(each_core_type_has_its_own_event_of_loads),
		cmocka_unit_test(what_a_cpu_lacks_is_named),
		cmocka_unit_test(an_older_core_is_left_to_perf),
		cmocka_unit_test(user_mode_joins_the_modifier),
		cmocka_unit_test(some_events_are_only_counted_and_some_only_sampled),
		cmocka_unit_test(fractions_are_joined_to_slots_of_their_modes),
		cmocka_unit_test(presets_pick_the_events_of_the_cpu),
		cmocka_unit_test(a_preset_that_the_cpu_cannot_serve_says_what_it_lacks),
	};

	setenv("LIBPFM_FORCE_PMU", "clx", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
