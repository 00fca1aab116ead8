// SPDX-License-Identifier: GPL-2.0-or-later
/* Intel's uncore in MSRs: the caching and home agents of the servers, one for each cache slice. */
#include "lab.h"
#include "box.h"

#define CHAS 3
#define COUNTERS 4
#define CLOCK_MHZ 2000 /* and 100 more for each socket */
#define QUEUE_CYCLES 40 /* for which a request stays in a queue */

#define CONTROL_RESET BIT_ULL(17)
#define CONTROL_ENABLE BIT_ULL(22)

/* Skylake counts a lookup only if the filter names the line's state; here all lines are in E. */
#define SKYLAKE_LOOKUP 0x34
#define FILTER_STATE_E BIT_ULL(22)

enum {
	BOX_CONTROL = 0,
	COUNTER0 = 8
};
enum source {
	NOTHING,
	TICKS,
	READS,
	WRITES,
	REQUESTS,
	OCCUPANCY
};

struct event {
	uint64_t code;
	enum source source;
};

static const struct event skylake_events[] = {
	{ 0x0000, TICKS }, /* CLOCKTICKS */
	{ 0x0334, READS }, /* LLC_LOOKUP.DATA_READ */
	{ 0x0534, WRITES }, /* LLC_LOOKUP.WRITE */
	{ 0x0350, READS }, /* REQUESTS.READS */
	{ 0x0c50, WRITES }, /* REQUESTS.WRITES */
	{ 0x3135, REQUESTS }, /* TOR_INSERTS.IA */
	{ 0x3136, OCCUPANCY }, /* TOR_OCCUPANCY.IA */
	{ 0x0111, OCCUPANCY }, /* RxC_OCCUPANCY.IRQ */
	{ 0, NOTHING },
};

static const struct event icelake_events[] = {
	{ 0x0000, TICKS }, /* CLOCKTICKS */
	{ 0x1bc10000ff34, READS }, /* LLC_LOOKUP.DATA_RD */
	{ 0x1a420000ff34, WRITES }, /* LLC_LOOKUP.WRITES_AND_OTHER */
	{ 0x0350, READS }, /* REQUESTS.READS */
	{ 0x0c50, WRITES }, /* REQUESTS.WRITES */
	{ 0xc001ff00000135, REQUESTS }, /* TOR_INSERTS.IA */
	{ 0xc001ff00000136, OCCUPANCY }, /* TOR_OCCUPANCY.IA */
	{ 0x0111, OCCUPANCY }, /* RxC_OCCUPANCY.IRQ */
	{ 0, NOTHING },
};

static const struct event sapphire_events[] = {
	{ 0x0001, TICKS }, /* CLOCKTICKS */
	{ 0x1bc10000ff34, READS }, /* LLC_LOOKUP.DATA_RD */
	{ 0x0350, READS }, /* REQUESTS.READS */
	{ 0x0c50, WRITES }, /* REQUESTS.WRITES */
	{ 0xc001ff00000135, REQUESTS }, /* TOR_INSERTS.IA */
	{ 0xc001ff00000136, OCCUPANCY }, /* TOR_OCCUPANCY.IA */
	{ 0, NOTHING },
};

/* Registers are given by their distance from the box's first. */
static const struct layout {
	uint32_t base, stride, control0, filter0, filters, status;
	uint64_t freeze, reset_controls, reset_counters;
	uint64_t enable; /* 0 where a counter runs as soon as it has an event */
	const struct event *events;
} layouts[] = {
	[LAB_CHA_SKYLAKE] = { 0xe00, 0x10, 1, 5, 2, 7, BIT(8), BIT(0), BIT(1), CONTROL_ENABLE,
			      skylake_events },
	[LAB_CHA_ICELAKE] = { 0xe00, 0xe, 1, 5, 1, 7, BIT(8), BIT(0), BIT(1), CONTROL_ENABLE,
			      icelake_events },
	[LAB_CHA_SAPPHIRE] = { 0x2000, 0x10, 2, 0xe, 1, 1, BIT(0), BIT(8), BIT(9), 0,
			       sapphire_events },
};

static struct cha {
	struct lab_box box;
	const struct layout *layout;
	uint64_t filter[2];
} chas[LAB_SOCKETS][CHAS];

static enum source cha_source(const struct cha *cha, unsigned int counter)
{
	uint64_t control = cha->box.control[counter];
	const struct event *event = cha->layout->events;

	if (~control & cha->layout->enable)
		return NOTHING;
	if (event == skylake_events && (uint8_t)control == SKYLAKE_LOOKUP &&
	    !(cha->filter[0] & FILTER_STATE_E))
		return NOTHING;
	while (event->source && event->code != (control & ~CONTROL_ENABLE))
		event++;
	return event->source == OCCUPANCY && counter ? NOTHING : event->source;
}

static uint64_t cha_events(const struct lab_box *box, unsigned int counter, int64_t now_ns)
{
	uint64_t reads = lab_traffic_lines(LAB_SLICE, box->socket, box->unit, LAB_READ, now_ns);
	uint64_t writes = lab_traffic_lines(LAB_SLICE, box->socket, box->unit, LAB_WRITE, now_ns);
	const uint64_t totals[] = {
		[TICKS] = lab_ticks(CLOCK_MHZ + 100 * box->socket, now_ns),
		[READS] = reads,
		[WRITES] = writes,
		[REQUESTS] = reads + writes,
		[OCCUPANCY] = (reads + writes) * QUEUE_CYCLES,
	};

	return totals[cha_source(container_of(box, struct cha, box), counter)];
}

static void cha_power_on(struct lab_cpu *cpu)
{
	static const struct lab_box_type type = { .counters = COUNTERS,
						  .width = 48,
						  .events = cha_events };

	for (unsigned int i = 0; i < CHAS && cpu->part->cha; i++) {
		struct cha *cha = &chas[cpu->socket][i];

		if (cha->layout)
			continue;
		cha->layout = &layouts[cpu->part->cha];
		lab_box_init(&cha->box, &type, cpu->socket, i);
	}
}

static struct cha *cha_find(const struct lab_cpu *cpu, uint32_t msr, uint32_t *offset)
{
	const struct layout *layout = &layouts[cpu->part->cha];

	if (!lab_in_range(msr, layout->base, (uint64_t)CHAS * layout->stride))
		return NULL;
	*offset = (msr - layout->base) % layout->stride;
	return &chas[cpu->socket][(msr - layout->base) / layout->stride];
}

static bool cha_read(struct lab_cpu *cpu, uint32_t msr, uint64_t *value)
{
	uint32_t offset;
	struct cha *cha = cha_find(cpu, msr, &offset);

	if (!cha) {
		*value = msr == cpu->part->cha_count_msr ? CHAS : 0;
		return lab_ranges_hold(cpu->part->idle_units, msr);
	}
	if (lab_in_range(offset, COUNTER0, COUNTERS))
		*value = lab_box_read(&cha->box, offset - COUNTER0);
	else if (lab_in_range(offset, cha->layout->control0, COUNTERS))
		*value = cha->box.control[offset - cha->layout->control0];
	else if (lab_in_range(offset, cha->layout->filter0, cha->layout->filters))
		*value = cha->filter[offset - cha->layout->filter0];
	else if (offset == BOX_CONTROL)
		*value = cha->box.frozen ? cha->layout->freeze : 0;
	else if (offset == cha->layout->status)
		*value = 0;
	else
		return false;
	return true;
}

/* The filter changes what the counters select, so they stand still meanwhile. */
static void filter_write(struct cha *cha, unsigned int filter, uint64_t value)
{
	bool frozen = cha->box.frozen;

	lab_box_freeze(&cha->box, true);
	cha->filter[filter] = value;
	lab_box_freeze(&cha->box, frozen);
}

static void control_write(struct cha *cha, unsigned int counter, uint64_t value)
{
	lab_box_control(&cha->box, counter, value & ~CONTROL_RESET);
	if (value & CONTROL_RESET)
		lab_box_write(&cha->box, counter, 0);
}

static void box_control_write(struct cha *cha, uint64_t value)
{
	if (value & cha->layout->reset_controls)
		lab_box_reset_controls(&cha->box);
	if (value & cha->layout->reset_counters)
		lab_box_reset_counters(&cha->box);
	lab_box_freeze(&cha->box, value & cha->layout->freeze);
}

static bool cha_write(struct lab_cpu *cpu, uint32_t msr, uint64_t value)
{
	uint32_t offset;
	struct cha *cha = cha_find(cpu, msr, &offset);

	if (!cha)
		return lab_ranges_hold(cpu->part->idle_units, msr);
	if (lab_in_range(offset, COUNTER0, COUNTERS))
		lab_box_write(&cha->box, offset - COUNTER0, value);
	else if (lab_in_range(offset, cha->layout->control0, COUNTERS))
		control_write(cha, offset - cha->layout->control0, value);
	else if (lab_in_range(offset, cha->layout->filter0, cha->layout->filters))
		filter_write(cha, offset - cha->layout->filter0, value);
	else if (offset == BOX_CONTROL)
		box_control_write(cha, value);
	else
		return offset == cha->layout->status;
	return true;
}

const struct lab_registers lab_intel_uncore = {
	.ranges = (const struct lab_range[]){ { 0x394, 0x396 },
					      { 0x3b0, 0x3b3 },
					      { 0x700, 0x76f },
					      { 0xa40, 0xbbf },
					      { 0xe00, 0xfff },
					      { 0x1c00, 0x3fff },
					      { 0, 0 } },
	.is_uncore = true,
	.power_on = cha_power_on,
	.read = cha_read,
	.write = cha_write,
};
