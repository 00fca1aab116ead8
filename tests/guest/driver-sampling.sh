# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake zen2 zen4
# kernels: 6.1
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
# weigh EVENT PERIOD ROUNDS: sets $weight to samples times period, and $true to the truth.
weigh() {
	local before after
	sep record -q --force -o run.tb -a -e "$1" -c "$2" -- \
		truth "$1" -- sh -c "split $3; exec truth $1" >truths
	{ read -r before && read -r after; } <truths
	report
	assert_equal "$(field throttles)" 0 throttles
	weight=$(($(field samples) * $2)) true=$((after - before))
}

test_samples_times_period_is_the_true_count() {
	local weight true ends modes=''
	weigh instructions:u "$HALF_A_ROUND" 4500
	assert_near "$weight" "$true" 1 "samples times period"
	# The kernel works between the session's ends and the readings; the debug kernel by fits.
	[[ $KERNEL != debug ]] || modes=:u
	weigh "cycles$modes" 300000 1
	ends=$((weight - true))
	weigh "cycles$modes" 300000 7500
	assert_near $((weight - ends)) "$true" 1 "samples times period"
}

# The skid is a tenth of this period: a driver that drops it is far off.
test_events_during_the_skid_are_not_dropped() {
	only_on zen2
	knob_set skid 20000
	weigh instructions:u "$HALF_A_ROUND" 4500
	assert_near "$weight" "$true" 1 "samples times period"
}
