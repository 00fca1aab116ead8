// SPDX-License-Identifier: GPL-2.0-only
/*
 * AMD's instruction-based sampling of ops. After so many cycles or ops the CPU tags one, follows it
 * until it retires, fills some registers, and interrupts through an entry that the kernel has set
 * up.
 *
 * No lease keeps perf from it. So the control register is read before each write, and one that
 * holds what was not written here is left alone until it is disabled again.
 */
#include <linux/bitfield.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "machine.h"
#include "station.h"

#define CODE_CYCLES 0x076
#define CODE_OPS 0x0c1

#define FAMILY_ZEN 0x17
#define FAMILY_ZEN_3 0x19

#define CAPS_NEEDED                                                                 \
	(IBS_CAPS_OPSAM | IBS_CAPS_RDWROPCNT | IBS_CAPS_OPCNT | IBS_CAPS_OPCNTEXT | \
	 IBS_CAPS_RIPINVALIDCHK)
#define CAPS_FINE_SOURCES BIT(11)

/* A period is a multiple of 16. Bits 4 to 19 of it go at the bottom, and the others stay put. */
#define PERIOD_GRAIN 16
#define PERIOD_LEAST 144
#define PERIOD_LIMIT BIT_ULL(27)
#define CONTROL_PERIOD_LOW GENMASK_ULL(15, 0)
#define CONTROL_PERIOD_HIGH GENMASK_ULL(26, 20)
#define CONTROL_ENABLE BIT_ULL(17)
#define CONTROL_VALID BIT_ULL(18)
#define CONTROL_COUNT_OPS BIT_ULL(19)
#define CONTROL_COUNT GENMASK_ULL(58, 32)

#define DATA_IP_INVALID BIT_ULL(38)

#define DATA2_SOURCE_LOW GENMASK_ULL(2, 0)
#define DATA2_REMOTE BIT_ULL(4)
#define DATA2_NOT_MODIFIED BIT_ULL(5)
#define DATA2_SOURCE_HIGH GENMASK_ULL(7, 6)

#define DATA3_LOAD BIT_ULL(0)
#define DATA3_STORE BIT_ULL(1)
#define DATA3_TLB_MISSES GENMASK_ULL(3, 2)
#define DATA3_L1_MISS BIT_ULL(7)
#define DATA3_UNCACHED BIT_ULL(14)
#define DATA3_LOCKED BIT_ULL(15)
#define DATA3_MISS_UNDER_WAY BIT_ULL(16)
#define DATA3_ADDRESS_VALID BIT_ULL(17)
#define DATA3_L2_MISS BIT_ULL(20)
#define DATA3_PREFETCH BIT_ULL(21)
#define DATA3_LATENCY GENMASK_ULL(47, 32)

#define SOURCE_KINDS 32

struct source {
	u8 level;
	bool remote;
	bool tells_state; /* of the line, in the cache that had it */
};

static const struct source coarse_sources[SOURCE_KINDS] = {
	[2] = { SEP_LEVEL_L3, .tells_state = true },
	[3] = { SEP_LEVEL_DRAM },
	[4] = { SEP_LEVEL_OTHER_CACHE, .remote = true },
	[7] = { SEP_LEVEL_IO },
};

static const struct source fine_sources[SOURCE_KINDS] = {
	[1] = { SEP_LEVEL_L3, .tells_state = true },
	[2] = { SEP_LEVEL_OTHER_CACHE, .tells_state = true },
	[3] = { SEP_LEVEL_DRAM },
	[5] = { SEP_LEVEL_OTHER_CACHE, .remote = true, .tells_state = true },
	[6] = { SEP_LEVEL_FAR_MEMORY },
	[7] = { SEP_LEVEL_IO },
	[8] = { SEP_LEVEL_FAR_MEMORY },
};

struct ibs {
	struct sep_pace *pace; /* NULL unless the hardware is ours */
	u64 mode; /* CONTROL_COUNT_OPS, or 0 */
	u64 written; /* 0 from a collection until the resume */
	u64 period; /* in that */
	u64 ours_ns; /* when it was last seen to be ours */
	bool was_lost;
	u64 saved;
};

static bool has_fine_sources __ro_after_init;
static bool tells_state __ro_after_init;
static bool has_erratum_1293 __ro_after_init;

static void *ibs_create(const struct sep_plan *plan, unsigned int cpu)
{
	return kzalloc_node(sizeof(struct ibs), GFP_KERNEL_ACCOUNT, cpu_to_node(cpu));
}

static void ibs_destroy(void *state)
{
	kfree(state);
}

static bool ibs_is_free(void)
{
	u64 control;

	return !rdmsrq_safe(MSR_AMD64_IBSOPCTL, &control) && !(control & CONTROL_ENABLE);
}

/* Another user does not keep it from being taken, only from running. */
static bool ibs_take(struct sep_station *station)
{
	struct ibs *ibs = station->engine_state;

	if (rdmsrq_safe(MSR_AMD64_IBSOPCTL, &ibs->saved))
		return false;
	ibs->saved &= ~(CONTROL_ENABLE | CONTROL_VALID);
	ibs->ours_ns = ktime_get_mono_fast_ns();
	ibs->was_lost = false;
	return true;
}

static void ibs_report_loss(struct sep_station *station, u64 now_ns)
{
	struct ibs *ibs = station->engine_state;

	if (ibs->was_lost)
		sep_sampler_stalled(station->detail.sampler, now_ns - min(now_ns, ibs->ours_ns));
	ibs->ours_ns = now_ns;
	ibs->was_lost = false;
}

static void ibs_restore(struct sep_station *station)
{
	struct ibs *ibs = station->engine_state;

	ibs_report_loss(station, ktime_get_mono_fast_ns());
	if (ibs_is_free())
		native_wrmsrq(MSR_AMD64_IBSOPCTL, ibs->saved);
}

static void ibs_resume(struct sep_station *station)
{
	struct ibs *ibs = station->engine_state;
	u64 period;

	if (!ibs->pace || ibs->written)
		return;
	period = ibs->pace->rest ?: sep_sampler_draw(station->detail.sampler, ibs->pace);
	ibs->pace->rest = 0;
	ibs->period = round_down(max_t(u64, period, PERIOD_LEAST) + PERIOD_GRAIN / 2, PERIOD_GRAIN);
	WRITE_ONCE(ibs->written, (ibs->period / PERIOD_GRAIN & CONTROL_PERIOD_LOW) |
					 (ibs->period & CONTROL_PERIOD_HIGH) | ibs->mode |
					 CONTROL_ENABLE);
	native_wrmsrq(MSR_AMD64_IBSOPCTL, ibs->written);
}

/* The resume that follows starts it. */
static u32 ibs_run(struct sep_station *station)
{
	const struct sep_seat *seat = station->set->turn->end;
	struct sep_pace *pace = &station->detail.sampler->paces[seat->event];
	struct ibs *ibs = station->engine_state;
	u64 now_ns = ktime_get_mono_fast_ns();

	ibs_report_loss(station, now_ns);
	sep_pace_end_wait(pace, now_ns);
	pace->waiting_since_ns = now_ns;
	if (!ibs_is_free()) {
		ibs->was_lost = true;
		return BIT(seat->event);
	}
	pace->max_mean = min(pace->max_mean, sep_precise.max_period);
	ibs->mode =
		station->set->rota->demands[seat->event].code == CODE_OPS ? CONTROL_COUNT_OPS : 0;
	ibs->written = 0;
	ibs->pace = pace;
	return 0;
}

static bool ibs_wrote(const struct ibs *ibs, u64 control)
{
	/* Whether a sample clears the enable bit is not promised. */
	if (control & CONTROL_VALID)
		control |= CONTROL_ENABLE;
	return (u32)(control & ~CONTROL_VALID) == READ_ONCE(ibs->written);
}

/* A sample can still be made as it is disabled, and interrupt. */
static void ibs_disable(struct sep_station *station)
{
	struct ibs *ibs = station->engine_state;

	sep_station_expect_late_nmi(station);
	native_wrmsrq(MSR_AMD64_IBSOPCTL, 0);
	WRITE_ONCE(ibs->written, 0);
}

/* The collection has just found it to be ours. A sample made since is taken in the next turn. */
static void ibs_halt(struct sep_station *station)
{
	struct ibs *ibs = station->engine_state;

	if (!ibs->pace)
		return;
	if (ibs->written) {
		u64 control = native_rdmsrq(MSR_AMD64_IBSOPCTL);
		u64 done =
			control & CONTROL_VALID ? ibs->period : FIELD_GET(CONTROL_COUNT, control);

		ibs->pace->rest = done < ibs->period ? ibs->period - done : 1;
		ibs_disable(station);
	}
	ibs->pace->waiting_since_ns = ktime_get_mono_fast_ns();
	ibs->pace = NULL;
}

/* It takes no further sample while it holds one. */
static void ibs_pause(struct sep_station *station)
{
}

static bool ibs_has_samples(const struct sep_station *station)
{
	u64 control = native_rdmsrq(MSR_AMD64_IBSOPCTL);

	return control & CONTROL_VALID && ibs_wrote(station->engine_state, control);
}

/* Beyond the L2. Only loads say where their data came from. */
static void access_find_source(struct sep_access *access, u64 data3)
{
	u64 data2 = native_rdmsrq(MSR_AMD64_IBSOPDATA2);
	u32 kind = FIELD_GET(DATA2_SOURCE_LOW, data2);
	const struct source *source = &coarse_sources[kind];

	if (has_fine_sources)
		source = &fine_sources[kind | FIELD_GET(DATA2_SOURCE_HIGH, data2) << 3];
	if (!(data3 & DATA3_LOAD) || !source->level)
		return;
	access->level = source->level;
	if (source->remote || (data2 & DATA2_REMOTE && !source->tells_state))
		access->flags |= SEP_ACCESS_REMOTE;
	if (tells_state && source->tells_state && !(data2 & DATA2_NOT_MODIFIED))
		access->flags |= SEP_ACCESS_CONTENDED;
}

static void access_find_level(struct sep_access *access, u64 data3)
{
	/* For those, early Zen 3 has nonsense in the bit of the L2 and in the source. */
	bool is_doubtful = has_erratum_1293 && data3 & (DATA3_PREFETCH | DATA3_MISS_UNDER_WAY);

	if (data3 & DATA3_UNCACHED) {
		access_find_source(access, data3);
		if (access->level != SEP_LEVEL_IO)
			access->level = SEP_LEVEL_UNCACHED;
		return;
	}
	if (!(data3 & DATA3_L1_MISS)) {
		access->level = SEP_LEVEL_L1;
		return;
	}
	if (data3 & DATA3_LOAD)
		access->latency = FIELD_GET(DATA3_LATENCY, data3);
	access->level = data3 & DATA3_MISS_UNDER_WAY ? SEP_LEVEL_FILL_BUFFER : SEP_LEVEL_BEYOND_L1;
	if (is_doubtful)
		return;
	if (data3 & DATA3_L2_MISS)
		access_find_source(access, data3);
	else
		access->level = SEP_LEVEL_L2;
}

static void access_read(struct sep_access *access)
{
	u64 data3 = native_rdmsrq(MSR_AMD64_IBSOPDATA3);

	access->flags = (data3 & DATA3_LOAD ? SEP_ACCESS_LOAD : 0) |
			(data3 & DATA3_STORE ? SEP_ACCESS_STORE : 0);
	if (!access->flags)
		return;
	if (data3 & DATA3_LOCKED)
		access->flags |= SEP_ACCESS_LOCKED;
	if (data3 & DATA3_ADDRESS_VALID) {
		access->address = native_rdmsrq(MSR_AMD64_IBSDCLINAD);
		if ((data3 & DATA3_TLB_MISSES) == DATA3_TLB_MISSES)
			access->flags |= SEP_ACCESS_TLB_MISS;
	}
	access_find_level(access, data3);
}

/*
 * IBS also follows the ops of a virtual machine, whose addresses mean nothing here. Such a sample,
 * like one without an address, is taken as an ordinary one: where the interrupt came.
 */
static void ibs_take_sample(struct sep_detail *detail, const struct sep_pace *pace, u64 now_ns)
{
	struct sep_hit hit = { .time_ns = now_ns, .weight = pace->mean };

	if (current->flags & PF_VCPU || native_rdmsrq(MSR_AMD64_IBSOPDATA) & DATA_IP_INVALID) {
		if (detail->regs && sep_pace_counts(pace, !user_mode(detail->regs)))
			sep_detail_take_interrupt(detail, pace, now_ns);
		else
			sep_detail_filter(detail);
		return;
	}
	hit.ip = native_rdmsrq(MSR_AMD64_IBSOPRIP);
	if (!sep_pace_counts(pace, sep_is_kernel_address(hit.ip))) {
		sep_detail_filter(detail);
		return;
	}
	if (sep_detail_event_flags(detail, pace) & SEP_EVENT_ACCESS)
		access_read(&hit.access);
	sep_detail_take_hit(detail, pace, &hit);
}

static bool ibs_collect(struct sep_station *station)
{
	struct ibs *ibs = station->engine_state;
	u64 control, now_ns;

	if (!ibs->pace || !ibs->written)
		return false;
	control = native_rdmsrq(MSR_AMD64_IBSOPCTL);
	if (!ibs_wrote(ibs, control)) {
		/*
		 * Our last sample's interrupt may be on its way, and the other user not claim it.
		 */
		sep_station_expect_late_nmi(station);
		ibs->pace->waiting_since_ns = ibs->ours_ns;
		ibs->pace = NULL;
		ibs->written = 0;
		ibs->was_lost = true;
		return false;
	}
	if (!(control & CONTROL_VALID))
		return false;
	now_ns = ktime_get_mono_fast_ns();
	ibs->ours_ns = now_ns;
	ibs_take_sample(&station->detail, ibs->pace, now_ns);
	if (ibs->pace->interval_ns)
		sep_pace_steer(ibs->pace, now_ns);
	ibs_disable(station);
	return true;
}

static const struct sep_engine ibs_engine = {
	.create = ibs_create,
	.destroy = ibs_destroy,
	.is_free = ibs_is_free,
	.take = ibs_take,
	.restore = ibs_restore,
	.run = ibs_run,
	.halt = ibs_halt,
	.pause = ibs_pause,
	.collect = ibs_collect,
	.resume = ibs_resume,
	.has_samples = ibs_has_samples,
};

/* Its interrupt does not freeze the branch records, which the handler's own would replace. */
static void ibs_demands(u32 type, const struct sep_core_event *event, struct sep_demands *demands)
{
	bool fits = (demands->code == CODE_CYCLES || demands->code == CODE_OPS) && !event->extra &&
		    !(event->flags & SEP_EVENT_BRANCHES);

	demands->slots = fits ? BIT_ULL(SEP_IBS_SLOT) : 0;
	demands->min_period = SEP_IBS_MIN_PERIOD;
}

/* The kernel tells of no capability unless it has set the interrupt up. */
void __init sep_ibs_probe(struct sep_precise *precise)
{
	u32 caps = get_ibs_caps(), model = boot_cpu_data.x86_model;
	bool is_zen_3 = boot_cpu_data.x86 == FAMILY_ZEN_3 &&
			(model < 0x10 || (model >= 0x20 && model < 0x60));

	if (sep_pmu.state != SEP_PMU_USABLE || boot_cpu_data.x86 < FAMILY_ZEN ||
	    (caps & CAPS_NEEDED) != CAPS_NEEDED)
		return;
	has_fine_sources = caps & CAPS_FINE_SOURCES;
	tells_state = !is_zen_3;
	has_erratum_1293 = is_zen_3 && model < 0x10;
	precise->kind = SEP_PRECISE_IBS;
	precise->engine = &ibs_engine;
	/* A period is drawn up to a quarter above the mean. */
	precise->max_period = PERIOD_LIMIT * 3 / 4;
	sep_pmu.precise_demands = ibs_demands;
}
