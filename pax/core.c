// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes the core PMU from the kernel's perf, and gives it back.
 *
 * perf reserves every event selector while it has any hardware event, the NMI watchdog's
 * included, and fails with EBUSY if it cannot. The counters' own reservations are no use: with
 * full-width writes perf names addresses that the allocator ignores.
 *
 * That holds on a hybrid CPU too. Its core types' PMUs share one reservation, of the selectors
 * that any of them has, so while one selector is ours perf gets no counter of either type.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/bitfield.h>
#include <linux/module.h>
#include <asm/nmi.h>
#include <asm/perf_event.h>

#include "../driver/compat/cpu.h"
#include "internal.h"

#define INTEL_LEAF_PMU 0xa
#define INTEL_PMU_VERSION GENMASK(7, 0)
#define INTEL_PMU_COUNTERS GENMASK(15, 8)

/* From this version on, perf's event selectors lie outside the allocator too. */
#define INTEL_FIRST_SHARED_VERSION 6

/* A hybrid CPU's big cores have this many counters, though CPUID tells of the small ones'. */
#define INTEL_HYBRID_COUNTERS 8

struct selectors {
	u32 first_msr;
	u32 stride;
	u32 count;
};

/* Kept from the claim, since the release may run on a CPU whose CPUID differs. */
static struct selectors selectors;
static bool watchdog_was_on;
static bool watchdog_is_paused;

static u32 intel_pmu_leaf(void)
{
	return boot_cpu_data.cpuid_level >= INTEL_LEAF_PMU ? cpuid_eax(INTEL_LEAF_PMU) : 0;
}

bool pax_core_is_exclusive(void)
{
	return FIELD_GET(INTEL_PMU_VERSION, intel_pmu_leaf()) < INTEL_FIRST_SHARED_VERSION;
}
EXPORT_SYMBOL_GPL(pax_core_is_exclusive);

static struct selectors selectors_find(void)
{
	u8 vendor = boot_cpu_data.x86_vendor;

	if (boot_cpu_has(X86_FEATURE_PERFCTR_CORE))
		return (struct selectors){ MSR_F15H_PERF_CTL, 2, AMD64_NUM_COUNTERS_CORE };
	if (vendor == X86_VENDOR_AMD || vendor == X86_VENDOR_HYGON)
		return (struct selectors){ MSR_K7_EVNTSEL0, 1, AMD64_NUM_COUNTERS };
	if (boot_cpu_has(X86_FEATURE_HYBRID_CPU))
		return (struct selectors){ MSR_ARCH_PERFMON_EVENTSEL0, 1, INTEL_HYBRID_COUNTERS };
	return (struct selectors){ MSR_ARCH_PERFMON_EVENTSEL0, 1,
				   FIELD_GET(INTEL_PMU_COUNTERS, intel_pmu_leaf()) };
}

static void selectors_release(u32 count)
{
	while (count--)
		release_evntsel_nmi(selectors.first_msr + count * selectors.stride);
}

static bool selectors_reserve(void)
{
	u32 i;

	for (i = 0; i < selectors.count; i++) {
		if (!reserve_evntsel_nmi(selectors.first_msr + i * selectors.stride)) {
			selectors_release(i);
			return false;
		}
	}
	return true;
}

/*
 * Only once the selectors are free. A watchdog that is switched on while they are reserved reads
 * as on and stays dead, so if someone did that during the lease, switch it off and on again.
 */
static void watchdog_restore(void)
{
	bool was_off = watchdog_is_paused || !watchdog_was_on;
	bool is_dead = was_off && pax_watchdog_get() > 0;
	int err = is_dead ? pax_watchdog_set(false) : 0;

	if (!err && (is_dead || watchdog_is_paused))
		err = pax_watchdog_set(true);
	if (err)
		pr_err("cannot restart the NMI watchdog (%d): set kernel.nmi_watchdog to 0, then 1\n",
		       err);
}

int pax_core_claim(bool *watchdog_paused)
{
	if (!pax_core_is_exclusive())
		return -EOPNOTSUPP;

	selectors = selectors_find();
	watchdog_was_on = pax_watchdog_get() > 0;
	watchdog_is_paused = false;
	if (!selectors_reserve()) {
		if (!watchdog_was_on || pax_watchdog_set(false))
			return -EBUSY;
		watchdog_is_paused = true;
		if (!selectors_reserve()) {
			watchdog_restore();
			return -EBUSY;
		}
	}
	*watchdog_paused = watchdog_is_paused;
	return 0;
}

void pax_core_unclaim(void)
{
	selectors_release(selectors.count);
	watchdog_restore();
}
