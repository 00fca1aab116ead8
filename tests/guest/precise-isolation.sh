# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2119
# machines: cascadelake
# kernels: 6.12
# more-kernels: none
# Under page-table isolation the driver's PEBS buffer would be unmapped while user code runs.

# shellcheck source=tests/guest/precise-lib.sh
. "$TREE/tests/guest/precise-lib.sh"

test_the_driver_refuses_and_auto_turns_to_perf() {
	is_isolated || fail "this guest is meant to have page-table isolation"
	with_driver
	truth_during pebs-records assert_status 1 sep record --backend driver --memory needle 1000
	assert_contains "$output" "page-table isolation"
	assert_equal "$grown $(ls)" "0 " "records and files"
	assert_status 0 sep record -q -o run.tb -e cycles:up -c 100003 needle 5000
	assert_matches "$output" "through perf, since .*page-table isolation"
	report
	assert_equal "$(field backend) $(cells rows 1 function)" "perf needle_slow"
	assert_contains "$(<run.json)" "page-table isolation"
}
