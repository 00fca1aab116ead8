# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2119,SC2154
# Memory bandwidth beside the code that ran.
# machines: cascadelake
# kernels: 6.12
# boot: --sockets 2 --threads 2
# timeout: 400

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"
# shellcheck source=tests/guest/perf-lib.sh
. "$TREE/tests/guest/perf-lib.sh"
# shellcheck source=tests/guest/uncore-lib.sh
. "$TREE/tests/guest/uncore-lib.sh"

# streaming_is_first BACKEND. A fixed period in user mode, since perf's frequencies storm a guest.
streaming_is_first() {
	local read written
	read -r read written < <(traffic_total memory)
	sep record -q --force -o run.tb --backend "$1" --bandwidth -e instructions:u -c 500009 -- \
		phases 10
	report --bandwidth
	sep report run.tb --bandwidth -n 3
	assert_equal "$(field backend uncore_backend)" "$1 $1"
	assert_between "$(field total_mb_s)" "$((read + written))" "$((10 * (read + written)))" average
	assert_near "$(objects socket '{ sum += f["total_mb_s"] } END { print sum }')" \
		"$(field total_mb_s)" 5 "the sockets' sum"
	assert_equal "$(rows_list function | cut -d ' ' -f 1)" streaming "the first row"
	assert_between "$(rows_sum estimated_traffic_percent 'name == "streaming"')" 90 100 estimate
}

test_the_streaming_function_is_first_through_the_driver() {
	driver_load
	streaming_is_first driver
}

test_the_streaming_function_is_first_through_perf() {
	uncore_load
	streaming_is_first perf
}
