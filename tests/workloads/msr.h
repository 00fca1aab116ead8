/* SPDX-License-Identifier: MIT */
/* Model-specific registers from user space, for root in a guest of the lab. */
#ifndef MSR_H
#define MSR_H

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "../lab/model/abi.h"
#include "workload.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CPUS_MAX 256

struct msr_files {
	int count;
	int cpu[CPUS_MAX];
	int fd[CPUS_MAX];
};

static inline bool msr_read(int fd, uint32_t msr, uint64_t *value)
{
	return pread(fd, value, sizeof(*value), msr) == sizeof(*value);
}

static inline bool msr_write(int fd, uint32_t msr, uint64_t value)
{
	return pwrite(fd, &value, sizeof(value), msr) == sizeof(value);
}

/* Sets every memory channel of every socket to these rates, at one instant. Any CPU's fd will do. */
static inline void traffic_set_all(int fd, uint32_t read_mb_s, uint32_t write_mb_s)
{
	if (!msr_write(fd, LAB_MSR_MEMORY_RATES, (uint64_t)write_mb_s << 32 | read_mb_s))
		err(1, "setting the traffic");
}

/* The same, but to a share of each channel's default, so that they stay unequal. */
static inline void traffic_scale(int fd, uint64_t percent)
{
	if (!msr_write(fd, LAB_MSR_MEMORY_PERCENT, percent))
		err(1, "scaling the traffic");
}

/* Opens each online CPU, or the one that a leading "-c CPU" names. Returns the next argument. */
static inline char **msr_files_open(struct msr_files *files, char **args)
{
	bool one = args[0] && args[0][0] == '-' && args[0][1] == 'c' && !args[0][2] && args[1];
	uint64_t first = one ? number_parse(args[1]) : 0;
	uint64_t end = one ? first + 1 : (uint64_t)sysconf(_SC_NPROCESSORS_CONF);
	uint64_t version;

	files->count = 0;
	for (uint64_t cpu = first; cpu < end && cpu < CPUS_MAX; cpu++) {
		char path[32];
		int fd;

		(void)snprintf(path, sizeof(path), "/dev/cpu/%d/msr", (int)cpu);
		fd = open(path, O_RDWR | O_CLOEXEC);
		if (fd < 0 && errno != ENOENT && errno != ENXIO)
			err(1, "%s", path);
		if (fd >= 0) {
			files->cpu[files->count] = (int)cpu;
			files->fd[files->count++] = fd;
		}
	}
	if (!files->count)
		errx(1, "no such CPU is online, or the msr module is not loaded");
	if (!msr_read(files->fd[0], LAB_MSR_KNOB, &version))
		errx(1, "this is not a machine of the lab; use tests/lab/run");
	return one ? args + 2 : args;
}

#endif
