# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2119,SC2154
# machines: cascadelake
# more-machines: zen2 zen4
# kernels: 6.12
# timeout: 600
# More than the driver can take: rates, storms, full rings and memory.

# shellcheck source=tests/guest/stress-lib.sh
. "$TREE/tests/guest/stress-lib.sh"

setup() { driver_load; }

test_a_period_of_1_is_refused() {
	assert_status 1 as_member sep record -a --backend driver -e cycles -c 1 -o run.tb -- touch ran
	assert_contains "$output" period
	[[ ! -e ran ]]
}

# storm_record STACKS
storm_record() {
	record -a --stacks "$1" -e instructions -c 100003 -- storm "$(sized 4 100)"
	assert_equal "$(field complete)" true
	# On a busy host the walks can be throttled for all of a short storm.
	[[ ${SEP_TEST_FULL:-} || $(field throttles) == 0 ]] || return 0
	assert_named wild_spin storm
	sep report run.tb --format folded >run.folded
	assert_between "$(grep -c 'turns_take;mapper_turn' run.folded)" 1 1e9 "the mapper's stacks"
}

test_frame_pointers_are_walked_through_a_storm() { storm_record fp; }
test_full_stacks_are_copied_through_a_storm() { storm_record dwarf; }

test_stored_lost_and_filtered_add_up_to_the_true_overflows() {
	sysctl_set kernel.nmi_watchdog 0
	taskset -c 0 rings truth
}

live_trace_names() {
	run sep report run.tb --format json -o run.json
	[[ -s run.json ]] && (($(rows_sum samples "name == \"$1\"") >= 5))
}

# The worker's exec is lost too, so a collector that missed that would name its code after the shell.
test_full_names_are_right_again_after_both_rings_were_full() {
	local worker
	session_begin -a --ring-size 4K -e instructions:u -c 1000003
	kill -STOP "$collector"
	taskset -c 1 sh -c 'storm 200; : >stormed; exec split 100000000' &
	worker=$!
	wait_until 400 test -e stormed
	work_await "$worker"
	kill -CONT "$collector"
	wait_until 120 live_trace_names thirty
	kill "$worker"
	session_end
	assert_contains " $(warning_kinds) " " lost "
	assert_contains "$(warning_kinds)" lost-tasks
	assert_lacks "$(warning_kinds)" unaccounted
	assert_named seventy split
	assert_equal "$(rows_sum samples 'module == "split" && !named')" 0 "samples without a name"
}

test_full_all_rings_together_have_an_eighth_of_memory() { as_member rings bound; }

test_full_rings_are_charged_to_the_callers_cgroup_and_kill_nothing() {
	memory_group_enter
	as_member sep record -q -C 0 --ring-size 16M "${STEADILY[@]}" -o run.tb -- \
		awk 'NR == 1 { rest = $1 } $1 == "anon" || $1 == "file" { rest -= $2 } END { print rest }' \
		"$group"/memory.{current,stat} >charged
	assert_between "$(<charged)" $((24 << 20)) $((32 << 20)) "kernel memory"

	mount --bind cgroups /sys/fs/cgroup
	defer umount /sys/fs/cgroup
	echo 32M >"$group/memory.max"
	assert_status 1 as_member sep record -C 0 --backend driver --ring-size 64M -o big.tb -- true
	assert_contains "$output" "Cannot allocate memory (the cgroup's memory.max is 32.0 MiB)"
	assert_contains "$(<"$group/memory.events")" "oom_kill 0"
}
