// SPDX-License-Identifier: MIT
#include "collect/perf_error.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>

#include "events/machine.h"
#include "util/parse.h"
#include "util/text.h"

int perf_paranoia(void)
{
	return (int)read_number("/proc/sys/kernel/perf_event_paranoid", 2);
}

bool perf_has_pebs(void)
{
	return read_number("/sys/bus/event_source/devices/cpu/caps/max_precise", 0) ||
	       read_number("/sys/bus/event_source/devices/cpu_core/caps/max_precise", 0);
}

bool perf_is_unsupported(int number)
{
	return number == ENOENT || number == EOPNOTSUPP || number == ENXIO;
}

static bool attr_counts(const struct perf_event_attr *attr)
{
	return attr->read_format & PERF_FORMAT_TOTAL_TIME_ENABLED && !attr->sample_period;
}

static struct error *permission_remedy(struct error *error, const struct perf_event_attr *attr,
				       pid_t tid)
{
	int paranoia = perf_paranoia(), needed = tid < 0 ? 0 : attr->exclude_kernel ? 2 : 1;
	static const char *const acts[] = { "the whole machine", "the kernel", "anything" };

	if (paranoia > needed && geteuid())
		return error_remedy(
			error,
			"kernel.perf_event_paranoid is %d, and %s %s needs %d or less. Load the driver (insmod-sep), run as root, or run 'sudo sysctl kernel.perf_event_paranoid=%d'.",
			paranoia, attr_counts(attr) ? "counting" : "sampling", acts[needed], needed,
			needed);
	if (tid > 0 && geteuid())
		return error_remedy(
			error,
			"perf follows only processes that you may trace. Load the driver (insmod-sep), or run as root.");
	return error_remedy(
		error,
		"A container's seccomp filter, a missing CAP_PERFMON or a security module forbids it. Allow the call, or load the driver (insmod-sep).");
}

struct error *perf_descriptors_remedy(struct error *error)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return error_remedy(
		error,
		"perf needs a descriptor for each event, thread and CPU, and the limit is %s. Raise it (ulimit -Hn), use -a, or load the driver.",
		text_count(limit.rlim_cur).text);
}

struct error *perf_ring_error(int number, size_t size)
{
	struct error *error =
		error_system(number, "mmap of a perf ring of %s", text_bytes(size).text);
	struct rlimit limit = { 0 };

	if (number != EPERM)
		return error_remedy(error, "Allow more memory, or sample fewer CPUs with -C.");
	getrlimit(RLIMIT_MEMLOCK, &limit);
	return error_remedy(
		error,
		"All of a user's perf sessions share kernel.perf_event_mlock_kb (%" PRId64
		" a CPU) and then 'ulimit -l' (%s). Raise either, or end another session.",
		read_number("/proc/sys/kernel/perf_event_mlock_kb", 0),
		text_bytes(limit.rlim_cur).text);
}

struct error *perf_open_error(int number, const char *what, const struct perf_event_attr *attr,
			      pid_t tid, uint32_t cpu)
{
	struct error *error =
		tid > 0 ? error_system(number, "perf_event_open for %s of task %d", what, tid) :
			  error_system(number, "perf_event_open for %s on CPU %u", what, cpu);
	bool is_hardware = attr->type != PERF_TYPE_SOFTWARE;

	if (number == EACCES || number == EPERM)
		return permission_remedy(error, attr, tid);
	if (number == EMFILE)
		return perf_descriptors_remedy(error);
	if (number == EBUSY)
		return error_remedy(
			error,
			"Something else holds the PMU: see 'sep pax'. '-e cpu-clock' works without it.");
	if (number == ESRCH)
		return error_remedy(error, "The process has ended.");
	if (number == ENODEV)
		return error_remedy(error, "The CPU may have gone offline.");
	if (number == ENOSYS)
		return error_remedy(
			error,
			"This kernel or sandbox has no perf events. Load the driver (insmod-sep).");
	if (is_hardware && !event_machine_perf_has_pmu())
		return error_remedy(
			error,
			"This machine has no PMU, like most virtual machines. Use '-e cpu-clock'.");
	if (is_hardware && (perf_is_unsupported(number) || number == EINVAL))
		return error_remedy(error, "This CPU cannot %s. 'sep list' shows the events.",
				    attr_counts(attr) ? "count that event" :
							"sample that event, or not at that period");
	return error;
}
