# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# kernels: 6.12
# machines: nopmu
# boot: --exact
# A timer has a known answer only in exact time: otherwise it follows the host's other work.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"
# shellcheck source=tests/guest/perf-lib.sh
. "$TREE/tests/guest/perf-lib.sh"

test_perfs_timer_finds_70_30() {
	profile cpu-clock:u "$OFF_BEAT" split 1000
	assert_between "$(percent_of seventy)" 67 73 "seventy's share"
	assert_between "$(percent_of thirty)" 27 33 "thirty's share"
}

test_the_drivers_timer_finds_70_30_at_half_the_loops_length() {
	driver_load
	record -a -F 10000 -- split 3000
	assert_equal "$(field backend source complete lost)" "driver timer true 0"
	assert_between "$(share seventy thirty)" 67 73
	assert_near "$(field samples)" $(($(field duration_ns) / 100000)) 10 "samples at 10 kHz"
}
