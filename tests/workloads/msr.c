// SPDX-License-Identifier: MIT
/* Reads and writes an emulated machine's registers, on each online CPU or on one. */
#include <inttypes.h>
#include <string.h>

#include "msr.h"

#define KNOB_NAME(id, name, ...) name,

static const char usage[] =
	"usage: msr [-c CPU] read ADDRESS | write ADDRESS VALUE |\n"
	"                    knob NAME [VALUE] | controls\n"
	"       msr traffic [link | slice] SOCKET UNIT [READ_MB_S WRITE_MB_S]\n"
	"       msr traffic all READ_MB_S WRITE_MB_S | traffic percent PERCENT\n"
	"       msr moved [link | slice] SOCKET UNIT...\n"
	"       msr power SOCKET [PACKAGE_WATTS DRAM_WATTS]";

/* Every register that says what a counter does, on either vendor; absent ones are left out. */
static const struct {
	const char *name;
	uint32_t first, count, stride;
} controls[] = {
	{ "select", 0x186, 10, 1 },	     { "select", 0xc0010200, 8, 2 },
	{ "offcore", 0x1a6, 2, 1 },	     { "frontend", 0x3f7, 1, 0 },
	{ "fixed-ctrl", 0x38d, 1, 0 },	     { "global-ctrl", 0x38f, 1, 0 },
	{ "global-ctrl", 0xc0000301, 1, 0 }, { "lvt", LAB_MSR_LVT, 1, 0 },
	{ "pebs-enable", 0x3f1, 1, 0 },	     { "pebs-groups", 0x3f2, 1, 0 },
	{ "load-latency", 0x3f6, 1, 0 },     { "ds-area", 0x600, 1, 0 },
	{ "debug-ctrl", 0x1d9, 1, 0 },	     { "lbr-select", 0x1c8, 1, 0 },
	{ "lbr-select", 0xc000010e, 1, 0 },  { "lbr-ctrl", 0x14ce, 1, 0 },
	{ "lbr-ctrl", 0xc000010f, 1, 0 },    { "lbr-depth", 0x14cf, 1, 0 },
	{ "ibs-ctrl", 0xc0011033, 1, 0 },
};

static void controls_print(int cpu, int fd)
{
	for (size_t i = 0; i < ARRAY_SIZE(controls); i++) {
		for (uint32_t j = 0; j < controls[i].count; j++) {
			uint32_t msr = controls[i].first + j * controls[i].stride;
			uint64_t value;

			if (msr_read(fd, msr, &value))
				printf("cpu%d %s %#" PRIx32 " 0x%" PRIx64 "\n", cpu,
				       controls[i].name, msr, value);
		}
	}
}

static uint32_t knob_address(const char *name)
{
	static const char *const names[] = { LAB_KNOBS(KNOB_NAME) };

	for (uint32_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(names[i], name))
			return LAB_MSR_KNOB + i;
	}
	errx(2, "there is no knob '%s'; docs/lab.md lists them", name);
}

/* Writes new_value, or prints the register if that is NULL. */
static void register_access(int cpu, int fd, uint32_t msr, const char *new_value)
{
	uint64_t value;

	if (new_value ? !msr_write(fd, msr, number_parse(new_value)) : !msr_read(fd, msr, &value))
		err(1, "%s %#" PRIx32 " on CPU %d", new_value ? "writing" : "reading", msr, cpu);
	if (!new_value)
		printf("0x%" PRIx64 "\n", value);
}

static uint64_t bounded_parse(const char *text, uint64_t maximum, const char *what)
{
	uint64_t number = number_parse(text);

	if (number > maximum)
		errx(2, "%s is at most %" PRIu64 ", not %s", what, maximum, text);
	return number;
}

static uint32_t flow_parse(enum lab_path path, const char *socket, const char *unit)
{
	return (uint32_t)LAB_FLOW(path, bounded_parse(socket, LAB_SOCKETS - 1, "a socket"),
				  bounded_parse(unit, LAB_UNITS - 1, "a unit"), LAB_READ);
}

static uint64_t register_get(int fd, uint32_t msr)
{
	uint64_t value;

	if (!msr_read(fd, msr, &value))
		err(1, "reading %#" PRIx32, msr);
	return value;
}

/* Prints the lines that the units have read and written together, and the time. */
static void moved_print(int fd, enum lab_path path, const char *socket, char **units)
{
	uint64_t lines[LAB_DIRECTION_COUNT] = { 0 };

	for (; *units; units++) {
		for (uint32_t i = 0; i < LAB_DIRECTION_COUNT; i++)
			lines[i] += register_get(fd, LAB_MSR_LINES +
							     flow_parse(path, socket, *units) + i);
	}
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", lines[LAB_READ], lines[LAB_WRITE],
	       register_get(fd, LAB_MSR_CLOCK));
}

/* Sets both rates, or prints them if the list is empty. */
static void rates_access(int fd, uint32_t flow, char **rates)
{
	for (uint32_t i = 0; i < LAB_DIRECTION_COUNT; i++) {
		uint32_t msr = LAB_MSR_RATE + flow + i;

		if (!rates[0])
			printf("%" PRIu64 "%c", register_get(fd, msr), i == LAB_READ ? ' ' : '\n');
		else if (!msr_write(fd, msr, bounded_parse(rates[i], LAB_RATE_MAX, "a rate")))
			err(1, "setting a rate");
	}
}

/* Runs "traffic" or "moved", if that is what args has. */
static bool traffic_command(int fd, char **args, long count)
{
	bool moved = count > 2 && !strcmp(args[0], "moved");
	enum lab_path path = LAB_MEMORY;

	if (!moved && (count < 3 || strcmp(args[0], "traffic") != 0))
		return false;
	if (!strcmp(args[1], "link") || !strcmp(args[1], "slice")) {
		path = args[1][0] == 'l' ? LAB_LINK : LAB_SLICE;
		args++;
		count--;
	}
	if (moved && count > 2)
		moved_print(fd, path, args[1], args + 2);
	else if (path == LAB_MEMORY && count == 4 && !strcmp(args[1], "all"))
		traffic_set_all(fd, (uint32_t)bounded_parse(args[2], UINT32_MAX, "a rate"),
				(uint32_t)bounded_parse(args[3], UINT32_MAX, "a rate"));
	else if (path == LAB_MEMORY && count == 3 && !strcmp(args[1], "percent"))
		traffic_scale(fd, bounded_parse(args[2], LAB_PERCENT_MAX, "a percentage"));
	else if (count == 3 || count == 5)
		rates_access(fd, flow_parse(path, args[1], args[2]), args + 3);
	else
		return false;
	return true;
}

int main(int argc, char **argv)
{
	struct msr_files files;
	char **args = msr_files_open(&files, argv + 1);
	long count = argv + argc - args;

	if ((count == 2 || count == 4) && !strcmp(args[0], "power")) {
		rates_access(files.fd[0], flow_parse(LAB_POWER, args[1], "0"), args + 2);
		return 0;
	}
	if (traffic_command(files.fd[0], args, count))
		return 0;
	for (int i = 0; i < files.count; i++) {
		int cpu = files.cpu[i], fd = files.fd[i];

		if (count == 1 && !strcmp(args[0], "controls"))
			controls_print(cpu, fd);
		else if ((count == 2 || count == 3) && !strcmp(args[0], "knob"))
			register_access(cpu, fd, knob_address(args[1]), args[2]);
		else if ((count == 2 && !strcmp(args[0], "read")) ||
			 (count == 3 && !strcmp(args[0], "write")))
			register_access(cpu, fd, (uint32_t)number_parse(args[1]), args[2]);
		else
			errx(2, "%s", usage);
	}
	return 0;
}
