/* SPDX-License-Identifier: MIT */
/* Which samples a report is of. Values of one kind are alternatives; all kinds must hold. */
#ifndef SEP_ANALYZE_FILTER_H
#define SEP_ANALYZE_FILTER_H

#include "analyze/rows.h"
#include "util/cpus.h"

enum filter_kind {
	FILTER_PROCESS,
	FILTER_THREAD,
	FILTER_CONTAINER,
	FILTER_CGROUP,
	FILTER_MODULE,
	FILTER_CPU,
	FILTER_TIME,
	NR_FILTER_KINDS,
};

/* The options' names, without dashes. */
extern const char *const filter_words[NR_FILTER_KINDS];

struct filter_term {
	enum filter_kind kind;
	char *text;
	const char *list; /* the value that text is a part of, which may be one name with commas */
	uint64_t id; /* text as a pid or tid, or TRACE_UNKNOWN */
	struct cpus cpus;
	uint64_t from_ns, until_ns; /* after the start of the recording */

	bool matched;
	char *containers[2]; /* the first ones that it matched */
};

/* All zeros lets everything pass. */
struct filter {
	VEC(struct filter_term) terms;
	uint32_t kinds; /* a bit for each that has terms */
	uint64_t start_ns; /* of the recording */
	uint64_t passed[NR_FILTER_KINDS]; /* samples, by each kind alone */
	struct u64map verdicts; /* the kinds that a thread or module passes, by its address */
};

/* value must outlive the filter. */
struct error *filter_add(struct filter *filter, enum filter_kind kind, const char *value);
void filter_free(struct filter *filter);

/* Call this before each batch of samples. */
void filter_forget(struct filter *filter);
bool filter_passes(struct filter *filter, const struct trace_sample *sample,
		   const struct module *module);
/* The same for a sample that is counted in passed elsewhere. */
bool filter_admits(struct filter *filter, const struct trace_sample *sample,
		   const struct module *module);

/* Whether samples on any of these CPUs may pass. */
bool filter_allows_cpus(const struct filter *filter, const struct cpus *cpus);

/* As options: "--cpu 2 --module a,b". The caller frees it. */
char *filter_describe(const struct filter *filter, uint32_t kinds);

#endif
