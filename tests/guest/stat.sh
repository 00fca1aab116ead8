# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016
# machines: cascadelake nopmu
# kernels: 6.1
# sep stat on the cores: known answers, the choice of a back end, and refusals.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"
# shellcheck source=tests/guest/stat-lib.sh
. "$TREE/tests/guest/stat-lib.sh"

setup() { driver_load; }

test_each_back_end_counts_a_command_and_its_children_by_cpu() {
	needs_pmu
	local backend
	for backend in driver perf; do
		stat_as root --backend $backend -b cpu -e instructions:u,task-clock -- \
			sh -c 'taskset -c 0 split 1000; taskset -c 1 split 500'
		assert_equal "$output" "" messages
		assert_near "$(total instructions:u raw cpu=0)" 200500000 1 "$backend on CPU 0"
		assert_near "$(total instructions:u raw cpu=1)" 100500000 1.5 "$backend on CPU 1"
		# perf starts its clock and its counters one after the other, at each switch of tasks.
		assert_between "$(total instructions:u counted_percent cpu=0)" \
			"$([[ $backend == perf ]] && echo 90 || echo 100)" 100 "$backend's share"
		assert_near "$(total task-clock value cpu=0)" "$(total instructions:u enabled_ns cpu=0)" 5 clock
	done
}

test_a_member_gets_the_default_metrics_from_the_driver() {
	needs_pmu
	stat_as member split 100
	assert_equal "$output" "" messages
	assert_near "$(total ipc)" 0.5 1 ipc
	assert_near "$(total branch_miss_percent)" 3.125 1 "mispredicted branches"
}

test_an_outsider_gets_user_mode_from_perf_or_both_remedies() {
	needs_pmu
	sysctl_set kernel.perf_event_paranoid 2
	stat_as outsider -M ipc split 500
	assert_contains "$output" "through perf, since only members of the group vtune"
	assert_contains "$output" "only user mode is counted"
	assert_near "$(total instructions:u)" 100010000 0.5 instructions
	assert_near "$(total ipc)" 0.5 0.1 ipc
	assert_status 1 as_outsider sep stat -a -e cycles touch ran
	assert_matches "$output" "usermod -aG vtune outsider.*counting the whole machine needs 0 or less"
	[[ ! -e ran ]]
}

test_a_lease_is_named_and_perf_is_shared() {
	needs_pmu
	stat_as root -e cycles -- sh -c 'echo $PPID >pid; ! sep stat -e cycles true'
	assert_contains "$output" "the PMU is held by another session: pid $(<pid) (sep) of user root"
	assert_status 0 sep stat --backend perf -e cycles -o outer -- \
		sep stat -f csv -o counts -e instructions:u split 100
	assert_contains "$output" "through perf, since the PMU is held by the kernel's perf"
	assert_near "$(total instructions:u)" 20002000 2 instructions
}

# Twelve events share four counters; the watchdog holds a fixed one.
test_perf_scales_events_that_take_turns() {
	needs_pmu
	local events
	events=$(printf 'branches:u,%.0s' {1..12})
	stat_as root --backend perf -e "${events%,}" split 2000
	awk -F , 'NR > 1 {
		shares += $11
		if ($12 != "counted" || ($8 - $14 * $15 / $16) ^ 2 > 1) exit 1
	} END { exit NR != 13 || shares < 300 || shares > 401 }' counts
	assert_status 1 sep stat --backend perf -e "{${events%,}}" true
	assert_contains "$output" "no counter of the core PMU is left for branches:u"
}

# However the guest is stalled, four counters are in use, so the shares add up to no more than that.
test_perf_counts_the_waits_of_short_children() {
	needs_pmu
	local events
	events=$(printf 'branches:u,%.0s' {1..12})
	stat_as root --backend perf -e "${events%,}" -- sh -c 'for i in 1 2 3 4 5 6 7 8; do split 10; done'
	assert_between "$(awk -F , '{ shares += $11 } END { print shares }' counts)" 200 410 shares
}

test_without_a_pmu_the_clocks_work_and_the_rest_says_so() {
	only_on nopmu
	sysctl_set kernel.perf_event_paranoid 2
	stat_as member split 100
	assert_contains "$output" "the clocks come from perf"
	assert_between "$(total task-clock)" 100000 1e11 task-clock
	assert_equal "$(total ipc status):$(total ipc)" "not supported:" ipc
	assert_status 1 as_member sep stat -e cycles true
	assert_contains "$output" "this machine has no PMU"
}
