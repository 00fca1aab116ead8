# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2119
# machines: cascadelake
# more-machines: zen2 zen4 alderlake lunarlake nopmu
# kernels: 6.1
# timeout: 300
# sep check, on sound machines and on broken ones.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() { driver_load; }

# assert_step STEP REGEX: the step's verdict in $output.
assert_step() { assert_matches "$(grep "^$1 " <<<"$output" | tail -n 1)" "^$1 +$2" "the verdict"; }

# pmu_break HOW
pmu_break() {
	sysctl_set kernel.nmi_watchdog 0
	knob_set broken "$1"
}

test_a_member_finds_the_cores_sound() {
	only_on cascadelake zen2 zen4 alderlake
	local step steps=(counting sampling system-wide stacks dwarf-stacks kernel-names)
	sysctl_set kernel.perf_event_paranoid 3
	assert_status 0 as_member sep check driver "${steps[@]}"
	for step in "${steps[@]}"; do assert_step "$step" 'ok: .*\(the driver\)$'; done
}

test_an_outsider_is_not_told_that_all_is_well() {
	only_on cascadelake
	sysctl_set kernel.perf_event_paranoid 3
	assert_status 1 as_outsider sep check
	assert_contains "$output" "0 ok, 17 unavailable, 0 failed"
	assert_contains "$output" "usermod -aG vtune outsider"
}

test_a_pmu_that_never_counts_or_never_interrupts_fails() {
	only_on cascadelake zen4
	pmu_break 2
	assert_status 1 sep check counting sampling
	assert_step counting 'failed: .*never counts'
	assert_step sampling 'failed: .*never counts'
	msr knob broken 3
	assert_status 1 sep check counting sampling
	assert_step counting ok
	assert_step sampling 'failed: .*never interrupts'
}

test_full_each_broken_pmu_fails_the_whole_check() {
	only_on cascadelake zen4
	local how
	pmu_break 1
	for how in 1 4; do
		msr knob broken $how
		assert_status 1 sep check
		assert_step counting 'failed: .*advertises a PMU'
		assert_step sampling 'failed: .*advertises a PMU'
		assert_step stacks "ok: .*the driver's timer"
	done
	msr knob broken 3
	assert_status 1 sep check --backend perf sampling
	assert_step sampling 'failed: .*never interrupts'
}

test_full_a_pmu_that_is_left_to_perf_passes_through_it() {
	only_on lunarlake
	needs_perf_cores
	assert_status 0 sep check counting sampling
	assert_step sampling 'ok: .*\(perf\)$'
}

test_full_without_a_pmu_the_timer_passes_and_counting_is_unavailable() {
	only_on nopmu
	assert_status 0 as_member sep check
	assert_step counting 'unavailable: .*no PMU'
	assert_step sampling "ok: .*the driver's timer"
}

test_the_report_names_the_holder_and_the_machine() {
	only_on cascadelake
	run sep pax hold -- sh -c 'sep check -f json sampling >check.json'
	assert_equal "$status" 1 status
	assert_equal "$(jq -r '[.steps[0].result, .pax[0].holder.kind, .pax[0].holder.watchdog_paused, .watchdog,
		.cpu.model, .kernel.release, .modules.sep == .version, .modules.pmu.general_counters,
		.rights.may_open_driver] | join(" ")' check.json)" "unavailable tool true 0 85 $(uname -r) true 4 true"
}

# The knob says how much of the stream reaches the controllers.
test_bandwidth_passes_only_with_the_right_answer() {
	only_on cascadelake zen2 zen4
	assert_status 1 as_member sep check bandwidth
	assert_step bandwidth 'unavailable: the stream cannot be told'
	knob_set traffic-paused 1
	knob_set stream-percent 100
	assert_status 0 as_member sep check bandwidth
	assert_step bandwidth ok
	msr knob stream-percent 50
	assert_status 1 as_member sep check bandwidth
	assert_step bandwidth failed
}

test_full_bandwidth_that_is_counted_twice_or_not_at_all_fails() {
	only_on cascadelake
	knob_set traffic-paused 1
	knob_set stream-percent 200
	assert_status 1 as_member sep check bandwidth
	assert_step bandwidth failed
	msr knob stream-percent 0
	assert_status 1 as_member sep check bandwidth
	assert_step bandwidth 'failed: 0 MB'
}
