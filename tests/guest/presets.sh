# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2119
# machines: cascadelake
# more-machines: icelake sapphirerapids alderlake zen4 nopmu
# kernels: 6.1
# sep record --topdown and --preset, from the command line to the report.

# shellcheck source=tests/guest/precise-lib.sh
. "$TREE/tests/guest/precise-lib.sh"

# assert_points METRIC LOW HIGH: in tenths of a point.
assert_points() {
	assert_between "$(cells metrics "f[\"name\"] == \"$1_percent\"" value)" "$2e-1" "$3e-1" "$1"
}

# On a hybrid CPU this is a big core.
topdown_check() {
	local pair
	take --topdown --all-user -c 400009 taskset -c 0 bounds 2500
	report --topdown -n all
	for pair in retiring=150 bad_speculation=100 frontend_bound=325 backend_bound=425 \
		heavy_operations=50 branch_mispredicts=70 fetch_latency=220 memory_bound=320; do
		assert_points "${pair%=*}" $((${pair#*=} - 10)) $((${pair#*=} + 10))
	done
	assert_equal "$(cells rows 'f["function"] == "front_bound"' bound)" fetch_latency_percent
	assert_equal "$(cells rows 'f["function"] == "memory_bound"' bound)" memory_bound_percent
}

test_the_set_fractions_come_out_within_a_point() {
	needs_pmu
	with_driver
	topdown_check
}

test_full_the_set_fractions_come_out_within_a_point_through_perf() {
	needs_pmu
	with_perf
	topdown_check
}

timed_presets_check() {
	take --preset hotspots "${GENTLY[@]}" split 3000
	report -n all
	assert_equal "$(field preset stacks)" "hotspots fp"
	assert_between "$(cells rows 'f["function"] == "main"' total_percent)" 50 100 "below main"
	take --preset threading "${GENTLY[@]}" trickle 100
	assert_matches "$(sep report run.tb)" "blocked: [^:]* trickle +main"
}

presets_check() {
	timed_presets_check
	take --preset hpc --all-user -c 100003 split 1500
	report --metrics
	assert_equal "$(field preset)" hpc
	assert_near "$(cells metrics 'f["name"] ~ /ipc$/' value)" 0.5 10 "instructions a cycle"
	take --preset uarch --all-user -c 400009 taskset -c 0 bounds 1000
	assert_matches "$(sep report run.tb)" "Front end.*front_bound"
}

test_full_each_preset_shows_its_view() {
	needs_pmu
	with_driver
	for backend in $(backends_list); do presets_check; done
}

test_full_the_memory_preset_shows_its_view() {
	needs_pmu
	with_precise_driver
	take --preset memory --all-user -c 4001 objects 8
	assert_contains "$(sep report run.tb)" "Loads of hot_array have"
}

test_full_without_a_pmu_two_presets_use_the_timer() {
	only_on nopmu
	with_driver
	for backend in driver perf; do timed_presets_check; done
	assert_status 1 take --preset hpc true
	assert_contains "$output" "no PMU"
}
