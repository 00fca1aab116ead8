#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# sep record on this machine, through perf's timer.
# shellcheck disable=SC2016,SC2154 # the workloads' shells expand the quotes, and run sets stderr

load common

setup() {
	common_setup
	require_perf_events
	RECORD=("$SEP" record --backend perf -e cpu-clock)
	# Tells its pid, and then keeps a CPU busy for minutes.
	BUSY=(sh -c 'echo $$ >pid.new && mv pid.new pid && exec "$0" 9000000' "$WORKLOADS/split")
}

teardown() {
	[[ ! -s pid ]] || kill -KILL "$(<pid)" 2>/dev/null || true
}

has_names() {
	[[ $("$SEP" report sep.tb 2>/dev/null) == *seventy* ]]
}

# Records the busy workload in the background, until its names are in the trace.
start_recording() {
	"${RECORD[@]}" "$@" 2>log >/dev/null 3>&- &
	collector=$!
	await has_names
}

report_json() {
	run --separate-stderr "$SEP" report --format json
}

@test "a command's children get names, and the summary has samples and overhead" {
	run -0 "${RECORD[@]}" -- sh -c '"$0" 1500; true' "$WORKLOADS/split"
	expect_output "cpu-clock" "through perf" "to sep.tb" "handler not measured; collector"
	refute_output $'\033' $'\r'
	local said=${output#*recorded }
	said=${said%% samples*}
	report_json
	expect_status 0
	expect_json ".complete and .backend == \"perf\" and .samples == ${said//,/}"
	expect_json '[.rows[0,1].function] == ["seventy", "thirty"]'
	expect_equal "$(stat -c %a sep.tb)" 600
}

@test "without the driver, auto says why it uses perf" {
	require_no_driver
	run -0 "$SEP" record -q true
	expect_output "through perf, since the sep driver is not loaded"
	run -1 "$SEP" record --backend driver touch ran
	expect_output "not loaded" "insmod-sep"
	[[ ! -e ran ]]
}

@test "the command's status is passed on" {
	run -42 "${RECORD[@]}" sh -c 'exit 42'
	run -138 "${RECORD[@]}" sh -c 'kill -USR1 $$'
	run -42 env --ignore-signal=CHLD "${RECORD[@]}" sh -c 'exit 42'
}

@test "a command that cannot run leaves no trace, and the earlier one as it was" {
	run -127 "${RECORD[@]}" no-such-command
	expect_output "cannot run no-such-command: command not found"
	expect_equal "$(echo sep.*)" "sep.*"
	echo earlier >sep.tb
	touch plain
	run -126 "${RECORD[@]}" --force ./plain
	expect_output "cannot run ./plain: Permission denied"
	expect_equal "$(echo sep.*) $(<sep.tb)" "sep.tb earlier"
}

@test "the command inherits no descriptor, signal mask or disposition" {
	expect_equal "$("${RECORD[@]}" -q ls /proc/self/fd)" "$(ls /proc/self/fd)"
	expect_equal "$("${RECORD[@]}" -q grep '^Sig[BI]' /proc/self/status)" \
		"$(grep '^Sig[BI]' /proc/self/status)"
}

@test "every mistake is refused before the command starts" {
	echo earlier >sep.tb
	refused() {
		run "-$1" "${RECORD[@]}" "${@:3}" -- touch ran
		expect_output "$2"
		expect_equal "$(echo sep.* ra[n]) $(<sep.tb)" "sep.tb ra[n] earlier"
	}
	refused 1 "cannot write missing/x.tb: No such file" -o missing/x.tb
	refused 1 "Is a directory" -o .
	refused 1 "No space left" -o /dev/full
	refused 2 "cycles" -e cylces
	refused 2 "3-1" -C 3-1
	refused 2 "99999" -C 99999
	refused 1 "no process has the id 2000000000" -p 2000000000
	refused 2 "-c and -F" -c 100k -F 99
	refused 2 "-a and -p" -a -p $$
	refused 2 "--ring-size" --ring-size 1G
	refused 2 "-d" -d soon
}

@test "a wrong choice of stacks or containers is refused, with what to give" {
	refused() {
		run -2 "${RECORD[@]}" "${@:2}" -- touch ran
		expect_output "$1"
		[[ ! -e ran && ! -e sep.tb ]]
	}
	refused "none, fp, dwarf or lbr" --stacks orc
	refused "both need the branch records" -b --stacks lbr
	refused "a context switch has no branch records" --switches --stacks lbr
	refused "u, k or any" -j any,call
	refused "is a timer" -b -e cpu-clock
	refused "hotspots, uarch, memory, threading or hpc" --preset fast
	refused "only one preset" --preset hpc --preset uarch
	refused "only for --memory" --min-latency 30
	refused "--min-latency" --memory --min-latency 2
	refused "as in -e cycles:u" --all-user
	refused "cannot be used together" --memory --all-user --all-kernel
	refused "Add --stacks dwarf" -g --stack-size 8K
	refused "--stack-size" --stacks dwarf --stack-size 1M
	refused "only the runtime knows the names" --container web
	grep -qw 'cgroup2\?' /proc/self/mounts || return 0
	refused "there is no cgroup '/no/such'" --cgroup /no/such
	refused "no running container has the id '0123456789abcdef'" --container docker://0123456789ABCDEF
	refused "only one cgroup" --cgroup / --cgroup /
	refused "-p cannot be used" --cgroup / -p $$
}

@test "a shifted clock is refused, and a time namespace without a shift is not" {
	unshare -T true 2>/dev/null || skip "this user cannot make a time namespace"
	run -1 unshare -Tf --monotonic 100 "${RECORD[@]}" touch ran
	expect_output "time namespace" "outside"
	[[ ! -e ran && ! -e sep.tb ]]
	run -0 unshare -Tf "${RECORD[@]}" true
}

@test "earlier traces move aside, and none is lost" {
	echo first >sep.tb
	run -0 "${RECORD[@]}" true
	expect_output "moved the earlier sep.tb to sep.tb.old."
	echo second >sep.tb
	run -0 "${RECORD[@]}" true
	expect_equal "$(cat sep.tb.old sep.tb.old.1)" $'first\nsecond'
	echo third >sep.tb
	run -0 "${RECORD[@]}" --force true
	expect_equal "$(echo sep.*)" "sep.tb sep.tb.old sep.tb.old.1"
	run -0 "$SEP" info sep.tb
}

@test "the trace can go to /dev/null or through a pipe" {
	run -0 "${RECORD[@]}" -o /dev/null true
	"${RECORD[@]}" -q -o - echo noise 2>log | cat >piped.tb
	expect_equal "$(tail -n 1 log)" noise
	run -0 "$SEP" info piped.tb
}

@test "closed standard streams do not damage the trace" {
	"${RECORD[@]}" true <&- >&- 2>&-
	run -0 "$SEP" info sep.tb
}

@test "INT, TERM and HUP each end the recording with a complete trace" {
	for signal in INT TERM HUP; do
		rm -f sep.tb
		start_recording "${BUSY[@]}"
		kill "-$signal" "$collector"
		await_collector
		expect_status 143
		report_json
		expect_json .complete
		run ! kill -0 "$(<pid)"
	done
}

@test "after kill -9 the workload lives on, and the trace has names" {
	start_recording "${BUSY[@]}"
	kill -KILL "$collector"
	await_collector
	kill -0 "$(<pid)"
	report_json
	expect_status 3
	expect_json '(.complete | not) and .rows[0].function == "seventy"'
}

@test "-d ends a command that is still running, with status 0" {
	run -0 "${RECORD[@]}" -d 200ms sleep 600
	expect_output "sending SIGTERM to sleep"
	refute_output "still running"
	run -0 "$SEP" info sep.tb
}

@test "-p names a process that was running, and ends with it" {
	"${BUSY[@]}" >/dev/null 3>&- &
	await test -s pid
	start_recording -p "$(<pid)"
	kill "$(<pid)"
	await_collector
	expect_status 0
	report_json
	expect_json '.complete and .rows[0].function == "seventy"'
}

@test "a write error names the file, and leaves the workload running" {
	status=0
	(ulimit -f 1 && exec "${RECORD[@]}" "${BUSY[@]}" 2>log >/dev/null 3>&-) || status=$?
	output=$(<log)
	expect_status 1
	expect_output "sep.tb" "File too large" "still running, as pid $(<pid)"
	kill -0 "$(<pid)"
}

@test "a full ring is reported with its cause and remedy" {
	run -0 "${RECORD[@]}" --ring-size 4K -- \
		sh -c 'kill -STOP $PPID; "$0" 1500; kill -CONT $PPID; "$0" 1500' "$WORKLOADS/split"
	expect_output "its ring was full" "Try --ring-size 16K (now 4K)"
	report_json
	expect_json '.lost > 0'
}

@test "a terminal shows progress, and its Ctrl-C ends the recording" {
	command -v script >/dev/null || skip "script is not installed"
	touch screen
	status=0
	{ await grep -q "Ctrl-C ends it" screen && printf '\003'; } |
		SHELL=/bin/sh TERM=xterm script -qefc "exec ${RECORD[*]@Q} sleep 600" screen \
			>/dev/null || status=$?
	output=$(<screen)
	expect_status 130
	expect_output "lost, " "recorded"
	refute_output SIGTERM
	run -0 "$SEP" info sep.tb
}

@test "an event that is no core's cannot be sampled, and too many are refused" {
	run -2 "$SEP" record -e msr/tsc/ true
	expect_output "cannot be sampled" "sep stat"
	run -2 "$SEP" record -e "$(printf 'cycles,%.0s' {1..32})cycles" true
	expect_output 32
	[[ ! -e sep.tb ]]
}

@test "an event file is loaded before the events, wherever it stands" {
	echo '[{"EventName": "MY.EVENT", "EventCode": "0xc0"}]' >events.json
	run -2 "$SEP" record -e my.event -c 1 -F 1 true
	refute_output "cannot be used together"
	run -2 "$SEP" record -e my.event --event-file events.json -c 1 -F 1 true
	expect_output "cannot be used together"
}
