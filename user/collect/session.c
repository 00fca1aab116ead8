// SPDX-License-Identifier: MIT
#include "collect/session.h"

#include <cpuid.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "collect/workload.h"
#include "events/formula.h"
#include "util/parse.h"

#define CPUID_BRAND 0x80000002U
#define CPUID_BRAND_LEAVES 3
/* The kernel gives the machine's own pid namespace this inode on every boot. */
#define INITIAL_PID_NAMESPACE 0xeffffffcU

static const enum trace_stacks stack_kinds[] = {
	[SOURCE_STACKS_NONE] = TRACE_STACKS_NONE,
	[SOURCE_STACKS_FRAME_POINTER] = TRACE_STACKS_FRAME_POINTER,
	[SOURCE_STACKS_COPY] = TRACE_STACKS_DWARF,
	[SOURCE_STACKS_CALLS] = TRACE_STACKS_LBR,
};

static char *cpu_brand(void)
{
	unsigned int words[CPUID_BRAND_LEAVES + 1][4] = { 0 };
	const char *text = (const char *)words;
	size_t length;

	for (unsigned int i = 0; i < CPUID_BRAND_LEAVES; i++)
		__get_cpuid(CPUID_BRAND + i, &words[i][0], &words[i][1], &words[i][2],
			    &words[i][3]);
	text += strspn(text, " ");
	for (length = strlen(text); length && text[length - 1] == ' '; length--)
		;
	return xasprintf("%.*s", (int)length, text);
}

static char *sampled_cpus(struct source *source)
{
	CLEANUP_CPUS struct cpus cpus = { 0 };

	for (size_t i = 0; i < source->cpu_count; i++) {
		struct source_totals totals = { 0 };

		source->ops->totals(source, i, &totals);
		cpus_add(&cpus, totals.cpu);
	}
	return cpus_format(&cpus);
}

static char *pmu_name(const struct backend *backend)
{
	if (backend->is_driver)
		return xstrdup(backend->info.pmu_name);
	return read_first_line("/sys/bus/event_source/devices/cpu/caps/pmu_name") ?:
		       read_first_line("/sys/bus/event_source/devices/cpu_core/caps/pmu_name");
}

/* Texts that must last until the session is written. */
struct texts {
	char **items;
	size_t count, capacity;
};

static const char *text_keep(struct texts *texts, char *text)
{
	vec_push(texts, text);
	return text;
}

static void texts_free(struct texts *texts)
{
	vec_for_each(text, texts)
		free(*text);
	vec_free(texts);
}

static uint32_t core_types_describe(struct trace_core_type *described, struct texts *texts)
{
	uint32_t count = 0;

	for (enum core_type type = 0; type < CORE_TYPES; type++)
		if (core_types_detect() & CORE_TYPE_BIT(type))
			described[count++] = (struct trace_core_type){
				.name = core_type_name(type),
				.cpus = text_keep(texts, cpus_format(core_type_cpus(type))),
			};
	return count;
}

static struct trace_event event_describe(const struct event *event, bool has_branches,
					 struct texts *texts)
{
	return (struct trace_event){
		.name = event->name,
		.period = event->period,
		.frequency_hz = event->period ? 0 : event->frequency_hz,
		.flags = (event->user ? TRACE_EVENT_USER : 0) |
			 (event->kernel ? TRACE_EVENT_KERNEL : 0) |
			 (event->kind == EVENT_CLOCK ? TRACE_EVENT_NANOSECONDS : 0) |
			 (event->precise ? TRACE_EVENT_PRECISE : 0) |
			 (event->access ? TRACE_EVENT_ACCESSES : 0) |
			 (has_branches ? TRACE_EVENT_BRANCHES : 0),
		.core_types = text_keep(texts, event_coverage(event)),
		.min_latency = event->access == EVENT_LOADS ? (uint32_t)event->extra : 0,
	};
}

static struct trace_metric metric_describe(const struct metric *metric)
{
	return (struct trace_metric){
		.name = metric->name,
		.title = metric->title,
		.unit = metric->unit,
		.formula = metric->formula->text,
		.inputs = metric->inputs.items,
		.nr_inputs = (uint32_t)metric->inputs.count,
	};
}

void session_write(const struct recording_plan *plan, const struct backend *backend,
		   uint64_t start_ns, struct trace_writer *writer)
{
	CLEANUP_FREE char *command = plan->command ? workload_quote(plan->command) : NULL;
	CLEANUP_FREE char *pids = targets_format(&plan->targets);
	CLEANUP_FREE char *cpus = sampled_cpus(backend->source);
	CLEANUP_FREE char *brand = cpu_brand();
	CLEANUP_FREE char *pmu = pmu_name(backend);
	CLEANUP(texts_free) struct texts texts = { 0 };
	struct trace_core_type core_types[CORE_TYPES];
	struct trace_event events[EVENTS_MAX];
	struct trace_metric metrics[TRACE_MAX_METRICS];
	struct utsname system = { 0 };
	struct trace_session session = {
		.backend = backend->is_driver ? TRACE_BACKEND_DRIVER : TRACE_BACKEND_PERF,
		.source = backend->source->is_timer ? TRACE_SOURCE_TIMER : TRACE_SOURCE_PMU,
		.start_ns = start_ns,
		.start_unix_ns = clock_ns(CLOCK_REALTIME) - (clock_ns(CLOCK_MONOTONIC) - start_ns),
		.system_wide = plan->system_wide,
		.command = command,
		.pids = pids,
		.cpus = cpus,
		.host = system.nodename,
		.kernel = system.release,
		.cpu_model = brand,
		.pmu = pmu,
		.sep_version = SEP_VERSION,
		.driver_version = backend->info.driver_version,
		.stacks = stack_kinds[plan->stacks],
		.cgroup = plan->cgroup,
		.events = events,
		.nr_events = (uint32_t)plan->events.count,
		.core_types = core_types,
		.nr_core_types = core_types_describe(core_types, &texts),
		.preset = plan->preset,
		.metrics = metrics,
		.nr_metrics = (uint32_t)MIN(plan->metrics.count, TRACE_MAX_METRICS),
	};

	uname(&system);
	if (backend->source->has_switches)
		session.waits =
			backend->source->has_wake_ups ? TRACE_WAITS_WAKE_UPS : TRACE_WAITS_SWITCHES;
	for (size_t i = 0; i < plan->events.count; i++)
		events[i] = event_describe(&plan->events.items[i], plan->branches, &texts);
	for (size_t i = 0; i < session.nr_metrics; i++)
		metrics[i] = metric_describe(&plan->metrics.items[i]);
	trace_write_session(writer, &session);
}

struct error *session_check_clock(void)
{
	CLEANUP_FREE char *line = read_first_line("/proc/self/timens_offsets");
	const char *offset = line ? line + strcspn(line, " ") : "";

	/* The first line is "monotonic SECONDS NANOSECONDS". */
	if (!offset[strspn(offset, " 0")])
		return NULL;
	return error_remedy(
		error_create("cannot record in a time namespace that shifts the monotonic clock"),
		"Run sep outside it; the programs that it samples may stay inside.");
}

bool session_is_in_pid_namespace(void)
{
	struct stat namespace;

	return !stat("/proc/self/ns/pid", &namespace) && namespace.st_ino != INITIAL_PID_NAMESPACE;
}

const char *session_idle_name(const struct backend *backend)
{
	/* perf also gives pid 0 to every task outside the caller's namespace. */
	if (!backend->is_driver && session_is_in_pid_namespace())
		return "[idle or host]";
	return "swapper";
}
