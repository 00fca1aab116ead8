// SPDX-License-Identifier: MIT
#include "collect/machine_watch.h"

#define LOOK_INTERVAL_NS (90 * NS_PER_MS)
/* A long absence is stored in pieces, so that a trace that is cut short has most of it. */
#define OFFLINE_PIECE_NS (5 * NS_PER_S)
/* A reading of the clocks that took longer was interrupted, perhaps by the suspend itself. */
#define DOUBT_MAX_NS NS_PER_MS
#define READINGS_MAX 8

/* CLOCK_BOOTTIME runs on during a suspend, and CLOCK_MONOTONIC does not. */
static void suspend_check(struct machine_watch *watch, struct trace_writer *writer)
{
	uint64_t before_ns, boot_ns, now_ns;
	int64_t slept_ns;
	int readings = 0;

	do {
		before_ns = clock_ns(CLOCK_MONOTONIC);
		boot_ns = clock_ns(CLOCK_BOOTTIME);
		now_ns = clock_ns(CLOCK_MONOTONIC);
	} while (now_ns - before_ns > DOUBT_MAX_NS && ++readings < READINGS_MAX);
	slept_ns = (int64_t)(boot_ns - now_ns - watch->asleep_ns);
	if (watch->stepped_ns && slept_ns > (int64_t)(watch->asleep_doubt_ns + DOUBT_MAX_NS))
		trace_write_gap(writer, &(struct trace_gap){ .cause = TRACE_GAP_SUSPENDED,
							     .cpu = TRACE_ALL_CPUS,
							     .start_ns = watch->stepped_ns,
							     .end_ns = now_ns,
							     .count = (uint64_t)slept_ns });
	watch->asleep_ns = boot_ns - now_ns;
	watch->asleep_doubt_ns = now_ns - before_ns;
	watch->stepped_ns = now_ns;
}

static void cpus_learn(struct machine_watch *watch, struct source *source,
		       const struct cpus *online)
{
	for (size_t i = 0; i < source->cpu_count; i++) {
		struct source_totals totals = { 0 };

		source->ops->totals(source, i, &totals);
		cpus_add(&watch->sampled, totals.cpu);
		cpus_add(&watch->known, totals.cpu);
	}
	cpus_for_each(cpu, online) cpus_add(&watch->known, cpu);
	watch->looked_ns = watch->stepped_ns;
}

static void newcomers_note(struct machine_watch *watch, const struct cpus *online,
			   struct trace_writer *writer)
{
	CLEANUP_CPUS struct cpus newcomers = { 0 };
	CLEANUP_FREE char *list = NULL;
	CLEANUP_FREE char *text = NULL;

	cpus_for_each(cpu, online)
	{
		if (!cpus_has(&watch->known, cpu))
			cpus_add(&newcomers, cpu);
		cpus_add(&watch->known, cpu);
	}
	if (!cpus_count(&newcomers))
		return;
	list = cpus_format(&newcomers);
	text = xasprintf("CPU %s came online during the recording, and was not sampled", list);
	trace_write_note(writer, &(struct trace_note){ .text = text });
}

static void absence_check(struct machine_watch *watch, uint32_t cpu, bool is_online, bool is_last,
			  struct trace_writer *writer)
{
	struct u64map_entry *since = is_online ? u64map_find(&watch->offline_since, cpu) :
						 u64map_insert(&watch->offline_since, cpu);

	if (!since)
		return;
	since->value = since->value ?: watch->looked_ns;
	if (!is_online && !is_last && watch->stepped_ns - since->value < OFFLINE_PIECE_NS)
		return;
	trace_write_gap(writer, &(struct trace_gap){ .cause = TRACE_GAP_OFFLINE,
						     .cpu = cpu,
						     .start_ns = since->value,
						     .end_ns = watch->stepped_ns });
	since->value = watch->stepped_ns;
	if (is_online)
		u64map_remove(&watch->offline_since, cpu);
}

void machine_watch_step(struct machine_watch *watch, struct source *source,
			struct trace_writer *writer, bool is_last)
{
	CLEANUP_CPUS struct cpus online = { 0 };

	suspend_check(watch, writer);
	if (!is_last && watch->stepped_ns - watch->looked_ns < LOOK_INTERVAL_NS)
		return;
	error_destroy(cpus_online(&online));
	if (!cpus_count(&online))
		return;
	if (!watch->looked_ns)
		cpus_learn(watch, source, &online);
	newcomers_note(watch, &online, writer);
	if (!source->reports_offline)
		cpus_for_each(cpu, &watch->sampled)
			absence_check(watch, cpu, cpus_has(&online, cpu), is_last, writer);
	watch->looked_ns = watch->stepped_ns;
}

void machine_watch_free(struct machine_watch *watch)
{
	cpus_free(&watch->sampled);
	cpus_free(&watch->known);
	u64map_free(&watch->offline_since);
}
