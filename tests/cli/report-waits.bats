# SPDX-License-Identifier: MIT
# sep report --waits, on a trace whose waits are known.
# shellcheck disable=SC2154 # bats's run sets stderr

load common
load report

# waits [KIND]: the kept trace's script, perhaps with another kind of session.
waits() { sed "s/^waits|2/waits|${1:-2}/" "$ROOT/tests/traces/waits.script" | "$TOOLS/make-trace" >sep.tb; }

@test "a wait counts where it was asked for, blocked apart from runnable" {
	cp "$ROOT/tests/traces/waits.tb" sep.tb
	json --waits
	expect_json '[.rows[] | [.event, .function, .weight / 1e6, .total_weight / 1e6]] == [
		["blocked", "take", 80, 80], ["blocked", "worker_thread", 20, 20], ["blocked", "main", 0, 80],
		["runnable", "take", 5, 5], ["runnable", "main", 0, 5]]'
	expect_json '.blocked_ns == 100e6 and .runnable_ns == 5e6 and .warnings == []'
	run -0 "$SEP" report --waits --by thread
	expect_output 'blocked: 100 ms in 3 spans' 'runnable: 5.00 ms in 1 span' Spans '80.0%' kworker
}

@test "waits are no samples" {
	waits
	json
	expect_json '.samples == 10 and [.events[].name] == ["cycles"] and [.rows[].function] == ["main"]'
	expect_json '.warnings == []'
	run -0 "$SEP" report
	expect_output '--waits shows them'
}

@test "folded waits have the whole stack, and nanoseconds" {
	waits
	folded --waits
	expect_lines 'main;take;lock_wait;futex_wait;schedule;__schedule 80000000' \
		'worker_thread;schedule;__schedule 20000000'
	folded --waits -e runnable
	expect_lines 'main;take;lock_wait;futex_wait;schedule;__schedule 5000000'
	json --waits --callers lock_wait -e blocked
	expect_json '[.rows[] | .function, .total_weight] == ["take", 80e6]'
}

@test "a wait is cut to the times that were asked for, each moment once" {
	waits
	json --waits -p app --time 30ms-60ms --time 55ms-70ms --by thread
	expect_json '[.rows[] | .event, .weight / 1e6] == ["blocked", 30, "runnable", 5]'
	run -2 "$SEP" report --waits -p none
	expect_output '7 (app)' '9 (kworker)'
}

@test "a trace without waits or without wake-ups says so" {
	waits 1
	json --waits
	expect_json '[.warnings[].kind] == ["no-wake-ups"]'
	trace 'samples|1|1|1' end
	run -1 "$SEP" report --waits
	expect_output 'has no waits' --switches
	json
	expect_json '.blocked_ns == null'
}
