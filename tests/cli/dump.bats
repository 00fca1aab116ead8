#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# sep dump, on traces with known content.

load common
load report
load export

dumped() { run --separate-stderr "$SEP" dump "$@"; }

# objects OPTION...: the JSON lines as one array, in $output.
objects() { output=$("$SEP" dump -f json "$@" 2>/dev/null | jq -s .); }

@test "text has a line for each sample, and one for each caller" {
	STACKS=1 trace 'symbol|1|0x100|0x100|main' 'symbol|1|0x300|0x100|leaf' 'cpu|3' \
		'location|1|0x310|peek|peek.h|7||leaf.c|88' 'stack|0|0|1:0x110' 'samples|1|0x310|100' \
		'stack|2|0' 'samples|1|0x999|250' 'mapping|0|2' 'stack|0|0' 'samples|1|0|1' end
	dumped
	expect_status 0
	expect_lines '0.001000 [3] 7/7 app cycles 100 0x310 leaf (app) leaf.c:88' $'\t0x110 main (app)' \
		'0.002000 [3] 7/7 app cycles 250 0x999 app+0x999 (app)' $'\t- [cut: broken]' \
		'0.003000 [3] 7/7 app cycles 1 - [unknown] ([unknown])'
	expect_stderr "is cut, as broken" "no function name"
	dumped --inline --time -1.5ms
	expect_lines '0.001000 [3] 7/7 app cycles 100 0x310 peek (inlined) (app) peek.h:7' \
		$'\t0x310 leaf (app) leaf.c:88' $'\t0x110 main (app)'
}

@test "a JSON line has every member" {
	STACKS=1 trace 'symbol|1|0x300|0x100|leaf' 'location|1|0x310||leaf.c|88' 'thread|7|8|1|w|app' \
		'place|1|2|/a|c0ffee' "task|7|8|$(at 0)|$(at 9)|job" 'mapping|1|0|0x5000|0x200' \
		'stack|0|0|1:0x20' 'samples|1|0x5110|100' end
	objects
	expect_json '. == [{kind: "sample", time_ns: 1000000, cpu: 0, pid: 7, tid: 8, process: "app",
		thread: "w", container: "c0ffee", cgroup: "/a", task: "job", event: "cycles", weight: 100,
		address: "0x5110", mode: "user", function: "leaf", module: "app", offset: "0x310",
		file: "leaf.c", line: 88, inlined: false, stack_end: "whole",
		stack: [{address: "0x20", mode: "user", function: "app+0x20", module: "app",
			offset: "0x20", file: null, line: null, inlined: false}]}]'
	trace 'samples|1|0x110|100' end
	objects
	expect_json '.[0] | .stack == [] and .stack_end == null and .container == null'
}

@test "its samples add up to the report's rows, under each filter" {
	varied
	for options in "--inline -p 7" "-t worker" "-C 0 --module app,jit --time 0.03-0.1"; do
		read -ra words <<<"-e cycles $options"
		"$SEP" dump -f json -o lines "${words[@]}"
		expect_same "$(jq -sr 'group_by(.function)[] | "\(map(.weight) | add) \(.[0].function)"' lines | sort)" \
			"$(reported weight "${words[@]}")"
	done
}

@test "waits are printed, and can be chosen or left out" {
	varied
	dumped -e blocked
	expect_lines '0.130000 [1] 7/8 worker blocked 7000000 0xffffffff81000110 schedule ([kernel])' \
		$'\t0xffffffff81000010 do_syscall_64 ([kernel])' $'\t0x110 main (app) main.c:12'
	objects
	expect_json 'map(select(.kind == "wait") | [.event, .weight]) == [["blocked", 7000000], ["runnable", 2000000]]'
	objects -e cycles
	expect_json 'length == 121 and all(.kind == "sample")'
	# No sample is that late.
	objects --time 0.135-
	expect_json 'map(.event) == ["runnable"]'
}

@test "what matches nothing is refused before anything is written" {
	varied
	echo old >out
	dumped -o out -p nobody
	expect_status 2
	expect_stderr "no sample matches --process nobody" "7 (app)"
	dumped -o out -e cache-misses
	expect_status 2
	expect_stderr "Choose one of: cycles, cpu-clock, blocked, runnable."
	expect_equal "$(<out)" old
	dumped -o sep.tb
	expect_status 1
	expect_stderr "is the trace that is being read"
}

@test "a cut trace from a pipe gives what it has, a notice and status 3" {
	trace 'samples|5|0x110|100' "gap|1|0|$(at 1)|$(at 2)|4" flush 'samples|5|0x110|100' end
	dumped - < <(head -c "$(($(<flushes) + 9))" sep.tb)
	expect_status 3
	expect_equal "${#lines[@]}" 5
	expect_stderr incomplete "were lost"
}

@test "output that cannot be written is a failure" {
	trace 'samples|5000|0x110|100' end
	dumped -o /dev/full
	expect_status 1
	expect_stderr "No space left on device"
}

@test "names reach neither the terminal nor the syntax" {
	hostile
	"$SEP" dump >text
	expect_harmless text
	grep -qF "$HOSTILE_NAME" text
	"$SEP" dump -f json >lines
	expect_harmless lines
	expect_equal "$(jq -s -c 'map(.function) | unique' lines)" "$("$SEP" report -f json | jq -c '[.rows[].function]')"
}

@test "memory does not grow with the samples" {
	local peaks=() peak
	for count in 300000 1300000; do
		trace "samples|$count|0x110|100" end
		read -r _ _ peak < <("$TOOLS/usage" /dev/null taskset -c "$(taskset -cp $$ | sed -E 's/.*: ([0-9]+).*/\1/')" "$SEP" dump 2>/dev/null)
		peaks+=("${peak%.*}")
	done
	# Five bytes for each would show.
	((peaks[0] > 0 && peaks[1] - peaks[0] < 4))
}
