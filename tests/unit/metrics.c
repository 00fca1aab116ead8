// SPDX-License-Identifier: MIT
/* Formulas, the metrics of each platform, and the grouping of their inputs. */
#include <math.h>

#include "event_checks.h"
#include "events/formula.h"
#include "events/metrics.h"

#define CLEANUP_METRICS CLEANUP(metric_list_free)

/* With [a] 6, [b] 0, [lost] not counted, and 2 seconds. */
static double formula_value(const char *text)
{
	static const double values[] = { 6, 0, NAN };
	uint32_t indexes[ARRAY_SIZE(values)] = { 0 };
	struct formula *formula;
	double value;

	assert_null(formula_create(text, &formula));
	for (size_t i = 0; i < formula->events.count; i++)
		indexes[i] = (uint32_t)strcspn("abl", (char[]){ *formula->events.items[i], 0 });
	value = formula_evaluate(formula, values, indexes, 2);
	formula_destroy(formula);
	return value;
}

static void formulas_follow_the_usual_rules(void **state)
{
	(void)state;
	assert_true(formula_value("1 + 2 * 3") == 7);
	assert_true(formula_value("10 - 3 - 2") == 5);
	assert_true(formula_value("[a]/3/seconds") == 1);
	assert_true(formula_value(" ((1 + [a]) * (2.5e1 - [a] * [a])) + [b] ") == -77);
	assert_true(isnan(formula_value("[a] / [b]")));
	assert_true(isnan(formula_value("1 / ([a] / [b])")));
	assert_true(isnan(formula_value("0 * [lost]")));
	assert_true(formula_value("1 + max(2 - [a], max([b], 1) * 3) * 2") == 7);
	assert_true(formula_value("ratio([a] + 2, 1 + 3) - ratio([a], [b])") == 2);
	assert_true(isnan(formula_value("max([lost], 1)")));
	assert_true(isnan(formula_value("max(1, [lost])")));
	assert_true(isnan(formula_value("ratio([lost], [b])")));
}

static void a_malformed_or_huge_formula_is_refused(void **state)
{
	static const char *const cases[] = {
		"",
		"1 +",
		"* 2",
		"(1",
		"1)",
		"1 2",
		"[a",
		"[]",
		"minutes",
		"()",
		"(((((((((((((((((((((((((((((((((1)))))))))))))))))))))))))))))))))",
		"max(1)",
		"max(1, 2, 3)",
		"max(1, 2",
		"(1, 2)",
		"1, 2",
		"ratio(, 2)",
	};
	char endless[2 * FORMULA_STEPS_MAX + 2] = "";
	struct formula *formula;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_error(formula_create(cases[i], &formula), STATUS_FAILED, "malformed");
	for (size_t i = 0; i < sizeof(endless) - 1; i++)
		endless[i] = i % 2 ? '+' : '1';
	assert_error(formula_create(endless, &formula), STATUS_FAILED, "too long");
}

/* What each event counts in two seconds; any other counts a million. */
static double event_value(const char *name)
{
	static const struct {
		const char *part;
		double value;
	} values[] = {
		{ "instructions", 8000 }, { "ref-cycles", 2000 },  { "cycles", 4000 },
		{ "branches", 1000 },	  { "branch-misses", 40 }, { "cache-references", 64 },
		{ "cache-misses", 16 },	  { "write", 5e5 },	   { "sent", 9e6 },
		{ "received", 18e6 },	  { "energy-pkg", 2e8 },   { "energy-ram", 3e7 },
		{ "tsc", 4e6 },		  { "aperf", 3e6 },	   { "fp-vector", 3e6 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		if (strstr(name, values[i].part))
			return values[i].value;
	return 1e6;
}

static double metric_value(const char *name, const struct cpu_model *cpu)
{
	CLEANUP_EVENTS struct event_list events = { 0 };
	CLEANUP_METRICS struct metric_list metrics = { 0 };
	double values[EVENT_LIST_MAX];

	assert_null(metric_list_parse_for(&metrics, &events, name, cpu));
	assert_int_equal(metrics.count, 1);
	for (size_t i = 0; i < events.count; i++)
		values[i] = event_value(events.items[i].name);
	return metric_evaluate(metrics.items, values, 2);
}

static void each_metric_has_its_known_answer(void **state)
{
	const double ghz = cpu_tsc_hz() / 1e9;
	const struct {
		const struct cpu_model *cpu;
		const char *name;
		double value;
	} cases[] = {
		{ &haswell, "IPC", 2 },
		{ &cascade_lake, "llc_miss_percent", 25 },
		{ &cascade_lake, "llc_mpki", 2 },
		{ &zen_4, "l2_miss_percent", 25 },
		{ &zen_4, "l2_mpki", 2 },
		{ &zen_2, "branch_miss_percent", 4 },
		{ &zen_2, "branch-mpki", 5 },
		{ &ice_lake_sp, "vector", 75 },
		{ &cascade_lake, "frequency_ghz", 2 * ghz },
		{ &zen_4, "frequency_ghz", 2 * ghz },
		{ &zen_2, "frequency_ghz", 3 * ghz },
		{ &zen_2, "busy_percent", 25 },
		{ &cascade_lake, "memory_total_mb_s", 48 },
		{ &ice_lake_sp, "memory_read_mb_s", 32 },
		{ &sapphire_rapids, "memory_write_mb_s", 16 },
		{ &granite_rapids, "memory_read_mb_s", 64 },
		{ &granite_rapids, "memory_total_mb_s", 96 },
		{ &raptor_lake, "memory_total_mb_s", 48 },
		{ &zen_2, "bandwidth", 256 },
		{ &zen_4, "memory_write_mb_s", 16 },
		{ &cascade_lake, "upi_sent_mb_s", 32 },
		{ &granite_rapids, "upi_received_mb_s", 64 },
		{ &zen_4, "power", 100 },
		{ &cascade_lake, "dram_watts", 15 },
		{ &ice_lake_sp, "core_c1_percent", 25 },
		{ &raptor_lake, "package_c10_percent", 25 },
	};

	(void)state;
	assert_true(ghz > 0.1 && ghz < 10);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		double value = metric_value(cases[i].name, cases[i].cpu);

		if (!(fabs(value - cases[i].value) < 1e-9))
			fail_msg("%s is %g, not %g", cases[i].name, value, cases[i].value);
	}
}

/* The events and their groups, like "cycles@1 msr/tsc/@0?", where ? marks an optional one. */
static void assert_inputs(const struct cpu_model *cpu, const char *given, const char *text,
			  const char *wanted)
{
	CLEANUP_EVENTS struct event_list events =
		*given ? parsed(given, cpu) : (struct event_list){ 0 };
	CLEANUP_METRICS struct metric_list metrics = { 0 };
	char found[1024] = "";

	assert_null(metric_list_parse_for(&metrics, &events, text, cpu));
	vec_for_each(event, &events)
		snprintf(found + strlen(found), sizeof(found) - strlen(found), "%s%s@%u%s",
			 *found ? " " : "", event->name, event->group, event->optional ? "?" : "");
	assert_string_equal(found, wanted);
	vec_for_each(metric, &metrics)
		vec_for_each(input, &metric->inputs)
			assert_int_equal(events.items[*input].group,
					 events.items[metric->inputs.items[0]].group);
}

static void inputs_share_a_group_and_are_repeated_only_for_want_of_counters(void **state)
{
	(void)state;
	assert_inputs(&cascade_lake, "", "ipc, branch,ipc",
		      "instructions@1 cycles@1 branch-misses@1 branches@1");
	assert_inputs(&zen_4, "", "ipc,branch,cache",
		      "instructions@1 cycles@1 branch-misses@1 branches@1 "
		      "cache-misses@2 cache-references@2 instructions@2");
	assert_inputs(&zen_4, "cpu-cycles,instructions:u", "ipc",
		      "cpu-cycles@1 instructions:u@0 instructions@1");
	assert_inputs(&zen_4, "", "ipc:u", "instructions:u@1 cycles:u@1");
	assert_inputs(&zen_4, "{branches,cycles,instructions}", "ipc",
		      "branches@1 cycles@1 instructions@1");
	assert_inputs(&cascade_lake, "", "frequency,bandwidth",
		      "cycles@1 ref-cycles@1 msr/mperf/@0? msr/tsc/@0? "
		      "uncore_imc/cas_count_read/@2 uncore_imc/cas_count_write/@2");
	assert_inputs(&cascade_lake, "", "package_watts,dram_watts",
		      "power/energy-pkg/@0 power/energy-ram/@0?");
}

static void eight_channels_on_four_counters_have_no_group(void **state)
{
	CLEANUP_EVENTS struct event_list events = { 0 };
	CLEANUP_METRICS struct metric_list metrics = { 0 };

	(void)state;
	assert_null(metric_list_parse_for(&metrics, &events, "bandwidth", &zen_2));
	assert_int_equal(events.count, 8);
	vec_for_each(event, &events)
		assert_int_equal(event->group, 0);
}

static void a_metric_that_is_unknown_or_absent_is_refused(void **state)
{
	static const struct {
		const struct cpu_model *cpu;
		const char *text;
		enum exit_status status;
		const char *words;
	} cases[] = {
		{ &zen_4, "bandwith", STATUS_USAGE, "Did you mean bandwidth?" },
		{ &zen_4, "ipc:p", STATUS_USAGE, "takes no ':p'" },
		{ &zen_4, "power:u", STATUS_USAGE, "cannot tell user from kernel" },
		{ &zen_4, "topdwn", STATUS_USAGE, "Did you mean topdown?" },
		{ &zen_2, "topdown", STATUS_FAILED, "no known events for top-down analysis" },
		{ &cascade_lake, "smt_contention_percent", STATUS_FAILED, "has no node" },
		{ &zen_2, "vector", STATUS_FAILED, "has no counters" },
		{ &zen_4, " , ", STATUS_USAGE, "empty" },
		{ &zen_4, "upi", STATUS_FAILED,
		  "Zen 4 (Genoa) has no counters for the metric upi" },
		{ &zen_2, "memory_read_mb_s", STATUS_FAILED, "has no counters" },
		{ &haswell, "ipc,bandwidth", STATUS_FAILED, "no known uncore" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP_EVENTS struct event_list events = { 0 };
		CLEANUP_METRICS struct metric_list metrics = { 0 };

		assert_error(metric_list_parse_for(&metrics, &events, cases[i].text, cases[i].cpu),
			     cases[i].status, cases[i].words);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(formulas_follow_the_usual_rules),
		cmocka_unit_test(a_malformed_or_huge_formula_is_refused),
		cmocka_unit_test(each_metric_has_its_known_answer),
		cmocka_unit_test(inputs_share_a_group_and_are_repeated_only_for_want_of_counters),
		cmocka_unit_test(eight_channels_on_four_counters_have_no_group),
		cmocka_unit_test(a_metric_that_is_unknown_or_absent_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
