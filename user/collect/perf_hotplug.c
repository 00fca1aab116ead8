// SPDX-License-Identifier: MIT
#include "collect/perf_hotplug.h"

#define LOOK_INTERVAL_NS (90 * NS_PER_MS)
/* A look interrupts each CPU that has no new sample, and may take one part in this many. */
#define LOOK_SHARE 200
/* Its end is worked out from the last look, across two clocks that drift apart. */
#define LOOK_INTERVAL_MAX_NS (5 * NS_PER_S)
/* A long absence is reported in pieces, so that a trace that is cut short has most of it. */
#define GAP_PIECE_NS (5 * NS_PER_S)

static uint64_t witness_read(const struct perf_cpu_state *state, const struct perf_session *session)
{
	struct perf_reading reading = { 0 };

	if (read(session->counters.items[state->witness].fd, &reading, sizeof(reading)) <= 0)
		return state->enabled_ns;
	return reading.enabled_ns;
}

/* Looks among the counters from first on. */
static void witness_find(struct perf_cpu_state *state, const struct perf_session *session,
			 size_t first)
{
	for (size_t i = first; !state->is_alive && i < session->counters.count; i++) {
		const struct perf_counter *counter = &session->counters.items[i];

		state->witness = i;
		state->is_alive = counter->tid < 0 && counter->cpu == state->cpu && !counter->ring;
	}
	state->alive_ns = clock_ns(CLOCK_MONOTONIC);
	state->enabled_ns = state->is_alive ? witness_read(state, session) : 0;
}

void perf_hotplug_start(struct perf_hotplug *hotplug, struct perf_session *session)
{
	if (session->follows_tasks && !session->plan.herald.size)
		return;
	vec_for_each(tasks, &session->task_rings) {
		struct perf_cpu_state state = { .cpu = tasks->cpu };

		if (!session->follows_tasks)
			state.samples = perf_session_samples(session, state.cpu);
		witness_find(&state, session, 0);
		state.unsampled_ns = state.untracked_ns = state.alive_ns;
		hotplug->dead_count += !state.is_alive;
		vec_push(&hotplug->cpus, state);
	}
}

static void cpu_look(struct perf_hotplug *hotplug, struct perf_cpu_state *state,
		     struct perf_session *session)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), enabled_ns = witness_read(state, session);
	uint64_t lived_ns = enabled_ns - state->enabled_ns;

	/* perf's clock is not ours, so a shortfall is only a reason to look again. */
	if (state->alive_ns + lived_ns >= now_ns || witness_read(state, session) != enabled_ns) {
		state->alive_ns = now_ns;
		state->enabled_ns = enabled_ns;
		return;
	}
	perf_session_detach_cpu(session, state->cpu);
	state->is_alive = false;
	state->unsampled_ns = state->untracked_ns = state->alive_ns + lived_ns;
	hotplug->dead_count++;
}

static void cpus_look(struct perf_hotplug *hotplug, struct perf_session *session, bool at_all)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	vec_for_each(state, &hotplug->cpus) {
		const struct perf_sample_ring *samples = state->samples;
		bool has_samples =
			samples && __atomic_load_n(&samples->ring.control->data_head,
						   __ATOMIC_RELAXED) != samples->ring.head;

		if (state->is_alive &&
		    (at_all || !has_samples || now_ns - state->alive_ns > LOOK_INTERVAL_MAX_NS))
			cpu_look(hotplug, state, session);
	}
	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
	hotplug->next_look_ns = clock_ns(CLOCK_MONOTONIC) +
				MIN(MAX(cpu_ns * LOOK_SHARE, LOOK_INTERVAL_NS), NS_PER_S);
}

static void gap_report(struct perf_cpu_state *state, uint64_t now_ns, struct source_sink *sink)
{
	if (state->samples && now_ns > state->unsampled_ns)
		sink->gap(sink, &(struct source_gap){ SOURCE_GAP_OFFLINE, state->cpu,
						      state->unsampled_ns, now_ns, 0 });
	state->unsampled_ns = now_ns;
}

/* After a failure the CPU stays unsampled, which its gaps say, until a later try. */
static void cpu_revive(struct perf_hotplug *hotplug, struct perf_cpu_state *state,
		       struct perf_session *session, struct source_sink *sink)
{
	struct task_event loss = { .kind = TASK_LOST,
				   .time_ns = state->untracked_ns,
				   .lost = { .cpu = state->cpu, .was_offline = true } };
	size_t first = session->counters.count;

	if (!session->stopped) {
		error_destroy(perf_session_attach_cpu(session, state->cpu));
		witness_find(state, session, first);
	}
	loss.end_ns = state->untracked_ns = clock_ns(CLOCK_MONOTONIC);
	/* Where tasks are followed, their own records went on; those of kernel code did not. */
	if (session->follows_tasks)
		loss.kind = TASK_KERNEL_MODULE;
	sink->task(sink, &loss);
	if (state->is_alive) {
		hotplug->dead_count--;
		gap_report(state, loss.end_ns, sink);
	} else {
		hotplug->next_try_ns = loss.end_ns + LOOK_INTERVAL_NS;
	}
}

bool perf_hotplug_step(struct perf_hotplug *hotplug, struct perf_session *session,
		       struct source_sink *sink)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	CLEANUP_CPUS struct cpus online = { 0 };
	bool has_lost = false;

	if (hotplug->cpus.count && !session->stopped && now_ns >= hotplug->next_look_ns)
		cpus_look(hotplug, session, false);
	if (!hotplug->dead_count || (!session->stopped && now_ns < hotplug->next_try_ns))
		return false;
	error_destroy(cpus_online(&online));
	vec_for_each(state, &hotplug->cpus) {
		if (state->is_alive)
			continue;
		has_lost |= cpus_has(&online, state->cpu);
		if (cpus_has(&online, state->cpu))
			cpu_revive(hotplug, state, session, sink);
		else if (cpus_count(&online))
			state->untracked_ns = MAX(state->untracked_ns, now_ns);
		if (!state->is_alive &&
		    (session->stopped || now_ns > state->unsampled_ns + GAP_PIECE_NS))
			gap_report(state, now_ns, sink);
	}
	if (session->stopped)
		hotplug->dead_count = 0;
	return has_lost;
}

void perf_hotplug_stop(struct perf_hotplug *hotplug, struct perf_session *session)
{
	if (!session->stopped)
		cpus_look(hotplug, session, true);
}
