#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Perf maps and jitdumps. The workload names its thread after what it runs, so every sample's right
# name is known.
# shellcheck disable=SC2016,SC2154 # the workloads' shells expand the quotes, and run sets stderr

load common
load jit

jit_record() {
	run -0 "${RECORD[@]}" -- "${TRACKED[@]}" "$WORKLOADS/jit" "$@"
}

# expect_refused PLANT REASON: a map that the command PLANT leaves names nothing, and says why.
expect_refused() {
	jit_record "sh:$1" load:0: as:work run:0:50 "$(until_reported "$2")"
	expect_equal "$(names_of work)" '?'
}

# expect_hot PATTERN: functions with such names have most of the samples in JIT code.
expect_hot() {
	run -0 --separate-stderr "$SEP" report -f json
	expect_json "[.rows[] | select(.module == \"[jit]\" or .module == \"[anonymous]\")] |
		(map(select(.function | test(\"$1\")).samples) | add) as \$hot |
		\$hot >= 100 and \$hot > 0.6 * (map(.samples) | add)"
}

node_record() {
	command -v node >/dev/null || skip "node is not installed"
	# However the two are compiled or inlined, the loop is in a function whose name has hotSpot.
	cat >hot.js <<-'EOF'
		function hotSpot(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s; }
		function hotSpotCaller(from) { while (process.cpuUsage(from).user < 5e5) global.sum = hotSpot(3e6); }
		hotSpotCaller(process.cpuUsage());
	EOF
	run -0 "${RECORD[@]}" -- "${TRACKED[@]}" node "$1" hot.js
}

@test "a jitdump splits a reused address by time, and follows a move and a fork" {
	jit_record dump load:0:first as:first run:0:50 as:- load:0:second as:second run:0:50 as:- \
		load:1:moved move:1:0 as:moved run:0:50 as:- load:2:inherited \
		"$(until_reported moved)" fork as:inherited run:2:50
	expect_named first second moved inherited
	run -0 --separate-stderr "$SEP" report
	refute_output malformed
}

@test "a perf map gives known shares, and the trace alone has the names" {
	local rounds=()
	for _ in {1..40}; do rounds+=(turns:0:14000001 turns:1:6000001); done
	jit_record map load:0:seventy 'load:1:thirty (a, b)' "${rounds[@]}" "$(until_reported seventy)"
	teardown
	run -0 "$SEP" report
	refute_output 'took its place'
	run -0 --separate-stderr "$SEP" report -f json --module '[jit]'
	expect_json '[.rows[].function] == ["seventy", "thirty (a, b)"]'
	expect_json '.rows[0].percent | . > 55 and . < 85'
}

# The look that finds the first marker may have begun while "first" still ran.
@test "a perf map's reused address is split by when each line was seen" {
	jit_record map load:0:first as:first run:0:50 as:- load:1:marker run:1:50 \
		"$(until_reported marker)" load:2:later run:2:50 "$(until_reported later)" \
		load:0:second 'sh:sleep 0.05' as:second run:0:50
	expect_named first second
}

@test "a perf map that comes after the samples is used with a warning" {
	jit_record dump load:0:marker run:0:50 "$(until_reported marker)" load:1: as:work run:1:50 as:- \
		'sh:echo 10000040 40 work >$MAP.new; mv $MAP.new $MAP' "$(until_reported 'took its place')"
	expect_named work
}

@test "two names that come at once do not name the time before" {
	jit_record load:0: as:before run:0:50 as:- \
		'sh:printf "10000000 40 one\n10000000 40 after\n" >$MAP.new; mv $MAP.new $MAP; sleep 0.05' \
		as:after run:0:50 "$(until_reported '\[jit\].*after')"
	expect_equal "$(names_of before)" '?'
	expect_named after
}

@test "a jitdump with the CPU's timestamps is read, and the report says how" {
	jit_record tsc-dump load:0:work as:work run:0:50 "$(until_reported 'monotonic clock')"
	expect_named work
}

@test "malformed lines cost only themselves, and the last needs no newline" {
	jit_record map $'text:nonsense\n10000080 zz bad\n0x10000000\t0x40\tfirst\r\n10000040 40 last' \
		load:0: load:1: as:first run:0:50 as:last run:1:50 "$(until_reported malformed)"
	expect_named first last
}

@test "code that is mapped from a memfd is named" {
	jit_record shared dump load:0:work as:work run:0:50 "$(until_reported '\[jit\]')"
	expect_named work
}

@test "callers in JIT code are named" {
	run -0 "${RECORD[@]}" -g -- "${TRACKED[@]}" "$WORKLOADS/jit" map load:0:leaf call:1:caller \
		run:1:50 "$(until_reported leaf)"
	run -0 --separate-stderr "$SEP" report -f folded
	expect_output ';caller;leaf '
}

@test "a FIFO or a link in the place of a perf map is refused" {
	echo '10000000 40 planted' >planted
	expect_refused 'mkfifo $MAP' 'not a regular file'
	expect_refused 'touch planted; ln -s "$PWD/planted" $MAP' 'it is a link'
}

@test "another user's perf map is refused" {
	((EUID == 0)) && touch probe && chown 12345 probe || skip "only root can give a file away"
	expect_refused 'echo 10000000 40 planted >$MAP.new; chown 12345 $MAP.new; mv $MAP.new $MAP' \
		'belongs to another user'
}

@test "the perf map of an earlier process with the pid names nothing" {
	jit_record 'sh:echo 10000000 40 stale >$MAP.new; touch -d "1 hour ago" $MAP.new; mv $MAP.new $MAP' \
		load:0: as:work run:0:50 "$(until_reported anonymous)"
	expect_equal "$(names_of work)" '?'
	run -0 "$SEP" report
	expect_output "older than the process"
}

@test "an enormous perf map is read up to the limit" {
	jit_record map load:0:work 'sh:truncate -s 64G $MAP' as:work run:0:50 \
		"$(until_reported 'limit of 256')"
	expect_named work
}

@test "two containers at pid 1 each have the names from their own /tmp" {
	require_containers
	# Their /tmp hides the test's folder, and may hide the programs: both are reached from here.
	cp "$SEP" "$WORKLOADS/jit" .
	local name
	for name in one two; do
		printf '%q ' env SEP=./sep "${CONTAIN[@]}" -t /tmp ./jit map "load:0:$name" "as:$name" \
			run:0:50 "$(until_reported "\[jit\].*$name")"
		echo '&'
	done >both
	run -0 "${RECORD[@]}" -- bash -c '. ./both; wait'
	expect_named one two
}

@test "node shows its hot function with --perf-basic-prof" {
	node_record --perf-basic-prof
	expect_hot hotSpot
}

@test "node shows its hot function with --perf-prof" {
	node_record --perf-prof
	expect_hot hotSpot
}

@test "Java shows its hot method with the perf map that it writes at exit" {
	command -v javac >/dev/null || skip "no JDK is installed"
	java -XX:+UnlockDiagnosticVMOptions -XX:-DumpPerfMapAtExit -version &>/dev/null ||
		skip "this Java is too old to write a perf map"
	cat >Hot.java <<-'EOF'
		class Hot {
			static volatile long sum;
			static long hotSpot(long s) {
				for (int i = 0; i < 100000; i++)
					s = s * 31 + (s >>> 7) + i;
				return s;
			}
			public static void main(String[] words) {
				for (int i = 0; i < 4000; i++)
					sum = hotSpot(sum);
			}
		}
	EOF
	javac -J-XX:TieredStopAtLevel=1 Hot.java
	run -0 "${RECORD[@]}" -- "${TRACKED[@]}" java -Xbatch -XX:+UnlockDiagnosticVMOptions \
		-XX:+DumpPerfMapAtExit -XX:CompileCommand=dontinline,Hot::hotSpot -cp . Hot
	expect_hot 'Hot.hotSpot'
}
