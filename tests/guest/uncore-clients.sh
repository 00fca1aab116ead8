# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2119,SC2154
# The driver reads the free-running counters of Intel's client parts.
# machines: skylake
# more-machines: raptorlake
# kernels: 6.12
# every-machine: yes

# shellcheck source=tests/guest/uncore-driver-lib.sh
. "$TREE/tests/guest/uncore-driver-lib.sh"

test_bandwidth_is_the_set_traffic_and_needs_no_lease() {
	local writes
	writes=$(truth uncore-writes)
	sep pax hold --resource memory -- \
		"${AS_MEMBER[@]}" sep bandwidth --backend driver --format json -I 500 -d 1 >run.json
	assert_traffic
	assert_undisturbed
	assert_equal "$(truth uncore-writes)" "$writes" "writes to the uncore"
}

test_perf_counts_the_same_beside_it() { assert_perf_agrees; }

test_a_stopped_collector_misses_no_wrap() {
	only_on skylake
	defer msr traffic percent 100
	msr traffic all 105000 100000 # each counter wraps in under 2.8 s
	knob_set uncore-headroom 100000000
	bandwidth_begin
	kill -STOP "$collector"
	sleep 6
	kill -CONT "$collector"
	held_end
	assert_traffic
	assert_undisturbed
}
