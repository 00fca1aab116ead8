// SPDX-License-Identifier: MIT
#include "util/cpus.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "util/parse.h"

#define WORD_BITS 64
#define BLANKS " \t\r\n"

void cpus_free(struct cpus *cpus)
{
	free(cpus->words);
	*cpus = (struct cpus){ 0 };
}

void cpus_add(struct cpus *cpus, uint32_t cpu)
{
	size_t word = cpu / WORD_BITS;

	if (word >= cpus->nr_words) {
		cpus->words = xreallocarray(cpus->words, word + 1, sizeof(*cpus->words));
		while (cpus->nr_words <= word)
			cpus->words[cpus->nr_words++] = 0;
	}
	cpus->words[word] |= UINT64_C(1) << cpu % WORD_BITS;
}

bool cpus_has(const struct cpus *cpus, uint32_t cpu)
{
	return cpu / WORD_BITS < cpus->nr_words &&
	       cpus->words[cpu / WORD_BITS] >> cpu % WORD_BITS & 1;
}

uint32_t cpus_count(const struct cpus *cpus)
{
	uint32_t count = 0;

	for (size_t i = 0; i < cpus->nr_words; i++)
		count += (uint32_t)__builtin_popcountll(cpus->words[i]);
	return count;
}

uint32_t cpus_next(const struct cpus *cpus, uint32_t from)
{
	for (uint32_t cpu = from; cpu / WORD_BITS < cpus->nr_words; cpu++)
		if (cpus_has(cpus, cpu))
			return cpu;
	return CPUS_LIMIT;
}

char *cpus_format(const struct cpus *cpus)
{
	size_t size = cpus_count(cpus) * sizeof("4294967295,") + 1, used = 0;
	char *text = xcalloc(size, 1);

	cpus_for_each(cpu, cpus)
	{
		bool opens = !cpu || !cpus_has(cpus, cpu - 1);

		if (opens || !cpus_has(cpus, cpu + 1))
			used += (size_t)snprintf(text + used, size - used, "%s%u",
						 !used ? "" :
						 opens ? "," :
							 "-",
						 cpu);
	}
	return text;
}

/* A number too large for a CPU reads as CPUS_LIMIT. */
static bool number_scan(const char **at, uint32_t *number)
{
	char *end;
	unsigned long value;

	*at += strspn(*at, BLANKS);
	if (!isdigit((unsigned char)**at))
		return false;
	value = strtoul(*at, &end, 10);
	*number = (uint32_t)MIN(value, CPUS_LIMIT);
	*at = end + strspn(end, BLANKS);
	return true;
}

/* Returns what is wrong with it, or NULL. */
static const char *range_scan(const char **at, struct cpus *cpus)
{
	uint32_t first, last, stride = 1;

	if (!number_scan(at, &first))
		return "lacks a number where one belongs";
	last = first;
	if (**at == '-') {
		++*at;
		if (!number_scan(at, &last))
			return "has a range without an end";
		if (**at == ':') {
			++*at;
			if (!number_scan(at, &stride) || !stride)
				return "has a stride that is not a positive number";
		}
	}
	if (MAX(first, last) >= CPUS_LIMIT)
		return "has a number that is too large for a CPU";
	if (last < first)
		return "has a range that runs backwards";
	for (uint32_t cpu = first; cpu <= last; cpu += stride)
		cpus_add(cpus, cpu);
	return NULL;
}

struct error *cpus_parse(const char *text, struct cpus *cpus)
{
	const char *at = text, *fault;

	do {
		fault = range_scan(&at, cpus);
		at += *at == ',';
		at += strspn(at, BLANKS);
	} while (!fault && *at);
	if (!fault)
		return NULL;
	return error_remedy(error_usage("the CPU list '%.80s' %s", text, fault),
			    "Write it like 0-3,8.");
}

struct error *cpus_parse_online(const char *text, struct cpus *cpus)
{
	CLEANUP_CPUS struct cpus online = { 0 }, present = { 0 };
	CLEANUP_FREE char *choice = NULL;
	struct error *error;

	if (!strcasecmp(text, "all"))
		return cpus_online(cpus);
	error = cpus_parse(text, cpus) ?: cpus_online(&online) ?: cpus_present(&present);
	if (error)
		return error;
	choice = cpus_format(&online);
	cpus_for_each(cpu, cpus) if (!cpus_has(&online, cpu)) return error_remedy(
		error_usage("CPU %u %s", cpu,
			    cpus_has(&present, cpu) ? "is offline" : "does not exist"),
		"This machine's online CPUs are %s.", choice);
	return NULL;
}

struct error *cpus_read(const char *path, struct cpus *cpus)
{
	CLEANUP_FREE char *line = read_first_line(path);

	if (!line)
		return error_remedy(error_system(errno, "cannot read %s", path),
				    "Check that sysfs is mounted on /sys.");
	return *line ? cpus_parse(line, cpus) : NULL;
}

struct error *cpus_online(struct cpus *cpus)
{
	return cpus_read("/sys/devices/system/cpu/online", cpus);
}

struct error *cpus_present(struct cpus *cpus)
{
	return cpus_read("/sys/devices/system/cpu/present", cpus);
}
