# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2119,SC2154
# machines: cascadelake zen4
# kernels: 6.12
# boot: --append tsc=unstable
# A kernel that does not keep time by the time stamp counter.

# shellcheck source=tests/guest/stress-lib.sh
. "$TREE/tests/guest/stress-lib.sh"

setup() {
	assert_lacks "$(</sys/devices/system/clocksource/clocksource0/current_clocksource)" tsc
	driver_load
}

# A sample that is stamped outside its program's life would get no name, or the other program's.
test_full_samples_keep_their_place_in_time() {
	record "${STEADILY[@]}" -- sh -c 'taskset -c 0 split 1000; exec taskset -c 1 misses 1000'
	assert_equal "$(field complete lost throttles)" "true 0 0"
	assert_near "$(rows_sum samples 'name == "seventy" || name == "thirty"')" 1000 5
	assert_named often misses
}

test_full_a_starving_period_is_still_throttled() {
	record -a -e cycles -c 128 -- split 20
	assert_between "$(field throttles)" 1 1000000 throttles
}
