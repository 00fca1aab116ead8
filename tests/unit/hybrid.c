// SPDX-License-Identifier: MIT
/* Events on a hybrid CPU: which core types have each, and with what code. */
#include "event_checks.h"
#include "events/metrics.h"

#define PERFMON "tests/event-files/perfmon"
#define LINUX "tests/event-files/linux"
#define ABSENT UINT64_MAX

static const struct cpu_model hybrid = {
	.vendor = CPU_VENDOR_INTEL,
	.family = 6,
	.model = 0xb7,
	.core_types = CORE_TYPE_BIT(CORE_TYPE_CORE) | CORE_TYPE_BIT(CORE_TYPE_ATOM),
};

static void files_use(const char *path)
{
	event_files_forget();
	assert_null(event_file_load_for(path, &hybrid));
}

static uint64_t code_on(const struct event *event, enum core_type type)
{
	return event_covers(event, type) ? event_code_on(event, type).code : ABSENT;
}

static void assert_codes(const char *text, const char *name, uint64_t core, uint64_t atom)
{
	CLEANUP_EVENTS struct event_list list = parsed(text, &hybrid);
	CLEANUP_FREE char *coverage = event_coverage(list.items);

	assert_string_equal(list.items->name, name);
	assert_int_equal(code_on(list.items, CORE_TYPE_CORE), core);
	assert_int_equal(code_on(list.items, CORE_TYPE_ATOM), atom);
	assert_int_equal(code_on(list.items, CORE_TYPES), core == atom ? core : ABSENT);
	assert_string_equal(coverage, core == ABSENT ? "atom" : atom == ABSENT ? "core" : "");
}

static void generic_names_and_raw_codes_are_for_every_type(void **state)
{
	(void)state;
	assert_codes("cycles:u", "cycles:u", 0x3c, 0x3c);
	assert_codes("r01c2", "r01c2", 0x1c2, 0x1c2);
	assert_codes("cpu/event=0xc2,umask=2/", "cpu/event=0xc2,umask=2/", 0x2c2, 0x2c2);
	assert_codes("cpu-clock", "cpu-clock", 0, 0);
}

static void a_pmus_name_keeps_an_event_to_one_type(void **state)
{
	CLEANUP_EVENTS struct event_list cycles = parsed("cpu_core/cycles,period=5k/", &hybrid);

	(void)state;
	assert_codes("CPU_Core/Cycles/u", "cpu_core/cycles/u", 0x3c, ABSENT);
	assert_codes("cpu_atom/r01c2/", "cpu_atom/r01c2/", ABSENT, 0x1c2);
	assert_codes("cpu_atom/event=0xc4,umask=0xc0/k", "cpu_atom/event=0xc4,umask=0xc0/k", ABSENT,
		     0xc0c4);
	assert_codes("cpu_atom/branches,name=mine/", "mine", ABSENT, 0xc4);
	assert_int_equal(cycles.items->period, 5000);
	assert_false(cycles.items->is_cycles);
	assert_refused("cpu_atom/cycles/", &sapphire_rapids, "It is not hybrid");
	assert_refused("cpu_lowpower/cycles/", &hybrid, "a core type that this CPU lacks");
	assert_refused("cpu_atom/cpu-clock/", &hybrid, "belongs to no core type");
	assert_refused("cpu_atom//", &hybrid, "has no event");
}

static void event_files_give_each_type_its_own_code(void **state)
{
	static const char *const paths[] = { PERFMON, PERFMON "/HYBRID/events", LINUX };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		files_use(paths[i]);
		assert_codes("made.both", "MADE.BOTH", 0x11, 0x22);
	}
	assert_codes("MADE.BOTH:c=1", "MADE.BOTH:c=1", 0x1000011, 0x1000022);
	assert_codes("MADE.SMALL", "MADE.SMALL", ABSENT, 0x33);
	assert_codes("cpu_atom/MADE.BOTH/", "cpu_atom/MADE.BOTH/", ABSENT, 0x22);
	assert_refused("cpu_core/MADE.SMALL/", &hybrid, "cpu_core has no event 'MADE.SMALL'");
	assert_refused("MADE.SMAL", &hybrid, "Nearest names: MADE.SMALL");
	files_use(PERFMON "/HYBRID/events/small.json");
	assert_codes("MADE.BOTH", "MADE.BOTH", ABSENT, 0x22);
}

static void libpfm4s_table_of_a_big_core_is_not_used_for_a_small_one(void **state)
{
	(void)state;
	assert_codes("BR_INST_RETIRED.NEAR_TAKEN", "BR_INST_RETIRED.NEAR_TAKEN", 0x20c4, ABSENT);
}

static void a_metric_does_not_take_one_types_count_for_the_whole(void **state)
{
	CLEANUP_EVENTS struct event_list events = parsed("cpu_core/cycles/,instructions", &hybrid);
	CLEANUP(metric_list_free) struct metric_list metrics = { 0 };

	(void)state;
	assert_null(metric_list_parse_for(&metrics, &events, "ipc", &hybrid));
	assert_int_equal(events.count, 3);
	vec_for_each(input, &metrics.items->inputs)
		assert_false(events.items[*input].is_partial);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(generic_names_and_raw_codes_are_for_every_type),
		cmocka_unit_test(a_pmus_name_keeps_an_event_to_one_type),
		cmocka_unit_test(event_files_give_each_type_its_own_code),
		cmocka_unit_test(libpfm4s_table_of_a_big_core_is_not_used_for_a_small_one),
		cmocka_unit_test(a_metric_does_not_take_one_types_count_for_the_whole),
	};

	setenv("SEP_EVENTS_DIR", "", 1);
	setenv("LIBPFM_FORCE_PMU", "spr", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
