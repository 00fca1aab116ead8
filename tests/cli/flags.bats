# SPDX-License-Identifier: MIT
# SEP's command lines. tests/guest/flags.sh has the vendor's events.
# shellcheck disable=SC2016,SC2154
load common
load life

# refused TEXT ARGUMENT...
refused() {
	run -2 "$SEP" "${@:2}"
	expect_output "$1"
	expect_equal "$(ls)" ""
}

is_listed() { "$SEP" ctl status -p "$1" >/dev/null 2>&1; }

# start ARGUMENT...: in the background. Sets $collector.
start() {
	"$SEP" -start -ec cpu-clock:usr=yes "$@" 2>log 3>&- &
	collector=$!
	echo $collector >>pids
}

@test "a flag or modifier that sep lacks is refused by name" {
	refused "-lbr cannot be 'near_call'" -start -lbr near_call:usr
	refused "-lbr has no mode 'vm'" -start -lbr no_filter:vm
	refused "that mode is for user code" -start -lbr call_stack:os
	refused "-perf-script cannot be 'ip,sym'" -start -lbr no_filter -perf-script ip,sym
	refused "the flag -nb is not supported" -start -nb
	refused "Did you mean -start?" -strat
	refused frobnicate -start -ec cycles:frobnicate=1
	refused "-sp is not supported with -count" -start -count -sp
}

@test "flags that do not agree are explained" {
	refused "-start and -stop cannot" -start -stop
	refused "-d goes only with -start" -d 5
	refused "-out goes only with -start" -stop -out run
	refused "-d needs a value" -start -d
	refused "-d is given twice" -start -d 1 -d 2
	refused "-args needs a program" -start -args x
	refused "'b' follows no flag" -start -app true -args a b
	refused "never closed" -start -app true -args '"a b'
	refused "neither user nor kernel" -start -ec cycles:usr=no:os=no
	refused "YES or NO" -start -ec cycles:usr=maybe
	refused "YES or NO" -start -ec cycles:pdir=2
	refused "needs the records of all branches" -start -perf-script ip,brstack
	refused "needs the records of all branches" -start -lbr call_stack:usr -perf-script ip,brstack
	refused "-count has no samples" -start -count -ec cycles:LBR
	refused "cannot be sampled precisely" -start -ec cpu-clock:PRECISE=YES
	refused "is a timer" -start -ec cpu-clock:usr=yes:lbr
}

@test "each spelling of a list of events gives the same trace" {
	require_system_wide_perf
	events_of() {
		"$SEP" -start -d 50ms -out run -ec "$@" 2>/dev/null
		"$SEP" info -f json run.tb | jq -c '[.events[] | [.name, .period]]'
	}
	wanted='[["cpu-clock:u",2000000],["task-clock",null]]'
	expect_equal "$(events_of cpu-clock:sa=2000000:USR=YES,task-clock)" "$wanted"
	expect_equal "$(events_of ' CPU-CLOCK:os=no:SA=2M:precise=no , Task-Clock ')" "$wanted"
	expect_equal "$(events_of '"cpu-clock:usr=yes:sa=2000000","task-clock"')" "$wanted"
	expect_equal "$(events_of cpu-clock:u:sa=2000000, task-clock)" "$wanted"
	expect_equal "$(events_of cpu-clock/period=2M/u -ec task-clock)" "$wanted"
}

@test "-out takes a name with or without its extension, and has no fields" {
	require_system_wide_perf
	for name in plain with.tb 'a b%h' intel.tb7 v1.2; do
		"$SEP" -start -out "$name" -app true 2>>log
	done
	expect_equal "$(printf '%s|' *.tb)" "a b%h.tb|intel.tb|plain.tb|v1.2.tb|with.tb|"
	grep -q "will be intel.tb" log
}

@test "-args is split as a shell would, expands nothing, and other flags may follow" {
	require_system_wide_perf
	run -0 --separate-stderr "$SEP" -start -app printf -args "'<%s>' \"a b\" c\\ d \$HOME * '' -d" -out run
	expect_equal "$output" '<a b><c d><$HOME><*><><-d>'
	run -7 "$SEP" -start -d 0 -app sh -args "-c 'exit 7'"
}

@test "-sp, -resume, -pause and -stop steer it from another shell, and leave a sep record alone" {
	require_system_wide_perf
	programs first second third
	daemon_start -o other.tb
	run -1 "$SEP" -stop
	expect_output "nothing that 'sep -start' began"
	start -d 0 -sp -out run
	await is_listed $collector
	./first 50
	"$SEP" -resume
	./second 50
	"$SEP" -pause
	./third 50
	"$SEP" -stop
	expect_equal "$(burners run.tb)" second
	wait $collector
	"$SEP" ctl stop -p "$daemon"
}

@test "-sd keeps no sample of the delay, and -d counts from its end" {
	require_system_wide_perf
	run -0 "$SEP" -start -sd 500ms -d 1 -ec cpu-clock -app "$WORKLOADS/burn" -args 60000
	run -0 --separate-stderr "$SEP" report -f json
	expect_json '.paused_ns >= 5e8 and .samples > 0 and .duration_ns >= 15e8'
	run -2 "$SEP" report --time -0.499
	expect_output "no sample"
}

@test "-count counts until -stop" {
	require_system_wide_perf
	"$SEP" -start -count -ec cpu-clock -out counts 2>log 3>&- &
	echo $! >>pids
	await grep -q "/$!/" /proc/net/unix
	run -1 "$SEP" -pause
	expect_output "can only be stopped"
	run -1 "$SEP" ctl stop -p $!
	"$SEP" -stop
	grep -q cpu-clock counts
	wait $!
}

@test "-version has a line for each driver, and -el lists the events" {
	require_no_driver
	run -0 "$SEP" -version
	expect_output $'\nSEP Driver Version: not loaded\nPAX Driver Version: not loaded\n'
	expect_equal "$("$SEP" -el)" "$("$SEP" list)"
}
