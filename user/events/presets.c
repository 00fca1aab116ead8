// SPDX-License-Identifier: MIT
#include "events/presets.h"

#include "events/design.h"
#include "events/encode.h"
#include "events/machine.h"
#include "events/topdown.h"

const char *const preset_words[PRESETS + 1] = { "hotspots",  "uarch", "memory",
						"threading", "hpc",   NULL };

const struct preset presets[PRESETS] = {
	[PRESET_HOTSPOTS] = { "where the time goes, and through which calls", .stacks = true },
	[PRESET_UARCH] = { "what bounds each function in the core", .is_topdown = true },
	[PRESET_MEMORY] = { "which data is slow to load, and which lines are fought over",
			    .bandwidth = true, .is_memory = true },
	[PRESET_THREADING] = { "where the threads wait, and for how long", .stacks = true,
			       .switches = true },
	[PRESET_HPC] = { "each function's use of vectors and caches, and the traffic to memory",
			 .bandwidth = true },
};

struct preset_request preset_request_detect(void)
{
	return (struct preset_request){
		.cpu = cpu_model_detect(),
		.has_pmu = event_machine_perf_has_pmu() || event_machine_detect().driver_has_pmu,
	};
}

static struct error *event_add(const struct preset_request *request, const char *text,
			       struct event_list *events)
{
	struct event event;
	struct error *error = event_parse(text, request->modes ?: "", &request->cpu, &event);

	if (!error)
		vec_push(events, event);
	return error;
}

static struct error *pmu_check(const struct preset_request *request, const char *purpose)
{
	if (request->has_pmu)
		return NULL;
	return error_remedy(
		error_create("this machine has no PMU, which %s needs", purpose),
		"Use --preset hotspots or threading, or give the virtual machine a PMU.");
}

struct error *preset_add_topdown(const struct preset_request *request, struct event_list *events,
				 struct metric_list *metrics)
{
	struct topdown_request whole = { TOPDOWN_SAMPLED, TOPDOWN_ALL, request->modes };

	return pmu_check(request, "top-down analysis") ?:
		       topdown_add(metrics, events, &whole, &request->cpu);
}

struct error *preset_add_memory(const struct preset_request *request, struct event_list *events)
{
	bool is_amd = request->cpu.vendor == CPU_VENDOR_AMD;
	struct error *error =
		pmu_check(request, is_amd ? "memory sampling (IBS)" : "memory sampling (PEBS)");
	CLEANUP_FREE char *loads = request->latency_cycles ? xasprintf("mem-loads/ldlat=%u/",
								       request->latency_cycles) :
							     xstrdup("mem-loads");

	if (error)
		return error;
	if (is_amd && request->latency_cycles)
		return error_remedy(error_create("AMD's IBS cannot choose loads by their latency"),
				    "Leave the threshold out: the report weighs loads by latency.");
	if (is_amd)
		return event_add(request, "mem-accesses", events);
	if (!core_design_is(&request->cpu, DESIGNS_BIG | DESIGNS_SMALL))
		return error_remedy(
			error_create(
				"this CPU (family %#x, model %#x) has no known memory sampling, which needs the PEBS of Skylake, Gracemont or a later Intel core, or AMD's IBS",
				request->cpu.family, request->cpu.model),
			"'sep record -e cache-misses' shows the code that misses, without its data.");
	return event_add(request, loads, events) ?: event_add(request, "mem-stores", events);
}

/* Cycles come first, so that a report is in their order. */
static struct error *cycles_add(const struct preset_request *request, const char *metric_names,
				struct event_list *events, struct metric_list *metrics)
{
	struct error *error = event_add(request, "cycles", events);

	if (error || !metric_names)
		return error;
	return metric_list_parse_in(metrics, events, metric_names, request->modes, &request->cpu);
}

static struct error *hpc_add(const struct preset_request *request, struct event_list *events,
			     struct metric_list *metrics)
{
	CLEANUP(event_list_free) struct event_list trial = { 0 };
	CLEANUP_FREE char *names = NULL;
	bool has_vectors;

	error_destroy(event_add(request, "fp-vector", &trial));
	has_vectors = trial.count && (!trial.items->core_types ||
				      trial.items->core_types & ~request->cpu.unchosen_types);
	names = xasprintf("ipc,%s%s",
			  request->cpu.vendor == CPU_VENDOR_AMD ? "l2_mpki" : "llc_mpki",
			  has_vectors ? ",vector" : "");
	return pmu_check(request, "the preset hpc") ?: cycles_add(request, names, events, metrics);
}

struct error *preset_add(enum preset_kind kind, const struct preset_request *request,
			 struct event_list *events, struct metric_list *metrics)
{
	switch (kind) {
	case PRESET_HOTSPOTS:
		return cycles_add(request, request->has_pmu ? "ipc" : NULL, events, metrics);
	case PRESET_UARCH:
		return preset_add_topdown(request, events, metrics);
	case PRESET_MEMORY:
		return preset_add_memory(request, events);
	case PRESET_HPC:
		return hpc_add(request, events, metrics);
	default:
		return cycles_add(request, NULL, events, metrics);
	}
}
