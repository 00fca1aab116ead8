// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What each kind of unit counts, and where its registers are.
 *
 * The bits of a unit mask select kinds of access. Every 64 accesses hold each kind in fixed places,
 * so a set of kinds is a 64-bit pattern. Only the whole mask gives the whole traffic.
 */
#include "device.h"

#define CONTROL_OVERFLOW BIT_ULL(20)
#define CONTROL_ENABLE BIT_ULL(22)
#define NO_EVENT UINT64_MAX

#define MEMORY_MHZ 1400
#define LINK_MHZ 1300
#define FLITS_PER_LINE 9

#define EVERY_16(pattern) ((pattern)*0x0001000100010001ULL)
#define PSEUDO_CHANNEL0 0x00000000ffffffffULL
#define SUB_CHANNEL0 0x00ff00ffffff00ffULL

/* For each bit of a unit mask, the reads and the writes that it selects. */
struct kinds {
	uint64_t pattern[8][LAB_DIRECTION_COUNT];
};

static const struct kinds skx_kinds = { {
	{ EVERY_16(0x1fff), 0 }, /* RD_REG */
	{ EVERY_16(0xe000), 0 }, /* RD_UNDERFILL */
	{ 0, EVERY_16(0x0fff) }, /* WR_WMM */
	{ 0, EVERY_16(0xf000) }, /* WR_RMM */
} };

static const struct kinds icx_kinds = { {
	{ EVERY_16(0x01ff), 0 }, /* RD_REG */
	{ EVERY_16(0x1e00), 0 }, /* RD_PRE_REG */
	{ EVERY_16(0x6000), 0 }, /* RD_UNDERFILL */
	{ EVERY_16(0x8000), 0 }, /* RD_PRE_UNDERFILL */
	{ 0, EVERY_16(0x07ff) }, /* WR_NONPRE */
	{ 0, EVERY_16(0xf800) }, /* WR_PRE */
} };

static uint64_t pattern_count(uint64_t total, uint64_t pattern)
{
	return total / 64 * ctpop64(pattern) + ctpop64(pattern & (BIT_ULL(total % 64) - 1));
}

/* The event's code, with the unit mask above it. One with a filter or a threshold is none. */
static uint64_t event_of(const struct lab_box *box, unsigned int counter, bool has_enable)
{
	uint64_t control = box->control[counter];
	uint64_t event = control & ~(CONTROL_ENABLE | CONTROL_OVERFLOW);

	return event > UINT16_MAX || (has_enable && !(control & CONTROL_ENABLE)) ? NO_EVENT : event;
}

static uint64_t cas_count(const struct lab_box *box, const struct kinds *kinds, uint64_t event,
			  uint64_t part, int64_t now_ns)
{
	uint64_t count = 0;

	for (enum lab_direction way = LAB_READ; way < LAB_DIRECTION_COUNT; way++) {
		uint64_t lines = lab_traffic_lines(LAB_MEMORY, box->socket, box->unit, way, now_ns);

		for (unsigned int bit = 0; bit < 8; bit++) {
			if (event & BIT(8 + bit))
				count += pattern_count(lines, kinds->pattern[bit][way] & part);
		}
	}
	return count;
}

static uint64_t fixed_events(const struct lab_box *box, int64_t now_ns)
{
	return box->control[LAB_UNIT_FIXED] & CONTROL_ENABLE ? lab_ticks(MEMORY_MHZ, now_ns) : 0;
}

static uint64_t channel_events(const struct lab_box *box, unsigned int counter,
			       const struct kinds *kinds, int64_t now_ns)
{
	uint64_t event = event_of(box, counter, true);

	if (counter == LAB_UNIT_FIXED)
		return fixed_events(box, now_ns);
	if (event == 0x00)
		return lab_ticks(MEMORY_MHZ, now_ns);
	return (uint8_t)event == 0x04 ? cas_count(box, kinds, event, UINT64_MAX, now_ns) : 0;
}

static uint64_t skx_channel_events(const struct lab_box *box, unsigned int counter, int64_t now_ns)
{
	return channel_events(box, counter, &skx_kinds, now_ns);
}

static uint64_t icx_channel_events(const struct lab_box *box, unsigned int counter, int64_t now_ns)
{
	return channel_events(box, counter, &icx_kinds, now_ns);
}

/* From Sapphire Rapids on there is no enable bit, and two mask bits select pseudo-channels. */
static uint64_t ddr5_events(const struct lab_box *box, unsigned int counter, uint64_t sub_channel0,
			    int64_t now_ns)
{
	uint64_t event = event_of(box, counter, false);
	uint64_t part =
		(event & 0x4000 ? PSEUDO_CHANNEL0 : 0) | (event & 0x8000 ? ~PSEUDO_CHANNEL0 : 0);

	if (counter == LAB_UNIT_FIXED)
		return fixed_events(box, now_ns);
	if (event == 0x0001 || event == 0x0101)
		return lab_ticks(MEMORY_MHZ, now_ns);
	if ((uint8_t)event == 0x05)
		return cas_count(box, &icx_kinds, event, part & sub_channel0, now_ns);
	if ((uint8_t)event == 0x06)
		return cas_count(box, &icx_kinds, event, part & ~sub_channel0, now_ns);
	return 0;
}

static uint64_t spr_channel_events(const struct lab_box *box, unsigned int counter, int64_t now_ns)
{
	return ddr5_events(box, counter, UINT64_MAX, now_ns);
}

static uint64_t gnr_channel_events(const struct lab_box *box, unsigned int counter, int64_t now_ns)
{
	return ddr5_events(box, counter, SUB_CHANNEL0, now_ns);
}

/* TxL_FLITS and RxL_FLITS: three mask bits select slots, and the fourth data. */
static uint64_t link_events(const struct lab_box *box, uint64_t event, int64_t now_ns)
{
	uint8_t code = event;
	enum lab_direction way = code == 0x02 ? LAB_WRITE : LAB_READ;

	if (event == 0x01)
		return lab_ticks(LINK_MHZ, now_ns);
	if ((code != 0x02 && code != 0x03) || !(event & 0x800))
		return 0;
	return lab_traffic_lines(LAB_LINK, box->socket, box->unit, way, now_ns) *
	       (FLITS_PER_LINE / 3) * ctpop64(event & 0x700);
}

static uint64_t skx_link_events(const struct lab_box *box, unsigned int counter, int64_t now_ns)
{
	return link_events(box, event_of(box, counter, true), now_ns);
}

static uint64_t spr_link_events(const struct lab_box *box, unsigned int counter, int64_t now_ns)
{
	return link_events(box, event_of(box, counter, false), now_ns);
}

static uint64_t controller_lines(const struct lab_box *box, enum lab_direction way, int64_t now_ns)
{
	const struct lab_unit *unit = container_of(box, struct lab_unit, box);
	uint64_t lines = 0;

	for (unsigned int channel = 0; channel < LAB_UNITS; channel++) {
		if (unit->channels & BIT(channel))
			lines += lab_traffic_lines(LAB_MEMORY, box->socket, channel, way, now_ns);
	}
	return lines;
}

/* The clock, reads and writes. */
static uint64_t server_free_events(const struct lab_box *box, unsigned int counter, int64_t now_ns)
{
	return counter ? controller_lines(box, counter - 1, now_ns) : lab_ticks(MEMORY_MHZ, now_ns);
}

/* Reads, writes and both. */
static uint64_t client_free_events(const struct lab_box *box, unsigned int counter, int64_t now_ns)
{
	if (counter < LAB_DIRECTION_COUNT)
		return controller_lines(box, counter, now_ns);
	return controller_lines(box, LAB_READ, now_ns) + controller_lines(box, LAB_WRITE, now_ns);
}

#define SKX_UNIT_BITS .freeze = BIT(8), .reset_controls = BIT(0), .reset_counters = BIT(1)
#define SPR_UNIT_BITS .freeze = BIT(0), .reset_controls = BIT(8), .reset_counters = BIT(9)

#define MAPPED_CHANNEL(function)                                                          \
	.type = { .counters = 5, .width = 48, .events = (function) }, .path = LAB_MEMORY, \
	.counter = { 0x08, 0x10, 0x18, 0x20, 0x38 }, .control_bytes = 4,                  \
	.control = { 0x40, 0x44, 0x48, 0x4c, 0x54 }, .unit_control = 0

#define LINK(function)                                                                  \
	.type = { .counters = 4, .width = 48, .events = (function) }, .path = LAB_LINK, \
	.control_bytes = 8, .control = { 0x350, 0x358, 0x360, 0x368 }

const struct lab_layout lab_skx_channel = {
	.type = { .counters = 5, .width = 48, .events = skx_channel_events },
	.path = LAB_MEMORY,
	.counter = { 0xa0, 0xa8, 0xb0, 0xb8, 0xd0 },
	.control_bytes = 4,
	.control = { 0xd8, 0xdc, 0xe0, 0xe4, 0xf0 },
	.unit_control = 0xf4,
	SKX_UNIT_BITS,
};

const struct lab_layout lab_icx_channel = { MAPPED_CHANNEL(icx_channel_events), SKX_UNIT_BITS };
const struct lab_layout lab_spr_channel = { MAPPED_CHANNEL(spr_channel_events), SPR_UNIT_BITS };
const struct lab_layout lab_gnr_channel = { MAPPED_CHANNEL(gnr_channel_events), SPR_UNIT_BITS };

const struct lab_layout lab_skx_link = {
	LINK(skx_link_events),
	.counter = { 0x318, 0x320, 0x328, 0x330 },
	.unit_control = 0x378,
	SKX_UNIT_BITS,
};

const struct lab_layout lab_icx_link = {
	LINK(skx_link_events),
	.counter = { 0x320, 0x328, 0x330, 0x338 },
	.unit_control = 0x318,
	SKX_UNIT_BITS,
};

const struct lab_layout lab_spr_link = {
	LINK(spr_link_events),
	.counter = { 0x320, 0x328, 0x330, 0x338 },
	.unit_control = 0x318,
	SPR_UNIT_BITS,
};

const struct lab_layout lab_icx_controller = {
	.type = { .counters = 3, .width = 48, .events = server_free_events },
	.counter = { 0xb0, 0x90, 0x98 },
};

const struct lab_layout lab_spr_controller = {
	.type = { .counters = 1, .width = 48, .events = server_free_events },
	.counter = { 0xb0 },
};

/* The third counts the requests of the cores, which make all the traffic here. */
const struct lab_layout lab_skl_controller = {
	.type = { .counters = 3, .width = 32, .events = client_free_events },
	.path = LAB_MEMORY,
	.counter = { 0x50, 0x54, 0x44 },
};

const struct lab_layout lab_rpl_controller = {
	.type = { .counters = 3, .width = 64, .events = client_free_events },
	.path = LAB_MEMORY,
	.counter = { 0x58, 0xa0, 0x40 },
};
