// SPDX-License-Identifier: MIT
#include "check/step.h"

#include <errno.h>
#include <string.h>

#include "check/workload.h"
#include "collect/backend.h"
#include "collect/driver_setup.h"
#include "collect/perf_trial.h"
#include "util/device.h"
#include "util/install.h"

#define REPORT_IT "Report it, with the output of 'sep check --format json'."

static void step_driver(struct trial *trial)
{
	struct sep_info info = { 0 };
	CLEANUP_CLOSE int fd = -1;
	struct error *error = driver_open(&info, &fd);

	if (error && error->number == ENOENT && access("/proc/modules", F_OK))
		error_remedy(
			error,
			"This kernel has no support for modules, so sep collects through its perf.");
	if (error)
		trial_end(trial, fd < 0 ? VERDICT_UNAVAILABLE : VERDICT_FAILED, error);
	else if (strcmp(info.driver_version, SEP_VERSION) != 0)
		trial_judge(trial, true, "version %s answers, though the program is " SEP_VERSION,
			    info.driver_version);
	else
		trial_judge(trial, true, "version %s answers%s", info.driver_version,
			    info.features & SEP_FEATURE_PER_USER ? ", in per-user mode" : "");
}

const struct step check_steps[] = {
	{ "driver", "open " SEP_DEVICE, step_driver },
	{ "counting", "count the instructions of a loop", step_counting },
	{ "sampling", "sample two functions that share their time 70 to 30", step_sampling },
	{ "system-wide", "find those two in samples of the whole machine", step_system_wide },
	{ "stacks", "follow three calls by frame pointer", step_stacks },
	{ "dwarf-stacks", "follow three calls that have no frame pointers", step_dwarf_stacks },
	{ "kernel-names", "name the kernel's functions under a read", step_kernel_names },
	{ "bandwidth", "count a known stream at the memory controllers", step_bandwidth },
	{ "precise", "sample the very instructions that cause an event", step_precise },
	{ "branches", "record a branch that is taken one time in four", step_branches },
	{ "lbr-stacks", "follow three calls in the branch records", step_lbr_stacks },
	{ "topdown", "count the slots of a loop that waits for its own results", step_topdown },
	{ "hotspots", "follow three calls with that preset", step_hotspots },
	{ "uarch", "find what bounds that loop in samples, with that preset", step_uarch },
	{ "memory", "find the data of known loads and stores, with that preset", step_memory },
	{ "threading", "time a thread's sleeps, with that preset", step_threading },
	{ "hpc", "tell vector from scalar arithmetic, with that preset", step_hpc },
	{ 0 },
};

void trial_end(struct trial *trial, enum verdict verdict, struct error *finding)
{
	trial->verdict = verdict;
	trial->finding = finding;
	if (verdict == VERDICT_FAILED && !finding->remedy)
		error_remedy(finding, REPORT_IT);
}

void trial_judge(struct trial *trial, bool is_right, const char *format, ...)
{
	CLEANUP_FREE char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	trial_end(trial, is_right ? VERDICT_OK : VERDICT_FAILED, error_create("%s", text));
}

void trial_free(struct trial *trial)
{
	error_destroy(trial->finding);
	free(trial->through);
	free(trial->messages);
}

bool trial_blames_pmu(struct trial *trial, const struct child *collector)
{
	const char *faults[] = { PERF_PMU_UNUSABLE, driver_pmu_fault(SEP_PMU_FAULTS),
				 driver_pmu_fault(SEP_PMU_NEVER_COUNTS),
				 driver_pmu_fault(SEP_PMU_NEVER_INTERRUPTS) };

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		if (!strstr(collector->messages, faults[i]))
			continue;
		trial_end(
			trial, VERDICT_FAILED,
			error_remedy(
				error_create("%s", faults[i]),
				"Check the PMU's settings in the hypervisor or the firmware. Until then, a timer stands in for cycles."));
		return true;
	}
	return false;
}

/* Gives the verdict "failed" unless the child ended well. */
static bool child_check(struct trial *trial, const struct child *child, const char *command)
{
	struct error *complaint;

	if (!child->status && !child->timed_out)
		return true;
	complaint = child_complaint(child);
	if (child->timed_out)
		trial_judge(trial, false, "'sep %s' did not end, and was killed", command);
	else
		trial_judge(trial, false, "'sep %s' ended with status %d%s%s", command,
			    child->status, complaint ? ": " : "",
			    complaint ? complaint->cause : "");
	error_destroy(complaint);
	return false;
}

static bool child_start(struct trial *trial, struct child *child, const struct words *line,
			int input)
{
	struct error *error = child_run(child, line, input);

	if (error)
		trial_end(trial, VERDICT_FAILED, error);
	return !error;
}

static void messages_keep(struct trial *trial, const char *messages)
{
	CLEANUP_FREE char *copy = xstrdup(messages);

	free(TAKE(trial->messages));
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		CLEANUP_FREE char *before = NULL;

		if (!strncmp(line, WORKLOAD_FIGURE, strlen(WORKLOAD_FIGURE))) {
			trial->figure = strtod(line + strlen(WORKLOAD_FIGURE), NULL);
		} else if (*line && strcmp(line, WORKLOAD_BEGAN) != 0) {
			before = trial->messages;
			trial->messages =
				xasprintf("%s%s%s", before ?: "", before ? "\n" : "", line);
		}
	}
}

bool trial_collect(struct trial *trial, struct child *collector, const char *command,
		   const char *workload, uint64_t duration_ns)
{
	CLEANUP_FREE char *program = install_program();
	CLEANUP_WORDS struct words line = { 0 };
	struct error *refusal;

	error_destroy(words_split(&line, "a command", command));
	words_add(&line, "--backend=%s", trial->backend);
	words_add(&line, "--output=-");
	words_add(&line, "--");
	words_add(&line, "%s", program ?: "sep");
	words_add(&line, "check");
	words_add(&line, "--workload=%s", workload);
	words_add(&line, "--workload-time=%lluns", (unsigned long long)duration_ns);
	if (!child_start(trial, collector, &line, 0))
		return false;
	messages_keep(trial, collector->messages);
	if (strstr(collector->messages, WORKLOAD_BEGAN) ||
	    (collector->status != STATUS_FAILED && collector->status != STATUS_USAGE))
		return child_check(trial, collector, command);
	if (trial_blames_pmu(trial, collector))
		return false;
	refusal = child_complaint(collector);
	if (!refusal)
		return child_check(trial, collector, command);
	trial_end(trial, VERDICT_UNAVAILABLE, refusal);
	return false;
}

bool trial_report(struct trial *trial, struct child *reporter, const struct child *collector,
		  const char *options)
{
	CLEANUP_WORDS struct words line = { 0 };

	words_add(&line, "report");
	error_destroy(words_split(&line, "the options of a report", options));
	words_add(&line, "--thread=%s", WORKLOAD_THREAD);
	words_add(&line, "-");
	return child_start(trial, reporter, &line, collector->output) &&
	       child_check(trial, reporter, "report");
}

json_t *trial_parse(struct trial *trial, const struct child *child)
{
	CLEANUP_FREE char *text = child_output(child);
	json_error_t why;
	json_t *root = json_loads(text, JSON_DECODE_INT_AS_REAL, &why);

	if (!root) {
		trial_judge(trial, false, "sep printed no JSON: %s", why.text);
		return NULL;
	}
	free(trial->through);
	trial->through = xstrdup(json_text(root, "backend"));
	trial->is_timer = !strcmp(json_text(root, "source"), "timer");
	return root;
}
