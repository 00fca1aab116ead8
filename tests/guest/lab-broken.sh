# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake
# kernels: 6.1
# The ways in which a PMU that CPUID advertises can be of no use.

setup() { sysctl_set kernel.nmi_watchdog 0; }

# Has counter 3 count user instructions from 1,000 under its overflow, with more selector bits.
counter_run() {
	defer msr -c 0 write 0x390 8
	defer msr -c 0 write 0x38f "$(msr -c 0 read 0x38f)"
	defer msr -c 0 write 0x189 0
	msr -c 0 write 0x4c4 0xfffffffffc18
	msr -c 0 write 0x38f 8
	msr -c 0 write 0x189 $((0x4100c0 | $1))
	taskset -c 0 split 1
}

test_a_pmu_can_fault_or_read_zero() {
	defer msr write 0x189 0
	msr write 0x189 0xc0
	knob_set broken 1
	assert_status 1 msr read 0x189
	assert_status 1 msr write 0x189 0
	msr knob broken 4
	msr write 0x189 0xc4
	assert_equal "$(msr -c 0 read 0x189)" 0x0
	msr knob broken 0
	assert_equal "$(msr -c 0 read 0x189)" 0xc0
}

test_a_pmu_can_fail_to_count() {
	knob_set broken 2
	counter_run 0
	assert_equal "$(msr -c 0 read 0x4c4)" 0xfffffffffc18
}

test_a_pmu_can_fail_to_interrupt() {
	knob_set broken 3
	truth_during interrupts counter_run 0x100000
	assert_equal "$grown" 0 interrupts
	assert_equal $(($(msr -c 0 read 0x38e) & 8)) 8 "the status bit"
}
