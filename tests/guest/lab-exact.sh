# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Exact time, in which costs are measured.
# machines: cascadelake
# kernels: 6.1
# boot: --exact

test_an_instruction_takes_a_nanosecond() {
	# The program's own time: the clock also runs for other tasks, and leaps while all wait.
	local TIMEFORMAT='%3U %3S' user system before millions=1000
	split 1
	before=$(truth instructions)
	read -r user system < <({ time split 5000; } 2>&1)
	# The debug kernel's ticks add 6%.
	[[ $KERNEL != debug ]] || millions=$((($(truth instructions) - before) / 1000000))
	assert_near $((10#${user/./} + 10#${system/./})) $millions 2 milliseconds
}

test_page_tables_are_isolated() {
	assert_equal "$(</sys/devices/system/cpu/vulnerabilities/meltdown)" "Mitigation: PTI"
}
