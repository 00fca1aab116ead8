# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2046,SC2154
# machines: cascadelake
# more-machines: zen2 zen4
# kernels: 6.1
# Counting core events, through the driver's ABI.

# shellcheck source=tests/guest/driver-count-lib.sh
. "$TREE/tests/guest/driver-count-lib.sh"

setup() { driver_load; }

test_the_abi_keeps_its_promises() {
	local name
	for name in order fields units limit threads; do
		as_member count-abi $name
	done
}

# The truth is read just inside the session and just outside it.
test_without_turns_every_event_is_counted() {
	local before first last
	before=$(truth instructions:u)
	count -s $INSTRUCTIONS $INSTRUCTIONS,counters=2 -- \
		sh -c 'truth instructions:u -- split 200 >first; exec truth instructions:u >last' >counted
	sums_read
	first=$(<first) last=$(<last)
	assert_between "${values[0]}" $((last - first)) $(($(truth instructions:u) - before))
	assert_between "${values[1]}" $((last - first)) $((values[0] + 100000))
	assert_equal "${running[*]}" "${enabled[*]}"
}

test_a_process_and_its_children_are_counted_beside_busy_strangers() {
	taskset -c 0 split 1000000 &
	taskset -c 1 split 1000000 &
	sums -x $INSTRUCTIONS -- sh -c 'split 200 & split 300; wait'
	load_end
	# The three programs need some 500,000 instructions to start.
	assert_between "${values[0]}" 100000000 101000000
	assert_equal "${running[0]} ${disturbances[0]}" "${enabled[0]} 0"
}

test_nothing_is_counted_before_an_exec_that_fails() {
	run as_member count -s -x core:0xc0 -- ./absent
	assert_contains "$output" "0 0 0 0 0 0"
	run as_member count -s -t core:0xc0 -- ./absent
	assert_matches "$output" "0 [1-9][0-9]* "
}

test_only_the_chosen_cpus_count() {
	sums -t -C 2 $INSTRUCTIONS -- sh -c 'taskset -c 0 split 300; exec taskset -c 1 split 100'
	assert_between "${values[0]}" 20000000 22000000
}

test_a_cpu_that_goes_and_comes_back_keeps_its_totals() {
	local online=/sys/devices/system/cpu/cpu1/online
	defer file_write $online 1
	count -C 2 -t $BRANCHES -- sh -c "taskset -c 1 split 200; echo 0 >$online; echo 1 >$online
		taskset -c 1 split 200; echo 0 >$online" >counted
	read -r _ _ cpu state value _ _ disturbed <counted
	assert_equal "$cpu $state $disturbed" "1 offline 0"
	assert_between "$value" 10000000 10300000
}

test_a_killed_session_leaves_the_registers_and_no_hook() {
	local before
	sysctl_set kernel.nmi_watchdog 0
	before=$(msr controls)
	count_begin -p $$ $(repeated 12 $BRANCHES) $INSTRUCTIONS
	[[ $(msr controls) != "$before" ]] || fail "the session has programmed nothing"
	kill -KILL "$counter"
	wait "$counter" || true
	assert_equal "$(msr controls)" "$before" registers
	: >ended
	# A hook or a timer that stayed would now call into nothing.
	rmmod sep pax
	sleep 0.2
}

test_firmwares_counter_is_left_alone() {
	sysctl_set kernel.nmi_watchdog 0
	knob_set firmware-counters 1
	truth_during firmware-writes sums -x $BRANCHES -- split 200
	assert_equal "$grown" 0 "writes to firmware's counter"
	assert_near "${values[0]}" 5000000 1
	assert_status 1 count $BRANCHES,counters=1 -- true
	assert_equal "$output" "refused ENOSPC 6 0 0"
}

test_a_span_that_something_else_disturbed_is_left_out() {
	local change
	for change in "$FIRST_COUNTER 0" "$FIRST_SELECT 0x4300c0"; do
		count -s -C 1 $BRANCHES,counters=1 $BRANCHES,counters=2 -- taskset -c 0 sh -c \
			"msr -c 0 write $change; sleep 0.2; exec split 200" >counted
		sums_read
		assert_equal "${disturbances[*]}" "1 0" "disturbances after writing $change"
		assert_between "${values[0]}" 5000000 "${values[1]}"
		assert_between "${running[0]}" 1 $((running[1] - 1))
	done
}

test_a_group_has_its_turns_together() {
	sums -x $BRANCHES,group=7 $(repeated 9 $BRANCHES) $BRANCHES,group=7 $BRANCHES,group=7 -- split 500
	assert_between "${running[0]}" 1 $((enabled[0] - 1))
	assert_equal "${running[10]} ${running[11]}" "${running[0]} ${running[0]}"
	assert_near "${values[11]}" "${values[0]}" 0.01
	assert_status 1 count $INSTRUCTIONS $(repeated 7 $BRANCHES,group=1) -- true
	assert_equal "$output" "refused ENOSPC 6 1 0"
}
