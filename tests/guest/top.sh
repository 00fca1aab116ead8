# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2119,SC2154
# sep top through the driver, with memory bandwidth.
# machines: cascadelake
# kernels: 6.12
# boot: --sockets 2 --threads 2
# timeout: 400

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"
# shellcheck source=tests/guest/uncore-lib.sh
. "$TREE/tests/guest/uncore-lib.sh"

test_a_member_sees_the_hot_function_and_the_bandwidth() {
	local read written load top frame
	driver_load
	read -r read written < <(traffic_total memory)
	"${AS_MEMBER[@]}" sep top -e instructions:u -c 500009 -I 300 -n 2 >frames &
	top=$!
	wait_until 30 test -s frames
	split 100000000 &
	load=$!
	wait_until 30 grep -qE 'split +thirty' frames
	kill "$top" "$load"
	wait "$top"
	frame=$(sed '/thirty/q' frames | tac | sed '/^sep top/q' | tac)
	echo "$frame"
	assert_contains "$frame" "sep top: the whole machine, through the driver, with the PMU"
	assert_matches "$frame" 'split +seventy'
	assert_matches "$frame" 'Socket 1: [0-9,]+ MB/s'
	assert_near "$(awk '/^Machine/ { gsub(",", ""); print $3 }' <<<"$frame")" \
		"$((read + written))" 10 "the machine's bandwidth"
}
