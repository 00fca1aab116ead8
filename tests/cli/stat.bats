# SPDX-License-Identifier: MIT
# sep stat with the clocks, which every machine has.
# shellcheck disable=SC2016,SC2154
load common

teardown() {
	[[ -z ${job:-} ]] || kill -KILL "$job" 2>/dev/null || true
}

# misused TEXT ARGUMENT...
misused() {
	run --separate-stderr "$SEP" stat "${@:2}" -- touch ran
	expect_status 2
	expect_equal "$output" ""
	expect_stderr "$1"
	[[ ! -e ran ]]
}

@test "wrong usage is explained, and runs nothing" {
	misused "-a and -p cannot be used together" -a -p $$
	misused "Choose machine, socket, core, cpu or core-type." --by thread
	misused "Choose text, csv, json or emon." --format xml
	misused "Did you mean ipc?" -M icp
	misused "-I" -I 0
	misused "-I" -I soon
	misused "-o needs the name of a file" -o ""
	misused "stat takes no samples" -e cpu-clock/period=100000/
	misused "Leave out :p" -e cycles:p
	misused "Its modifiers are :u" -M ipc:p
	misused "a clock does not tell user mode from the kernel" -e task-clock:u
}

@test "a command's clock has its children, and agrees with the kernel's own account" {
	require_perf_events
	run --separate-stderr "$SEP" stat -f json -e task-clock -- \
		bash -c '"$0" 3000; "$0" 3000; times >times' "$WORKLOADS/split"
	expect_status 0
	used=$(awk -F '[ms ]' '{ s += 60 * ($1 + $4) + $2 + $5 } END { print s }' times)
	expect_json ".events[0] | .unit == \"ns\" and .scope == \"process\" and .status == \"counted\"
		and .value > 0.9e9 * $used"
	expect_json '.events[0].value < 1.05e9 * .seconds'
}

@test "the overview sends a command that waits to the preset threading, and -e gets no advice" {
	require_perf_events
	run -0 "$SEP" stat sleep 0.3
	expect_output "Next: sep record --preset threading"
	run -0 --separate-stderr "$SEP" stat -f json sleep 0.3
	expect_json '.next_preset == "threading" and (.next_reason | startswith("It ran for only"))'
	expect_json '[.metrics[].name] | contains(["ipc", "branch_miss_percent", "branch_mpki"])'
	run -0 --separate-stderr "$SEP" stat -f json -e task-clock true
	expect_json '.next_preset == null and .verdicts == []'
}

@test "the counts never share a stream with the command's output" {
	require_perf_events
	run --separate-stderr "$SEP" stat -e task-clock echo hello
	expect_equal "$output" hello
	expect_stderr "Counts of echo hello" task-clock
	for options in "-f csv" "-f JSON" "-o -"; do
		read -ra words <<<"$options"
		run --separate-stderr "$SEP" stat -e task-clock "${words[@]}" sh -c 'echo $((6 * 7))x'
		expect_output task-clock
		refute_output 42x
		expect_stderr 42x
	done
	run --separate-stderr "$SEP" stat -e task-clock -f csv -o counts echo hello
	expect_equal "$output" hello
	grep -q task-clock counts
}

@test "the command's status is passed on, and a failure keeps the old file" {
	require_perf_events
	run "$SEP" stat -e task-clock sh -c 'exit 7'
	expect_status 7
	run "$SEP" stat -e task-clock sh -c 'kill -KILL $$'
	expect_status 137
	mkdir out
	echo old >out/counts
	run -127 "$SEP" stat -e task-clock -o out/counts ./absent
	expect_output "command not found"
	expect_equal "$(cat out/*)" old
	run "$SEP" stat -e task-clock -o nowhere/counts touch ran
	expect_status 1
	[[ ! -e ran ]]
}

@test "-d ends the command, and -p ends with its process" {
	require_perf_events
	run "$SEP" stat -e task-clock -d 0.1 sleep 600
	expect_status 0
	expect_output "sending SIGTERM to sleep"
	sh -c 'until [ -s counts ]; do sleep 0.05; done' &
	job=$!
	run timeout 60 "$SEP" stat -e task-clock -p "$job" -I 20 -o counts
	expect_status 0
	grep -q "Counts of process $job" counts
}

@test "intervals add up to the total, on each CPU" {
	run --separate-stderr "$SEP" stat -e cpu-clock -I 50 -d 0.3 --by cpu -f json
	expect_status 0
	expect_json ".events | length == $(getconf _NPROCESSORS_ONLN)"
	expect_json '[.intervals | group_by(.cpu)[] | map(.value) | add] == [.events[].value]'
	expect_json '(.intervals | length) <= 6 * (.events | length)'
	expect_json '.seconds >= 0.3 and .intervals[-1].time_s == .seconds'
}

@test "a process's clock by CPU is on the CPU where it ran" {
	require_perf_events
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	run --separate-stderr taskset -c "$cpu" "$SEP" stat -e task-clock -b cpu -f json "$WORKLOADS/split" 100
	expect_json "[.events[] | select(.value > 0).cpu] == [$cpu]"
}

@test "rows arrive while it runs, and a signal ends the JSON properly" {
	"$SEP" stat -e cpu-clock -I 10 -f json -o counts 2>/dev/null 3>&- &
	job=$!
	await grep -qs '"cpu-clock".*},$' counts
	kill -TERM "$job"
	wait "$job"
	output=$(<counts)
	expect_json '(.intervals | length) > 1 and (.events | length) == 1'
}

@test "it stops when its reader has gone, and says once that it cannot write" {
	run timeout 60 bash -c '"$0" stat -e cpu-clock -I 1 | head -n 1; exit "${PIPESTATUS[0]}"' "$SEP"
	expect_status 1
	expect_equal "$(grep -c "cannot write" <<<"$output")" 1
	run "$SEP" stat -e cpu-clock -d 0.01 -o /dev/full
	expect_status 1
	expect_output "No space left on device"
}

@test "a command's name stays text" {
	require_perf_events
	run "$SEP" stat -e task-clock true $'\e[2J\xff'
	expect_output '\x1b[2J\xff'
	run --separate-stderr "$SEP" stat -e task-clock -f json true $'\e[2J\xff"'
	expect_json '.target | contains("\u001b[2J\\xff\"")'
}

@test "without the driver, auto says why it fell back and --backend driver refuses" {
	require_no_driver
	run --separate-stderr "$SEP" stat -e cpu-clock -d 0.01
	expect_equal "$stderr" "sep: counting through perf, since the sep driver is not loaded."
	run "$SEP" stat --backend driver touch ran
	expect_status 1
	expect_output insmod-sep
	[[ ! -e ran ]]
}
