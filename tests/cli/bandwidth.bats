# SPDX-License-Identifier: MIT
# sep report --bandwidth on traces whose content is known, and the commands that count it.
# shellcheck disable=SC2154 # bats's run sets stderr

load common

KEPT=$ROOT/tests/traces/bandwidth.tb

# trace LINE...: writes sep.tb, with functions f at 0 and g at 16 before the lines.
trace() {
	printf '%s\n' 'event|cycles|100|3' 'session|1|1|app' 'uncore|1|Test' 'module|1|1|/bin/app|A' \
		'symbol|1|0|16|f' 'symbol|1|16|16|g' 'thread|7|7|1|app|app' 'mapping|1' "$@" |
		"$TOOLS/make-trace" >sep.tb 2>flushes
}

json() { run --separate-stderr "$SEP" report --bandwidth --format json "$@"; }

@test "code that runs only while bandwidth is high comes before hotter code, and idle never" {
	json "$KEPT"
	expect_status 0
	expect_json '[.rows[] | .function, .samples, .estimated_traffic_percent, .machine_mb_s] ==
		["stream", 300, 100, 19000, "poll_queue", 600, null, 5500]'
	expect_json '[.high_mb_s, .high_ns, .low_ns, .steady] == [10000, 3e8, 9e8, false]'
	expect_json '[.histogram[] | select(.time_ns > 0) | .from_mb_s, .percent] == [0, 75, 18000, 25]'
	json "$KEPT" --by process
	expect_json '[.rows[].process] == ["poller", "solver"] and all(.rows[]; .estimated_traffic_percent == null)'
}

@test "a disturbed socket keeps its intervals out of the machine's figures only" {
	json "$KEPT"
	expect_json '[.total_mb_s, .read_mb_s, .write_mb_s, .peak_mb_s] == [5500, 4025, 1475, 19000]'
	expect_json '[.sockets[] | .measured_ns, .disturbed_intervals] == [13e8, 0, 12e8, 10]'
	expect_json '.warnings[0].kind == "disturbed"'
}

@test "a pipe reads as a file does, and every format calls the share an estimate" {
	local format
	for format in text csv json; do
		"$SEP" report --bandwidth -f $format "$KEPT" >printed
		TMPDIR=$PWD "$SEP" report --bandwidth -f $format - < <(cat "$KEPT") | cmp - printed
		grep -q 'estimated_traffic_percent\|is an estimate' printed
	done
	expect_equal "$(ls)" printed
	TMPDIR=$PWD/none "$SEP" report --bandwidth -f json - < <(cat "$KEPT") | cmp - printed
	run -1 bash -c 'trap "" XFSZ; ulimit -f 0; "$@"' - "$SEP" report --bandwidth - < <(cat "$KEPT")
	expect_output 'cannot keep a copy' TMPDIR
}

@test "the CSV is one table with every section" {
	run --separate-stderr "$SEP" report --bandwidth -f csv "$KEPT"
	expect_equal "$(cut -d, -f1 <<<"$output" | uniq | xargs)" 'section summary histogram high row'
	expect_equal "$(awk -F, '{ print NF }' <<<"$output" | uniq | wc -l)" 1
	expect_output $'\nsummary,,5500,4025,1475,19000,'
}

@test "--high takes a rate or a part of the peak, in any spelling" {
	local high
	for high in 9500 9,500 ' 9.5 gb/s' 9500MB/s 9.5G 50%; do
		json "$KEPT" --high "$high"
		expect_json '.high_mb_s == 9500 and .rows[0].function == "stream"'
	done
	for high in '' fast -1 nan 101% 9,5 5kg; do
		run -2 "$SEP" report "$KEPT" --high "$high"
	done
	run -0 "$SEP" report "$KEPT" --high 1000G
	expect_output 'never reached 1,000,000.00 MB/s'
	run -0 "$SEP" report "$KEPT" --high 1
	expect_output 'never under 1.00 MB/s'
}

@test "a steady trace blames nothing, even with one odd interval" {
	trace 'traffic|50|10|900/100' 'traffic|1|10|9000/100' 'traffic|49|10|950/100' \
		'samples|400|0|1' 'samples|600|16|1' end
	json
	expect_json '.steady and .high_mb_s == null and .peak_mb_s == 9100'
	expect_json '[.rows[] | .function, .percent, .estimated_traffic_percent] == ["g", 60, null, "f", 40, null]'
	run -0 "$SEP" report --bandwidth
	expect_output 'was steady'
}

@test "a spike does not lift the level over the busy phase" {
	trace 'traffic|70|10|1000' 'traffic|29|10|5000' 'traffic|1|10|90000' \
		'samples|700|0|1' 'samples|300|16|1' end
	json
	expect_json '.high_mb_s == 3000 and [.rows[] | .function, .samples] == ["g", 300]'
}

@test "a long interval counts in the average alone, and a sliver makes no peak" {
	trace 'traffic|20|10|1000' 'traffic|20|10|5000' 'traffic|1|599|4000' 'traffic|1|1|404000' \
		'samples|200|0|1' 'samples|200|16|1' 'samples|600|0|1' end
	json
	expect_json '[.total_mb_s, .peak_mb_s, .long_ns] == [4000, 5000, 599e6]'
	expect_json '[.rows[].function] == ["g"] and ([.histogram[].time_ns] | add) == 4e8'
	expect_json 'any(.warnings[]; .kind == "long-intervals")'
}

@test "a scaled total says so, and has no reads or writes" {
	trace 'traffic|10|10|800@50|200@40' 'samples|100|0|1' end
	json
	expect_json '[.total_mb_s, .read_mb_s, .peak_write_mb_s, .multiplexed, .traffic_counted_percent] ==
		[1000, null, null, true, 40]'
	run -0 "$SEP" info
	expect_output 'scaled: counted 40.0% of the time'
}

@test "a trace in which a socket was never counted has no total" {
	trace 'traffic|10|10|800/200|uncounted' 'samples|100|0|1' end
	json
	expect_json '[.total_mb_s, .sockets[].total_mb_s, .rows, .histogram] == [null, 1000, null, [], []]'
	run -0 "$SEP" report --bandwidth
	expect_output 'not counted'
}

@test "a killed trace is reported as far as it goes" {
	trace 'traffic|20|10|1000' 'traffic|10|10|5000' 'samples|200|0|1' 'samples|100|16|1' flush \
		'traffic|90|10|9000' 'samples|900|0|1' end
	truncate -s $(($(<flushes) + 20)) sep.tb
	json
	expect_status 3
	expect_json '.peak_mb_s == 5000 and .rows[0].function == "g"'
	trace
	run -3 "$SEP" report --bandwidth
	expect_output 'before its first reading'
}

@test "info shows it, a plain report mentions it, and a trace without it says how to get it" {
	run -0 "$SEP" info "$KEPT"
	expect_output 'Memory bandwidth of Ice Lake-SP' 19,000.00 'channel 3 of socket 1 (absent)'
	run -0 "$SEP" info "$KEPT" --format json
	expect_json '.has_bandwidth and .total_mb_s == 5500'
	run -0 "$SEP" report "$KEPT"
	expect_output '--bandwidth shows it' intel_idle
	run -1 "$SEP" report --bandwidth "$ROOT/tests/traces/v1.tb"
	expect_output 'has no memory bandwidth' 'sep record -a --bandwidth'
}

@test "wrong usage of sep bandwidth has status 2" {
	run -2 "$SEP" bandwidth --by core
	run -2 "$SEP" bandwidth -I 0
	run -2 "$SEP" bandwidth --format xml
	run -2 "$SEP" bandwidth -o ''
}
