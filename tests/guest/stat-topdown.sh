# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake zen4 icelake sapphirerapids
# kernels: 6.12
# more-kernels: none
# boot: --sockets 2 --threads 2
# sep stat -M topdown, the events of the metrics register, and the overview.

# shellcheck source=tests/guest/stat-topdown-lib.sh
. "$TREE/tests/guest/stat-topdown-lib.sh"

test_both_back_ends_find_the_set_mix_within_a_point() {
	local backend
	mix_set
	for backend in driver perf; do
		stat_as root --backend $backend -M topdown:u -- split 1000
		assert_equal "$output" "" messages
		assert_tree '' '' "${SET_MIX[@]}"
	done
}

test_full_the_whole_machine_has_the_mix_in_its_total_and_on_a_cpu() {
	local backend
	mix_set
	for backend in driver perf; do
		stat_as root --backend $backend -a -M topdown -I 200 -- split 2000
		assert_tree '' '' "${SET_MIX[@]}"
		stat_as root --backend $backend -b cpu -M topdown:u -- taskset -c 2 split 2000
		assert_tree '' 2 "${SET_MIX[@]}"
	done
}

test_full_two_functions_of_other_mixes_give_their_mean_and_a_verdict() {
	stat_as member -M topdown:u -- bounds 4000
	assert_tree '' '' "${BOUNDS_MIX[@]}"
	assert_status 0 as_member sep stat -M topdown:u -- bounds 4000
	echo "$output"
	assert_matches "$output" 'The code is bound by memory: 3[123]% of the slots.*--preset memory'
	assert_lacks "$output" cycles:u "the inputs"
	assert_status 0 as_member sep stat -M topdown:u -f json -- bounds 4000
	assert_contains "$output" '"bound": "memory_bound_percent", "sentence": "The code is bound by'
}

test_full_an_outsider_gets_the_tree_of_user_mode() {
	sysctl_set kernel.perf_event_paranoid 2
	mix_set
	stat_as outsider -M topdown -- split 1000
	assert_contains "$output" "only user mode is counted"
	assert_tree '' '' "${SET_MIX[@]}"
}

test_full_a_field_of_the_metrics_register_brings_its_slots() {
	only_on icelake sapphirerapids
	local backend
	mix_set
	for backend in driver perf; do
		stat_as root --backend $backend -e topdown-fe-bound:u,instructions:u -- split 500
		assert_near "$(total topdown-fe-bound:u)" "$(($(total slots:u) * 27 / 100))" 3 "$backend's"
		assert_near "$(total slots:u)" \
			"$(($(total instructions:u) * $([[ $MACHINE == icelake ]] && echo 10 || echo 12)))" 1 slots
	done
}

test_full_the_overview_fits_a_screen_and_the_counters_and_names_a_preset() {
	local backend
	mix_set
	for backend in driver perf; do
		assert_status 0 sep stat --backend $backend -- split 2000
		echo "$output"
		assert_between "$(wc -l <<<"$output")" 12 23 lines
		assert_lacks "$output" estimate "$backend's overview"
		assert_contains "$output" _mpki
		[[ $MACHINE == cascadelake || $MACHINE == zen4 ]] ||
			assert_matches "$output" 'bound by the back end: 4[789]%'
	done
	assert_status 0 sep stat -a -f json -- split 100
	assert_contains "$output" '"next_preset": "uarch"'
	assert_status 0 sep stat -- sleep 3
	assert_contains "$output" "Next: sep record --preset threading"
}
