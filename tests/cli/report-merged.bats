# SPDX-License-Identifier: MIT
# sep report on several traces, whose ids for modules, processes and events mean different things.
# shellcheck disable=SC2154 # bats's run sets stderr

load common
load report

trace_make() { printf '%s\n' "${@:2}" | "$TOOLS/make-trace" >"$1"; }

setup() {
	common_setup
	trace_make a.tb 'host|north' 'event|cycles|100|3' 'event|misses|10|3' 'session|1|1|solve' \
		'module|1|1|/bin/app|A' 'module|2|2' 'module|3|6' 'symbol|1|0|16|work' \
		'symbol|2|4096|16|schedule' 'jit|1|100|10|0|?|hot' 'thread|7|7|1|app|app' \
		'mapping|1' 'samples|10|1|100' 'samples|3|1|10|1' 'mapping|2' 'samples|4|4097|100|0|1' \
		'mapping|3' 'samples|2|101|100' "task|7|7|$(at 0)|$(at 5)|setup" 'totals|0|19|19|0|0|0|0' end
	trace_make b.tb 'host|south' 'event|misses|10|3' 'event|cycles|100|3' 'session|1|1|solve' \
		'module|1|2' 'module|2|1|/bin/app|A' 'module|3|6' 'module|4|1|/bin/other|B' \
		'symbol|2|0|16|work' 'symbol|1|0|16|schedule' 'symbol|4|0|16|rest' 'jit|1|100|10|0|?|cold' \
		'thread|7|7|1|app|app' 'mapping|2' 'samples|20|1|100|1' 'mapping|1' 'samples|5|1|100|1|1' \
		'mapping|4' 'samples|6|1|100|1' 'mapping|3' 'samples|1|101|100|1' \
		'gap|1|0|1|2|8' 'totals|0|40|32|8|0|0|0' end
}

@test "the same code adds up, and other code under the same id does not" {
	json a.tb b.tb
	expect_status 0
	expect_json '[.rows[] | [.event, .function, .samples]] == [["cycles", "work", 30],
		["cycles", "schedule", 9], ["cycles", "rest", 6], ["cycles", "hot", 2], ["cycles", "cold", 1],
		["misses", "work", 3]]'
	expect_json '.samples == 51 and .lost == 8 and [.events[].weight] == [4800, 30]'
	expect_json '[.traces[] | .file, .host, .samples] == ["a.tb", "north", 19, "b.tb", "south", 32]'
	expect_json '[.warnings[].message | startswith("In b.tb: 8 of 40")] == [true]'
}

@test "hosts have rows, and processes and CPUs stay apart" {
	json a.tb b.tb --by host -e cycles
	expect_json '[.rows[] | .host, .samples] == ["south", 32, "north", 16]'
	json a.tb b.tb --by process -e cycles
	expect_json '[.rows[] | .host, .pid, .samples] == ["south", 7, 32, "north", 7, 16]'
	json a.tb b.tb --by cpu -e cycles
	expect_json '[.rows[] | .host, .cpu] == ["south", 0, "north", 0]'
	json a.tb b.tb --by task -e cycles
	expect_json '[.rows[] | .task, .samples] == [null, 44, "setup", 4]'
	run -0 "$SEP" report a.tb b.tb --by thread
	expect_output 'Profile of 2 traces of solve' Host north south
	folded a.tb b.tb --by host --module other
	expect_lines 'south;rest 6'
}

@test "one trace may come from a pipe, and a cut one gives the status" {
	head -c -20 b.tb >cut.tb
	run -3 "$SEP" report - cut.tb < <(cat a.tb)
	expect_output 'In cut.tb: The trace is incomplete' '51 samples'
}

@test "what cannot be merged is refused" {
	cp a.tb copy.tb
	run -2 "$SEP" report a.tb b.tb copy.tb
	expect_output 'a.tb and copy.tb are the same trace'
	run -2 "$SEP" report a.tb b.tb --bandwidth
	expect_output 'for one trace'
	run -1 "$SEP" report a.tb none.tb
	expect_output 'cannot open none.tb'
	run -2 "$SEP" report a.tb b.tb -p 99
	expect_output '7 (app)'
}
