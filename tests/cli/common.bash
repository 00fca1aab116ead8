# SPDX-License-Identifier: MIT
# What the command-line tests share. Begin a file with: load common
#
#   $ROOT        the checkout          $SEP         the program
#   $BUILD       the build folder      $WORKLOADS   and $TOOLS: the programs that tests/ builds
#
# Each test starts in an empty folder of its own. A file that defines setup() calls common_setup.
# shellcheck disable=SC2034,SC2154 # the tests read these variables, and bats's run sets the others

bats_require_minimum_version 1.5.0

ROOT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
BUILD=$(cd "$ROOT" && realpath -m "${BUILD:-build}")
SEP=$BUILD/sep
WORKLOADS=$BUILD/workloads
TOOLS=$BUILD/tools
export BUILD LC_ALL=C
unset DEBUGINFOD_URLS

common_setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

setup() {
	common_setup
}

# fail MESSAGE: ends the test, and shows what the last run printed.
fail() {
	printf '%s\n' "$*" "--- output" "${output-}" ${stderr:+"--- stderr" "$stderr"} >&2
	return 1
}

# expect_status STATUS: of the last run.
expect_status() {
	[[ $status == "$1" ]] || fail "the status is $status, not $1"
}

# expect_output TEXT...: the last run printed each of these.
expect_output() {
	local text
	for text; do
		[[ $output == *"$text"* ]] || fail "the output lacks: $text" || return
	done
}

# refute_output TEXT...: it printed none of these.
refute_output() {
	local text
	for text; do
		[[ $output != *"$text"* ]] || fail "the output has: $text" || return
	done
}

# expect_stderr TEXT...: as expect_output, after run --separate-stderr.
expect_stderr() {
	local text
	for text; do
		[[ $stderr == *"$text"* ]] || fail "standard error lacks: $text" || return
	done
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
	[[ $1 == "$2" ]] || fail "got '$1', not '$2'"
}

# expect_json FILTER: jq finds FILTER true of the last run's output.
expect_json() {
	jq -en "input | ($1)" <<<"$output" >/dev/null || fail "not true of the JSON: $1"
}

# await COMMAND...: until it succeeds.
await() {
	for _ in {1..1200}; do
		if "$@"; then return; fi
		sleep 0.05
	done
	fail "never true: $*"
}

# await_collector: waits for $reader, or else $collector, which wrote its messages to log.
await_collector() {
	status=0
	wait "${reader:-$collector}" || status=$?
	output=$(<log)
}

# preload CODE: commands that begin with "${PRELOADED[@]}" get its functions in place of the C library's.
preload() {
	command -v cc >/dev/null || skip "cc is not installed"
	cc -fPIC -shared -include errno.h -o preload.so -x c - <<<"$1"
	PRELOADED=(env LD_PRELOAD="$PWD/preload.so" ASAN_OPTIONS=verify_asan_link_order=0)
}

# delay_rules MILLISECONDS: under "${PRELOADED[@]}" the thread that reads unwinding rules starts so
# late, and stacks have to wait for it.
delay_rules() {
	preload '#include <string.h>
		#include <unistd.h>
		int pthread_setname_np(unsigned long thread, const char *name)
		{
			return strcmp(name, "sep-rules") ? 0 : usleep('"$1"' * 1000);
		}'
}

# Skips the test where this user may not open perf events, even on their own processes.
require_perf_events() {
	local level
	level=$(cat /proc/sys/kernel/perf_event_paranoid 2>/dev/null) || skip "the kernel has no perf"
	((EUID == 0 || level <= 2)) || skip "perf_event_paranoid is $level"
}

# Skips the test where this user may not sample the whole machine through perf.
require_system_wide_perf() {
	require_perf_events
	((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 0)) ||
		skip "only root may sample the whole machine"
}

require_no_driver() {
	[[ ! -e /sys/module/pax ]] || skip "a pax module is loaded"
}
