# SPDX-License-Identifier: MIT
# sep check, through perf. tests/guest/check.sh has the driver and the broken machines.
load common

setup() {
	common_setup
	require_perf_events
}

@test "each step is announced, and then has a verdict" {
	run -0 --separate-stderr "$SEP" check --backend perf STACKS dwarf-stacks
	expect_equal "$(cut -d ' ' -f 1-2 < <(tr -s ' ' <<<"$output") | xargs)" \
		"stacks trying stacks ok: dwarf-stacks trying dwarf-stacks ok: 2 ok,"
	expect_equal "$(find . -type f ! -name 'separate-stderr*')" ""
}

@test "the announcement is out before the step begins" {
	preload 'int posix_spawn() { __builtin_trap(); }'
	# shellcheck disable=SC2016
	run sh -c 'ulimit -c 0; "$@" >said' - "${PRELOADED[@]}" "$SEP" check sampling
	expect_status 132
	grep -q '^sampling *trying to' said
}

@test "the JSON describes the machine, and a step that is unavailable has a remedy" {
	require_no_driver
	run -1 --separate-stderr "$SEP" check --format json driver stacks
	expect_json '[.steps[].result] == ["unavailable", "ok"] and .steps[0].remedy and (.passed | not)'
	expect_json ".kernel.release == \"$(uname -r)\" and .rights.uid == $EUID and .modules.sep == null"
	expect_json '.cpu.online > 0 and (keys | contains(["watchdog", "lockdown", "container", "pax"]))'
	expect_stderr "trying to open /dev/sep"
}

@test "wrong names fail the steps that need them" {
	strip -o sep "$SEP"
	run -0 ./sep check --backend perf stacks
	LC_ALL=C sed -i 's/sep_check_framed_inner\x00/sep_check_framed_other\x00/g' sep
	run -1 ./sep check --backend perf stacks
	expect_output "failed: 0.0% of"
}

@test "a collector that crashes is a failure, and not a refusal" {
	preload 'int signalfd() { __builtin_trap(); }'
	ulimit -c 0
	run -1 "${PRELOADED[@]}" "$SEP" check sampling
	expect_output "failed: 'sep record" "status 132"
}

@test "a step that does not exist is refused with the choices" {
	run -2 "$SEP" check samples
	expect_output "counting, sampling"
}

@test "the presets that need no PMU pass, and the other steps never fail for want of one" {
	run -0 "$SEP" check --backend perf hotspots
	run --separate-stderr "$SEP" check --backend perf -f json precise branches lbr-stacks topdown uarch memory hpc
	expect_json '(.steps | length) == 7 and all(.steps[]; .result == "ok" or .result == "unavailable" and .remedy)'
}
