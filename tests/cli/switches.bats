#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Waits whose place and length are known, recorded through perf. A wait lies within the time that
# its thread measured around it, so that bound holds on any host.
# shellcheck disable=SC2016,SC2154 # awk expands the quotes, and bats's run sets the variables
load common

MS=1000000

setup() {
	common_setup
	require_perf_events
	RECORD=("$SEP" record -q --force --backend perf -e cpu-clock -F 200 -o run.tb --switches)
	WAITING=$WORKLOADS/waiting
}

teardown() {
	[[ -z ${collector:-} ]] || kill -KILL "$collector" 2>/dev/null || true
	[[ ! -s pid ]] || kill -KILL "$(<pid)" 2>/dev/null || true
}

require_kernel_stacks() {
	((EUID == 0)) || skip "only root is sure to see the kernel's stacks"
}

waits_read() { "$TOOLS/print-waits" "${1:-run.tb}" >run.waits; }

# record OPTION... CASE: sets $measured, and leaves the messages in log.
record() {
	measured=$("${RECORD[@]}" "${@:1:$#-1}" -- "$WAITING" "${!#}" 2>log)
	waits_read
}

# waited KIND [STACK]: nanoseconds in all. Both are patterns.
waited() {
	awk -v kind="^($1)\$" -v stack="${2:-}" '$1 ~ kind && $7 ~ stack { sum += $4 }
		END { printf "%.0f\n", sum }' run.waits
}

# last_of WORD FIELD
last_of() { awk -v word="$1" -v at="$2" '$1 == word { last = $at } END { print last }' run.waits; }

require_wake_ups() { [[ $(last_of session 2) == 2 ]] || skip "wake-ups are not seen here"; }

expect_between() { (($2 <= $1 && $1 <= $3)) || fail "$1 is not from $2 to $3"; }

# No thread waits twice at once, and none outside the trace. Times are kept to a microsecond.
expect_sound_spans() {
	output=$(grep -E '^(blocked|runnable) ' run.waits | sort -k2,2n -k3,3n -k4,4n |
		awk -v start="$(last_of session 3)" -v end="$(last_of end 2)" '
		!$2 || $3 + 1000 < start || ($2 == tid && $3 + 1000 < until) { print }
		end && $3 + $4 > end + 1e8 { print }
		{ tid = $2; until = $3 + $4 }')
	[[ -z $output ]] || fail "these spans overlap, or lie outside the trace"
}

# deadlock_start OPTION...: sets $collector.
deadlock_start() {
	"${RECORD[@]}" --stacks dwarf "$@" -- sh -c 'echo $$ >pid; exec "$0" deadlock' "$WAITING" \
		>log 2>&1 3>&- &
	collector=$!
	await test -e stuck
}

# deadlock_shows TRACE: as both threads' waits, for over a second in all.
deadlock_shows() {
	waits_read "$1" 2>/dev/null &&
		(($(waited blocked ';embrace;.*mutex_lock') > 1000 * MS)) &&
		(($(awk '/;embrace;.*mutex_lock/ { print $2 }' run.waits | sort -u | wc -l) == 2))
}

@test "a sleep is blocked time in its caller, and is no sample" {
	require_kernel_stacks
	record --stacks dwarf sleep
	expect_between "$(waited 'blocked|runnable' ';main;.*;nap;.*nanosleep.*schedule')" $((240 * MS)) "$measured"
	expect_between "$(waited blocked ';nap;')" $((150 * MS)) "$measured"
	expect_sound_spans
	expect_equal "$(awk '$1 == "totals" { sum += $4 } END { print sum }' run.waits)" "$(last_of samples 2)"
}

@test "a convoy waits in its lock, for as long as its threads measured" {
	require_kernel_stacks
	record --stacks dwarf convoy
	expect_between "$(waited 'blocked|runnable' ';queue_up;.*mutex_lock.*futex')" $((measured * 7 / 10)) "$measured"
	expect_between "$(waited blocked ';hold;')" $((100 * MS)) $((60000 * MS))
	expect_sound_spans
}

@test "threads that compete for one CPU are runnable, and --switches implies -g" {
	require_kernel_stacks
	record compete
	expect_between "$(waited runnable ';compete;')" $((200 * MS)) $((measured * 11 / 10))
	expect_between "$(waited blocked ';compete;')" 0 $((measured / 10))
}

@test "a thread is runnable from its wake-up" {
	require_kernel_stacks
	record --stacks dwarf woken
	require_wake_ups
	expect_between "$(waited blocked ';doze;')" $((100 * MS)) $((60000 * MS))
	expect_between "$(waited runnable ';doze;')" $((measured / 4)) $((measured + $(waited blocked ';doze;') / 2))
}

@test "on the whole machine, neither the idle task nor a thread that has ended waits" {
	require_kernel_stacks
	"${RECORD[@]}" -a -- sh -c '"$0" convoy; sleep 0.3' "$WAITING"
	waits_read
	expect_between "$(waited blocked futex)" $((100 * MS)) $((1000000000 * MS))
	expect_equal "$(waited 'blocked|runnable' do_task_dead)" 0
	expect_sound_spans
}

@test "a deadlock shows after kill -9" {
	require_kernel_stacks
	deadlock_start
	await deadlock_shows run.tb
	kill -KILL "$collector"
	wait "$collector" || true
	deadlock_shows run.tb
	expect_equal "$(last_of end 2)" ""
}

@test "a deadlock fills each rotated file, and ends at the stop" {
	require_kernel_stacks
	local next file length
	deadlock_start --rotate 600ms
	next=$(($(find . -name 'run.0*.tb' | wc -l) + 2))
	await test -e "$(printf run.%04d.tb $((next + 1)))"
	kill -INT "$collector"
	await_collector
	for file in "$(printf run.%04d.tb $next)" "$(find . -name 'run.0*.tb' | sort | tail -1)"; do
		waits_read "$file"
		length=$(($(last_of end 2) - $(last_of session 3)))
		expect_between "$(waited blocked ';embrace;')" $((2 * length - MS)) $((2 * length + 200 * MS))
		expect_sound_spans
	done
}

@test "the flight recorder keeps a deadlock that began before its time" {
	require_kernel_stacks
	deadlock_start --keep-last 600ms
	sleep 1.5
	kill -INT "$collector"
	await_collector
	deadlock_shows run.tb
	expect_sound_spans
}

@test "a wait that ends among lost records is not prolonged, and the loss is told" {
	require_kernel_stacks
	record --stacks dwarf --ring-size 64K overflow
	expect_between "$(waited blocked ';doze;')" 0 "$measured"
	grep -q '^gap 9 ' run.waits
	grep -q 'context switches were lost' log
	expect_sound_spans
	run -0 "$SEP" info run.tb
	expect_output "Some waits are missing"
}

@test "a pause takes its time out of a wait" {
	"${RECORD[@]}" -D 0.5 -d 0.4 -- sleep 600
	waits_read
	local resumed
	resumed=$(awk '$1 == "gap" && $2 == 6 { last = $4 } END { print last }' run.waits)
	expect_between "$(waited blocked)" 1 $(($(last_of end 2) - resumed + 100 * MS))
	expect_equal "$(awk -v at="$resumed" '$1 == "blocked" && $3 + 1000 < at' run.waits)" ""
}

@test "waits keep to --max-size" {
	run "${RECORD[@]}" --max-size 48K -- sh -c 'echo $$ >pid; while :; do "$0" flood; done' "$WAITING"
	expect_output "stopped, to keep the trace within"
	expect_between "$(stat -c %s run.tb)" 1 $((48 << 10))
	waits_read
	expect_between "$(grep -cE '^(blocked|runnable)' run.waits)" 10 1000000
}

@test "without privilege a thread is blocked until it runs, and sep says so" {
	((EUID == 0 && $(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs root, and perf_event_paranoid at 2"
	run -0 setpriv --bounding-set=-all --inh-caps=-all -- "${RECORD[@]}" -- "$WAITING" sleep
	waits_read
	expect_output "Wake-ups are not seen" "Waits have no stacks"
	expect_equal "$(last_of session 2)" 1
	expect_between "$(waited blocked)" $((150 * MS)) $(($(last_of end 2) - $(last_of session 3)))
}

@test "where perf has no switches, sep refuses with a remedy" {
	preload '#include <dlfcn.h>
		#include <linux/perf_event.h>
		#include <sys/syscall.h>
		long syscall(long number, long a, long b, long c, long d, long e, long f) {
			long (*next)(long, ...) = dlsym((void *)-1, "syscall");
			if (number == SYS_perf_event_open && ((struct perf_event_attr *)a)->context_switch)
				return errno = EINVAL, -1;
			return next(number, a, b, c, d, e, f);
		}'
	run -1 "${PRELOADED[@]}" "${RECORD[@]}" -- touch ran
	expect_output "perf cannot record context switches" "leave out --switches"
	[[ ! -e ran && ! -e run.tb ]]
}
