// SPDX-License-Identifier: MIT
/*
 * truth [-c CPU] [NAME...] [-- COMMAND...]: prints on one line what has really happened since
 * power-on, summed over the online CPUs, and then becomes COMMAND. An event's name takes :u or :k.
 * With no name, prints every name with its value, one a line.
 */
#include <inttypes.h>
#include <string.h>

#include "msr.h"

#define EVENT_ROWS(id, name)                                          \
	{ name, LAB_MSR_EVENT + 2 * LAB_EVENT_##id, 2 },              \
		{ name ":k", LAB_MSR_EVENT + 2 * LAB_EVENT_##id, 1 }, \
		{ name ":u", LAB_MSR_EVENT + 2 * LAB_EVENT_##id + 1, 1 },
#define TALLY_ROW(id, name) { name, LAB_MSR_TALLY + LAB_TALLY_##id, 1 },

static const struct truth {
	const char *name;
	uint32_t first_msr, msr_count;
} truths[] = { LAB_EVENTS(EVENT_ROWS) LAB_TALLIES(TALLY_ROW) };

static const struct truth *truth_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(truths); i++) {
		if (!strcmp(truths[i].name, name))
			return &truths[i];
	}
	errx(2, "there is no '%s'; run truth alone for the names", name);
}

static uint64_t truth_sum(const struct msr_files *files, const struct truth *truth)
{
	uint64_t sum = 0, value;

	for (int i = 0; i < files->count; i++) {
		for (uint32_t j = 0; j < truth->msr_count; j++) {
			if (!msr_read(files->fd[i], truth->first_msr + j, &value))
				err(1, "%s on CPU %d", truth->name, files->cpu[i]);
			sum += value;
		}
	}
	return sum;
}

static bool is_name(const char *arg)
{
	return arg && strcmp(arg, "--") != 0;
}

int main(int argc, char **argv)
{
	struct msr_files files;
	char **args = msr_files_open(&files, argv + (argc > 0));

	for (size_t i = 0; !is_name(*args) && i < ARRAY_SIZE(truths); i++)
		printf("%s %" PRIu64 "\n", truths[i].name, truth_sum(&files, &truths[i]));
	for (; is_name(*args); args++)
		printf("%" PRIu64 "%c", truth_sum(&files, truth_find(*args)),
		       is_name(args[1]) ? ' ' : '\n');
	if (fflush(stdout))
		err(1, "standard output");
	if (!args[0] || !args[1])
		return 0;
	execvp(args[1], args + 1);
	err(127, "%s", args[1]);
}
