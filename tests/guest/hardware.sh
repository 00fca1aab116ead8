# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2119
# machines: cascadelake
# kernels: 6.12
# more-kernels: none
# timeout: 1200
# What make test-hardware runs, with a guest in place of the real machine.

test_full_the_run_passes_and_leaves_the_machine_as_it_was() {
	local before
	rmmod-sep
	modprobe intel_uncore
	defer rmmod intel_uncore
	# With isolation on, sep check's precise samples are perf's, which would throttle them here.
	sysctl_set kernel.perf_cpu_time_max_percent 0
	knob_set traffic-paused 1
	knob_set stream-percent 100
	sleep 3600 &
	before=$(cat /etc/{passwd,group} /proc/sys/kernel/{nmi_watchdog,perf_event_paranoid,kptr_restrict})
	assert_status 0 "$CHECKOUT/tests/hardware/run"
	echo "$output"
	assert_contains "$output" "| $(uname -r) | Emulated: $(grep -cv '^#' "$CHECKOUT/tests/hardware/list" |
		awk '{ print $1 + 1 }') passed, 0 failed, 0 skipped |"
	assert_equal "$(cat /etc/{passwd,group} /proc/sys/kernel/{nmi_watchdog,perf_event_paranoid,kptr_restrict})" "$before"
	assert_status 212 insmod-sep -q
	kill $!
}
