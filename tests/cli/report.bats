# SPDX-License-Identifier: MIT
# sep report and sep info, on traces whose content is known.
# shellcheck disable=SC2154 # bats's run sets stderr

load common
load report

V1=$ROOT/tests/traces/v1.tb

@test "a trace of format version 1 gives its known report, from a file or a pipe" {
	"$SEP" report "$V1" | diff - "$ROOT/tests/traces/v1.txt"
	"$SEP" report - < <(cat "$V1") | diff - "$ROOT/tests/traces/v1.txt"
}

@test "percent is by weight within one event" {
	json "$V1"
	expect_status 0
	expect_json '[.backend, .source, .complete, .samples, .lost] == ["driver", "pmu", true, 1000, 25]'
	expect_json '[.rows[].percent] == [60, 25, 8, 4, 2, 1, 75, 25]'
	expect_json '.rows[2] | [.function, .module, .samples] == ["memcpy", "libc.so.6", 40]'
	expect_json '[.events[] | .samples, .weight] == [960, 1e9, 40, 2e7]'
}

@test "each grouping has its own fields, and null in the others" {
	json "$V1" -e cycles --by module
	expect_json '[.rows[].module] == ["split", "libc.so.6", "[kernel]", "[ext4]", "xz"]'
	expect_json 'all(.rows[]; has("function") and .function == null)'
	json "$V1" -e cycles --by process
	expect_json '[.rows[] | .pid, .process, .tid, .percent] == [100, "split", null, 93, 200, "xz", null, 7]'
	json "$V1" -e cycles --by Thread
	expect_json '[.rows[] | .tid, .thread] == [100, "split", 101, "worker", 200, "xz"]'
	json "$V1" -e cycles --by cpu
	expect_json '[.rows[] | .cpu, .percent] == [0, 60, 2, 40] and all(.rows[]; has("module"))'
}

@test "a limit holds for each event, and says what it left out" {
	json "$V1" -n 1
	expect_json '[.rows[].percent] == [60, 75] and .omitted_rows == 6'
	run "$SEP" report "$V1" --limit 2
	expect_output '15.0% in 4 more rows (110 samples)'
}

@test "an event is chosen by its name, with or without its modifier" {
	json "$V1" -e Instructions
	expect_json '[.rows[].event] == ["instructions:u", "instructions:u"]'
	run "$SEP" report "$V1" -e branches
	expect_status 2
	expect_output "no event 'branches'" 'cycles, instructions:u'
}

@test "two files or functions of one name stay apart, and one file mapped twice does not" {
	trace 'module|2|1|/opt/app|B' 'module|3|1|/bin/app|A' 'module|4|1|/bin/app|C' \
		'symbol|'{1,2,3,4}'|0|16|f' 'symbol|1|16|16|f' 'samples|40|1|1' 'samples|20|17|1' \
		'mapping|2' 'samples|18|1|1' 'mapping|3' 'samples|10|2|1' 'mapping|4' 'samples|12|2|1' end
	json
	expect_json '[.rows[].samples] == [50, 20, 18, 12] and all(.rows[]; .module == "app")'
	run "$SEP" report
	expect_output '/opt/app' '/bin/app (build-id:43)' 'f (at 0x0)' 'f (at 0x10)'
}

@test "a reused pid is another process, and a renamed thread is the same one" {
	trace 'samples|3|1|1' 'thread|7|7|1|renamed|app' 'samples|3|1|1' \
		'thread|7|7|2|other|other' 'samples|4|1|1' end
	json --by thread
	expect_json '[.rows[] | .thread, .samples] == ["renamed", 6, "other", 4]'
}

@test "code beside a symbol, or under two, takes no name and says why" {
	trace 'symbol|1|0x10|0x10|f' 'symbol|1|0x40|0x20|outer' 'symbol|1|0x48|4|inner' \
		'samples|7|0xf|1' 'samples|6|0x20|1' 'samples|5|0x48|1' 'samples|4|0x4c|1' \
		'mapping|0|1' 'samples|3|0x10|1' 'samples|2|0|1|0|2' 'mapping|9' 'samples|1|0x11|1' end
	json
	expect_json '[.rows[].function] ==
		["app+0xf", "app+0x20", "app+0x48", "outer", "[unknown]+0x10", "[guest]", "[unknown]+0x11"]'
	run "$SEP" report
	expect_output '13 samples in app have no function name: no recorded symbol' \
		'several symbols claim' 'records of mappings were lost' 'virtual machine'
}

@test "anonymous code at one address in two processes is two rows" {
	trace 'module|2|6' 'mapping|2' 'samples|2|0x99|1' 'thread|8|8|2|b|b' 'samples|1|0x99|1' end
	run "$SEP" report
	expect_output '[anonymous]+0x99 (pid 7)' '[anonymous]+0x99 (pid 8)'
}

@test "hostile names stay text in every format" {
	local evil='=1+1,"\x1b[2J\x0a\xff\xc2\x9b' by format
	trace "event|$evil|1|3" "session|1|1|$evil" "note|1|$evil|$evil" \
		"module|1|1|/x/$evil||$evil" "symbol|1|0|4|$evil" "thread|7|7|1|$evil|$evil" \
		'samples|2|1|1' 'samples|1|9|1|1' end
	for format in text csv json; do
		for by in function module process thread; do
			"$SEP" report --by $by --format $format >>all 2>&1
		done
	done
	"$SEP" info >>all
	expect_equal "$(tr -d '\n -~' <all | wc -c)" 0
	json
	expect_json '.rows[0].function == "=1+1,\"\u001b[2J\n\\xff\u009b"'
	run --separate-stderr "$SEP" report --format csv
	expect_equal "${#lines[@]}" 3
	expect_equal "${lines[1]%%\",*}" "\"'=1+1,\"\"\\x1b[2J\\x0a\\xff\\xc2\\x9b"
}

@test "losses, throttling, a fallback and the timer are told in every format" {
	local told=('1 of 4 samples (25.0%) was lost on CPU 0' 'throttled 1 time on CPU 0' '2.00 ms'
		'no driver' 'Load it.' 'A timer took' 'tasks and mappings were lost' 'lower -F')
	trace 'session|2|2|app' 'note|1|no driver|Load it.' 'samples|3|1|1' 'gap|1|0|1|2|1' \
		'gap|3|0|0|2000000|0' 'gap|2|1|1|2|5' 'totals|0|4|3|1|0|1|?' end
	run "$SEP" report
	expect_output "${told[@]}"
	json
	expect_output "${told[@]}"
	expect_json '[.backend, .source, .lost] == ["perf", "timer", 1]'
	run --separate-stderr "$SEP" report --format csv
	expect_stderr "${told[@]}"
	refute_output lost
}

@test "an event that took turns is scaled by its last times, also in a trace without an end" {
	trace 'event|misses|10|3' 'event|never|10|3' 'session|1|1|app' 'samples|3|1|100' \
		'samples|5|1|10|1' 'times|1|100|90' flush 'times|0|4000|4000' 'times|1|4000|1000' \
		'times|2|4000|0'
	json
	expect_json '[.events[] | [.weight, .estimate, .counted_percent, .running_ns]] ==
		[[300, 300, 100, 4000], [50, 200, 25, 1000], [0, null, 0, 0]]'
	expect_json '[.rows[] | .weight, .estimate, .counted_percent] == [300, 300, 100, 50, 200, 25]'
	expect_json '[.warnings[].kind] | contains(["not-counted", "multiplexed"])'
	run "$SEP" report
	expect_output $'cycles: 3 samples for about 300 events\n' 'never: not counted' \
		'misses: 5 samples for about 200 events (scaled: counted 25.0% of the time)'
	run "$SEP" info
	expect_output '200  25.0% of the time' '-  not counted'
	json "$V1"
	expect_json '.events[0] | [.estimate, .counted_percent, .enabled_ns] == [1e9, null, null]'
}

@test "what was not measured is not zero" {
	trace 'samples|3|1|1' 'totals|0|?|3|?|?|?|?' end
	run "$SEP" info --format json
	expect_json '[.lost, .taken, .throttles, .handler_ns, .cpus[0].filtered] | all(. == null)'
	run "$SEP" info
	expect_output 'Lost        not measured'
	run "$SEP" report
	refute_output 'none lost'
}

@test "totals that do not add up are pointed out" {
	trace 'samples|3|1|1' 'totals|0|9|4|0|0|0|0' end
	run "$SEP" report
	expect_output '4 samples were stored, but 3 could be read' '9 samples were taken, but 4'
}

@test "a trace without samples says so" {
	trace end
	run "$SEP" report
	expect_status 0
	expect_output 'The trace has no samples.'
	json
	expect_json '.rows == [] and .samples == 0'
}

@test "a cut trace is reported up to the cut, with status 3" {
	trace 'symbol|1|0|4|f' 'samples|5|1|1' flush 'samples|7|1|1' end
	truncate -s $(($(<flushes) + 50)) sep.tb
	json
	expect_status 3
	expect_json '[.complete, .samples, .rows[0].function, .warnings[0].kind] == [false, 5, "f", "incomplete"]'
	run "$SEP" report -o out
	expect_status 3
	expect_output 'sep.tb is incomplete'
	run "$SEP" info
	expect_status 3
}

@test "a trace whose start is zeroed keeps its names and later samples" {
	trace 'symbol|1|0|4|f' 'samples|5|1|1' flush 'samples|7|1|1' end
	dd if=/dev/zero of=sep.tb bs="$(<flushes)" count=1 conv=notrunc status=none
	json
	expect_status 3
	expect_json '[.backend, .samples, .rows[0].function] == ["driver", 7, "f"]'
	expect_output "$(<flushes) bytes from byte 0"
}

@test "each kind of file that is no trace has its own message" {
	local pair
	: >empty
	echo hello >text
	for pair in 'empty:is empty' '.:is a folder' 'text:not a sep trace' \
		'/dev/zero:not a sep trace' 'absent:No such file'; do
		run "$SEP" report "${pair%%:*}"
		expect_status 1
		expect_output "${pair#*:}"
	done
}

@test "wrong usage has status 2" {
	run -2 "$SEP" report "$V1" --by colour
	run -2 "$SEP" report "$V1" --limit -1
	run -2 "$SEP" report "$V1" "$V1"
	run -2 "$SEP" info "$V1" --format csv
}

@test "the output never replaces a trace" {
	local name
	cp "$V1" sep.tb
	cp "$V1" other.tb
	ln sep.tb hard
	ln -s sep.tb soft
	for name in sep.tb hard soft other.tb; do
		run -1 "$SEP" report -o $name
		cmp $name "$V1"
	done
	run -1 bash -c "'$SEP' report >>sep.tb"
	cmp sep.tb "$V1"
}

@test "a failed write is an error, and leaves the old output" {
	run -1 "$SEP" report "$V1" -o /dev/full
	expect_output 'No space left'
	run -1 bash -c "'$SEP' report '$V1' >/dev/full"
	"$SEP" report "$V1" -o out
	run -1 bash -c "trap '' XFSZ; ulimit -f 1; '$SEP' report '$V1' --format json -o out"
	diff out "$ROOT/tests/traces/v1.txt"
	expect_equal "$(echo out*)" out
}

@test "info shows the machine, the events and the health" {
	run -0 "$SEP" info "$V1"
	expect_output testhost 6.1.0-test 'Synthetic CPU' instructions:u 'Trace       complete'
	run -0 "$SEP" info "$V1" --format json
	expect_json '[.started, .duration_ns, .taken, .collector_cpu_ns] == ["2023-11-14T22:13:20Z", 1e9, 1030, 3e6]'
	expect_json '.cpus[1] | [.cpu, .taken, .stored, .lost, .filtered] == [2, 400, 370, 25, 5]'
}
