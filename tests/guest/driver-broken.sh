# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2119,SC2154
# machines: cascadelake
# more-machines: zen2 zen4 alderlake core2
# kernels: 6.12
# A PMU that is advertised and does not work. It breaks under the loaded driver, as in a migration.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

FAULTS=1 NEVER_COUNTS=2 NEVER_INTERRUPTS=3 READS_ZERO=4

setup() {
	driver_load
	sysctl_set kernel.nmi_watchdog 0
}

# assert_timer_takes_over WHY
assert_timer_takes_over() {
	assert_status 0 as_member sep record -q --force "${GENTLY[@]}" -o run.tb -- split 100
	assert_matches "$output" "timer, since this machine advertises a PMU $1"
	report
	assert_equal "$(field backend source)" "driver timer"
	assert_contains "$(<run.json)" "$1" "the trace's notes"
	assert_between "$(rows_sum samples 1)" 1 1000000 samples
}

# assert_refused COMMAND WHY
assert_refused() {
	assert_status 1 as_member sep "$1" -e cache-misses -- touch ran
	assert_matches "$output" "cache-misses: this machine advertises a PMU $2"
	[[ ! -e ran ]]
}

test_a_pmu_that_faults_gives_way_to_the_timer() {
	knob_set broken $FAULTS
	assert_timer_takes_over "whose registers fault"
	assert_refused record "whose registers fault"
}

test_a_pmu_that_never_counts_gives_way_to_the_timer() {
	knob_set broken $NEVER_COUNTS
	assert_timer_takes_over "that never counts"
	assert_refused stat "that never counts"
}

test_a_pmu_that_never_interrupts_only_counts_and_is_left_as_found() {
	local before
	knob_set firmware-counters 2
	knob_set broken $NEVER_INTERRUPTS
	before=$(msr controls && truth firmware-writes firmware-pauses)
	assert_timer_takes_over "that never interrupts"
	assert_equal "$(msr controls && truth firmware-writes firmware-pauses)" "$before" registers
	assert_status 0 as_member sep stat --backend driver -e instructions:u -- true
}

test_counters_that_rdpmc_faults_on_are_passed_over() {
	knob_set rdpmc-faults 0x700000001
	record -e instructions:u -c 200003 -- split 200
	assert_equal "$(field backend source)" "driver pmu"
	assert_near "$(rows_sum samples 'module == "split"')" 200 10 samples
}

test_full_a_pmu_without_rdpmc_gives_way_to_the_timer() {
	knob_set rdpmc-faults 0x7000000ff
	assert_timer_takes_over "whose registers fault"
	assert_refused stat "whose registers fault"
}

test_full_a_pmu_that_is_broken_at_loading_is_found_out() {
	defer rmmod-sep
	rmmod-sep
	knob_set broken $FAULTS
	driver_load
	assert_timer_takes_over "whose registers fault"
	assert_refused stat "whose registers fault"
	rmmod-sep
	msr knob broken $READS_ZERO
	driver_load
	assert_timer_takes_over "that never counts"
}

test_full_a_pmu_that_works_again_is_used_again() {
	knob_set broken $READS_ZERO
	assert_timer_takes_over "that never counts"
	msr knob broken 0
	record "${GENTLY[@]}" -- true
	assert_equal "$(field backend source)" "driver pmu"
}

# The interrupt comes after many times the work of the trial's first round.
test_full_a_slow_interrupt_is_not_taken_for_none() {
	knob_set late-every 1
	knob_set late-skid 400000
	for _ in 1 2 3 4 5; do
		assert_status 0 sep record -q --force -e branch-misses:u -c 1000000 -o run.tb -- true
	done
}

test_full_the_trial_passes_over_the_last_counter_if_firmware_has_it() {
	local last
	last=$(($(msr -c 0 knob counters) - 1))
	knob_set firmware-counters $((1 << last))
	truth_during firmware-writes record -e instructions:u -c 200003 -- split 10
	assert_equal "$grown $(field backend source)" "0 driver pmu"
}
