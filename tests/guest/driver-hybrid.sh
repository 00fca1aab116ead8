# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2046,SC2119,SC2154
# machines: alderlake
# kernels: 6.12
# The driver on two core types: CPU 0 is a big core with 8 counters, and CPU 1 a small one with 6.

# shellcheck source=tests/guest/driver-count-lib.sh
. "$TREE/tests/guest/driver-count-lib.sh"

ONLINE=/sys/devices/system/cpu/cpu1/online

# Each type counts nothing for the other's code of taken branches. Loads have one code on both.
BOTH=core:0xc0,u,small=0xc0 TAKEN=core:0x20c4,u,small=0xc0c4
BIG_LOADS=core:0x81d0,u,absent=2 SMALL_LOADS=core:0,u,small=0x81d0,absent=1
LOADS=event=0xd0,umask=0x81,period=20000

setup() { driver_load; }

move_to() { taskset -pc "$1" $BASHPID >/dev/null; }

test_each_type_counts_by_its_own_codes_and_masks() {
	move_to 0
	sums -x $BOTH $TAKEN core:0x12a,u,small=0x1b7,extra=0x10001 $BIG_LOADS $SMALL_LOADS -- split 100
	assert_equal "${values[4]} ${running[4]}" "0 0" "the small cores' event on a big one"
	unset 'running[4]' 'enabled[4]'
	assert_rates 40 4 144
	move_to 1
	sums -x $BOTH $TAKEN core:0x12a,u,small=0x1b7,extra=0x10001 $SMALL_LOADS $BIG_LOADS -- split 100
	assert_equal "${values[4]} ${running[4]}" "0 0" "the big cores' event on a small one"
	unset 'running[4]' 'enabled[4]'
	assert_rates 40 4 144
}

test_each_type_has_its_own_counters_and_constraints() {
	assert_equal "$(count units | awk '$1 == "core" { print $5 }' | xargs)" "0xff 0x3f" counters
	move_to 0
	sums -x $BOTH $(repeated 8 $TAKEN) -- split 100
	assert_rates $(repeated 8 40)
	# Only a big core's first four counters take loads.
	assert_status 1 count $(repeated 5 $BIG_LOADS,group=1) -- true
	assert_equal "$output" "refused ENOSPC 6 0 0"
	move_to 1
	sums -x $BOTH $(repeated 6 $SMALL_LOADS,group=1) -- split 100
	assert_rates $(repeated 6 144)
	assert_status 1 count $(repeated 7 $SMALL_LOADS,group=1) -- true
	assert_equal "$output" "refused ENOSPC 6 0 0"
}

test_a_code_needs_a_mask_only_on_the_type_where_it_reads_one() {
	assert_status 0 count core:0x2b7,u,small=0x1cd -- true
	assert_status 1 count core:0x1cd,u,absent=2 -- true
	assert_equal "$output" "refused EINVAL 4 0 0" "load latency on a big core"
	assert_status 1 count core:0,u,small=0x2b7,absent=1 -- true
	assert_equal "$output" "refused EINVAL 4 0 0" "offcore response on a small core"
}

test_an_event_is_sampled_only_on_the_type_that_has_it() {
	local weights
	record --backend driver -e "cpu_core/$LOADS/u,cpu_atom/$LOADS/u" -- \
		taskset -c 0 sh -c 'split 500; exec taskset -c 1 split 1000'
	read -ra weights < <(event_weights)
	assert_near "${weights[0]}" $((100000000 * 144 / 512)) 4 "loads of the big core"
	assert_near "${weights[1]}" $((200000000 * 144 / 512)) 4 "loads of the small core"
}

test_a_cpu_that_comes_online_samples_by_the_plan_of_its_type() {
	local weights
	defer file_write $ONLINE 1
	echo 0 >$ONLINE
	session_begin --backend driver -a -e "instructions/period=100000/u,cpu_core/$LOADS/u"
	echo 1 >$ONLINE
	taskset -c 1 split 1000
	session_end
	assert_near "$(rows_sum weight 'module == "split"')" 200000000 3 "instructions, and no loads"
	report --by core-type --cpu 1
	assert_equal "$(rows_list core_type)" "[unknown]" "a type that the trace could not know"
}

test_the_lease_shuts_perf_out_of_both_types() {
	local type through_perf=(sep record --backend perf --force -c 1000000 -o run.tb)
	for type in core atom; do
		assert_status 1 sep pax hold -- "${through_perf[@]}" -e cpu_$type/event=0xc4/u -- true
		assert_contains "$output" "resource busy"
	done
	assert_status 0 "${through_perf[@]}" -e r00c4:u -- true
}

test_full_a_cpu_that_comes_online_counts_by_the_plan_of_its_type() {
	defer file_write $ONLINE 1
	echo 0 >$ONLINE
	count_begin -C 2 -s $BOTH $TAKEN $SMALL_LOADS
	echo 1 >$ONLINE
	taskset -c 1 split 500
	: >ended
	wait "$counter"
	sums_read
	assert_rates 40 144
}

test_full_a_group_need_not_fit_a_type_that_is_not_chosen() {
	local group=r00c4:u,r00c4:u,r00c4:u,r00c4:u,r00c4:u,r00c4:u,r00c4:u
	assert_status 1 sep record --backend driver -a -e "{$group}" -o run.tb -- true
	assert_contains "$output" "6 general counters"
	assert_status 0 sep record --backend driver -C 0 -e "{$group}" -c 1000000 -o run.tb -- true
}

# Seven events fit a big core, and take turns on a small one.
test_full_events_that_take_turns_are_scaled_only_within_a_type() {
	local backend
	sysctl_set kernel.perf_event_paranoid 2
	for backend in $(backends_list); do
		record --backend "$backend" -e "$(repeated 7 r00c4:u | paste -sd,)" -c 100003 -- \
			taskset -c 0 sh -c 'split 200; exec taskset -c 1 split 200'
		assert_contains "$(<run.json)" uneven-turns "the warnings through $backend"
	done
	record --backend driver -e "$(repeated 7 cpu_atom/$LOADS/u | paste -sd,)" -- taskset -c 1 split 500
	assert_contains "$(<run.json)" multiplexed "the warnings of one type"
	assert_lacks "$(<run.json)" uneven-turns "the warnings of one type"
}

test_full_the_registers_of_both_types_are_restored() {
	local before
	sysctl_set kernel.nmi_watchdog 0
	before=$(msr controls)
	record --backend driver -a -e "cycles,$(repeated 8 r00c4 | paste -sd,)" -c 1000000 -- split 100
	assert_equal "$(msr controls)" "$before" registers
}
