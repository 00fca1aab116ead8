# SPDX-License-Identifier: MIT
# sep report --waits, on a trace whose waits are known.
# shellcheck disable=SC2154 # bats's run sets stderr

load common
load report

MS=1000000 BLOCKED=254 RUNNABLE=255

# app waits twice for a lock, for 30 and 50 ms, and once for a CPU; a kernel thread sleeps for 20.
waits() {
	printf '%s\n' 'event|cycles|100|3' 'stacks|1' "waits|${1:-2}" 'session|1|1|app' \
		'module|1|1|/bin/app|A' 'module|2|1|/lib/libc.so.6|B' 'module|3|2' \
		'symbol|1|0|16|main' 'symbol|1|16|16|take' 'symbol|2|0|16|lock_wait' \
		'symbol|3|0|16|__schedule' 'symbol|3|16|16|futex_wait' 'symbol|3|32|16|schedule' \
		'symbol|3|48|16|worker_thread' \
		'thread|7|7|1|app|app' 'mapping|1' 'stack|0|0' 'samples|10|1|100' \
		'mapping|3' 'stack|0|0|3:33:1|3:17:1|2:1|1:17|1:1' \
		"wait|$(at 10)|$((30 * MS))|$BLOCKED|1|1" "wait|$(at 40)|$((5 * MS))|$RUNNABLE|1|1" \
		"wait|$(at 50)|$((50 * MS))|$BLOCKED|1|1" \
		'thread|9|9|2|kworker|kworker' 'stack|0|0|3:33:1|3:49:1' \
		"wait|$(at 0)|$((20 * MS))|$BLOCKED|1|1" 'totals|0|10|10|0|0|0|0' end |
		"$TOOLS/make-trace" >sep.tb
}

@test "a wait counts where it was asked for, blocked apart from runnable" {
	waits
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
