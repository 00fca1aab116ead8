# SPDX-License-Identifier: MIT
# Reports of hybrid and of very large machines, and of what happened while they were sampled.
# shellcheck disable=SC2154 # bats's run sets stderr

load common
load report

# machine_trace CORE_CPUS ATOM_CPUS: writes sep.tb, with the lines of standard input at its end.
machine_trace() {
	{
		printf '%s\n' 'event|cycles|100|3' 'event|small|100|3|atom' "core-type|core|$1" \
			"core-type|atom|$2" "cpus|${CHOSEN:-$1,$2}" 'stacks|1' 'session|1|1|app' \
			'module|1|1|/bin/app|A' 'symbol|1|0|16|f' 'symbol|1|16|16|main' \
			'thread|7|7|1|app|app' 'mapping|1' 'stack|0|0|1:17'
		cat
	} | "$TOOLS/make-trace" >sep.tb
}

# CPU 9 came online later, so its type is not known.
hybrid_trace() {
	printf '%s\n' 'cpu|0' 'samples|40|1|100' 'cpu|1' 'samples|20|1|100' 'cpu|4' 'samples|30|1|100' \
		'samples|5|1|100|1' 'cpu|9' 'samples|10|1|100' end | machine_trace 0-1 4-5
}

@test "a hybrid trace gives one combined report, and one by core type" {
	hybrid_trace
	json -e cycles
	expect_json '.rows[0] | [.function, .samples, .core_type] == ["f", 100, null]'
	json --by core-type
	expect_json '[.rows[] | [.event, .core_type, .percent]] == [["cycles", "core", 60],
		["cycles", "atom", 30], ["cycles", "[unknown]", 10], ["small", "atom", 100]]'
	json --by cpu -e cycles
	expect_json '[.rows[] | .cpu, .core_type] == [0, "core", 4, "atom", 1, "core", 9, null]'
	folded --by core-type
	expect_output 'core;main;f 60' 'atom;main;f 30'
	run "$SEP" info --format json
	expect_json '.core_types == [{name: "core", cpu_list: "0-1"}, {name: "atom", cpu_list: "4-5"}]'
	expect_json '[.cpus[].core_type] == ["core", "core", "atom", null]'
}

@test "an event of one core type says so in every format" {
	hybrid_trace
	json
	expect_json '[.events[].core_types] == [null, "atom"] and .rows[-1].event_core_types == "atom"'
	expect_json '[.warnings[].kind] == ["core-types"]'
	run "$SEP" report
	expect_output 'small: 5 samples for about 500 events, only on core type atom'
	run --separate-stderr "$SEP" report --format csv --by core-type
	expect_output ',core_type,event_core_types' ',atom,atom'
	expect_stderr 'small covers only the core type atom'
}

@test "an event is not zero on CPUs that it does not cover" {
	hybrid_trace
	json -C 0-1
	expect_json '[.selected[] | .samples, .weight] == [60, 6000, null, null]'
	run "$SEP" report -C 0-1
	expect_output 'small: not measured on these CPUs'
	json -C 0,5
	expect_json '[.selected[].samples] == [40, 0]'
}

@test "an event that took turns on several core types gets no estimate" {
	local turns=('cpu|4' 'samples|30|1|100' 'samples|5|1|100|1' 'times|0|400|300' 'times|1|200|100' end)
	printf '%s\n' "${turns[@]}" | machine_trace 0-1 4-5
	json
	expect_json '[.events[].estimate, .rows[].estimate] == [null, 1000, null, null, 1000, 0]'
	expect_json '[.warnings[].kind] == ["core-types", "uneven-turns", "multiplexed"]'
	run "$SEP" report
	expect_output 'cycles: 30 samples (counted 75.0% of the time)' 'Warning: 1 event took turns on several'
	printf '%s\n' "${turns[@]}" | CHOSEN=4-5 machine_trace 0-1 4-5
	json
	expect_json '[.events[].estimate] == [4000, 1000]'
	printf '%s\n' 'cpu|9' 'samples|1|1|100' "${turns[@]}" | CHOSEN=4-5,9 machine_trace 0-1 4-5
	json
	expect_json '[.events[].estimate] == [null, 1000]'
}

@test "a machine of one core type has one row" {
	trace 'samples|3|1|1' 'cpu|1' 'samples|1|1|1' end
	json --by core-type
	expect_json '[.rows[] | .core_type, .samples] == ["[all]", 4] and .core_types == []'
}

# CPUs 0, 3, 6 and so on to 3297. The first 300 are big and have two samples, the others one.
@test "1,100 CPUs with gaps in their numbers add up in every view" {
	local by
	{
		seq 0 3 3297 | awk '{ n = NR <= 300 ? 2 : 1; lost = $1 == 3297 ? 7 : 0
			printf "cpu|%d\nsamples|%d|1|100\ntotals|%d|%d|%d|%d|0|0|0\n", $1, n, $1, n + lost, n, lost }'
		echo end
	} | machine_trace "$(seq -s , 0 3 897)" "$(seq -s , 900 3 3297)"
	for by in function line module process thread cpu core-type container cgroup task; do
		json --by $by
		expect_status 0
		expect_json '([.rows[].samples] | add) == 1400 and .samples == 1400 and .lost == 7'
	done
	json --by cpu
	expect_json '[.rows[].cpu] == [range(0; 3300; 3)] and
		all(.rows[]; [.samples, .core_type] == if .cpu < 900 then [2, "core"] else [1, "atom"] end)'
	json --by core-type
	expect_json '[.rows[] | .core_type, .samples] == ["atom", 800, "core", 600]'
	json --tree -C 1023-1026,3000-4000
	expect_json '[.rows[] | .function, .total_samples] == ["main", 102, "f", 102]'
	json --callers f -C 3297
	expect_json '[.rows[] | .function, .total_samples] == ["main", 1]'
	folded --by cpu
	expect_equal "${#lines[@]}" 1100
	expect_output '3297;main;f 1'
	run --separate-stderr "$SEP" report --by cpu --format csv
	expect_equal "${#lines[@]}" 1101
	run "$SEP" report --by cpu
	expect_output 'lost on CPU 3297' 'in 1,075 more rows (1,350 samples)'
	run "$SEP" report -C 1025
	expect_status 2
	expect_output 'and 1090 more'
	run "$SEP" info --format json
	expect_json '[.cpus[].cpu] == [range(0; 3300; 3)] and .taken == 1407 and
		(.cpu_list | split(",") | length) == 1100 and .cpus[-1].lost == 7'
	run "$SEP" info
	expect_output ',3294,3297'
}

@test "marks, pauses and suspends are listed in order of time" {
	trace 'samples|100|1|1' "mark|$(at 90)|warm \x1b[0m" "gap|7|4294967295|$(at 50)|$(at 51)|3000000000" \
		"gap|6|4294967295|$(at 20)|$(at 30)|0" "mark|$(at 10)|begin" end
	json
	expect_json '[.moments[] | [.kind, .time_ns, .duration_ns, .text]] == [["mark", 1e7, null, "begin"],
		["pause", 2e7, 1e7, null], ["suspend", 5e7, 3e9, null], ["mark", 9e7, null, "warm \u001b[0m"]]'
	expect_json '[.suspended_ns, .paused_ns] == [3e9, 1e7] and [.warnings[].kind][:2] == ["paused", "suspended"]'
	run "$SEP" report
	expect_output 'The machine was suspended for 3.00 s' '0.010 s  mark' 'warm \x1b[0m'
	run "$SEP" info --format json
	expect_json '[.cpus[].cpu] == [0] and (.moments | length) == 4'
}

@test "a report shows the first marks, and sep info all" {
	trace 'samples|100|1|1' "mark|$(at 1)|step "{1..12} end
	run "$SEP" report
	expect_output 'step 10' 'and 2 more'
	refute_output 'step 11'
	run "$SEP" info
	expect_output 'step 12'
}

@test "the time for which a CPU was offline is given for that CPU" {
	trace 'samples|100|1|1' "gap|8|2|$(at 10)|$(at 30)|0" "gap|8|2|$(at 50)|$(at 55)|0" end
	run "$SEP" report
	expect_output 'Up to 25.0 ms of CPU time was offline or not sampled, on CPU 2.'
	run "$SEP" info --format json
	expect_json '[.cpus[] | .cpu, .offline_ns] == [0, 0, 2, 25e6]'
}

@test "a CPU that a trace gives two types, or lists out of order, has none" {
	printf '%s\n' 'cpu|1' 'samples|3|1|1' 'cpu|2' 'samples|2|1|1' end | machine_trace 0-1 1-2
	json --by core-type
	expect_json '[.rows[] | .core_type, .samples] == ["[unknown]", 3, "atom", 2]'
	printf '%s\n' 'samples|1|1|1' end | machine_trace "$(printf '0-1000000,%.0s' {1..6000})0" 5
	json --by core-type
	expect_json '[.rows[].core_type] == ["[unknown]"]'
}

@test "an event between slashes is chosen with or without its modifier" {
	printf '%s\n' 'event|cpu_'{core,atom}'/cycles/u|100|1' 'session|1|1|app' 'thread|7|7|1|app|app' \
		'samples|2|1|1|1' end | "$TOOLS/make-trace" >sep.tb
	json -e cpu_atom/cycles/
	expect_json '[.selected[] | .event, .samples] == ["cpu_atom/cycles/u", 2]'
}
