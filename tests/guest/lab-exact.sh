# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Exact time, in which costs are measured.
# machines: cascadelake
# kernels: 6.1
# boot: --exact

test_an_instruction_takes_a_nanosecond() {
	local start_us
	split 1 # while a guest waits for its disk, exact time leaps ahead
	start_us=${EPOCHREALTIME/./}
	split 5000
	assert_near $((${EPOCHREALTIME/./} - start_us)) 1000100 2 microseconds
}

test_page_tables_are_isolated() {
	assert_equal "$(</sys/devices/system/cpu/vulnerabilities/meltdown)" "Mitigation: PTI"
}
