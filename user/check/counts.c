// SPDX-License-Identifier: MIT
/* The steps that count: a loop's instructions, and a stream's bytes. */
#include <math.h>
#include <string.h>

#include "check/step.h"
#include "util/text.h"

/* The count includes the start of the workload's process, which is under 1% of the loop. */
#define COUNT_LOW 0.99
#define COUNT_HIGH 1.03

#define STREAM_NS (300 * NS_PER_MS)
#define IDLE_NS (200 * NS_PER_MS)
#define STREAM_LOW 0.75
/* How far the other programs' traffic may drift, as a part of itself. */
#define OTHERS_DRIFT 0.1

enum direction {
	READS,
	WRITES,
	BOTH,
	DIRECTIONS
};

/* A coherence directory in memory is read before each line is written. */
static const struct {
	const char *key, *name;
	double streams, high;
} directions[] = {
	[READS] = { "read_mb_s", "reads", 1, 2.5 },
	[WRITES] = { "write_mb_s", "writes", 1, 1.5 },
	[BOTH] = { "total_mb_s", "traffic", 2, 1.9 },
};

struct traffic {
	double mb_s[DIRECTIONS]; /* NAN where it was not measured */
	double seconds;
};

void step_counting(struct trial *trial)
{
	CLEANUP_CHILD struct child counter = { 0 };
	CLEANUP_JSON json_t *root = NULL;
	const json_t *event;
	double count;

	if (!trial_collect(trial, &counter, "stat -f json -e instructions:u", "count", 0))
		return;
	root = trial_parse(trial, &counter);
	if (!root)
		return;
	event = json_array_get(json_object_get(root, "events"), 0);
	count = json_figure(event, "value");
	if (strcmp(json_text(event, "status"), "counted") != 0)
		trial_judge(trial, false, "the instructions were %s", json_text(event, "status"));
	else
		trial_judge(trial,
			    count >= COUNT_LOW * trial->figure &&
				    count <= COUNT_HIGH * trial->figure,
			    "%s instructions, for a loop of %s", text_count((uint64_t)count).text,
			    text_count((uint64_t)trial->figure).text);
}

static bool traffic_measure(struct trial *trial, const char *workload, uint64_t duration_ns,
			    struct traffic *traffic)
{
	CLEANUP_CHILD struct child counter = { 0 };
	CLEANUP_JSON json_t *root = NULL;

	if (!trial_collect(trial, &counter, "bandwidth -f json", workload, duration_ns))
		return false;
	root = trial_parse(trial, &counter);
	for (int i = 0; root && i < DIRECTIONS; i++)
		traffic->mb_s[i] = json_is_number(json_object_get(root, directions[i].key)) ?
					   json_figure(root, directions[i].key) :
					   NAN;
	traffic->seconds = json_figure(root, "duration_ns") / NS_PER_S;
	if (root && isnan(traffic->mb_s[BOTH]))
		trial_end(
			trial, VERDICT_FAILED,
			error_remedy(
				error_create("the memory controllers gave no count"),
				"Another tool may be programming them: 'sep bandwidth' says more."));
	return !trial->finding;
}

/* The controllers count the whole machine, so what it moves before and after is taken off. */
void step_bandwidth(struct trial *trial)
{
	struct traffic before = { 0 }, during = { 0 }, after = { 0 };
	double stream_mb, counted_mb = 0;

	if (!traffic_measure(trial, "idle", IDLE_NS, &before) ||
	    !traffic_measure(trial, "stream", STREAM_NS, &during))
		return;
	stream_mb = trial->figure / 1e6;
	if (!traffic_measure(trial, "idle", IDLE_NS, &after))
		return;
	for (int i = 0; i < DIRECTIONS; i++) {
		double others = (before.mb_s[i] + after.mb_s[i]) / 2,
		       known_mb = directions[i].streams * stream_mb;
		double doubt_mb = (fabs(before.mb_s[i] - after.mb_s[i]) + OTHERS_DRIFT * others) *
				  during.seconds;

		counted_mb = (during.mb_s[i] - others) * during.seconds;
		if (isnan(counted_mb))
			continue;
		if (doubt_mb > (1 - STREAM_LOW) * known_mb) {
			trial_end(
				trial, VERDICT_UNAVAILABLE,
				error_remedy(
					error_create(
						"the stream cannot be told from the %.0f to %.0f MB/s that are counted without it",
						fmin(before.mb_s[BOTH], after.mb_s[BOTH]),
						fmax(before.mb_s[BOTH], after.mb_s[BOTH])),
					"Try again when the machine is quiet."));
			return;
		}
		if (counted_mb < STREAM_LOW * known_mb ||
		    counted_mb > directions[i].high * known_mb) {
			trial_judge(trial, false, "%.0f MB of %s, for a stream of %.0f MB",
				    counted_mb, directions[i].name, known_mb);
			return;
		}
	}
	trial_judge(trial, true, "%.0f MB of traffic, for a stream of %.0f MB", counted_mb,
		    directions[BOTH].streams * stream_mb);
}
