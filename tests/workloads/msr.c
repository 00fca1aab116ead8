// SPDX-License-Identifier: MIT
/* Reads and writes an emulated machine's registers, on each online CPU or on one. */
#include <inttypes.h>
#include <string.h>

#include "msr.h"

#define KNOB_NAME(id, name, ...) name,

static const char usage[] = "usage: msr [-c CPU] read ADDRESS | write ADDRESS VALUE |\n"
			    "                    knob NAME [VALUE] | controls";

/* Every register that says what a counter does, on either vendor; absent ones are left out. */
static const struct {
	const char *name;
	uint32_t first, count, stride;
} controls[] = {
	{ "select", 0x186, 8, 1 },	     { "select", 0xc0010200, 8, 2 },
	{ "fixed-ctrl", 0x38d, 1, 0 },	     { "global-ctrl", 0x38f, 1, 0 },
	{ "global-ctrl", 0xc0000301, 1, 0 }, { "lvt", LAB_MSR_LVT, 1, 0 },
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

int main(int argc, char **argv)
{
	struct msr_files files;
	char **args = msr_files_open(&files, argv + 1);
	long count = argv + argc - args;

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
