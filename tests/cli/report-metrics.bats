#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# sep report --topdown and --metrics, and the views of presets, on traces whose fractions are known.
# shellcheck disable=SC2154 # bats's run sets stderr

load common
load report

KEPT=$ROOT/tests/traces/precise.tb

# tree PREFIX CORE_TYPE FIRST: four events from the index FIRST on, and the metrics of them.
tree() {
	local event slots=$3
	for event in slots starved retired loading; do echo "event|$1$event|100|3|$2"; done
	printf '%s\n' "metric|$1frontend_bound_percent||%|100 * [a] / [s]|$((slots + 1))|$slots" \
		"metric|$1bad_speculation_percent||%|0 * [s]|$slots" \
		"metric|$1backend_bound_percent||%|100 - 100 * ([a] + [b]) / [s]|$((slots + 1))|$((slots + 2))|$slots" \
		"metric|$1memory_bound_percent||%|100 * [c] / [s]|$((slots + 3))|$slots" \
		"metric|$1core_bound_percent||%|100 - 100 * ([a] + [b] + [c]) / [s]|$((slots + 1))|$((slots + 2))|$((slots + 3))|$slots" \
		"metric|$1retiring_percent||%|100 * [b] / [s]|$((slots + 2))|$slots"
}

# slots ADDRESS FIRST COUNT...: so many samples of each event from the index FIRST on.
slots() {
	local address=$1 event=$2 count
	for count in "${@:3}"; do echo "samples|$count|$address|100|$((event++))"; done
}

# sampled HEAD LINE...
sampled() {
	printf '%s\n' "$1" 'session|1|1|app' 'module|1|1|/bin/app|A' 'symbol|1|0x100|0x100|stall' 'symbol|1|0x200|0x100|starve' \
		'symbol|1|0x300|0x100|rare' 'thread|7|7|1|app|app' 'mapping|1' "${@:2}" end | "$TOOLS/make-trace" >sep.tb
}

@test "top-down has both levels for the whole and for each function, and says what bounds them" {
	sampled "$(tree '' '' 0)" "$(slots 0x110 0 6000 600 1200 3600 && slots 0x210 0 4000 2400 1200 0 && slots 0x310 0 2 1 0 0)"
	json --topdown
	expect_json '[.metrics[] | [.name, .level, .parent, (.value | round), .noisy]] == [
		["frontend_bound_percent", 1, null, 30, false], ["bad_speculation_percent", 1, null, 0, false],
		["backend_bound_percent", 1, null, 46, false], ["memory_bound_percent", 2, "backend_bound_percent", 36, false],
		["core_bound_percent", 2, "backend_bound_percent", 10, false], ["retiring_percent", 1, null, 24, false]]'
	expect_json '.verdicts[0] | .bound == "memory_bound_percent" and (.sentence | test("bound by memory: 36%"))'
	expect_json '[.rows[] | [.function, .frontend_bound_percent, .memory_bound_percent, .noisy, .bound]] == [
		["stall", 10, 60, false, "memory_bound_percent"], ["starve", 60, 0, false, "frontend_bound_percent"],
		["rare", 50, 0, true, null]]'
	expect_json '[.warnings[].kind] == ["noisy"]'
	run -0 "$SEP" report --topdown
	expect_output 'The code is bound by memory' 'Memory 60%' '~50.0%' 'too few samples'
	json --topdown --time 0-11.4005
	expect_json '[.rows[].function] == ["stall"] and .metrics[0].value == 10'
	expect_equal "$("$SEP" report --topdown -f csv 2>notes | cut -d, -f1 | xargs)" 'function stall starve rare'
}

@test "a margin is that of counts drawn at random, and shrinks with their root" {
	# 100 of 10,000 slots, each a tenth of its event: 1.96 * 1% * sqrt(0.9 / 100 + 0.9 / 10000) = 0.187 points.
	sampled "$(printf '%s\n' 'event|slots|100|3' 'event|starved|100|3' 'metric|part||%|100 * [a] / [s]|1|0')" \
		"$(slots 0x110 0 10000 100 && slots 0x210 0 2500 25 && slots 0x310 0 87500 875)"
	json --metrics
	expect_json '.metrics[0].margin < 0.01'
	json --metrics --time 0-10.1005
	expect_json '.metrics[0].margin | . > 0.18 and . < 0.195'
	json --metrics --time 10.1005-12.6255
	expect_json '.metrics[0].margin | . > 0.38 and . < 0.41'
}

@test "events that took turns are scaled, and one that had none gives no figure" {
	sampled "$(tree '' '' 0)" "$(slots 0x110 0 1000 100 300 0)" 'times|1|1000|250' 'times|3|1000|0'
	json --topdown
	expect_json '[.metrics[].value] == [40, 0, 30, null, null, 30]'
}

@test "events that perf throttled for long, or that lost many samples, give no verdict" {
	throttled() {
		printf '%s\n' "$(tree '' '' 0)" "session|$1|1|app" 'thread|7|7|1|app|app' "$(slots 0 0 1000 100 200 600)" \
			"gap|3|0|$(at 0)|$(at "$2")|0" end | "$TOOLS/make-trace" >sep.tb
		json --topdown
	}
	throttled 2 1000
	expect_json '.verdicts[0].bound == null and (.metrics | all(.noisy and .margin == null))'
	expect_json 'any(.warnings[]; .kind == "distorted")'
	throttled 2 100
	expect_json '.verdicts[0].bound == "memory_bound_percent"'
	throttled 1 1000
	expect_json '.verdicts[0].bound == "memory_bound_percent"'
	sampled "$(tree '' '' 0)" "$(slots 0x110 0 1000 100 200 600)" 'totals|0|2100|1900|200|0|0|0'
	run -0 "$SEP" report --topdown
	[[ $output == *'Warning: The figures may be far off'*'do not tell what bounds the code'* ]]
}

@test "each core type has its own tree" {
	sampled "$(printf '%s\n' 'core-type|core|0-1' 'core-type|atom|2-3' && tree core. core 0 && tree atom. atom 4)" \
		"$(slots 0x110 0 3000 300 600 1800)" 'cpu|2' "$(slots 0x110 4 3000 1800 900 0)"
	json --topdown
	expect_json '[.verdicts[] | .core_type, .bound] == ["core", "memory_bound_percent", "atom", "frontend_bound_percent"]'
	expect_json '[.rows[] | .core_type, .function, .frontend_bound_percent] == ["core", "stall", 10, "atom", "stall", 60]'
	run -0 "$SEP" report --topdown -C 2
	expect_output 'Core type core: There are no samples.' 'on core type atom'
	refute_output 'covers only'
}

@test "a metric that cannot be worked out is left out, and says why" {
	sampled "$(printf '%s\n' 'event|cycles|100|3' 'metric|fine|||2 * [a] / [a]|0' 'metric|a"b|||[a]|0' \
		'metric|odd|||[a] ** 2|0' 'metric|few|||[a] / [b]|0' 'metric|lost|||[a]|9' 'metric|function|||[a] / [a]|0')" \
		"$(slots 0x110 0 10)"
	json --metrics
	expect_json '[.metrics[] | .name, .value] == ["fine", 2, "function", 1] and .rows[0].function == "stall"'
	expect_json '[.warnings[] | select(.kind == "metric")] | length == 4'
}

@test "traces add up only if their formulas are the same" {
	sampled "$(tree '' '' 0)" "$(slots 0x110 0 100 10 0 0)"
	mv sep.tb first.tb
	sampled "$(tree '' '' 0)" "$(slots 0x110 0 100 30 0 0)"
	json --topdown first.tb sep.tb
	expect_json '[.rows[] | .samples, .frontend_bound_percent] == [200, 20]'
	run -1 "$SEP" report --topdown sep.tb "$KEPT"
	expect_output 'different events or formulas'
}

@test "a preset's trace shows its view in text, unless another is asked for" {
	preset() { sed "s/^preset|.*/preset|$1/" "$ROOT/tests/traces/precise.script" | "$TOOLS/make-trace" >sep.tb 2>flushes; }
	run -0 "$SEP" report "$KEPT"
	expect_output 'By data object' 'view of the preset memory' '--branches shows them'
	refute_output '--memory shows them' 'cycles:pp: '
	run -0 "$SEP" report --by function "$KEPT"
	expect_output 'cycles:pp: 4,002 samples' '--memory shows them'
	json "$KEPT"
	expect_json '.view == "flat" and .preset == "memory" and .stacks == "lbr"'
	expect_json '[.events[:2][] | .precise, .accesses, .branches, .min_latency] == [true, false, true, null, true, true, false, 30]'
	expect_json '[.cut_stacks[].reason] == ["records-ended", "skid"]'
	preset uarch
	run -0 "$SEP" report
	expect_output 'The code is bound by the back end'
	preset hotspots
	run -0 "$SEP" report
	expect_output 'cycles:pp: 4,002 samples' 'instructions per cycle'
	refute_output 'instructions: '
	preset hpc
	run -0 "$SEP" report
	expect_output 'instructions per cycle' ' 0.50  app' ' 2.00  app'
	preset newer
	run -0 "$SEP" report
	expect_output 'instructions: '
	{ echo 'preset|threading' && cat "$ROOT/tests/traces/waits.script"; } | "$TOOLS/make-trace" >sep.tb
	run -0 "$SEP" report
	expect_output 'cycles: 10 samples' 'blocked: 100 ms in 3 spans' 'runnable: 5.00 ms'
}
