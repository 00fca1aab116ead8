#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# sep record --daemon and sep ctl. Each test names its own recording, since others may be running.
# shellcheck disable=SC2016,SC2154 # the workloads' shells expand the quotes, and run sets stderr

load common
load life

# idle_start ARGUMENT...: a daemon whose command does nothing.
idle_start() {
	daemon_start "$@" sh -c 'echo $$ >>pids; echo said; exec sleep 600'
}

socket_of() {
	grep -om1 "sep-ctl/$EUID/$1/[0-9/]*" /proc/net/unix
}

@test "a daemon samples when it has detached, and stop waits for its whole trace" {
	idle_start -o 'run "%p".tb'
	local trace="run \"$daemon\".tb" fields
	grep -q "sampling cpu-clock" started
	read -ra fields <"/proc/$daemon/stat"
	expect_equal "${fields[5]}" "$daemon"
	run -0 "$SEP" ctl status -f json -o "$trace"
	expect_json ".sessions | length == 1 and (.[0] | .pid == $daemon and .state == \"recording\")"
	expect_equal "$(jq -r '.sessions[0].file' <<<"$output")" "$(pwd -P)/$trace"
	await grep -q said "$trace.log"
	run -0 "$SEP" ctl stop -o "./$trace"
	expect_whole "$trace"
	grep -q "recorded" "$trace.log"
	run -1 "$SEP" ctl -p "$daemon" status
	expect_output "no recording has pid $daemon"
}

@test "a daemon that cannot start gives the message and the status, and leaves no file" {
	run -127 "${RECORD[@]}" --daemon no-such-command
	expect_output "cannot run no-such-command"
	run -1 "${RECORD[@]}" --daemon -o missing/run.tb true
	expect_output "cannot write missing/run.tb:"
	expect_equal "$(ls)" ""
}

@test "a pause keeps no samples and accounts for them, and marks are stored as they were given" {
	programs before during after
	run -0 "${RECORD[@]}" sh -ec 'ctl() { "$SEP" ctl -p $PPID "$@"; }
		./before 30; ctl pause; ctl pause; ctl status >state; ./during 100; ctl resume
		ctl mark "$0"; ./after 30' $'warm, "so" \e[1m%s'
	grep -q paused state
	expect_equal "$(burners sep.tb)" "after before"
	expect_whole sep.tb
	expect_json '.[0] | .paused_ns >= 100e6 and ([.cpus[].filtered] | add) >= 50'
	expect_json '.[0].moments | map(select(.kind == "mark").text) == ["warm, \"so\" \u001b[1m%s"]'
}

@test "a snapshot is a whole trace of all so far, and the recording goes on" {
	programs first second
	delay_rules 300
	run -0 "${PRELOADED[@]}" "${RECORD[@]}" --stacks dwarf -F 1000 \
		sh -c './first 60; "$SEP" ctl -p $PPID snapshot >name; ./second 60'
	expect_equal "$(<name)" "$(pwd -P)/sep.snapshot-0001.tb"
	expect_equal "$(burners "$(<name)")" first
	expect_equal "$(burners sep.tb)" "first second"
	expect_whole "$(<name)" sep.tb
	expect_json 'all(.whole_stacks >= 20 and all(.cut_stacks[]; .reason != "pending"))'
}

@test "a snapshot that cannot be made fails alone" {
	mkdir folder
	run -0 "${RECORD[@]}" -o folder/run.tb sh -c 'mv folder moved; ! "$SEP" ctl -p $PPID snapshot'
	expect_output "cannot write folder/run.snapshot-0001.tb"
	expect_whole moved/run.tb
	run -0 "${RECORD[@]}" -o /dev/null sh -c '! "$SEP" ctl -p $PPID snapshot'
	expect_output "has no snapshots"
}

@test "of several recordings one is chosen, and a killed one leaves nothing stale" {
	idle_start -o one.tb
	local one=$daemon
	idle_start -o two.tb
	run -0 "$SEP" ctl pause -o two.tb
	[[ $("$SEP" ctl status -p "$one") =~ $one\ +$EUID\ +recording ]]
	[[ $("$SEP" ctl status -p "$daemon") =~ $daemon\ +$EUID\ +paused ]]
	kill -KILL "$one"
	is_gone() { ! socket_of "$one"; }
	await is_gone
	run -1 "$SEP" ctl stop -o one.tb
	expect_output "no recording writes"
	run -0 "$SEP" ctl stop -o two.tb
}

@test "clients that say nothing or nonsense hold up neither the samples nor other clients" {
	daemon_start sh -c 'echo $$ >>pids; until [ -e go ]; do sleep 0.05; done; exec "$WORKLOADS/split" 9000000'
	run -0 "$WORKLOADS/ctl-peer" nonsense "$(socket_of "$daemon")"
	expect_equal "$output" 5
	"$WORKLOADS/ctl-peer" silent "$(socket_of "$daemon")" 10 >ready 3>&- &
	echo $! >>pids
	await test -s ready
	touch go
	has_names() { [[ $("$SEP" report 2>/dev/null) == *seventy* ]]; }
	await has_names
	run -0 "$SEP" ctl -p "$daemon" stop
	expect_whole sep.tb
}

@test "mistakes in a request are refused" {
	run -2 "$SEP" ctl
	run -2 "$SEP" ctl -p 1 paws
	expect_output pause
	run -2 "$SEP" ctl -p 1 mark
	run -2 "$SEP" ctl -p 1 mark "$(printf '%01024d' 0)"
	expect_output "1 to 1023 bytes"
	run -2 "$SEP" ctl -p 1 stop now
	run -2 "$SEP" ctl -p 1 stop -f json
}
