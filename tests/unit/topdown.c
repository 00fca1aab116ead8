// SPDX-License-Identifier: MIT
/* The top-down formulas of each core, the verdict on their figures, and the overview's advice. */
#include <math.h>

#include "count/overview.h"
#include "event_checks.h"
#include "topdown_known.h"

#define CLEANUP_METRICS CLEANUP(metric_list_free)
#define INTEL(number, ...)                                                            \
	{                                                                             \
		.vendor = CPU_VENDOR_INTEL, .family = 6, .model = number, __VA_ARGS__ \
	}
#define HYBRID .core_types = CORE_TYPE_BIT(CORE_TYPE_CORE) | CORE_TYPE_BIT(CORE_TYPE_ATOM)
#define REGISTER .has_metrics_register = true

/* Golden Cove's counts, for the cores that have no correction for dropped micro-operations. */
static struct known uncorrected(uint32_t nodes)
{
	static const double percent[TOPDOWN_NODES] = { 22,   15.6, 6.4,	 12, 8.2,  3.8, 38,
						       25.4, 0,	   12.6, 28, 23.4, 4.6 };
	struct known known = golden_cove;

	for (size_t i = 0; i < TOPDOWN_NODES; i++)
		known.percent[i] = nodes & TOPDOWN_BIT(i) ? percent[i] : 0;
	return known;
}

static double known_count(const struct known *known, uint64_t code)
{
	for (size_t i = 0; i < ARRAY_SIZE(known->counts); i++)
		if (known->counts[i].code == code)
			return known->counts[i].count;
	fail_msg("Linux's formulas have no event %#llx", (unsigned long long)code);
	return NAN;
}

/* Each group has counted for another length of time, which must not show. */
static void assert_tree(const struct cpu_model *cpu, enum topdown_way way, enum core_type type,
			const struct known *known)
{
	CLEANUP_EVENTS struct event_list events = { 0 };
	CLEANUP_METRICS struct metric_list metrics = { 0 };
	double values[EVENTS_MAX];

	assert_null(topdown_add(&metrics, &events,
				&(struct topdown_request){ way, TOPDOWN_ALL, NULL }, cpu));
	assert_in_range(events.count, 1, EVENTS_MAX);
	for (size_t i = 0; i < events.count; i++) {
		const struct event *event = &events.items[i];

		values[i] = event_covers(event, type) ?
				    known_count(known, event->code) * (1 + event->group) :
				    NAN;
		assert_null(event->perf_only);
		assert_true(way != TOPDOWN_SAMPLED || !event->is_of_slots);
	}
	for (enum topdown_node node = 0; node < TOPDOWN_NODES; node++) {
		const char *name = topdown_nodes[node].names[type];
		const struct metric *metric = metric_list_find(&metrics, name);
		double value = metric ? metric_evaluate(metric, values, 1) : 0;

		if (!(fabs(value - known->percent[node]) < 0.001) || (metric && !value))
			fail_msg("model %#x: %s is %g, not %g", cpu->model, name, value,
				 known->percent[node]);
	}
}

static void each_core_has_the_answers_of_linuxs_formulas(void **state)
{
	const struct {
		struct cpu_model cpu;
		enum core_type type;
		const struct known *known;
	} cases[] = {
		{ INTEL(0x55), CORE_TYPES, &skylake },
		{ INTEL(0x9e, .has_smt = true), CORE_TYPES, &skylake_smt },
		{ INTEL(0x6a, REGISTER), CORE_TYPES, &ice_lake },
		{ INTEL(0x8f, REGISTER), CORE_TYPES, &golden_cove },
		{ INTEL(0xad), CORE_TYPES, &golden_cove },
		{ INTEL(0x97, HYBRID, REGISTER), CORE_TYPE_CORE, &golden_cove },
		{ INTEL(0x97, HYBRID, REGISTER), CORE_TYPE_ATOM, &gracemont },
		{ INTEL(0xbe), CORE_TYPES, &gracemont },
		{ INTEL(0xaa, HYBRID), CORE_TYPE_ATOM, &crestmont },
		{ zen_4, CORE_TYPES, &zen_4_known },
		{ { .vendor = CPU_VENDOR_AMD, 0x1a, 0x02 }, CORE_TYPES, &zen_5_known },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_tree(&cases[i].cpu, TOPDOWN_COUNTED, cases[i].type, cases[i].known);
		assert_tree(&cases[i].cpu, TOPDOWN_SAMPLED, cases[i].type, cases[i].known);
	}
}

static void lunar_lake_has_what_its_events_tell(void **state)
{
	const struct cpu_model cpu = INTEL(0xbd, HYBRID, REGISTER);
	struct known whole = uncorrected(TOPDOWN_ALL), level_1 = uncorrected(TOPDOWN_LEVEL_1);

	(void)state;
	assert_tree(&cpu, TOPDOWN_COUNTED, CORE_TYPE_CORE, &whole);
	assert_tree(&cpu, TOPDOWN_SAMPLED, CORE_TYPE_CORE, &level_1);
	level_1.counts[0].code = 0x3c;
	level_1.counts[2].code = 0x73; /* in place of the register's bad speculation */
	assert_tree(&cpu, TOPDOWN_COUNTED, CORE_TYPE_ATOM, &level_1);
}

static void assert_events(const struct event_list *events, const char *wanted)
{
	char found[1024] = "";

	vec_for_each(event, events)
		snprintf(found + strlen(found), sizeof(found) - strlen(found), "%s%s@%u",
			 *found ? " " : "", event->name, event->group);
	assert_string_equal(found, wanted);
}

static void only_the_events_that_a_node_needs_are_added(void **state)
{
	const struct {
		struct cpu_model cpu;
		const char *text, *events;
	} cases[] = {
		{ INTEL(0x55), "retiring_percent:u", "cycles:u@1 UOPS_RETIRED.RETIRE_SLOTS:u@1" },
		{ INTEL(0x55), "topdown_l1",
		  "cycles@1 IDQ_UOPS_NOT_DELIVERED.CORE@1 UOPS_ISSUED.ANY@1 cycles@2 "
		  "INT_MISC.RECOVERY_CYCLES@2 UOPS_RETIRED.RETIRE_SLOTS@1" },
		{ INTEL(0x8f, REGISTER), "retiring_percent",
		  "slots@1 topdown-retiring@1 topdown-bad-spec@1 topdown-fe-bound@1 topdown-be-bound@1" },
		{ INTEL(0x97, HYBRID, .unchosen_types = CORE_TYPE_BIT(CORE_TYPE_CORE)),
		  "retiring_percent", "cpu_atom/cycles/@1 cpu_atom/TOPDOWN_RETIRING.ALL/@1" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP_EVENTS struct event_list events = { 0 };
		CLEANUP_METRICS struct metric_list metrics = { 0 };

		assert_null(metric_list_parse_for(&metrics, &events, cases[i].text, &cases[i].cpu));
		assert_events(&events, cases[i].events);
	}
}

static void the_verdict_is_the_largest_loss_that_matters(void **state)
{
	static const struct {
		double front, bad, back, retiring, memory, core;
		enum topdown_node bound;
		const char *words;
	} cases[] = {
		{ 10, 5, 75, 10, 60, 15, TOPDOWN_MEMORY, "bound by memory: 60% of the slots" },
		{ 10, 5, 75, 10, 30, 45, TOPDOWN_CORE, "bound by execution: 45%" },
		{ 10, 5, 75, 10, NAN, NAN, TOPDOWN_BACKEND, "the back end: 75%" },
		{ 10, 5, 75, 10, 1, NAN, TOPDOWN_BACKEND, "the back end: 75%" },
		{ 17, 4, 19, 60, 10, 9, TOPDOWN_FRONTEND, "the front end: 17%" },
		{ 20, 40, 30, 10, 20, 10, TOPDOWN_BAD_SPECULATION, "bad speculation: 40%" },
		{ 14, 10, 16, 60, 8, 8, TOPDOWN_RETIRING, "its instructions: 60%" },
		{ 2, 1, 22, 75, 20, 2, TOPDOWN_RETIRING, "its instructions: 75%" },
		{ 10, NAN, 75, 10, 60, 15, TOPDOWN_NODES, NULL },
		{ 0, 0, 100, 0, 0, 100, TOPDOWN_NODES, NULL },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		double percent[TOPDOWN_NODES];
		CLEANUP_FREE char *sentence = NULL;

		for (size_t node = 0; node < TOPDOWN_NODES; node++)
			percent[node] = NAN;
		percent[TOPDOWN_FRONTEND] = cases[i].front;
		percent[TOPDOWN_BAD_SPECULATION] = cases[i].bad;
		percent[TOPDOWN_BACKEND] = cases[i].back;
		percent[TOPDOWN_RETIRING] = cases[i].retiring;
		percent[TOPDOWN_MEMORY] = cases[i].memory;
		percent[TOPDOWN_CORE] = cases[i].core;
		sentence = topdown_sentence(percent);
		assert_int_equal(topdown_bound(percent), cases[i].bound);
		assert_true(cases[i].words ? sentence && strstr(sentence, cases[i].words) :
					     !sentence);
	}
}

static void the_overview_adds_only_what_needs_no_turns(void **state)
{
	const struct {
		struct cpu_model cpu;
		const char *more;
	} cases[] = {
		{ INTEL(0x17, .counters = 2), "" },
		{ INTEL(0x55, .counters = 4), " cache-misses@0" },
		{ INTEL(0x8f, .counters = 8), " cache-misses@0" },
		{ INTEL(0x8f, .counters = 8, REGISTER),
		  " cache-misses@0 slots@2 topdown-fe-bound@2 topdown-retiring@2 topdown-bad-spec@2 "
		  "topdown-be-bound@2 INT_MISC.UOP_DROPPING@2" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP_EVENTS struct event_list events = { 0 };
		CLEANUP_METRICS struct metric_list metrics = { 0 };
		CLEANUP_FREE char *wanted = xasprintf(
			"task-clock@0 instructions@1 cycles@1 branch-misses@1 branches@1%s",
			cases[i].more);

		assert_null(overview_choose(&events, &metrics, false, &cases[i].cpu));
		assert_events(&events, wanted);
	}
}

static void the_overview_suggests_a_preset_that_the_cpu_has(void **state)
{
	static const struct event clock = { .kind = EVENT_CLOCK };
	static const struct metric metrics[] = {
		{ .name = "ipc" },
		{ .name = "llc_mpki" },
		{ .name = "frontend_bound_percent" },
		{ .name = "bad_speculation_percent" },
		{ .name = "backend_bound_percent" },
		{ .name = "retiring_percent" },
	};
	static const struct {
		const struct cpu_model *cpu;
		double seconds, busy_cpus, values[ARRAY_SIZE(metrics)];
		enum preset_kind preset;
	} cases[] = {
		{ &cascade_lake, 1, 0.1, { 0.3, 20, NAN }, PRESET_THREADING },
		{ &cascade_lake, 0.001, 0.1, { 2, 0, NAN }, PRESET_HOTSPOTS },
		{ &cascade_lake, 1, 1, { 0.3, 20, NAN }, PRESET_MEMORY },
		{ &cascade_lake, 1, 1, { 0.3, 1, NAN }, PRESET_UARCH },
		{ &cascade_lake, 1, 8, { 2, 1, NAN }, PRESET_HPC },
		{ &cascade_lake, 1, 8, { NAN, NAN, NAN }, PRESET_HOTSPOTS },
		{ &haswell, 1, 1, { 0.3, 20, NAN }, PRESET_HOTSPOTS },
		{ &ice_lake_sp, 1, 1, { 2, 20, 10, 5, 60, 25 }, PRESET_MEMORY },
		{ &ice_lake_sp, 1, 1, { 2, 20, 60, 5, 10, 25 }, PRESET_UARCH },
		{ &ice_lake_sp, 1, 1, { 0.9, 0, 10, 5, 10, 75 }, PRESET_HOTSPOTS },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(tally_free) struct tally tally = { .of_processes = true };
		struct suggestion next;

		vec_push(&tally.figures,
			 (struct figure){ .event = &clock,
					  .per_second = cases[i].busy_cpus * NS_PER_S });
		for (size_t at = 0; at < ARRAY_SIZE(metrics); at++)
			vec_push(&tally.figures, (struct figure){ .metric = &metrics[at],
								  .value = cases[i].values[at] });
		next = overview_suggest(&tally, cases[i].seconds, cases[i].cpu);
		if (next.preset != cases[i].preset)
			fail_msg("case %zu gets %s: %s", i, preset_words[next.preset], next.reason);
		free(next.reason);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_core_has_the_answers_of_linuxs_formulas),
		cmocka_unit_test(lunar_lake_has_what_its_events_tell),
		cmocka_unit_test(only_the_events_that_a_node_needs_are_added),
		cmocka_unit_test(the_verdict_is_the_largest_loss_that_matters),
		cmocka_unit_test(the_overview_adds_only_what_needs_no_turns),
		cmocka_unit_test(the_overview_suggests_a_preset_that_the_cpu_has),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
