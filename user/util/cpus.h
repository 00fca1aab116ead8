/* SPDX-License-Identifier: MIT */
/* Sets of CPUs, of any size. */
#ifndef SEP_UTIL_CPUS_H
#define SEP_UTIL_CPUS_H

#include "util/error.h"

/* No CPU has this number or a higher one. */
#define CPUS_LIMIT (1U << 20)

/* A bitmap as for sched_setaffinity(). All zeros is an empty set. */
struct cpus {
	uint64_t *words;
	size_t nr_words;
};

#define CLEANUP_CPUS CLEANUP(cpus_free)

void cpus_free(struct cpus *cpus);
void cpus_add(struct cpus *cpus, uint32_t cpu);
bool cpus_has(const struct cpus *cpus, uint32_t cpu);
uint32_t cpus_count(const struct cpus *cpus);

/* The lowest CPU at or above from, or CPUS_LIMIT. */
uint32_t cpus_next(const struct cpus *cpus, uint32_t from);

#define cpus_for_each(cpu, cpus)                                    \
	for (uint32_t cpu = cpus_next(cpus, 0); (cpu) < CPUS_LIMIT; \
	     (cpu) = cpus_next(cpus, (cpu) + 1))

static inline size_t cpus_size_bytes(const struct cpus *cpus)
{
	return cpus->nr_words * sizeof(*cpus->words);
}

/* As "0-3,8". The caller frees it. */
char *cpus_format(const struct cpus *cpus);

/* Each of these adds to the set. */

/* A list such as "0-3,8" or "0-15:2". An empty or malformed one is a usage error. */
struct error *cpus_parse(const char *text, struct cpus *cpus);
/* A user's list, or "all". A CPU that is absent or offline is a usage error too. */
struct error *cpus_parse_online(const char *text, struct cpus *cpus);
/* The list in a file of /sys, which may be empty. */
struct error *cpus_read(const char *path, struct cpus *cpus);
struct error *cpus_online(struct cpus *cpus);
struct error *cpus_present(struct cpus *cpus);

#endif
