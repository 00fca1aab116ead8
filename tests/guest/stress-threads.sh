# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2119,SC2154
# machines: cascadelake
# more-machines: zen4
# kernels: 6.12
# boot: --sockets 2 --threads 2
# Two sockets, whose cores have two threads: under work, and across a suspend.

# shellcheck source=tests/guest/stress-lib.sh
. "$TREE/tests/guest/stress-lib.sh"
# shellcheck source=tests/guest/driver-count-lib.sh
. "$TREE/tests/guest/driver-count-lib.sh"
# shellcheck source=tests/guest/uncore-driver-lib.sh
. "$TREE/tests/guest/uncore-driver-lib.sh"

test_the_threads_of_a_core_each_get_their_own_samples() {
	assert_equal "$(</sys/devices/system/cpu/cpu0/topology/thread_siblings_list)" 0-1 siblings
	record "${BY_ROUND[@]}" -- sh -c 'taskset -c 0 split 200 & taskset -c 1 split 600; wait'
	assert_near "$(cpu_samples 0)" 200 10 "samples on CPU 0"
	assert_near "$(cpu_samples 1)" 600 10 "samples on CPU 1"
}

# The span around the suspend is dropped, which the pause lets end before the work begins.
test_full_counting_goes_on_after_a_suspend() {
	local cpu
	controls_note_before_suspend
	count_begin -s "$BRANCHES"
	machine_suspend 2
	sleep 0.5
	for cpu in 0 1; do taskset -c $cpu split 2000; done
	: >ended
	wait "$counter"
	sums_read
	assert_between "${values[0]}" 100000000 103000000 branches
	assert_equal "${disturbances[0]}" 1 "spans dropped"
	assert_controls_are_restored_after_suspend
}

test_full_bandwidth_is_right_across_a_suspend() {
	local before
	before=$(registers_print)
	bandwidth_begin
	machine_suspend 2
	sleep 2
	held_end
	assert_traffic
	assert_equal "$(registers_print)" "$before" registers
}
