// SPDX-License-Identifier: MIT
#include "count/overview.h"

#include <math.h>
#include <string.h>

#include "count/verdicts.h"
#include "util/text.h"

/* For cycles, two events of branches and the misses; AMD's instructions take one more. */
#define INTEL_COUNTERS_NEEDED 4
#define AMD_COUNTERS_NEEDED 6

/* A shorter run is mostly the start of the process. */
#define WAITING_SECONDS_MIN 0.05
#define WAITING_CPUS_MAX 0.5
#define PARALLEL_CPUS_MIN 2
/* So many misses cost some hundreds of cycles, which is what 1,000 instructions take. */
#define LLC_MPKI_HIGH 3
#define L2_MPKI_HIGH 15
#define BRANCH_MPKI_HIGH 15
#define IPC_LOW 1

/* What is not known is NAN, or TOPDOWN_NODES. */
struct symptoms {
	double busy_cpus, ipc, branch_mpki, llc_mpki, l2_mpki;
	enum topdown_node bound;
	double bound_percent;
};

/* The misses stay out of the group, which then fits wherever it would without them. */
static struct error *misses_add(struct event_list *events, struct metric_list *metrics,
				const struct cpu_model *cpu)
{
	bool is_amd = cpu->vendor == CPU_VENDOR_AMD;
	size_t first = events->count;
	struct error *error;

	if (cpu->counters < (is_amd ? AMD_COUNTERS_NEEDED : INTEL_COUNTERS_NEEDED))
		return NULL;
	error = metric_list_parse_for(metrics, events, is_amd ? "l2_mpki" : "llc_mpki", cpu);
	for (size_t i = first; i < events->count; i++)
		events->items[i].group = 0;
	return error;
}

struct error *overview_choose(struct event_list *events, struct metric_list *metrics,
			      bool system_wide, const struct cpu_model *cpu)
{
	static const struct topdown_request level_1 = { TOPDOWN_IF_FREE, TOPDOWN_LEVEL_1, NULL };
	struct error *error =
		event_list_parse_for(events, system_wide ? "cpu-clock" : "task-clock", cpu);

	error = error ?: metric_list_parse_for(metrics, events, "ipc,branch", cpu);
	error = error ?: misses_add(events, metrics, cpu);
	error = error ?: topdown_add(metrics, events, &level_1, cpu);
	vec_for_each(event, events)
		event->optional = event->kind == EVENT_HARDWARE;
	return error;
}

static double metric_value(const struct tally *tally, const char *name)
{
	vec_for_each(figure, &tally->figures)
		if (figure->metric && !strcmp(figure->metric->name, name))
			return figure->value;
	return NAN;
}

static struct symptoms symptoms_read(const struct tally *tally)
{
	struct verdicts verdicts = verdicts_gather(tally);
	struct symptoms symptoms = {
		.busy_cpus = NAN,
		.ipc = metric_value(tally, "ipc"),
		.branch_mpki = metric_value(tally, "branch_mpki"),
		.llc_mpki = metric_value(tally, "llc_mpki"),
		.l2_mpki = metric_value(tally, "l2_mpki"),
		.bound = TOPDOWN_NODES,
	};
	double clock_ns = NAN;

	vec_for_each(figure, &tally->figures) {
		if (!figure->event || figure->event->kind != EVENT_CLOCK || !tally->of_processes)
			continue;
		symptoms.busy_cpus = figure->per_second / NS_PER_S;
		clock_ns = figure->value;
	}
	/* On a hybrid CPU the tree is of the big cores, which may have done little of the work. */
	vec_for_each(tree, &verdicts) {
		if (tree->core_type < CORE_TYPES && tree->covered_ns < clock_ns / 2)
			continue;
		symptoms.bound = tree->bound;
		symptoms.bound_percent = tree->percent[tree->bound];
	}
	vec_free(&verdicts);
	return symptoms;
}

static bool preset_is_here(enum preset_kind kind, const struct symptoms *symptoms,
			   const struct cpu_model *cpu)
{
	struct preset_request request = { .cpu = *cpu, .has_pmu = isfinite(symptoms->ipc) };
	CLEANUP(event_list_free) struct event_list events = { 0 };
	CLEANUP(metric_list_free) struct metric_list metrics = { 0 };
	struct error *error = preset_add(kind, &request, &events, &metrics);
	bool is_here = !error;

	error_destroy(error);
	return is_here;
}

/* Each of these gives the reason for its preset, or NULL. */

static char *waiting_explain(const struct symptoms *symptoms, double seconds)
{
	if (seconds < WAITING_SECONDS_MIN || !(symptoms->busy_cpus < WAITING_CPUS_MAX))
		return NULL;
	return xasprintf("It ran for only %s of the time.",
			 text_percent(100 * symptoms->busy_cpus).text);
}

static char *misses_explain(const struct symptoms *symptoms)
{
	if (symptoms->bound < TOPDOWN_NODES && symptoms->bound != TOPDOWN_BACKEND)
		return NULL;
	if (symptoms->llc_mpki >= LLC_MPKI_HIGH)
		return xasprintf("It misses the last cache %s times in 1,000 instructions.",
				 text_real(symptoms->llc_mpki).text);
	if (symptoms->l2_mpki >= L2_MPKI_HIGH)
		return xasprintf("It misses L2 %s times in 1,000 instructions.",
				 text_real(symptoms->l2_mpki).text);
	return NULL;
}

static char *stalls_explain(const struct symptoms *symptoms)
{
	if (symptoms->bound == TOPDOWN_RETIRING)
		return NULL;
	if (symptoms->bound < TOPDOWN_NODES)
		return xasprintf("The core loses %s of its slots to one cause.",
				 text_percent(symptoms->bound_percent).text);
	if (symptoms->branch_mpki >= BRANCH_MPKI_HIGH)
		return xasprintf("It mispredicts %s branches in 1,000 instructions.",
				 text_real(symptoms->branch_mpki).text);
	if (symptoms->ipc < IPC_LOW)
		return xasprintf("It retires only %s instructions a cycle.",
				 text_real(symptoms->ipc).text);
	return NULL;
}

static char *parallel_explain(const struct symptoms *symptoms)
{
	if (!(symptoms->busy_cpus >= PARALLEL_CPUS_MIN))
		return NULL;
	return xasprintf("It keeps %s CPUs busy.", text_real(symptoms->busy_cpus).text);
}

struct suggestion overview_suggest(const struct tally *tally, double seconds,
				   const struct cpu_model *cpu)
{
	struct symptoms symptoms = symptoms_read(tally);
	struct suggestion candidates[] = {
		{ PRESET_THREADING, waiting_explain(&symptoms, seconds) },
		{ PRESET_MEMORY, misses_explain(&symptoms) },
		{ PRESET_UARCH, stalls_explain(&symptoms) },
		{ PRESET_HPC, parallel_explain(&symptoms) },
	};
	struct suggestion chosen = { .preset = PRESET_HOTSPOTS };

	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		if (!chosen.reason && candidates[i].reason &&
		    preset_is_here(candidates[i].preset, &symptoms, cpu))
			chosen = candidates[i];
		else
			free(candidates[i].reason);
	}
	chosen.reason =
		chosen.reason ?:
				xstrdup("The counts call for no other preset that this machine has.");
	return chosen;
}
