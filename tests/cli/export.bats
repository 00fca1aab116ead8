#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# sep export: its errors, and its files as pprof, speedscope and the Firefox Profiler read them.

load common
load report
load export

teardown() {
	if [[ ${daemon-} ]]; then
		kill "$daemon" || true
		wait "$daemon" || true
		rm -r "$PROFILER_CLI_SESSION_DIR"
	fi
}

exported() { "$SEP" export -o out --to "$@" 2>notices; }

refused() {
	run --separate-stderr "$SEP" export "${@:3}"
	expect_status "$1"
	expect_stderr "$2"
}

require_pprof() { go tool -n pprof >/dev/null 2>&1 || skip "Go's pprof is not installed"; }

pprof() { go tool pprof "$@" out 2>complaints; }

# top COLUMN OPTION...: "FIGURE FUNCTION" from pprof -top, where 1 is self and 4 is total.
top() {
	pprof -top -nodefraction=0 "${@:2}" | sed '1,/flat%/d; s/ (inline)$//' | awk -v column="$1" '
		{ figure = $column; for (i = 0; i < 5; i++) sub(/^ *[^ ]+ +/, "") }
		figure != 0 && !/^\[cut/ { print figure, $0 }' | sort
}

require_speedscope() {
	command -v node >/dev/null || skip "node is not installed"
	package=$("$ROOT/tests/fetch-speedscope" 2>why) || skip "$(tail -n 1 why)"
}

speedscope() { output=$(node "$ROOT/tests/cli/export-speedscope.js" "$package" out); }

# frames FIELD: "FIGURE FUNCTION" of the first profile in $output.
frames() {
	jq -r ".[0].frames[] | select(.$1 > 0 and .file) | \"\(.$1) \(.name)\"" <<<"$output" | sort
}

require_firefox() {
	command -v node >/dev/null || skip "node is not installed"
	package=$("$ROOT/tests/fetch-npm" @firefox-devtools/profiler-cli 0.10.0 \
		41a25d3ef0c1131f5286eb098489f2868d7b9a627424023fc6e7aff9a33f85e2 2>why) || skip "$(tail -n 1 why)"
	(($(node -v | sed -E 's/v([0-9]+).*/\1/') >= 20)) || skip "the Firefox Profiler needs a newer node"
}

# Its own "load" gives its daemon only half a second to start. A socket's path must be short.
firefox_load() {
	PROFILER_CLI_SESSION_DIR=$(mktemp -d)
	export PROFILER_CLI_SESSION_DIR PROFILER_CLI_NO_SYMBOLICATE=1
	node "$package/dist/profiler-cli.js" --daemon "$PWD/out" --session test >log 2>&1 3>&- &
	daemon=$!
	await grep -qisE 'loaded successfully|failed|error' "$PROFILER_CLI_SESSION_DIR/test.log" log
}

firefox() { timeout 60 node "$package/dist/profiler-cli.js" "$@" --session test; }

@test "wrong usage says what to give" {
	varied
	refused 2 "export needs --to" -o out
	refused 2 "perf, pprof, speedscope, firefox or profgen" --to flame -o out
	refused 2 "--to perf needs -o with a plain file" --to perf
	refused 2 "--to perf needs -o with a plain file" --to perf -o /dev/null
	refused 2 "--weights does not go with --to pprof" --to pprof --weights -o out
	refused 2 "--inline does not go with --to perf" --to perf --inline -o out
	refused 2 "no sample matches --thread nobody" --to pprof -t nobody -o out
	refused 2 "the trace has no event 'branches'" --to firefox -e branches -o out
	refused 1 "nothing of cpu-clock is left" --to speedscope -e cpu-clock -t worker -o out
	refused 1 "is the trace that is being read" --to pprof -o sep.tb
	refused 1 "cannot open absent.tb" --to pprof -o out absent.tb
	trace end
	refused 1 "has no samples to export" --to pprof -o out
	[[ ! -e out ]]
}

@test "an export is not written to a terminal" {
	command -v script >/dev/null || skip "script is not installed"
	varied
	SHELL=/bin/sh run -2 script -qec "${SEP@Q} export --to pprof" /dev/null </dev/null
	expect_output "not for a terminal"
}

@test "each format is the same through pipes, and fails on a full disk" {
	varied
	for format in pprof speedscope firefox; do
		exported $format
		"$SEP" export --to $format - < <(cat sep.tb) | cmp - out
		refused 1 "No space left on device" --to $format -o /dev/full
	done
}

@test "a cut trace is exported with its warnings and status 3" {
	trace 'samples|5|0x110|100' "gap|1|0|$(at 1)|$(at 2)|4" flush 'traffic|1|10|100' flush
	for format in perf pprof speedscope firefox; do
		refused 3 incomplete --to $format -o out.$format
		expect_stderr "were lost" "memory bandwidth is left out"
		[[ -s out.$format ]]
	done
	zcat <out.pprof | grep -aq "were lost"
	grep -q "were lost" out.firefox
}

@test "pprof has the report's functions, counts, weights and totals" {
	require_pprof
	varied
	exported pprof
	expect_same "$(top 1 -sample_index=samples)" "$(reported samples -e cycles)"
	expect_equal "$(<complaints)" ""
	expect_same "$(top 4 -sample_index=samples)" "$(reported total_samples -e cycles)"
	expect_same "$(top 1)" "$(reported weight -e cycles)"
	expect_same "$(top 1 -sample_index=cpu-clock_samples)" "$(reported samples -e cpu-clock)"
	expect_same "$(top 1 -tagfocus=thread=worker)" "$(reported weight -e cycles -t worker)"
	expect_equal "$(top 1 -sample_index=blocked)" "7ms schedule"
	run pprof -top -lines
	expect_output "leaf leaf.c:88" "[cut: broken]"
	exported pprof --inline -e cycles -C 0
	expect_same "$(top 1)" "$(reported weight -e cycles --inline -C 0)"
}

@test "pprof prints hostile names as text" {
	require_pprof
	hostile
	exported pprof
	expect_equal "$(top 1)" "300 $HOSTILE_NAME"
	pprof -raw >seen
	expect_harmless seen
}

@test "speedscope has the report's functions, counts and totals, and each thread in order of time" {
	require_speedscope
	varied
	exported speedscope
	speedscope
	expect_same "$(frames self)" "$(reported samples -e cycles)"
	expect_same "$(frames total)" "$(reported total_samples -e cycles)"
	expect_json 'map([.name, .total, .unit]) == [["cycles: all threads", 121, "none"],
		["cycles: app 7/7", 108, "none"], ["cycles: worker 7/8", 13, "none"],
		["cpu-clock: all threads", 6, "none"], ["cpu-clock: app 7/7", 6, "none"],
		["blocked: all threads", 7000000, "nanoseconds"], ["blocked: worker 7/8", 7000000, "nanoseconds"],
		["runnable: all threads", 2000000, "nanoseconds"], ["runnable: worker 7/8", 2000000, "nanoseconds"]]'
	expect_json '.[2].opened == ["main@0", "do_syscall_64@2", "ext4_read@2"]'
	exported speedscope --weights --inline -e cycles
	speedscope
	expect_same "$(frames self)" "$(reported weight -e cycles --inline)"
}

@test "the Firefox Profiler has the report's functions and counts, and waits and marks as markers" {
	require_firefox
	varied
	exported firefox
	grep -qF "These are the samples of cycles" notices
	firefox_load
	output=$(firefox thread functions --thread t-0,t-1 --json)
	expect_same "$(jq -r '.functions[] | select(.selfSamples > 0) | "\(.selfSamples) \(.name)"' <<<"$output" | sort)" \
		"$(reported samples -e cycles)"
	expect_same "$(jq -r '.functions[] | select(.library) | "\(.totalSamples) \(.name)"' <<<"$output" | sort)" \
		"$(reported total_samples -e cycles)"
	run firefox thread markers --thread t-0,t-1 --list
	expect_output "half way" blocked 7ms runnable 2ms
}

@test "the JSON formats keep hostile names as text" {
	hostile
	for format in speedscope firefox; do
		exported $format
		expect_harmless out
		jq -r '.. | strings' out >seen
		expect_harmless seen
		grep -qxF "$HOSTILE_NAME" seen
	done
}

@test "the largest numbers, and a trace without a session, still give valid files" {
	local huge=0xffffffffffffffff
	STACKS=1 trace 'module|2|2' "symbol|1|0x100|$huge|wide" "symbol|2|0xfffffffffffffff0|0x100|last" \
		"stack|0|0|1:$huge|2:$huge:1|0:0" "thread|0xffffffff|0xffffffff|$huge||" \
		"samples|2|$huge|$huge" 'mapping|2' "samples|2|0xfffffffffffffff8|$huge|0|1" \
		"wait|1|$huge|254|0|0" 'samples|1|0|0|9' end
	printf '%s\n' 'thread|7|7|1|app|app' 'mapping|1' 'samples|2|0x110|1' flush |
		"$TOOLS/make-trace" >bare.tb 2>flushes
	for file in sep.tb bare.tb; do
		for format in perf pprof speedscope firefox; do
			"$SEP" export --to $format -o $file.$format $file || [[ $? == 3 ]]
		done
		gzip -t <$file.pprof
		"$SEP" dump -f json -o $file.lines $file || [[ $? == 3 ]]
	done
	jq -se 'length == 12' ./*.speedscope ./*.firefox ./*.lines
}
