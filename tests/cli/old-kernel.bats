# SPDX-License-Identifier: MIT
# The perf back end on a kernel as old as RHEL 8's, which a preloaded library makes of this one.
load common

# Linux 4.18 has no attribute from ksymbol on, and no system call from pidfd_open on.
OLD_KERNEL='
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
long syscall(long number, long a, long b, long c, long d, long e, long f)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	const struct perf_event_attr *attr = (void *)a;

	if (number >= SYS_pidfd_open)
		return errno = ENOSYS, -1;
	if (number == SYS_perf_event_open && ((&attr->read_format)[1] >> 29 || attr->read_format >> 4 ||
					      attr->sample_type >= PERF_SAMPLE_AUX))
		return errno = EINVAL, -1;
	return real(number, a, b, c, d, e, f);
}'

setup() {
	common_setup
	require_system_wide_perf
	preload "$OLD_KERNEL"
}

teardown() { [[ -z ${target-} ]] || kill "$target" 2>/dev/null || true; }

expect_named() {
	run -0 --separate-stderr "$SEP" report -f json --module burn
	expect_json '.complete and .rows[0].function == "burning" and .rows[0].samples > 10'
}

@test "a command and the whole machine are sampled and named, with stacks" {
	for options in "" -a "-a -g" "--stacks dwarf"; do
		# shellcheck disable=SC2086
		run -0 "${PRELOADED[@]}" "$SEP" record --backend perf -e cpu-clock $options -- "$WORKLOADS/burn" 100
		expect_named
	done
}

@test "a running process is sampled until it ends, and counted" {
	"$WORKLOADS/burn" 2000 3>&- &
	target=$!
	run -0 "${PRELOADED[@]}" "$SEP" stat --backend perf -p $target -e task-clock -d 50ms
	run -0 "${PRELOADED[@]}" "$SEP" record --backend perf -e cpu-clock -p $target
	expect_named
}
