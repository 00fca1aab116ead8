// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel's PEBS. The event after a counter's overflow makes the CPU append a record to a buffer and
 * load the counter anew, and it interrupts once the buffer has reached a threshold. guard.c tells
 * when that is not safe.
 *
 * The CPU reads and writes the buffer's description whenever a precise counter runs. So that is
 * changed only while they stand still, and is unknown to the CPU from the restore on.
 */
#include <linux/bitfield.h>
#include <linux/gfp.h>
#include <linux/math64.h>
#include <linux/slab.h>

#include "cores.h"
#include "machine.h"
#include "pebs_format.h"
#include "station.h"

#define CAPABILITY_FORMAT GENMASK_ULL(11, 8)
#define CAPABILITY_BASELINE BIT_ULL(14) /* all counters and all groups */

#define FORMAT_SKYLAKE 3
#define FORMAT_ADAPTIVE 4
#define FORMAT_WIDE 5 /* it has room for the reloads of 32 general counters, not 8 */

#define ENABLE_LATENCY_SHIFT 32 /* before the adaptive format */

/* The most that is had without compacting memory. It is in the direct map, which never faults. */
#define AREA_ORDER PAGE_ALLOC_COSTLY_ORDER
#define AREA_SIZE (PAGE_SIZE << AREA_ORDER)
#define AREA_GFP (GFP_KERNEL_ACCOUNT | __GFP_COMP | __GFP_ZERO | __GFP_NOWARN)
#define BATCH_MAX 256

/*
 * Within a batch the period stays, and short ones would be drawn for more samples than long ones.
 */
#define BATCH_JITTER_DIVISOR 32

#define SCALE_SHIFT 24
#define CLOCK_TRIES 3
#define CLOCK_SLOW_CYCLES 50000

/*
 * A precise event on this CPU. The CPU loads each period from what was set during the one before.
 */
struct lane {
	struct sep_pace *pace;
	enum sep_touch touch; /* that its samples are to tell of */
	u32 nr_records; /* in this collection */
	u64 weight; /* of the running period */
	u64 next_weight;
};

struct instant {
	u64 tsc;
	u64 ns;
};

struct pebs {
	struct pebs_area *area;
	u32 type; /* of this core */
	bool batched;
	u64 groups;
	struct pebs_layout layout;

	u64 sampled; /* the running counters that have a lane */
	u64 paused;
	struct instant since; /* no record in the buffer is older */
	u64 saved_area;
	u64 saved_groups;
	struct lane *by_slot[SEP_SLOTS_SLOT + 1];
	struct lane lanes[SEP_MAX_EVENTS];
};

static u32 format __ro_after_init;

/*
 * Stacks and call stacks are there only at an interrupt, and an access's page may soon be gone.
 * Whether a task is wanted for its owner or its cgroup can change without a context switch.
 */
bool sep_plan_is_batched(const struct sep_plan *plan)
{
	if (!plan->may_batch || !(plan->details & SEP_EVENT_PRECISE) || !format)
		return false;
	if (plan->stacks || plan->details & SEP_EVENT_ACCESS ||
	    (plan->targets && plan->targets->narrowed))
		return false;
	return !plan->branches ||
	       (format >= FORMAT_ADAPTIVE && plan->branches != SEP_CONFIG_CALL_STACK);
}

static u64 plan_groups(const struct sep_plan *plan)
{
	bool call_stack = plan->branches == SEP_CONFIG_CALL_STACK;
	u64 groups = plan->stacks || call_stack ? PEBS_GROUP_REGISTERS : 0;
	u32 i;

	if (plan->details & SEP_EVENT_ACCESS)
		groups |= PEBS_GROUP_MEMORY;
	for (i = 0; i < plan->nr_events && !call_stack; i++)
		if (plan->events[i].flags & SEP_EVENT_PRECISE &&
		    plan->events[i].flags & SEP_EVENT_BRANCHES)
			groups |= PEBS_GROUP_BRANCHES |
				  FIELD_PREP(PEBS_BRANCHES_LESS_ONE, sep_lbr_model.depth - 1);
	return groups;
}

/*
 * A quarter is kept for what comes while the interrupt is on its way. A batch has no more samples
 * than a CPU may take before it is throttled.
 */
static void pebs_describe_buffer(struct pebs *pebs, u32 max_rate_hz)
{
	struct pebs_area *area = pebs->area;
	u32 capacity = (AREA_SIZE - sizeof(*area)) / pebs->layout.size;
	u32 allowed = max_rate_hz / (NSEC_PER_SEC / SEP_THROTTLE_NS);
	u32 batch = pebs->batched ? min3(capacity * 3 / 4, allowed, (u32)BATCH_MAX) : 1;

	area->base = (unsigned long)area->records;
	area->index = area->base;
	area->threshold = area->base + (u64)batch * pebs->layout.size;
	area->limit = area->base + (u64)capacity * pebs->layout.size;
}

static void *pebs_create(const struct sep_plan *plan, unsigned int cpu)
{
	struct pebs *pebs = kzalloc_node(sizeof(*pebs), GFP_KERNEL_ACCOUNT, cpu_to_node(cpu));
	struct page *pages;

	if (!pebs)
		return NULL;
	pages = alloc_pages_node(cpu_to_node(cpu), AREA_GFP, AREA_ORDER);
	if (!pages) {
		kfree(pebs);
		return NULL;
	}
	pebs->area = page_address(pages);
	pebs->batched = sep_plan_is_batched(plan);
	if (format >= FORMAT_ADAPTIVE) {
		pebs->groups = plan_groups(plan);
		pebs->layout = pebs_adaptive_layout(pebs->groups);
	} else {
		pebs->layout = pebs_skylake_layout();
	}
	pebs_describe_buffer(pebs, plan->max_rate_hz);
	return pebs;
}

static void pebs_destroy(void *state)
{
	struct pebs *pebs = state;

	put_page(virt_to_page(pebs->area));
	kfree(pebs);
}

/*
 * The area's address says nothing: perf leaves its own there when it lets go of the counters, and
 * writes it again only once it has them back. The branch trace store shares that area.
 */
static bool pebs_is_free(void)
{
	u64 debug_control, enable;

	return !rdmsrq_safe(MSR_IA32_PEBS_ENABLE, &enable) && !enable &&
	       !rdmsrq_safe(MSR_IA32_DEBUGCTLMSR, &debug_control) &&
	       !(debug_control & DEBUGCTLMSR_BTS);
}

static void pebs_restore(struct sep_station *station)
{
	struct pebs *pebs = station->engine_state;

	wrmsrq_safe(MSR_IA32_DS_AREA, pebs->saved_area);
	if (format >= FORMAT_ADAPTIVE)
		wrmsrq_safe(MSR_PEBS_DATA_CFG, pebs->saved_groups);
	wrmsrq_safe(sep_pmu.global_clear_msr, PEBS_STATUS_THRESHOLD);
}

static bool pebs_take(struct sep_station *station)
{
	struct pebs *pebs = station->engine_state;
	bool adaptive = format >= FORMAT_ADAPTIVE;

	if (!pebs_is_free() || rdmsrq_safe(MSR_IA32_DS_AREA, &pebs->saved_area) ||
	    (adaptive && rdmsrq_safe(MSR_PEBS_DATA_CFG, &pebs->saved_groups)))
		return false;
	pebs->type = sep_pmu_this_type();
	WRITE_ONCE(pebs->area->index, pebs->area->base);
	if ((adaptive && wrmsrq_safe(MSR_PEBS_DATA_CFG, pebs->groups)) ||
	    wrmsrq_safe(MSR_IA32_DS_AREA, (unsigned long)pebs->area) ||
	    wrmsrq_safe(sep_pmu.global_clear_msr, PEBS_STATUS_THRESHOLD)) {
		pebs_restore(station);
		return false;
	}
	return true;
}

/* Both clocks at once. Firmware or a hypervisor can take the CPU away between the two. */
static struct instant instant_now(void)
{
	struct instant now;
	u64 before, taken;
	u32 tries = CLOCK_TRIES;

	do {
		before = rdtsc_ordered();
		now.ns = ktime_get_mono_fast_ns();
		taken = rdtsc_ordered() - before;
	} while (taken > CLOCK_SLOW_CYCLES && --tries);
	now.tsc = before + taken / 2;
	return now;
}

static u64 pebs_draw(const struct pebs *pebs, struct sep_sampler *sampler,
		     const struct sep_pace *pace)
{
	s64 mean = pace->mean, period = sep_sampler_draw(sampler, pace);

	return pebs->batched ? mean + (period - mean) / (BATCH_JITTER_DIVISOR / 4) : period;
}

static void pebs_set_reload(struct sep_station *station, const struct sep_seat *seat)
{
	struct pebs *pebs = station->engine_state;
	struct lane *lane = pebs->by_slot[seat->slot];
	u64 period = pebs_draw(pebs, station->detail.sampler, lane->pace);
	u32 index = seat->slot;

	if (index >= SEP_FIRST_FIXED_SLOT && format < FORMAT_WIDE)
		index -= SEP_FIRST_FIXED_SLOT - PEBS_NARROW_GENERAL;
	pebs->area->reloads[index] = -period & seat_counter(station->set, seat)->value_mask;
	lane->next_weight = lane->pace->mean;
}

/* Gives the seat's counter a period, or the rest of one. */
static void pebs_load(struct sep_station *station, const struct sep_seat *seat)
{
	const struct sep_demands *demands = &station->set->rota->demands[seat->event];
	struct pebs *pebs = station->engine_state;
	struct lane *lane = pebs->by_slot[seat->slot];
	u64 rest = lane->pace->rest;

	lane->pace->rest = 0;
	if (!rest) {
		rest = pebs_draw(pebs, station->detail.sampler, lane->pace);
		lane->weight = lane->pace->mean;
	}
	/* Instructions need some way to go, and are never so rare as not to get there. */
	if (demands->min_period > SEP_MIN_PERIOD)
		rest = max_t(u64, rest, demands->min_distance);
	counter_load(seat_counter(station->set, seat), rest);
	pebs_set_reload(station, seat);
}

/* Returns its bits in the register that enables PEBS. */
static u64 pebs_seat(struct sep_station *station, const struct sep_seat *seat, u64 now_ns)
{
	struct pebs *pebs = station->engine_state;
	const struct sep_demands *demands = &station->set->rota->demands[seat->event];
	enum sep_touch touch = sep_cores_touch(pebs->type, demands->code);
	struct lane *lane = &pebs->lanes[seat->event];
	u64 bit = BIT_ULL(seat->slot);

	lane->pace = &station->detail.sampler->paces[seat->event];
	if (sep_detail_event_flags(&station->detail, lane->pace) & SEP_EVENT_ACCESS)
		lane->touch = touch;
	sep_pace_end_wait(lane->pace, now_ns);
	pebs->by_slot[seat->slot] = lane;
	pebs->sampled |= bit;
	pebs_load(station, seat);
	if (touch == SEP_TOUCH_TIMED_LOAD && format < FORMAT_ADAPTIVE)
		return bit | bit << ENABLE_LATENCY_SHIFT;
	return bit;
}

/* A companion only has to count, which its parked counter does. */
static u32 pebs_run(struct sep_station *station)
{
	const struct sep_lineup *turn = station->set->turn;
	struct pebs *pebs = station->engine_state;
	const struct sep_seat *seat;
	u64 enable = 0;

	pebs->since = instant_now();
	for (seat = turn->end; seat < turn->special_end; seat++) {
		WRITE_ONCE(station->engine_slots, station->engine_slots | BIT_ULL(seat->slot));
		if (turn->events & BIT_ULL(seat->event))
			enable |= pebs_seat(station, seat, pebs->since.ns);
	}
	if (wrmsrq_safe(MSR_IA32_PEBS_ENABLE, enable))
		return turn->events & sep_plan_precise_events(station->detail.sampler->plan);
	/* The check for lost interrupts goes by the ordinary counters, and there may be none. */
	if (apic->read(APIC_LVTPC) & APIC_LVT_MASKED)
		counters_unmask();
	for (seat = turn->end; seat < turn->special_end; seat++) {
		struct sep_seat ours = *seat;

		if (pebs->groups && pebs->sampled & BIT_ULL(seat->slot))
			ours.select |= sep_select_adaptive(seat->slot);
		sep_seat_enable(&ours);
	}
	return 0;
}

/*
 * A counter that has overflowed waits for the next event. One that is a period past that has been
 * cleared: where every task may use RDPMC, the kernel does that to the one that the watchdog had.
 */
static bool lane_keep_rest(struct lane *lane, const struct counter *counter, u64 now_ns)
{
	u64 value = native_read_pmc(counter->at.rdpmc_index);
	bool is_sound = value & counter->at.top_bit || value <= lane->weight;

	if (value & counter->at.top_bit)
		lane->pace->rest = min(2 * counter->at.top_bit - value, 2 * lane->weight);
	else
		lane->pace->rest = is_sound;
	lane->pace->waiting_since_ns = now_ns;
	return is_sound;
}

/*
 * The counters stop first: one that ran on without PEBS would overflow with nothing to reload it.
 */
static void pebs_halt(struct sep_station *station)
{
	const struct sep_lineup *turn = station->set->turn;
	struct pebs *pebs = station->engine_state;
	u64 now_ns = ktime_get_mono_fast_ns();
	const struct sep_seat *seat;
	bool is_sound = true;

	for (seat = turn->end; seat < turn->special_end; seat++)
		sep_seat_disable(seat);
	native_wrmsrq(MSR_IA32_PEBS_ENABLE, 0);
	for (seat = turn->end; seat < turn->special_end; seat++) {
		struct counter *counter = seat_counter(station->set, seat);

		if (pebs->sampled & counter->slot_bit)
			is_sound &= lane_keep_rest(pebs->by_slot[seat->slot], counter, now_ns);
		counter_park(counter);
	}
	pebs->sampled = 0;
	WRITE_ONCE(station->engine_slots, 0);
	if (!is_sound)
		sep_sampler_stalled(station->detail.sampler, now_ns - min(now_ns, pebs->since.ns));
}

static void pebs_pause(struct sep_station *station)
{
	struct pebs *pebs = station->engine_state;

	pebs->paused = sep_registers_pause(pebs->sampled);
}

static void pebs_resume(struct sep_station *station)
{
	struct pebs *pebs = station->engine_state;

	if (pebs->paused)
		sep_registers_resume(pebs->paused);
	pebs->paused = 0;
}

static bool pebs_has_samples(const struct sep_station *station)
{
	const struct pebs *pebs = station->engine_state;

	/* Pairs with the release in pebs_collect(): an empty buffer's samples are in the ring. */
	return smp_load_acquire(&pebs->area->index) != pebs->area->base;
}

/* One record serves all the counters that overflowed at its instruction. */
static void pebs_take_record(struct sep_station *station, const void *record, u64 time_ns)
{
	struct pebs *pebs = station->engine_state;
	const struct pebs_layout *layout = &pebs->layout;
	u64 slots = pebs_word(record, layout->counters) & pebs->sampled;
	struct sep_hit hit = {
		.ip = pebs_word(record, layout->ip),
		.sp = layout->sp ? pebs_word(record, layout->sp) : 0,
		.time_ns = time_ns,
		.branches = layout->branches ? record + layout->branches : NULL,
	};

	for (; slots; slots &= slots - 1) {
		struct lane *lane = pebs->by_slot[__ffs64(slots)];

		hit.access = (struct sep_access){};
		if (lane->touch) {
			const struct pebs_memory *memory = record + layout->memory;

			hit.access.address = memory->address;
			sep_cores_decode(pebs->type, lane->touch, memory->source, memory->latency,
					 &hit.access);
		}
		hit.weight = lane->weight;
		lane->weight = lane->next_weight;
		lane->nr_records++;
		sep_detail_take_hit(&station->detail, lane->pace, &hit);
	}
}

/*
 * A batched record's time is found between the clocks' readings before and after it, which needs
 * neither the rate of the time stamp counter nor that it agree with other CPUs'. Any other has the
 * time at which it is stored, as the reader expects.
 */
static void pebs_take_records(struct sep_station *station, const void *end, struct instant now)
{
	struct pebs *pebs = station->engine_state;
	u64 span = max_t(s64, now.tsc - pebs->since.tsc, 1), scale = 0;
	u32 size = pebs->layout.size;
	const void *record;

	if (pebs->batched)
		scale = div64_u64(max_t(s64, now.ns - pebs->since.ns, 0) << SCALE_SHIFT, span);
	for (record = pebs->area->records; record + size <= end; record += size) {
		u64 age = clamp_t(s64, now.tsc - pebs_word(record, pebs->layout.tsc), 0, span);

		pebs_take_record(station, record, now.ns - (age * scale >> SCALE_SHIFT));
	}
}

/* Steers each event that had records, and draws its next period. Returns how many there were. */
static u32 pebs_settle(struct sep_station *station, u64 now_ns, bool was_full)
{
	const struct sep_lineup *turn = station->set->turn;
	struct pebs *pebs = station->engine_state;
	const struct sep_seat *seat;
	u32 count = 0;

	for (seat = turn->end; seat < turn->special_end; seat++) {
		struct lane *lane = pebs->by_slot[seat->slot];

		if (!(pebs->sampled & BIT_ULL(seat->slot)))
			continue;
		if (lane->nr_records && lane->pace->interval_ns) {
			lane->pace->window_samples += lane->nr_records - 1;
			sep_pace_steer(lane->pace, now_ns);
		}
		/* A counter whose record found no room may not have been reloaded. */
		if (was_full)
			pebs_load(station, seat);
		else if (lane->nr_records)
			pebs_set_reload(station, seat);
		count += lane->nr_records;
		lane->nr_records = 0;
	}
	return count;
}

static bool pebs_collect(struct sep_station *station)
{
	struct sep_sampler *sampler = station->detail.sampler;
	struct pebs *pebs = station->engine_state;
	struct pebs_area *area = pebs->area;
	u64 index = clamp(READ_ONCE(area->index), area->base, area->limit);
	bool was_full = index + pebs->layout.size >= area->limit;
	struct instant now;
	u32 count;

	if (index == area->base)
		return false;
	now = instant_now();
	pebs_take_records(station, area->records + (index - area->base), now);
	count = pebs_settle(station, now.ns, was_full);
	/* What did not fit cannot be counted. */
	if (was_full)
		sep_sampler_stalled(sampler, now.ns - min(now.ns, pebs->since.ns));

	/* The top rate holds for samples, over the time in which they were gathered. */
	if (count > 1)
		sampler->paid_until = max(sampler->paid_until, pebs->since.tsc) +
				      (count - 1) * sampler->min_charge;
	pebs->since = now;
	/* Pairs with the acquire in pebs_has_samples(). */
	smp_store_release(&area->index, area->base);
	if (index < area->threshold)
		return false;
	wrmsrq_safe(sep_pmu.global_clear_msr, PEBS_STATUS_THRESHOLD);
	return true;
}

static const struct sep_engine pebs_engine = {
	.create = pebs_create,
	.destroy = pebs_destroy,
	.is_free = pebs_is_free,
	.take = pebs_take,
	.restore = pebs_restore,
	.run = pebs_run,
	.halt = pebs_halt,
	.pause = pebs_pause,
	.collect = pebs_collect,
	.resume = pebs_resume,
	.has_samples = pebs_has_samples,
};

/* A hypervisor may show a model with another's format, whose events would not be the table's. */
static bool __init format_is_known(u64 capabilities)
{
	u32 found = FIELD_GET(CAPABILITY_FORMAT, capabilities);

	if (!sep_cores_are_adaptive())
		return found == FORMAT_SKYLAKE;
	return (found == FORMAT_ADAPTIVE || found == FORMAT_WIDE) &&
	       capabilities & CAPABILITY_BASELINE;
}

void __init sep_pebs_probe(struct sep_precise *precise)
{
	u64 capabilities;

	if (!boot_cpu_has(X86_FEATURE_PEBS) || !boot_cpu_has(X86_FEATURE_DTES64) ||
	    !sep_cores_are_known() || !sep_pmu.global_control_msr)
		return;
	capabilities = sep_intel_capabilities();
	if (!format_is_known(capabilities))
		return;
	format = FIELD_GET(CAPABILITY_FORMAT, capabilities);
	precise->kind = format == FORMAT_SKYLAKE ? SEP_PRECISE_PEBS : SEP_PRECISE_ADAPTIVE_PEBS;
	precise->engine = &pebs_engine;
	precise->max_period = sep_pmu.max_period;
	sep_pmu.precise_demands = sep_cores_demands;
}
