// SPDX-License-Identifier: MIT
/*
 * The kernel tries the PMU's registers once, at boot, and never asks whether a counter moves or
 * interrupts. So this thread counts its own user mode, which needs the fewest rights, on whichever
 * CPU it has: a move to another could wait for ever behind a real-time task.
 *
 * A sound PMU passes in its first round. A verdict against one takes both work and time, as in the
 * driver's trial, and only rounds that had a counter throughout are held against it. The thread
 * never rests, since perf drops an interrupt that comes while it is off its CPU.
 */
#include "collect/perf_trial.h"

#include <cpuid.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "collect/driver_setup.h"
#include "collect/perf_error.h"
#include "collect/perf_plan.h"
#include "collect/perf_ring.h"
#include "events/machine.h"

#define CPUID_INTEL_PMU 0xa
#define INTEL_PMU_VERSION 0xffU
#define CPUID_AMD_FEATURES 0x80000001
#define AMD_CORE_COUNTERS (1U << 23)

/* Long enough, and round enough, for every erratum. A round's work is several times this. */
#define PERIOD 16384
#define ROUND_LOOPS 32768
/* Where the registers read zero, perf takes each load of a counter for a leap of at least this. */
#define LEAP_MIN (1U << 30)

/* Of each attempt. */
#define ROUNDS_MIN 64
#define DURATION_MIN_NS (85 * NS_PER_MS)
#define DOUBTS_MAX 16

/* A hypervisor may filter any of them. Intel has fixed counters for all but the last. */
static const uint64_t attempt_events[] = { PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES,
					   PERF_COUNT_HW_BRANCH_INSTRUCTIONS };

enum outcome {
	OUTCOME_PASSED,
	OUTCOME_FAILED,
	OUTCOME_DOUBTFUL,
	OUTCOME_UNSUPPORTED,
};

struct attempt {
	uint64_t event;
	bool interrupts;
	uint32_t pmu; /* of the core type that the event is open for, or 0 */
	struct perf_ring ring; /* mapped only for interrupts */
};

/* The event stops first, so that an interrupt on its way still finds perf's handler listening. */
static void attempt_close(struct attempt *attempt)
{
	if (attempt->ring.fd >= 0)
		ioctl(attempt->ring.fd, PERF_EVENT_IOC_DISABLE, 0);
	perf_ring_close(&attempt->ring);
}

/* Has the event open for the type of core that the thread is on now. Returns 0 or an errno. */
static int attempt_open(struct attempt *attempt)
{
	uint32_t pmu = core_type_perf_pmu(core_type_of((uint32_t)sched_getcpu()));
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = attempt->event | (uint64_t)pmu << PERF_CONFIG_PMU_SHIFT,
		.sample_period = attempt->interrupts ? PERIOD : 0,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_kernel = 1,
	};
	int fd;

	if (attempt->ring.fd >= 0 && pmu == attempt->pmu)
		return 0;
	attempt_close(attempt);
	fd = perf_attr_open(&attr, 0, -1, -1, 0);
	if (fd < 0)
		return -fd;
	attempt->ring.fd = fd;
	attempt->pmu = pmu;
	return attempt->interrupts ? perf_ring_map(&attempt->ring, (size_t)getpagesize()) : 0;
}

/* Whether an interrupt wrote to the ring. That ends the work, long before the next overflow. */
static bool round_work(const struct attempt *attempt)
{
	static const __u64 no_head;
	const volatile __u64 *head =
		attempt->interrupts ? &attempt->ring.control->data_head : &no_head;

	for (unsigned int i = 0; i < ROUND_LOOPS; i++)
		if (*head)
			return true;
	return false;
}

static enum outcome round_run(const struct attempt *attempt)
{
	struct perf_reading before = { 0 }, after = { 0 };
	uint64_t count, running_ns;

	if (read(attempt->ring.fd, &before, sizeof(before)) <= 0)
		return OUTCOME_DOUBTFUL;
	if (round_work(attempt))
		return OUTCOME_PASSED;
	if (read(attempt->ring.fd, &after, sizeof(after)) <= 0)
		return OUTCOME_DOUBTFUL;
	count = after.count - before.count;
	running_ns = after.running_ns - before.running_ns;
	if (!attempt->interrupts && count && count < LEAP_MIN)
		return OUTCOME_PASSED;
	if (!running_ns || running_ns < after.enabled_ns - before.enabled_ns)
		return OUTCOME_DOUBTFUL;
	return OUTCOME_FAILED;
}

static enum outcome attempt_run(uint64_t event, bool interrupts)
{
	CLEANUP(attempt_close)
	struct attempt attempt = { .event = event, .interrupts = interrupts, .ring.fd = -1 };
	uint64_t end_ns = clock_ns(CLOCK_MONOTONIC) + DURATION_MIN_NS;
	unsigned int failures = 0, doubts = 0;

	while (failures < ROUNDS_MIN || clock_ns(CLOCK_MONOTONIC) < end_ns) {
		int refusal = attempt_open(&attempt);
		enum outcome outcome;

		if (refusal)
			return perf_is_unsupported(refusal) ? OUTCOME_UNSUPPORTED :
							      OUTCOME_DOUBTFUL;
		outcome = round_run(&attempt);
		if (outcome == OUTCOME_FAILED)
			failures++;
		else if (outcome == OUTCOME_PASSED || ++doubts == DOUBTS_MAX)
			return outcome;
	}
	return OUTCOME_FAILED;
}

/* It has failed only if every event that the PMU has did. */
static enum outcome attempts_run(bool interrupts)
{
	enum outcome verdict = OUTCOME_UNSUPPORTED;

	for (size_t i = 0; i < ARRAY_SIZE(attempt_events); i++) {
		enum outcome outcome = attempt_run(attempt_events[i], interrupts);

		if (outcome == OUTCOME_FAILED)
			verdict = outcome;
		else if (outcome != OUTCOME_UNSUPPORTED)
			return outcome;
	}
	return verdict;
}

static bool pmu_is_advertised(void)
{
	enum cpu_vendor vendor = cpu_model_detect().vendor;
	uint32_t eax = 0, ebx, ecx = 0, edx;

	if (vendor == CPU_VENDOR_INTEL)
		return __get_cpuid(CPUID_INTEL_PMU, &eax, &ebx, &ecx, &edx) &&
		       eax & INTEL_PMU_VERSION;
	return vendor == CPU_VENDOR_AMD &&
	       __get_cpuid(CPUID_AMD_FEATURES, &eax, &ebx, &ecx, &edx) && ecx & AMD_CORE_COUNTERS;
}

static const char *fault_find(bool needs_interrupts)
{
	bool is_listed = event_machine_perf_has_pmu();
	enum outcome outcome;

	if (!is_listed && !pmu_is_advertised())
		return NULL;
	outcome = attempts_run(needs_interrupts);
	/* Its registers faulted or kept no value at boot. Being unlisted may only mean no /sys. */
	if (outcome == OUTCOME_UNSUPPORTED && !is_listed)
		return PERF_PMU_UNUSABLE;
	if (outcome != OUTCOME_FAILED)
		return NULL;
	if (needs_interrupts && attempts_run(false) != OUTCOME_FAILED)
		return driver_pmu_fault(SEP_PMU_NEVER_INTERRUPTS);
	return driver_pmu_fault(SEP_PMU_NEVER_COUNTS);
}

const char *perf_trial_fault(struct perf_trial *trial)
{
	if (!trial->is_done)
		trial->fault = fault_find(trial->needs_interrupts);
	trial->is_done = true;
	return trial->fault;
}
