# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake zen2 zen4
# every-machine: yes
# The driver's samples against the emulator's truth.

# A round of split is 200,030 instructions.
HALF_A_ROUND=100015

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() { driver_load; }

test_the_default_recording_finds_70_30() {
	record -a -- split 12000
	assert_equal "$(field backend source complete lost)" "driver pmu true 0"
	assert_between "$(share seventy thirty)" 67 73
}

test_70_30_holds_run_after_run_at_half_the_loops_length() {
	for _ in 1 2 3; do
		record -a -e instructions:u -c "$HALF_A_ROUND" -- split 2500
		assert_between "$(share seventy thirty)" 67 73
	done
}

# The workload reads the truth itself, which leaves out what runs before and after the session.
# assert_weight_is_true EVENT PERIOD ROUNDS
assert_weight_is_true() {
	local before after
	sep record -q --force -o run.tb -a -e "$1" -c "$2" -- \
		truth "$1" -- sh -c "split $3; exec truth $1" >truths
	{ read -r before && read -r after; } <truths
	report
	assert_equal "$(field throttles)" 0 throttles
	assert_near "$(($(field samples) * $2))" "$((after - before))" 1 "samples times period"
}

test_samples_times_period_is_the_true_count() {
	local modes=''
	assert_weight_is_true instructions:u "$HALF_A_ROUND" 4500
	# The debug kernel's work between the session's ends and the readings is 4% of all cycles.
	[[ $KERNEL != debug ]] || modes=:u
	assert_weight_is_true "cycles$modes" 300000 7500
}

# The skid is a tenth of this period: a driver that drops it is far off.
test_events_during_the_skid_are_not_dropped() {
	only_on zen2
	knob_set skid 20000
	assert_weight_is_true instructions:u "$HALF_A_ROUND" 4500
}
