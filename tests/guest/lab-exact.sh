# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Exact time, in which costs are measured.
# machines: cascadelake
# kernels: 6.1
# boot: --exact

# The program's own time: the clock also runs for other tasks, and leaps while all wait.
split_time() {
	local TIMEFORMAT='%3U %3S' user system
	read -r user system < <({ time split "$1"; } 2>&1)
	milliseconds=$((10#${user/./} + 10#${system/./}))
}

# The truth has the instructions of kernel threads too, which only add, and come by fits.
quietest_split() {
	read -r grown milliseconds < <(for _ in 1 2 3; do
		truth_during instructions split_time "$1"
		echo "$grown $milliseconds"
	done | sort -n | sed -n 1p)
}

test_an_instruction_takes_a_nanosecond() {
	local milliseconds grown idle_ms idle_instructions
	quietest_split 1
	idle_ms=$milliseconds idle_instructions=$grown
	quietest_split 5000
	assert_near $((milliseconds - idle_ms)) $(((grown - idle_instructions) / 1000000)) 2 "by the truth"
	# The debug kernel's ticks add 6%.
	[[ $KERNEL == debug ]] || assert_near "$milliseconds" 1000 2 milliseconds
}

test_page_tables_are_isolated() {
	assert_equal "$(</sys/devices/system/cpu/vulnerabilities/meltdown)" "Mitigation: PTI"
}
