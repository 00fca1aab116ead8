#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# sep top: on a screen of tmux, and as plain frames.
# shellcheck disable=SC2016,SC2154 # the pane's shell expands the quotes; bats's run sets stderr
load common

setup() {
	common_setup
	require_perf_events
	TOP=("$SEP" top --backend perf -e cpu-clock:u --no-bandwidth -I 100)
}

teardown() {
	[[ ! -S socket ]] || term kill-server 2>/dev/null || true
	[[ ! -s pids ]] || xargs kill -KILL <pids 2>/dev/null || true
}

# load_start [PROGRAM]: sets $load.
load_start() {
	"${1:-$WORKLOADS/split}" 100000000 3>&- &
	load=$!
	echo "$load" >>pids
	disown
	await test "/proc/$load/exe" -ef "${1:-$WORKLOADS/split}"
}

term() { tmux -S socket -f /dev/null "$@" 3>&-; }
pane() { output=$(term capture-pane -p); }
shows() { pane && grep -qE -- "$1" <<<"$output"; }
lacks() { ! shows "$1"; }
state_is() { [[ $(term display -p '#{alternate_on}#{cursor_flag}#{wrap_flag}') == "$1" ]]; }

# A shell with job control that, unlike bash, never mends the terminal's modes.
term_open() {
	command -v tmux >/dev/null || skip "tmux is not installed"
	load_start
	printf '%s\n' 'echo $$ >top.pid; echo $$ >>pids' "exec ${TOP[*]@Q} -p $load" >top
	term new-session -d -x 100 -y 24 -c "$PWD" 'exec env ENV= PS1=ready: sh -i'
	term send-keys 'ulimit -c 0; stty -g >found' Enter
	await test -s found
}

top_start() {
	rm -f status
	term send-keys "clear; bash top" Enter
	await shows 'split +seventy'
}

# expect_restored STATUS
expect_restored() {
	await state_is 011
	term send-keys 'result=$?; stty -g >left; echo $result >status' Enter
	await test -s status
	expect_equal "$(<left) $(<status)" "$(<found) $1"
}

# refused STATUS TEXT ARGUMENT...
refused() {
	run --separate-stderr "$SEP" top "${@:3}"
	expect_status "$1" && expect_stderr "$2" && expect_equal "$output" ""
}

@test "the screen shows the hot functions, and obeys its keys and its size" {
	term_open
	top_start
	state_is 100
	await shows 'split +thirty'
	term send-keys Space
	await shows '^\[paused\] sep top: process'
	frozen=$(sed -n 2p <<<"$output")
	term send-keys m
	await shows 'Module +Path'
	term send-keys F1 Up p
	await shows "100.0% .* $load +split"
	term send-keys g
	await shows 'by thread'
	term send-keys f
	await shows 'by function'
	expect_equal "$(sed -n 2p <<<"$output")" "$frozen"
	term send-keys Space
	await lacks "$frozen"

	term resize-window -x 30 -y 7
	await shows '^q quit  space pause  f/m/p/t/c$'
	term resize-window -x 1 -y 1
	term resize-window -x 120 -y 40
	await eval 'pane && [[ $(sed -n 40p <<<"$output") == "q quit"*"g next"* ]]'
	term send-keys q
	expect_restored 0
}

@test "the terminal is put back after Ctrl-C, a signal, a crash and the end of the process" {
	term_open
	top_start
	term send-keys C-c
	expect_restored 0
	for ending in TERM:0 ABRT:134; do
		top_start
		kill -"${ending%:*}" "$(<top.pid)"
		expect_restored "${ending#*:}"
	done
	top_start
	kill "$load"
	expect_restored 0
	shows "^sep top: process $load"
}

@test "Ctrl-Z gives the terminal back, fg takes it again, and a hangup ends it" {
	term_open
	top_start
	term send-keys C-z
	expect_restored 148
	term send-keys fg Enter
	await state_is 100
	term send-keys p
	await shows 'by process'
	term kill-server
	await eval '! grep -qs "^State:.[RSDT]" "/proc/$(<top.pid)/status"'
}

@test "into a pipe it prints plain frames, with the shares that the workload has" {
	cp "$WORKLOADS/split" $'a\e[2Jb'
	load_start $'./a\e[2Jb'
	"${TOP[@]}" -p "$load" -F 2999 >frames 3>&- &
	echo $! >>pids
	await awk '/seventy$/ { sum += $2 } END { exit sum < 400 }' frames
	kill -INT $!
	wait $!
	output=$(<frames)
	expect_output 'a\x1b[2Jb  seventy' "cpu-clock:u by function" "sep top: process $load, through perf"
	refute_output $'\e'
	awk '/seventy$/ { a += $2 } /thirty$/ { b += $2 } END { exit a < 1.3 * b || a > 4.5 * b }' frames ||
		fail "the shares are not near 70 and 30"
}

@test "--frames, -d and a reader that leaves end it" {
	load_start
	run --separate-stderr "${TOP[@]}" -p "$load" --frames 2 --by thread
	expect_status 0
	expect_equal "$(grep -c 'by thread' <<<"$output")" 2
	run --separate-stderr "${TOP[@]}" -p "$load" -I 60s -d 0.1
	expect_equal "$status $(grep -c '^sep top' <<<"$output")" "0 1"
	"${TOP[@]}" -p "$load" | head -n 1 >first
	expect_equal "${PIPESTATUS[0]} $(<first)" "0 sep top: process $load, through perf, with a timer"
	run --separate-stderr bash -c '"$@" >/dev/full' - "${TOP[@]}" -p "$load"
	expect_status 1
	expect_stderr "cannot write to standard output: No space left"
}

@test "the whole machine's frames have a program that began after it" {
	require_system_wide_perf
	"${TOP[@]}" -n all >frames 3>&- &
	echo $! >>pids
	disown
	await test -s frames
	cp "$WORKLOADS/split" latecomer
	load_start ./latecomer
	await grep -qE 'latecomer +seventy' frames
	grep -q '^sep top: the whole machine' frames
}

holds_file() { [[ $(readlink "/proc/$1/fd/"*) == *"$2"* ]]; }

@test "a process that has ended is forgotten, with its program" {
	# The collector keeps a large file open, where it would copy a small one.
	cp "$WORKLOADS/split" large && truncate -s 2M large
	"${TOP[@]}" -p $$ -n all >frames 3>&- &
	top=$!
	echo "$top" >>pids
	disown
	await test -s frames
	load_start ./large
	await grep -qE 'large +seventy' frames
	holds_file "$top" /large
	kill "$load"
	await eval '! holds_file "$top" /large'
	kill -0 "$top"
}

load_ticks() { awk '{ print $14 }' "/proc/$load/stat"; }
load_has_run() { (($(load_ticks) >= $1)); }

@test "lost samples are shown, and stay in the totals" {
	load_start
	"${TOP[@]}" -p "$load" -F 10000 --ring-size 4K >frames 3>&- &
	top=$!
	echo "$top" >>pids
	disown
	await test -s frames
	kill -STOP "$top"
	await load_has_run $(($(load_ticks) + 20))
	kill -CONT "$top"
	await grep -qE '^Warning: [0-9,]+ of .* lost on .*the ring was full' frames
	await grep -qE 'In all .*, [0-9,]+ lost' frames
}

@test "wrong usage is refused" {
	refused 2 "Give from 100ms to 60s" -I 5
	refused 2 "-a and -p cannot be used together" -a -p $$
	refused 2 "-c and -F cannot be used together" -c 1M -F 99
	refused 2 "--by" --by line
	refused 2 "did not expect the argument" ./workload
	require_no_driver
	refused 1 "driver is not loaded" --backend driver
}
