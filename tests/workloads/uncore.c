// SPDX-License-Identifier: MIT
/* Lists, reads and sets an emulated Intel machine's memory channels and links, behind Linux's back. */
#include <inttypes.h>
#include <string.h>
#include <sys/io.h>

#include "../lab/model/device-port.h"
#include "msr.h"

struct unit {
	uint32_t path, socket, number;
};

static const char usage[] = "usage: uncore rates | moved | controls | reset\n"
			    "       uncore memory|link SOCKET UNIT REGISTER [VALUE]";

static const char *const paths[] = { [LAB_MEMORY] = "memory", [LAB_LINK] = "link" };
static const char *const healths[LAB_HEALTH_COUNT] = { "absent", "live", "stuck", "all-ones",
						       "all-zeros" };
static const char *const registers[LAB_REGISTER_COUNT] = {
	"health",   "unit-control", "control0", "control1", "control2", "control3",
	"control4", "counter0",	    "counter1", "counter2", "counter3", "counter4",
};

static int msr_fd;

static uint32_t name_find(const char *const *names, size_t count, const char *name)
{
	for (uint32_t i = 0; i < count; i++) {
		if (!strcmp(names[i], name))
			return i;
	}
	errx(2, "'%s' means nothing here; see docs/lab-uncore.md\n%s", name, usage);
}

static void register_select(struct unit unit, uint32_t name)
{
	outl(LAB_PORT_NAME(unit.path, unit.socket, unit.number, name), LAB_PORT + LAB_PORT_SELECT);
}

static uint64_t register_get(struct unit unit, uint32_t name)
{
	uint32_t low;

	register_select(unit, name);
	low = inl(LAB_PORT + LAB_PORT_LOW);
	return (uint64_t)inl(LAB_PORT + LAB_PORT_HIGH) << 32 | low;
}

static void register_set(struct unit unit, uint32_t name, uint64_t value)
{
	register_select(unit, name);
	outl((uint32_t)(value >> 32), LAB_PORT + LAB_PORT_HIGH);
	outl((uint32_t)value, LAB_PORT + LAB_PORT_LOW);
}

static uint32_t flow_msr(uint32_t base, struct unit unit, uint32_t direction)
{
	return base + LAB_FLOW(unit.path, unit.socket, unit.number, direction);
}

static void flows_print(struct unit unit, uint32_t base)
{
	uint64_t read, written;

	if (!msr_read(msr_fd, flow_msr(base, unit, LAB_READ), &read) ||
	    !msr_read(msr_fd, flow_msr(base, unit, LAB_WRITE), &written))
		err(1, "reading the traffic");
	printf("%s %" PRIu32 " %" PRIu32 " %" PRIu64 " %" PRIu64 "\n", paths[unit.path],
	       unit.socket, unit.number, read, written);
}

static void rates_print(struct unit unit)
{
	if (register_get(unit, LAB_HEALTH) == LAB_LIVE)
		flows_print(unit, LAB_MSR_RATE);
}

static void moved_print(struct unit unit)
{
	if (register_get(unit, LAB_HEALTH) == LAB_LIVE)
		flows_print(unit, LAB_MSR_LINES);
}

static void controls_print(struct unit unit)
{
	printf("%s %" PRIu32 " %" PRIu32, paths[unit.path], unit.socket, unit.number);
	for (uint32_t name = LAB_UNIT_CONTROL; name < LAB_COUNTER0; name++)
		printf(" 0x%" PRIx64, register_get(unit, name));
	putchar('\n');
}

static void controls_reset(struct unit unit)
{
	for (uint32_t name = LAB_UNIT_CONTROL; name < LAB_COUNTER0; name++)
		register_set(unit, name, 0);
}

static void units_visit(void (*visit)(struct unit unit))
{
	for (uint32_t i = 0; i < ARRAY_SIZE(paths) * LAB_SOCKETS * LAB_UNITS; i++) {
		struct unit unit = { i / LAB_UNITS / LAB_SOCKETS, i / LAB_UNITS % LAB_SOCKETS,
				     i % LAB_UNITS };

		if (register_get(unit, LAB_HEALTH) != LAB_ABSENT)
			visit(unit);
	}
}

static struct unit unit_parse(const char *path, const char *socket, const char *number)
{
	struct unit unit = { name_find(paths, ARRAY_SIZE(paths), path),
			     (uint32_t)number_parse(socket), (uint32_t)number_parse(number) };

	if (number_parse(socket) >= LAB_SOCKETS || number_parse(number) >= LAB_UNITS ||
	    register_get(unit, LAB_HEALTH) == LAB_ABSENT)
		errx(1, "there is no unit '%s %s %s'; 'uncore controls' lists them", path, socket,
		     number);
	return unit;
}

static void register_access(struct unit unit, uint32_t name, const char *value)
{
	if (name == LAB_HEALTH && value)
		register_set(unit, name,
			     LAB_LIVE + name_find(healths + LAB_LIVE, LAB_HEALTH_COUNT - LAB_LIVE,
						  value));
	else if (name == LAB_HEALTH)
		puts(healths[register_get(unit, name)]);
	else if (value)
		register_set(unit, name, number_parse(value));
	else
		printf("0x%" PRIx64 "\n", register_get(unit, name));
}

int main(int argc, char **argv)
{
	const char *command = argc == 2 ? argv[1] : "";
	struct msr_files files;

	/* This ends the program outside the lab, where the ports could be anything. */
	msr_files_open(&files, argv + argc);
	msr_fd = files.fd[0];
	if (ioperm(LAB_PORT, LAB_PORT_BYTES, 1))
		err(1, "asking for the lab's ports");
	if (register_get((struct unit){ 0 }, LAB_HEALTH) >= LAB_HEALTH_COUNT)
		errx(1,
		     "this machine has no uncore devices; docs/lab-uncore.md lists those that do");

	if (!strcmp(command, "rates"))
		units_visit(rates_print);
	else if (!strcmp(command, "moved"))
		units_visit(moved_print);
	else if (!strcmp(command, "controls"))
		units_visit(controls_print);
	else if (!strcmp(command, "reset"))
		units_visit(controls_reset);
	else if (argc == 5 || argc == 6)
		register_access(unit_parse(argv[1], argv[2], argv[3]),
				name_find(registers, ARRAY_SIZE(registers), argv[4]), argv[5]);
	else
		errx(2, "%s", usage);
	return 0;
}
