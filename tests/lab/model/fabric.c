// SPDX-License-Identifier: GPL-2.0-or-later
/* AMD's uncore: a socket's data fabric and memory controllers, and a core complex's L3. */
#include "lab.h"
#include "box.h"

/* In each unit, selectors and counters alternate. */
#define L3_SELECT0 0xc0010230
#define FABRIC_SELECT0 0xc0010240
#define UMC_SELECT0 0xc0010800

#define WIDTH 48
#define L3_COUNTERS 6
#define LINKS 4
#define UMC_MHZ 2400
#define UMC_ENABLE BIT_ULL(31)
#define UMC_OVERFLOW BIT_ULL(48)

/* A fabric event is a port's number and a 6-bit event of that port. */
#define FABRIC_EVENT_BITS 6

static struct socket {
	struct lab_box fabric, l3[LAB_UNITS];
	struct lab_box umc[LAB_UNITS]; /* the active ones alone, as their registers are laid out */
	uint64_t umc_mask;
} sockets[LAB_SOCKETS];

static uint64_t both_ways(enum lab_path path, unsigned int socket, unsigned int unit,
			  int64_t now_ns)
{
	return lab_traffic_lines(path, socket, unit, LAB_READ, now_ns) +
	       lab_traffic_lines(path, socket, unit, LAB_WRITE, now_ns);
}

/* Whether a selector is enabled, and has nothing set but these fields and the rings. */
static bool select_is_plain(uint64_t select, uint64_t fields)
{
	return (select & ~(fields | LAB_SELECT_USER | LAB_SELECT_KERNEL)) == LAB_SELECT_ENABLE;
}

static uint64_t zen2_fabric_events(const struct lab_box *box, unsigned int counter, int64_t now_ns)
{
	uint64_t select = box->control[counter];
	unsigned int event = extract64(select, 0, 8) | extract64(select, 32, 4) << 8;
	unsigned int port = event >> FABRIC_EVENT_BITS, mask = extract64(select, 8, 8);

	if (!select_is_plain(select, 0xf0000ffff) || extract32(event, 0, FABRIC_EVENT_BITS) != 0x07)
		return 0;
	if (port < 8 && mask == 0x38)
		return both_ways(LAB_MEMORY, box->socket, port, now_ns);
	if (lab_in_range(port, 31, LINKS) && mask == 0x02) /* in beats of 32 bytes */
		return 2 * lab_traffic_lines(LAB_LINK, box->socket, port - 31, LAB_WRITE, now_ns);
	return 0;
}

static uint64_t zen4_fabric_events(const struct lab_box *box, unsigned int counter, int64_t now_ns)
{
	uint64_t select = box->control[counter];
	unsigned int event = extract64(select, 0, 8) | extract64(select, 32, 6) << 8;
	unsigned int mask = extract64(select, 8, 8) | extract64(select, 24, 4) << 8;
	unsigned int port = event >> FABRIC_EVENT_BITS;

	if (!select_is_plain(select, 0x3f0f00ffff) ||
	    extract32(event, 0, FABRIC_EVENT_BITS) != 0x1f)
		return 0;
	/* Bit 0 chooses writes, bit 10 the socket's own cores, and bit 11 the other's, which are idle. */
	if (port < LAB_UNITS && sockets[box->socket].umc_mask & BIT(port) &&
	    (mask | 0x801) == 0xfff)
		return lab_traffic_lines(LAB_MEMORY, box->socket, port, mask & 1, now_ns);
	if (lab_in_range(port, 45, LINKS) && mask == 0xf3e)
		return lab_traffic_lines(LAB_LINK, box->socket, port - 45, LAB_WRITE, now_ns);
	return 0;
}

/* What a selector counts if it covers this many 128ths of the complex. One lookup in four misses. */
static uint64_t l3_events(const struct lab_box *box, uint64_t select, unsigned int share,
			  int64_t now_ns)
{
	uint64_t lookups =
		(__uint128_t)both_ways(LAB_SLICE, box->socket, box->unit, now_ns) * share / 128;

	if (!select_is_plain(select, UINT64_MAX << 42 | 0xffff))
		return 0;
	switch (select & 0xffff) {
	case 0xff04:
	case 0x8001:
		return lookups;
	case 0x0104:
	case 0x0106:
		return lookups / 4;
	case 0xfe04:
		return lookups - lookups / 4;
	default:
		return 0;
	}
}

/* Family 17h has a mask of four slices and one of eight threads. */
static uint64_t zen2_l3_events(const struct lab_box *box, unsigned int counter, int64_t now_ns)
{
	uint64_t select = box->control[counter];

	return l3_events(box, select, 4 * ctpop64(extract64(select, 48, 4)) * ctpop64(select >> 56),
			 now_ns);
}

/* Later ones count one slice of eight or all, one core of eight or all, and a mask of two threads. */
static uint64_t zen3_l3_events(const struct lab_box *box, unsigned int counter, int64_t now_ns)
{
	uint64_t select = box->control[counter];
	unsigned int slices = select & BIT_ULL(46) ? 8 : 1, cores = select & BIT_ULL(47) ? 8 : 1;

	return l3_events(box, select, slices * cores * ctpop64(extract64(select, 56, 2)), now_ns);
}

static uint64_t umc_events(const struct lab_box *box, unsigned int counter, int64_t now_ns)
{
	switch (box->control[counter] ^ UMC_ENABLE) {
	case 0x000:
		return lab_ticks(UMC_MHZ, now_ns);
	case 0x00a:
		return both_ways(LAB_MEMORY, box->socket, box->unit, now_ns);
	case 0x10a:
		return lab_traffic_lines(LAB_MEMORY, box->socket, box->unit, LAB_READ, now_ns);
	case 0x20a:
		return lab_traffic_lines(LAB_MEMORY, box->socket, box->unit, LAB_WRITE, now_ns);
	default:
		return 0;
	}
}

static const struct lab_box_type zen2_fabric = { 4, WIDTH, false, zen2_fabric_events };
static const struct lab_box_type zen4_fabric = { LAB_FABRIC_COUNTERS, WIDTH, false,
						 zen4_fabric_events };
static const struct lab_box_type zen2_l3 = { L3_COUNTERS, WIDTH, false, zen2_l3_events };
static const struct lab_box_type zen3_l3 = { L3_COUNTERS, WIDTH, false, zen3_l3_events };
static const struct lab_box_type umc = { LAB_UMC_COUNTERS, WIDTH, true, umc_events };

static struct lab_box *l3_of(const struct lab_cpu *cpu)
{
	return &sockets[cpu->socket].l3[cpu->core / lab_complex_cores(cpu) % LAB_UNITS];
}

static void fabric_power_on(struct lab_cpu *cpu)
{
	struct socket *socket = &sockets[cpu->socket];
	struct lab_box *l3 = l3_of(cpu), *next_umc = socket->umc;
	bool is_v2 = cpu->knob[LAB_KNOB_VERSION] >= 2;

	if (!IS_AMD_CPU(cpu->env))
		return;
	if (!l3->type)
		lab_box_init(l3, cpu->family < 0x19 ? &zen2_l3 : &zen3_l3, cpu->socket,
			     l3 - socket->l3);
	if (socket->fabric.type)
		return;
	socket->umc_mask = is_v2 ? cpu->knob[LAB_KNOB_UMC_MASK] : 0;
	lab_box_init(&socket->fabric, is_v2 ? &zen4_fabric : &zen2_fabric, cpu->socket, 0);
	for (unsigned int i = 0; i < LAB_UNITS; i++) {
		if (socket->umc_mask & BIT(i))
			lab_box_init(next_umc++, &umc, cpu->socket, i);
	}
}

static struct lab_box *box_find(const struct lab_cpu *cpu, uint32_t msr, unsigned int *counter)
{
	struct socket *socket = &sockets[cpu->socket];
	struct lab_box *box;

	if (msr >= UMC_SELECT0) {
		box = &socket->umc[(msr - UMC_SELECT0) / 2 / LAB_UMC_COUNTERS];
		*counter = (msr - UMC_SELECT0) / 2 % LAB_UMC_COUNTERS;
	} else if (msr >= FABRIC_SELECT0) {
		box = &socket->fabric;
		*counter = (msr - FABRIC_SELECT0) / 2;
	} else {
		box = l3_of(cpu);
		*counter = (msr - L3_SELECT0) / 2;
	}
	return box->type && *counter < box->type->counters ? box : NULL;
}

static bool fabric_read(struct lab_cpu *cpu, uint32_t msr, uint64_t *value)
{
	unsigned int counter;
	struct lab_box *box = box_find(cpu, msr, &counter);

	if (!box)
		return false;
	*value = msr & 1 ? lab_box_read(box, counter) : box->control[counter];
	if (msr & 1 && box->type->saturates && *value == MAKE_64BIT_MASK(0, WIDTH))
		*value |= UMC_OVERFLOW;
	return true;
}

static bool fabric_write(struct lab_cpu *cpu, uint32_t msr, uint64_t value)
{
	unsigned int counter;
	struct lab_box *box = box_find(cpu, msr, &counter);

	if (!box)
		return false;
	if (msr & 1)
		lab_box_write(box, counter, value);
	else
		lab_box_control(box, counter, value);
	return true;
}

/* After the core's six come four of the fabric's counters, the L3's, and the fabric's others. */
uint32_t lab_amd_rdpmc_msr(uint32_t ecx)
{
	if (lab_in_range(ecx, 6, 4))
		return FABRIC_SELECT0 + 2 * (ecx - 6) + 1;
	if (lab_in_range(ecx, 10, L3_COUNTERS))
		return L3_SELECT0 + 2 * (ecx - 10) + 1;
	if (lab_in_range(ecx, 16, LAB_FABRIC_COUNTERS - 4))
		return FABRIC_SELECT0 + 2 * (ecx - 12) + 1;
	return 0;
}

const struct lab_registers lab_amd_uncore = {
	.ranges =
		(const struct lab_range[]){
			{ L3_SELECT0, FABRIC_SELECT0 + 2 * LAB_FABRIC_COUNTERS - 1 },
			{ UMC_SELECT0, UMC_SELECT0 + 2 * LAB_UMC_COUNTERS *LAB_UNITS - 1 },
			{ 0, 0 } },
	.is_uncore = true,
	.power_on = fabric_power_on,
	.read = fabric_read,
	.write = fabric_write,
};
