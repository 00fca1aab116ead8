/* SPDX-License-Identifier: MIT */
/* One run of `sep record`, from the last checks to the summary. */
#ifndef SEP_COLLECT_RECORDING_H
#define SEP_COLLECT_RECORDING_H

#include "collect/backend.h"
#include "collect/control_protocol.h"
#include "collect/targets.h"
#include "events/metrics.h"
#include "util/cpus.h"

struct recording_plan {
	struct event_list events; /* each with a period or a frequency */
	struct metric_list metrics; /* of those events, for the report */
	const char *preset; /* its name, or NULL */
	struct cpus cpus; /* empty for all */
	struct targets targets;
	bool system_wide;
	char **command; /* or NULL */
	uint64_t delay_ns, duration_ns; /* one after the other; each may be 0 */
	uint64_t ring_size; /* or 0 */
	enum source_stacks stacks;
	uint64_t stack_copy_size;
	uint32_t branches; /* as in a source's configuration */
	char *cgroup; /* its folder, or NULL */
	enum backend_choice backend;
	const char *output; /* with %h and the like, until the run begins */
	uint64_t max_bytes, keep_ns, rotate_ns, rotate_bytes; /* each 0 if not asked for */
	enum control_origin origin;
	bool bandwidth, force, quiet, daemon, paused, switches;
	bool tries_bandwidth; /* it is recorded where it can be */
	char *written; /* the name of the output, once the recording has ended well; free it */
};

/* workload is the held command, which is sampled if the plan has no other scope. */
struct error *recording_open_backend(struct backend *backend, struct recording_plan *plan,
				     const pid_t *workload);

/* Reports its own errors, and returns the exit status. It leaves the ending signals blocked. */
int recording_run(struct recording_plan *plan);

#endif
