# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2119,SC2154
# machines: cascadelake
# kernels: 6.12
# boot: --knob broken=1
# The perf back end on a PMU whose registers fault, which the kernel gives up as it boots.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

test_full_a_pmu_that_faults_gives_way_to_the_timer() {
	local command why="this machine advertises a PMU that the kernel cannot use"
	assert_status 0 sep record -q --backend perf "${GENTLY[@]}" -o run.tb -- split 300
	assert_contains "$output" "A timer stands in for cycles, since $why"
	report
	assert_equal "$(field backend source)" "perf timer"
	assert_contains "$(<run.json)" "$why" "the trace's notes"
	assert_between "$(rows_sum samples 1)" 1 1000000 samples
	for command in record stat; do
		assert_status 1 sep $command --backend perf -e cache-misses -- touch ran
		assert_contains "$output" "cache-misses: $why"
	done
	[[ ! -e ran ]]
}
