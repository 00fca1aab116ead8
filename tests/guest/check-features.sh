# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2119
# machines: cascadelake
# more-machines: icelake sapphirerapids alderlake zen2 zen4 nopmu
# kernels: 6.12
# more-kernels: none
# boot: --sockets 2 --threads 2
# timeout: 600
# sep check's steps for precise samples, branch records, top-down and the presets.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() { driver_load; }

# assert_step STEP REGEX: the step's verdict in $output.
assert_step() { assert_matches "$(grep "^$1 " <<<"$output" | tail -n 1)" "^$1 +$2" "the verdict"; }

# steps_pass BACKEND: each step is ok, or names what the machine lacks.
steps_pass() {
	local step
	local -A lacks=()
	case $MACHINE in
	zen2) lacks=([branches]='branch records' [lbr-stacks]='branch records' [topdown]=top-down [uarch]=top-down) ;;
	zen4) lacks=([lbr-stacks]='call.stack') ;;
	nopmu) for step in precise branches lbr-stacks topdown uarch memory hpc; do lacks[$step]='(PMU|PEBS|branch records)'; done ;;
	esac
	set -- "$1" precise branches lbr-stacks topdown hotspots uarch memory threading hpc
	run sep check --backend "$@"
	grep -v 'trying to' <<<"$output"
	for step in "${@:2}"; do
		if [[ ${lacks[$step]:-} ]]; then
			assert_step "$step" "unavailable: .*${lacks[$step]}"
		else
			assert_step "$step" "ok: .*$1"
		fi
	done
}

test_full_every_step_passes_through_the_driver() { steps_pass driver; }

# Left to itself, perf lowers its rate here until it throttles.
test_full_every_step_passes_through_perf() {
	sysctl_set kernel.perf_cpu_time_max_percent 0
	steps_pass perf
}

test_top_down_passes_only_with_the_right_bound() {
	only_on cascadelake
	assert_status 0 as_member sep check topdown
	knob_set retiring 10
	knob_set frontend-bound 60
	assert_status 1 as_member sep check topdown
	assert_step topdown 'failed: the back end has (29|30)'
}

test_full_the_preset_uarch_fails_with_the_wrong_bound() {
	only_on cascadelake
	knob_set retiring 10
	knob_set frontend-bound 60
	assert_status 1 as_member sep check uarch
	assert_step uarch 'failed: the back end has'
}
