# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2119,SC2154
# machines: cascadelake
# boot: --append lsm=lockdown
# Lockdown cannot be lowered, so this file has a guest to itself, and one test.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

split_is_recorded() {
	split 100
	run report
	(($(rows_sum samples 'module == "split"') >= 50))
}

test_full_lockdown_ends_running_sessions_and_refuses_new_ones() {
	local collector command status=0
	driver_load
	mountpoint -q /sys/kernel/security || mount -t securityfs none /sys/kernel/security
	"${AS_MEMBER[@]}" sep record -q -o run.tb -a "${STEADILY[@]}" 2>session.errors &
	collector=$!
	wait_until 120 split_is_recorded
	taskset -c 0 access lockdown

	wait_until 60 grep -q "locked down for confidentiality" session.errors
	wait "$collector" || status=$?
	assert_equal "$status" 1 "the collector's status"
	assert_equal "$(</proc/sys/kernel/nmi_watchdog)" 1 "kernel.nmi_watchdog"
	assert_status 3 report
	assert_between "$(rows_sum samples 'module == "split"')" 50 1000000

	for command in record stat; do
		assert_status 1 sep "$command" -e instructions -- true
		assert_contains "$output" "the kernel is locked down for confidentiality"
	done
}
