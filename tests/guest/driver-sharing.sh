# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2119,SC2154
# kernels: 6.1
# machines: zen2
# Taking turns with perf and the NMI watchdog.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() { driver_load; }

test_while_perf_holds_the_pmu_auto_uses_perf_and_the_watchdog_survives() {
	perf stat -a -e instructions -o /dev/null -- sh -c ': >counting; exec sleep 600' &
	wait_until 60 test -e counting
	assert_status 1 sep record -a --backend driver -o run.tb -- true
	assert_contains "$output" "the kernel's perf, or a virtual machine"
	assert_status 0 sep record -a -o run.tb -e instructions:u -c "$OFF_BEAT" -- split 2000
	assert_matches "$output" "perf.*holds|held by the kernel's perf"
	report
	assert_equal "$(field backend source)" "perf pmu"
	assert_between "$(share seventy thirty)" 67 73
	kill -KILL $!
	wait $! || true
	assert_watchdog_runs
}

test_hold_shuts_out_perf_and_the_driver() {
	assert_status 1 sep pax hold -- sep record -a -o run.tb -- true
	assert_contains "$output" "held by another tool: pid"
	run sep pax hold -- perf stat -v -e instructions:u true
	assert_matches "$output" 'busy'
}

test_a_watchdog_switched_on_during_a_session_runs_after_it() {
	session_begin -a "${GENTLY[@]}"
	echo 1 >/proc/sys/kernel/nmi_watchdog
	session_end
	assert_watchdog_runs
}
