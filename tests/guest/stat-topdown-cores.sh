# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: alderlake cascadelake zen2
# kernels: 6.12
# more-kernels: none
# sep stat -M topdown on a hybrid CPU, with one thread a core, and where there is none.

# shellcheck source=tests/guest/stat-topdown-lib.sh
. "$TREE/tests/guest/stat-topdown-lib.sh"

test_each_core_type_has_a_tree_of_its_own() {
	only_on alderlake
	local backend
	mix_set
	for backend in driver perf; do
		stat_as root --backend $backend -M topdown:u -- \
			sh -c 'taskset -c 0 split 500; taskset -c 1 split 500'
		assert_tree core. '' "${SET_MIX[@]}"
		assert_tree atom. '' "${SET_MIX[@]}"
	done
}

test_full_only_the_chosen_core_types_have_trees() {
	only_on alderlake
	mix_set
	assert_status 0 sep stat -C 1 -M topdown -- taskset -c 1 split 1000
	echo "$output"
	assert_contains "$output" "On core type atom: The code is bound by the back end's queues"
	assert_lacks "$output" core.retiring
	assert_status 0 sep stat -C 1 -- true
	assert_status 0 sep stat -- taskset -c 0 split 1000
	echo "$output"
	assert_matches "$output" 'On core type core, for .*: The code is bound by the back end'
}

test_full_a_skylake_with_one_thread_a_core_has_the_mix() {
	only_on cascadelake
	mix_set
	stat_as member -M topdown:u -- split 1000
	assert_tree '' '' "${SET_MIX[@]}"
	assert_equal "$(total 'CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE*')" ""
}

test_full_a_cpu_without_the_events_is_told_so() {
	only_on zen2
	assert_status 1 sep stat -M topdown -- touch ran
	assert_contains "$output" "no known events for top-down analysis"
	[[ ! -e ran ]]
}
