# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# kernels: 6.12
# machines: nopmu
# A machine without a PMU.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() { driver_load; }

test_the_timer_takes_over_and_says_so() {
	assert_status 0 as_member sep record -a -o run.tb -- split 100
	assert_matches "$output" 'timer, since no PMU'
	assert_contains "$(sep report run.tb)" timer
}

test_an_event_that_a_timer_cannot_stand_for_is_refused() {
	assert_status 1 as_member sep record -a -e cache-misses -o run.tb -- touch ran
	assert_contains "$output" cache-misses
	[[ ! -e ran ]]
}
