#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The collector library. The workload names its thread after what a profile should show.
# shellcheck disable=SC2016,SC2154 # the workloads' shells expand the quotes, and run sets stderr

load common
load jit

tasks_of() {
	"$SEP" report -f json --by task --thread "$1" | jq -r '[.rows[].task // "none"] | join(" ")'
}

# client_check PROGRAM: its methods, tasks and pause are in a trace.
client_check() {
	local name
	run -0 "${RECORD[@]}" -- "$1" methods
	expect_named first second third own

	run -0 "${RECORD[@]}" -- "$1" pause tasks
	for name in none outer inner thread child open; do
		expect_equal "$(tasks_of $name)" $name
	done
	run -0 --separate-stderr "$SEP" report -f json
	expect_json '.paused_ns >= 2e8 and .lost == 0'
	expect_equal "$(tasks_of before) $(tasks_of after)" 'none none'
	run -2 "$SEP" report --thread paused
}

@test "methods, tasks and pauses are recorded, also in threads and children" {
	client_check "$WORKLOADS/itt"
}

@test "so they are through Intel's own client" {
	local kit
	kit=$("$ROOT/tests/fetch-ittapi" 2>why) || skip "$(tail -n 1 why)"
	cc -D_GNU_SOURCE -DREAL_CLIENT -I"$kit/include" -o client "$ROOT/tests/workloads/itt.c" \
		"$kit/lib/libittnotify.a" -pthread -ldl
	client_check ./client
}

@test "a client in a container has its methods named" {
	require_containers
	run -0 "${RECORD[@]}" -- "${CONTAIN[@]}" "$WORKLOADS/itt" methods
	expect_named first second third own
}

@test "a client never waits for a collector that is stopped, and the loss is told" {
	run -0 "${RECORD[@]}" -- "$WORKLOADS/itt" stop-parent flood pause continue-parent
	run -0 "$SEP" report
	expect_output "reported tasks faster than they could be taken" "paused on request"
}

@test "a client runs on when the collector is killed" {
	"${RECORD[@]}" -- sh -c 'exec "$0" tasks kill-parent flood say-done' "$WORKLOADS/itt" 3>&- |
		cat >said || true
	expect_equal "$(<said)" "done"
}

@test "a client runs with no collector, and under a limit on file size" {
	local library=$BUILD/libsep-itt.so
	INTEL_JIT_PROFILER64=$library INTEL_LIBITTNOTIFY64=$library \
		SEP_ITT_CHANNEL=$(printf %064d 0) run -0 "$WORKLOADS/itt" flood
	run -0 "${RECORD[@]}" -- sh -c 'ulimit -f 1; exec "$0" flood' "$WORKLOADS/itt"
}

@test "a client without the secret cannot pause the recording" {
	run -0 "${RECORD[@]}" -- bash -c \
		'SEP_ITT_CHANNEL=${SEP_ITT_CHANNEL:0:32}$(printf %032d 0) "$0" pause' "$WORKLOADS/itt"
	run -0 "$SEP" report --thread paused
	refute_output "paused on request"
}

@test "a collector of the user's own is kept, and that is said" {
	INTEL_LIBITTNOTIFY64=/opt/other.so run -0 "${RECORD[@]}" -- env
	expect_output "INTEL_LIBITTNOTIFY64 is already set" "INTEL_LIBITTNOTIFY64=/opt/other.so" \
		"INTEL_JIT_PROFILER64=$BUILD/libsep-itt.so"
}
