# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2046,SC2119,SC2154
# machines: cascadelake
# more-machines: core2 sandybridge unknown lunarlake
# kernels: 6.12
# every-machine: yes
# Intel's oldest and newest PMUs, and a model that nobody knows.

# shellcheck source=tests/guest/driver-count-lib.sh
. "$TREE/tests/guest/driver-count-lib.sh"

setup() { driver_load; }

test_full_the_architectural_events_are_sampled() {
	only_on core2 sandybridge unknown
	local before weights
	sysctl_set kernel.nmi_watchdog 0
	before=$(msr controls)
	record -e cycles/period=200000/u,instructions/period=100000/u \
		-e branches/period=12000/u,cache-references/period=1500/u -- split 2000
	assert_equal "$(field backend source)" "driver pmu"
	read -ra weights < <(event_weights)
	assert_near "${weights[0]}" 800000000 2 cycles
	assert_near "${weights[1]}" 400000000 2 instructions
	assert_near "${weights[2]}" 50000000 2 branches
	assert_near "${weights[3]}" 6250000 2 "cache references"
	assert_between "$(share seventy thirty)" 66 74
	assert_equal "$(msr controls)" "$before" registers
}

test_full_the_architectural_events_are_counted() {
	only_on core2 sandybridge unknown
	sums -x $INSTRUCTIONS core:0x3c,u $BRANCHES core:0x4f2e,u -- split 500
	assert_rates 1024 64 8
}

# A general counter there takes only 32 bits of a write, and extends their sign.
test_full_long_periods_and_counts_survive_short_writes() {
	only_on core2
	local cycles=$((256 * 200000000))
	sysctl_set kernel.nmi_watchdog 0
	knob_set cycles-per-instruction 256
	sums -x $INSTRUCTIONS core:0x3c,u,counters=1 -- split 1000
	assert_rates $((256 * 512))
	# The second of these has a general counter. Of 48 periods, the sum varies by 2%.
	record -e cycles:u,cycles:u -c $((1 << 30)) -- split 1000
	assert_near "$(event_weights | cut -d' ' -f2)" $cycles 14 cycles
	assert_status 1 sep record --force -e cycles:u -c $((1 << 31)) -o run.tb -- true
	assert_contains "$output" "to $((1 << 30))"
}

test_full_no_counter_is_loaded_with_less_than_the_errata_allow() {
	only_on core2 sandybridge
	knob_set min-period 32
	knob_set late-every 2
	truth_during short-periods record -e branches:u -c 128 -- split 2
	assert_equal "$grown" 0 "short periods"
	assert_between "$(rows_sum samples 'module == "split"')" 1 1000
	assert_status 1 sep record --force -e branches:u -c 127 -o run.tb -- true
	assert_contains "$output" "from 128"
}

test_full_old_models_leave_turns_to_perf() {
	only_on core2 sandybridge
	local events
	events=$(repeated 5 branches:u | paste -sd,)
	assert_status 0 sep record -e "$events" -c 1000000 -o run.tb -- true
	assert_matches "$output" "through perf, since .*take turns"
}

test_full_version_6_goes_through_perf_and_says_why() {
	only_on lunarlake
	assert_status 0 sep record -e instructions:u -c "$OFF_BEAT" -o run.tb -- split 2000
	assert_matches "$output" "through perf, since .*version 6"
	report
	assert_equal "$(field backend source)" "perf pmu"
	assert_between "$(share seventy thirty)" 65 75
	assert_status 0 sep stat -e instructions:u -- true
	assert_matches "$output" "through perf, since .*version 6"
	assert_status 1 sep record --backend driver --force -o run.tb -- true
	assert_status 1 sep pax hold -- true
	rm -f run.tb
	record -e cpu-clock "${GENTLY[@]}" -- true
	assert_equal "$(field backend source)" "driver timer"
}
