# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2119
# machines: cascadelake
# kernels: 5.10 6.1 6.12 backports
# What must work on every kernel, in short.

# shellcheck source=tests/guest/stacks-lib.sh
. "$TREE/tests/guest/stacks-lib.sh"

test_the_modules_load_sample_and_unload() {
	assert_status 0 insmod-sep -r -g vtune
	assert_lacks "$output" lacks
	[[ $MACHINE == hardware ]] || memory_group_enter
	record -a "${STEADILY[@]}" -g -- split 3000
	assert_equal "$(field backend source complete lost)" "driver pmu true 0"
	assert_between "$(share seventy thirty)" 65.5 74.5
	assert_status 0 as_member sep check counting kernel-names
	assert_lacks "$output" perf
	assert_status 0 rmmod-sep
	[[ $MACHINE == hardware ]] || assert_watchdog_runs
	assert_status 212 insmod-sep -q
}

test_the_perf_back_end_samples_and_names() {
	sep record -q --backend perf -o run.tb -e instructions:u -c "$OFF_BEAT" -- split 2000
	report
	assert_equal "$(field backend source complete)" "perf pmu true"
	assert_between "$(share seventy thirty)" 67 73
}
