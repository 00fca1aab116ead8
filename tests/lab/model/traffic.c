// SPDX-License-Identifier: GPL-2.0-or-later
/* Set rates, and what they add up to. */
#include "traffic.h"
#include "hw/core/cpu.h"
#include "qemu/timer.h"
#include "sysemu/cpu-timers.h"

/* 1 MB/s moves a thousandth of a byte in a nanosecond, as 1 W uses a nanojoule. */
#define MILLIBYTES_PER_LINE 64000
#define MILLIBYTES_PER_ACCESS 16000

static struct flow {
	uint64_t initial_mb_s, mb_s;
	int64_t changed_ns;
	__uint128_t millibytes; /* up to changed_ns */
} flows[LAB_FLOWS];

static bool paused;

static void __attribute__((constructor)) flows_start(void)
{
	static const struct {
		uint64_t base, per_socket, per_unit;
	} rates[LAB_PATH_COUNT][LAB_DIRECTION_COUNT] = {
		[LAB_MEMORY] = { { 1000, 1650, 100 }, { 300, 490, 30 } },
		[LAB_LINK] = { { 800, 450, 200 }, { 500, 270, 110 } },
		[LAB_SLICE] = { { 4000, 2500, 700 }, { 1500, 900, 250 } },
		[LAB_POWER] = { { 120, 35, 0 }, { 18, 7, 0 } },
	};

	for (unsigned int i = 0; i < LAB_FLOWS; i++) {
		unsigned int direction = i % LAB_DIRECTION_COUNT;
		unsigned int unit = i / LAB_FLOW(0, 0, 1, 0) % LAB_UNITS;
		unsigned int socket = i / LAB_FLOW(0, 1, 0, 0) % LAB_SOCKETS;
		unsigned int path = i / LAB_FLOW(1, 0, 0, 0);

		flows[i].initial_mb_s = rates[path][direction].base +
					rates[path][direction].per_socket * socket +
					rates[path][direction].per_unit * unit;
		flows[i].mb_s = flows[i].initial_mb_s;
	}
}

/*
 * In exact time QEMU lets only a block's last instruction see a clock, which RDMSR need not be.
 * The time that it gets here is that of the block's end.
 */
static int64_t clock_read(int64_t (*clock)(void))
{
	uint32_t could_do_io;
	int64_t now;

	if (!current_cpu)
		return clock();
	could_do_io = current_cpu->can_do_io;
	current_cpu->can_do_io = 1;
	now = clock();
	current_cpu->can_do_io = could_do_io;
	return now;
}

int64_t lab_clock_ns(void)
{
	return clock_read(cpus_get_virtual_clock);
}

uint64_t lab_clock_tsc(void)
{
	return clock_read(cpus_get_elapsed_ticks);
}

uint64_t lab_ticks(uint32_t mhz, int64_t now_ns)
{
	return muldiv64(now_ns, mhz, 1000);
}

static __uint128_t flow_millibytes(const struct flow *flow, int64_t now_ns)
{
	if (paused)
		return flow->millibytes;
	return flow->millibytes + (__uint128_t)flow->mb_s * (now_ns - flow->changed_ns);
}

static uint64_t flow_lines(const struct flow *flow, int64_t now_ns)
{
	return flow_millibytes(flow, now_ns) / MILLIBYTES_PER_LINE;
}

static void flow_set(struct flow *flow, uint64_t mb_s, int64_t now_ns)
{
	flow->millibytes = flow_millibytes(flow, now_ns);
	flow->changed_ns = now_ns;
	flow->mb_s = mb_s;
}

uint64_t lab_traffic_lines(enum lab_path path, unsigned int socket, unsigned int unit,
			   enum lab_direction direction, int64_t now_ns)
{
	if (socket >= LAB_SOCKETS || unit >= LAB_UNITS)
		return 0;
	return flow_lines(&flows[LAB_FLOW(path, socket, unit, direction)], now_ns);
}

uint64_t lab_energy(unsigned int socket, enum lab_domain domain, unsigned int shift, int64_t now_ns)
{
	return (flow_millibytes(&flows[LAB_FLOW(LAB_POWER, socket, 0, domain)], now_ns) << shift) /
	       NANOSECONDS_PER_SECOND;
}

void lab_traffic_stream(enum lab_direction direction, uint64_t percent)
{
	flows[LAB_FLOW(LAB_MEMORY, 0, 0, direction)].millibytes +=
		percent * MILLIBYTES_PER_ACCESS / 100;
}

void lab_traffic_pause(bool pause)
{
	int64_t now_ns = lab_clock_ns();

	for (unsigned int i = 0; i < LAB_FLOWS; i++)
		flow_set(&flows[i], flows[i].mb_s, now_ns);
	paused = pause;
}

bool lab_traffic_read(uint32_t msr, uint64_t *value)
{
	if (msr - LAB_MSR_RATE < LAB_FLOWS)
		*value = flows[msr - LAB_MSR_RATE].mb_s;
	else if (msr - LAB_MSR_LINES < LAB_FLOWS)
		*value = flow_lines(&flows[msr - LAB_MSR_LINES], lab_clock_ns());
	else if (msr == LAB_MSR_CLOCK)
		*value = lab_clock_ns();
	else
		return false;
	return true;
}

bool lab_traffic_write(uint32_t msr, uint64_t value)
{
	const unsigned int memory_flows = LAB_FLOW(LAB_MEMORY + 1, 0, 0, 0);
	int64_t now_ns = lab_clock_ns();

	if (msr - LAB_MSR_RATE < LAB_FLOWS && value <= LAB_RATE_MAX) {
		flow_set(&flows[msr - LAB_MSR_RATE], value, now_ns);
	} else if (msr == LAB_MSR_MEMORY_RATES) {
		for (unsigned int i = 0; i < memory_flows; i++)
			flow_set(&flows[i], extract64(value, i % LAB_DIRECTION_COUNT * 32, 32),
				 now_ns);
	} else if (msr == LAB_MSR_MEMORY_PERCENT && value <= LAB_PERCENT_MAX) {
		for (unsigned int i = 0; i < memory_flows; i++)
			flow_set(&flows[i], flows[i].initial_mb_s * value / 100, now_ns);
	} else {
		return false;
	}
	return true;
}
