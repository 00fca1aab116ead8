// SPDX-License-Identifier: MIT
/* Event files, from tests/event-files. list.bats has their encodings and limits. */
#include "event_checks.h"

#define PERFMON "tests/event-files/perfmon"
#define LINUX "tests/event-files/linux"

static int files_forget(void **state)
{
	(void)state;
	event_files_forget();
	return setenv("SEP_EVENTS_DIR", "", 1);
}

static void load(const char *path, const struct cpu_model *cpu)
{
	const struct error *error;

	event_files_forget();
	error = event_file_load_for(path, cpu);
	if (error)
		fail_msg("%s: %s", path, error->cause);
}

static uint64_t code_of(const char *name, const struct cpu_model *cpu)
{
	CLEANUP_EVENTS struct event_list list = parsed(name, cpu);

	return list.items[0].code;
}

static void intels_entries_have_their_codes_masks_and_counters(void **state)
{
	static const struct {
		const char *text, *name;
		enum sep_unit_kind unit;
		uint64_t code, extra, counters;
	} cases[] = {
		{ "made:plain:u", "MADE.PLAIN:u", SEP_UNIT_CORE, 0x20d1, 0, 0xf },
		{ "MADE.PLAIN:c=2:i", "MADE.PLAIN:c=2:i", SEP_UNIT_CORE, 0x28020d1, 0, 0xf },
		{ "MADE.STALLS", "MADE.STALLS", SEP_UNIT_CORE, 0xc84010e, 0, 0x4 },
		{ "MADE.STALLS:c1:e0", "MADE.STALLS:c1:e0", SEP_UNIT_CORE, 0x180010e, 0, 0x4 },
		{ "MADE.TYPED", "MADE.TYPED", SEP_UNIT_CORE, 0x8004c4, 0, 0x5 },
		{ "MADE.OFFCORE", "MADE.OFFCORE", SEP_UNIT_CORE, 0x012a, 0x3fbfc00001, 0 },
		{ "MADE:request=ANY", "MADE:request=ANY", SEP_UNIT_CORE, 0x01b7, 0x10001, 0 },
		{ "MADE.FRONT", "MADE.FRONT", SEP_UNIT_CORE, 0x01c6, 0x11, 0 },
		{ "MADE.WIDE", "MADE.WIDE", SEP_UNIT_CORE, 0x100000000c4, 0, 0 },
		{ "MADE.FIXED", "MADE.FIXED", SEP_UNIT_CORE, 0x003c, 0, 0 },
		{ "MADE.REFERENCE", "MADE.REFERENCE", SEP_UNIT_CORE, 0x0300, 0, 0 },
		{ "unc_made.reads", "UNC_MADE.READS", SEP_UNIT_IMC, 0xcf05, 0, 0 },
		{ "UNC_MADE.REQUESTS", "UNC_MADE.REQUESTS", SEP_UNIT_CHA, 0xc817fe00000135, 0,
		  0x3 },
		{ "upi/UNC_MADE.FLITS,edge/", "uncore_upi/UNC_MADE.FLITS,edge/", SEP_UNIT_UPI,
		  0x40f02, 0, 0 },
	};

	(void)state;
	load(PERFMON, &sapphire_rapids);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP_EVENTS struct event_list list = parsed(cases[i].text, &sapphire_rapids);

		assert_string_equal(list.items[0].name, cases[i].name);
		assert_int_equal(list.items[0].unit, cases[i].unit);
		assert_int_equal(list.items[0].code, cases[i].code);
		assert_int_equal(list.items[0].extra, cases[i].extra);
		assert_int_equal(list.items[0].counters, cases[i].counters);
	}
}

static void an_entry_says_how_it_is_sampled_precisely(void **state)
{
	CLEANUP_EVENTS struct event_list list = { 0 };

	(void)state;
	load(PERFMON, &sapphire_rapids);
	list = parsed("MADE.LATENCY,MADE.PRECISE,MADE.PRECISE:p,MADE.IMPRECISE", &sapphire_rapids);
	assert_int_equal(list.items[0].access, EVENT_LOADS);
	assert_int_equal(list.items[0].precise, PRECISE_EXACT);
	assert_int_equal(list.items[0].extra, 4);
	assert_int_equal(list.items[1].counters, 0xf);
	assert_int_equal(list.items[2].counters, 0x6);
	assert_int_equal(list.items[3].precise, PRECISE_NOT);
}

static void an_unusable_entry_says_why_when_it_is_asked_for(void **state)
{
	static const char *const cases[][2] = {
		{ "MADE.ODD_LATENCY", "PEBS" },
		{ "MADE.IMPRECISE:p", "cannot be sampled precisely" },
		{ "MADE.NO_MASK", "no MSRValue" },
		{ "MADE.GARBLED", "0xZZ" },
		{ "MADE.HUGE", "EventCode, 0x1d0, is too large" },
		{ "MADE.NO_CODE", "no EventCode" },
		{ "MADE.NO_COUNTER", "not a list of counters" },
		{ "UNC_MADE.FILTERED", "filter register" },
		{ "UNC_MADE.TICKS", "fixed counter" },
		{ "UNC_MADE.DEVICES", "its unit, IIO" },
		{ "UNC_MADE.DEVICES", "SERVER/events/uncore.json" },
		{ "MADE.PLAIN:c=256", "too large" },
		{ "MADE.PLIAN", "Nearest names: MADE.PLAIN" },
	};

	(void)state;
	load(PERFMON "/mapfile.csv", &sapphire_rapids);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(cases[i][0], &sapphire_rapids, cases[i][1]);
}

static void skylakes_cache_slices_take_filters(void **state)
{
	static const struct {
		const char *text;
		uint64_t filter;
	} cases[] = {
		{ "UNC_MADE.FILTERED", 0x4043300000000 },
		{ "UNC_MADE.HALF", 0x4023300000000 },
		{ "cha/UNC_MADE.HALF,filter_rem=0,filter_opc0=0x202/", 0x4043200000000 },
		{ "cha/UNC_MADE.LOOKUP,filter_state=0xf1/", 0x1e20000 },
	};
	const struct cpu_model skylake_sp = { .vendor = CPU_VENDOR_INTEL, 6, 0x55, 4 };

	(void)state;
	load(PERFMON, &skylake_sp);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP_EVENTS struct event_list list = parsed(cases[i].text, &skylake_sp);

		assert_int_equal(list.items[0].extra, cases[i].filter);
	}
	assert_refused("UNC_MADE.LOOKUP", &skylake_sp, "filter_state=");
}

static void the_first_row_of_linuxs_map_decides(void **state)
{
	(void)state;
	load(LINUX, &zen_3);
	assert_int_equal(code_of("made_ops", &zen_3), 0xc1);
	assert_refused("made_l3", &zen_3, "unknown event");
	load(LINUX, &zen_4);
	assert_int_equal(code_of("made_ops", &zen_4), 0x1000002d0);
	assert_int_equal(code_of("made_cas.wr", &zen_4), 0x020a);
	assert_int_equal(code_of("made_fabric", &zen_4), 0x10700fe5f);
	assert_int_equal(code_of("made_l3", &zen_4), 0x0303c000000001ac);
	assert_refused("made_metric", &zen_4, "unknown event");
}

static void a_hybrid_cpu_gets_the_names_of_its_big_cores(void **state)
{
	static const char *const paths[] = { PERFMON, PERFMON "/HYBRID/events", LINUX };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		load(paths[i], &raptor_lake);
		assert_int_equal(code_of("MADE.BOTH", &raptor_lake), 0x11);
	}
	assert_refused("MADE.SMALL", &raptor_lake, "efficiency cores");
}

static void the_files_of_another_cpu_are_refused(void **state)
{
	static const struct {
		const struct cpu_model *cpu;
		const char *path, *words;
	} cases[] = {
		{ &cascade_lake, PERFMON, "no events for this CPU (GenuineIntel-6-55-7)" },
		{ &ice_lake_sp, PERFMON, "not-fetched.json, which" },
		{ &zen_4, PERFMON "/SERVER/events/core.json",
		  "for another CPU: GenuineIntel-6-8F" },
		{ &raptor_lake, PERFMON "/HYBRID/events/small.json", "efficiency cores" },
		{ &zen_3, LINUX "/zen-new", "for another CPU" },
		{ &zen_4, LINUX "/zen-old/core.json", "for another CPU" },
		{ &zen_4, LINUX "/zen-new/metricgroups.json", "holds no events" },
	};
	const struct cpu_model skylake_sp = { .vendor = CPU_VENDOR_INTEL, 6, 0x55, 4 };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_error(event_file_load_for(cases[i].path, cases[i].cpu), STATUS_FAILED,
			     cases[i].words);
	assert_refused("MADE.PLAIN", &cascade_lake, "unknown event");
	load(PERFMON "/SERVER/events/core.json", &skylake_sp);
	assert_int_equal(code_of("MADE.PLAIN", &skylake_sp), 0x20d1);
}

static void the_installed_folder_is_read_for_the_first_unknown_name(void **state)
{
	(void)state;
	setenv("SEP_EVENTS_DIR", PERFMON, 1);
	assert_int_equal(code_of("cycles", &zen_4), 0x76);
	assert_int_equal(code_of("MEM_LOAD_RETIRED.L3_MISS", &cascade_lake), 0x20d1);
	/* Had either read the folder, this would come too late. */
	setenv("SEP_EVENTS_DIR", LINUX, 1);
	assert_int_equal(code_of("made_cas.wr", &zen_4), 0x020a);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(intels_entries_have_their_codes_masks_and_counters,
				       files_forget),
		cmocka_unit_test_setup(an_entry_says_how_it_is_sampled_precisely, files_forget),
		cmocka_unit_test_setup(an_unusable_entry_says_why_when_it_is_asked_for,
				       files_forget),
		cmocka_unit_test_setup(skylakes_cache_slices_take_filters, files_forget),
		cmocka_unit_test_setup(the_first_row_of_linuxs_map_decides, files_forget),
		cmocka_unit_test_setup(a_hybrid_cpu_gets_the_names_of_its_big_cores, files_forget),
		cmocka_unit_test_setup(the_files_of_another_cpu_are_refused, files_forget),
		cmocka_unit_test_setup(the_installed_folder_is_read_for_the_first_unknown_name,
				       files_forget),
	};

	setenv("LIBPFM_FORCE_PMU", "clx", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
