#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# sep report --memory, on traces whose accesses are known.
# shellcheck disable=SC2154 # bats's run sets stderr

load common
load report

KEPT=$ROOT/tests/traces/precise.tb

# accesses LINE...: a trace whose event 1 is of loads, and 2 of stores.
accesses() {
	printf '%s\n' 'event|cycles|100|3' 'event|loads|100|27' 'event|stores|100|27' 'session|1|1|app' \
		'module|1|1|/bin/app|A' 'symbol|1|0x100|0x100|work' 'thread|7|7|1|app|app' 'mapping|1' "$@" end |
		"$TOOLS/make-trace" >sep.tb
}

# touch_line TID OFFSET KIND FLAGS: ten accesses to one line of the heap, on the CPU with the thread's number.
touch_line() {
	printf '%s\n' "thread|7|$1|1|app|app" "cpu|$1" "access|$3|$((0x5000 + $2))|2|0|$2|4|80|$4|?|?" "samples|10|0x110|100|$3"
}

@test "objects, functions, levels and nodes are ranked by their loads' latency" {
	json --memory "$KEPT"
	expect_json '[.view, .loads, .stores, .contended] == ["memory", 190, 100, 40]'
	expect_json '[.objects[] | [.object, .kind, .samples, (.latency_percent * 2.7 | round)]] == [
		["table", "global", 80, 200], ["[heap]", "heap", 50, 20], ["misses", "global", 35, 15],
		["hits", "global", 25, 15], ["index.db", "file", 20, 10], ["total", "global", 10, 10],
		["[stack]", "stack", 70, 0]]'
	expect_json '.objects[0] | [.size, .mean_latency, .max_latency, .main_level, .main_level_percent, .function, .line] ==
		[65536, 250, 400, "dram", 60, "walk", 21]'
	expect_json '.objects[-1] | [.pid, .store_percent, .mean_latency, .max_latency] == [7, 70, null, null]'
	expect_json '[.rows[] | .function, .loads, .stores] == ["walk", 150, 70, "count", 40, 30]'
	expect_json '[.levels[] | .level, .samples] == ["l1", 70, "l2", 50, "l3", 60, "dram", 60, "remote-dram", 20, "past-l1", 30]'
	expect_json '[.nodes[] | [.node, .cpu_node, .remote, .loads]] == [[0, 0, false, 170], [1, 0, true, 20]]'
}

@test "a contended line shows its offsets, writers and CPUs" {
	json --memory "$KEPT"
	expect_json '[.cache_lines[] | [.address, .sharing, .contention_percent, .threads, .writer_cpus]] == [
		["0x404040", "false", 75, 2, "0-1"], ["0x404080", "true", 25, 2, "0-1"]]'
	expect_json '[.cache_line_parts[] | [.rank, .line_offset, .object, .tid, .cpus, .stores, .line]] == [
		[1, 0, "hits", 7, "0", 10, 32], [1, 8, "misses", 8, "1", 20, 33], [2, 0, "total", null, "0-1", 0, null]]'
}

@test "sharing is called false or true only on evidence" {
	sharing() { json --memory && jq -r '.cache_lines[0].sharing' <<<"$output"; }
	accesses "$(touch_line 1 0 2 0 && touch_line 2 8 1 1 && touch_line 3 8 1 1)"
	expect_equal "$(sharing)" false
	accesses "$(touch_line 1 0 2 0 && touch_line 2 0 1 1)"
	expect_equal "$(sharing)" true
	accesses "$(touch_line 1 0 1 17 && touch_line 2 0 1 1)"
	expect_equal "$(sharing)" true
	accesses "$(touch_line 1 0 2 0 && touch_line 2 0 1 1 && touch_line 3 8 1 1)"
	expect_equal "$(sharing)" both
	accesses "$(touch_line 1 0 1 1 && touch_line 2 0 1 1)"
	expect_equal "$(sharing)" null
	accesses "$(touch_line 1 0 1 1 && touch_line 1 8 2 0)"
	expect_equal "$(sharing)" null
	accesses "$(touch_line 1 0 2 0 && touch_line 2 8 2 0)"
	json --memory
	expect_json '.cache_lines == [] and .cache_line_parts == []'
}

@test "one address is another line in another process, unless the memory is shared" {
	accesses "$(touch_line 1 0 1 1)" 'thread|9|9|2|other|other' 'access|2|0x5008|2|0|8|1|0|0|?|?' 'samples|5|0x110|100|2'
	json --memory
	expect_json '[.cache_lines[] | .samples, .threads] == [10, 1] and [.objects[].pid] == [7, 9]'
	accesses 'module|2|1|/dev/shm/ring' 'access|1|0x7040|5|2|0x40|4|80|9|?|?' 'samples|10|0x110|100|1' \
		'thread|9|9|2|other|other' 'access|2|0x9048|5|2|0x48|1|0|8|?|?' 'samples|5|0x110|100|2'
	json --memory
	expect_json '[.cache_lines[] | .object, .samples, .sharing] == ["ring", 15, "false"] and (.objects | length) == 1'
}

@test "data is named only where one symbol covers it" {
	accesses 'data|1|0x1000|0x1000|' 'data|1|0x1000|16|one' 'data|1|0x1008|16|two' \
		'access|1|0x1000|4|1|0x1000|1|90|0|?|?' 'samples|1|0x110|100|1' \
		'access|1|0x1008|4|1|0x1008|1|40|0|?|?' 'samples|1|0x110|100|1' \
		'access|1|0x1800|4|1|0x1800|1|40|0|?|?' 'samples|1|0x110|100|1' \
		'access|1|0x2000|2|1|0x2000|1|70|0|?|?' 'samples|1|0x110|100|1' \
		'access|1|0x9010|4|0|0x10|1|60|0|?|?' 'samples|1|0x110|100|1' \
		'access|1|0xa010|4|0|0x10|1|50|0|?|?' 'samples|1|0x110|100|1' \
		'access|1|0x1000|7|1|0x1000|99|10|1|?|?' 'samples|1|0x110|100|1'
	json --memory
	expect_json '[.objects[] | .object, .address] == ["one", null, "[globals]", null, "[heap]", null,
		"[anonymous]", "0x9000", "[anonymous]", "0xa000", "[unknown]", null]'
	expect_json '[.levels[].level] == ["l1", "unknown"] and .nodes[0].remote == null and .cache_lines == []'
	expect_json '[.warnings[].kind] == ["noisy"]'
}

@test "an access counts for its weight, scaled by its event's turns" {
	accesses 'data|1|0|8|often' 'data|1|8|8|seldom' 'access|1|0|4|1|0|1|10|0|?|?' 'samples|1|0x110|300|1' \
		'access|1|8|4|1|8|1|10|0|?|?' 'samples|2|0x110|100|2' 'times|1|1000|500'
	json --memory
	expect_json '[.objects[] | .object, .latency_percent] == ["often", 75, "seldom", 25]'
}

@test "filters, events, groupings and several traces apply to accesses" {
	json --memory -C 1 --by thread "$KEPT"
	expect_json '[.objects[].object] == ["misses", "total"] and [.rows[] | .tid, .samples] == [8, 40]'
	json --memory -e mem-stores "$KEPT"
	expect_json '.loads == 0 and [.objects[] | .object, .latency_percent] == ["[stack]", null, "misses", null, "hits", null]'
	json --memory --time 0-60.5ms --by line "$KEPT"
	expect_json '[.rows[] | .line, .samples] == [21, 60]'
	run -2 "$SEP" report --memory -p none "$KEPT"
	"$TOOLS/make-trace" <"$ROOT/tests/traces/precise.script" >sep.tb 2>flushes
	json --memory sep.tb "$KEPT"
	expect_json '[.objects[] | select(.object | test("table|index|heap")) | .samples] == [160, 50, 50, 40]'
	expect_json '[.cache_lines[].samples] == [60, 60, 10, 10]'
}

@test "text has the findings, and CSV the table that --by chooses" {
	run -0 "$SEP" report --memory -n 2 - < <(cat "$KEPT")
	expect_output 'Loads of table have 74.1% of the latency, mostly from DRAM' 'By NUMA node' \
		'Cache line 0x404040 (hits, misses): 75.0% of the contention, 2 threads, written on CPUs 0-1; false sharing' \
		'18.5% of the latency and 100.0% of the stores in 5 more rows' 'Only loads of more than 30 cycles'
	run -0 "$SEP" report --by level "$KEPT"
	expect_output 'remote DRAM'
	refute_output 'By data object' 'Cache line'
	local by
	for by in object:8:object level:7:level node:3:node cache-line:4:address function:3:function; do
		"$SEP" report --memory -f csv --by "${by%%:*}" "$KEPT" >table 2>notes
		expect_equal "${by%%:*}:$(wc -l <table):$(head -n 1 table | cut -d, -f1)" "$by"
	done
}

@test "an object with many of the stores is shown, though it has no latency" {
	accesses "$(for i in {1..12}; do printf '%s\n' "data|1|$i|1|read$i" "access|1|$i|4|1|$i|1|$((20 - i))|0|?|?" 'samples|1|0x110|100|1'; done)" \
		'data|1|99|1|log' 'access|2|99|4|1|99|1|0|0|?|?' 'samples|1|0x110|100|2'
	run -0 "$SEP" report --memory
	expect_output read10 ' log ' '0.0% of the stores in 2 more rows'
	refute_output read11
}

@test "names of data stay text" {
	accesses 'data|1|0|8|=evil\x1b[31m\xff' 'access|1|0|4|1|0|4|10|1|?|?' 'samples|1|0x110|100|1'
	run -0 "$SEP" report --memory
	expect_output '=evil\x1b[31m\xff'
	refute_output $'\e'
	run -0 "$SEP" report --memory -f csv
	expect_output "'=evil\\x1b"
	run -0 "$SEP" dump
	expect_output 'load 0x0 =evil\x1b[31m\xff+0x0 level=l3 latency=10 contended'
}

@test "a view that the trace or the other options rule out is refused" {
	trace 'samples|1|1|1' end
	run -1 "$SEP" report --memory
	expect_output 'has no memory accesses' 'sep record --memory'
	run -1 "$SEP" report --branches -f html
	expect_output 'has no branch records' 'sep record -b'
	run -1 "$SEP" report --topdown
	expect_output 'has no top-down events'
	local options
	for options in '--memory --branches' '--topdown --by object' '--memory --tree' '--branches --waits' \
		'--memory --bandwidth' '--memory -f folded' '--topdown -e cycles' '--by node -f html'; do
		# shellcheck disable=SC2086 # a list of words
		run -2 "$SEP" report $options "$KEPT"
		expect_output 'does not go with'
	done
}

@test "a cut trace keeps the accesses of its sound blocks" {
	"$TOOLS/make-trace" <"$ROOT/tests/traces/precise.script" >sep.tb 2>flushes
	head -c "$(($(<flushes) + 50))" sep.tb >cut.tb
	json --memory cut.tb
	expect_status 3
	expect_json '.loads == 190 and .objects[0].object == "table"'
	run -3 --separate-stderr "$SEP" dump -f json cut.tb
	expect_equal "$(jq -sc 'map(select(.kind == "access")) | [length, (.[0] | .object, .object_offset, .latency)]' <<<"$output")" \
		'[290,"table","0x100",200]'
}
