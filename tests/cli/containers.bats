#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Through perf, each program keeps its own names: in containers, replaced, deleted or short-lived.
# shellcheck disable=SC2016,SC2154 # the workloads' shells expand the quotes, and run sets stderr

load common

# Builds of one program, each with its own name for the hot function. A "bare" one has no build ID,
# and a "big" one is too big for the collector to copy.
setup_file() {
	local name
	export PROGRAMS=$BATS_FILE_TMPDIR
	cd "$PROGRAMS" || return
	for name in alpha bravo delta; do
		cc -D_GNU_SOURCE -DNAME=$name -fPIC -c "$ROOT/tests/workloads/burn.c"
		cc -Wl,--build-id -o $name burn.o
		cc -Wl,--build-id=none -o $name-bare burn.o
		cc -shared -o $name.so burn.o
		cp $name $name-big
		truncate -s 2M $name-big
	done
}

setup() {
	common_setup
	require_perf_events
	RECORD=("$SEP" record --backend perf -e cpu-clock:u)
}

# Sets $CONTAIN to a command that makes a container in which the user is root.
require_containers() {
	export CONTAIN=$WORKLOADS/contain
	mkdir probe
	$CONTAIN -t probe -p /proc true 2>/dev/null || CONTAIN+=" -u"
	$CONTAIN -t probe -p /proc true || skip "this user may not make namespaces and mounts"
}

# The collector must open a file while its process lives. On one CPU the scheduler sees to that; on
# two, the host of a virtual machine may hold the collector's CPU back for all of a short life.
share_one_cpu() {
	RECORD=(taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" "${RECORD[@]}")
}

report_json() {
	run -0 --separate-stderr "$SEP" report --format json "$@"
}

# expect_names FUNCTION...: of the three names, the last report has samples of these only.
expect_names() {
	expect_equal "$(jq -r '[.rows[] | select(.samples > 0) | .function | strings |
		select(test("^(alpha|bravo|delta)$"))] | unique | join(" ")' <<<"$output")" "$*"
}

# expect_share FUNCTION PERCENT: of all samples, within 3 points.
expect_share() {
	expect_json "[.rows[] | select(.function == \"$1\") | .percent] | add - $2 | fabs < 3"
}

@test "the host and two containers run different programs at one path, and each has its names" {
	require_containers
	cp "$PROGRAMS"/{alpha,bravo,delta} .
	mv alpha app
	run -0 "${RECORD[@]}" -- sh -c '
		./app 750 &
		$CONTAIN -b bravo:app ./app 450 &
		$CONTAIN -b delta:app ./app 300
		wait
		rm app bravo delta'
	report_json
	expect_share alpha 50
	expect_share bravo 30
	expect_share delta 20
	report_json --by process --module app
	expect_json '[.rows[] | .inner_pid == 1] == [false, true, true] and all(.rows[]; .pid != 1)'
}

@test "a container of 50 ms has its names, though its file system went with it" {
	share_one_cpu
	require_containers
	mkdir root
	cp "$PROGRAMS/alpha" root/app
	run -0 "${RECORD[@]}" -- sh -c 'for program in bravo-big delta-bare; do
		$CONTAIN -t root sh -c "cp $PROGRAMS/$program root/app && exec root/app 50"
	done'
	report_json
	expect_names bravo delta
}

@test "a container that the collector missed gets the reason, and never the host's names" {
	require_containers
	cp "$PROGRAMS/alpha" app
	run -0 "${RECORD[@]}" -- sh -c '
		kill -STOP $PPID
		while grep ^State /proc/$PPID/task/*/status | grep -qv stopped; do :; done
		$CONTAIN -b "$PROGRAMS/bravo:app" ./app 50
		$CONTAIN -b "$PROGRAMS/delta-bare:app" ./app 50
		kill -CONT $PPID'
	report_json
	expect_names
	expect_output "app+0x" "the process ended before its file could be opened"
}

@test "a program on overlayfs is named, with a build ID and without" {
	share_one_cpu
	require_containers
	mkdir lower other merged
	cp "$PROGRAMS"/{alpha-bare,bravo-big} lower
	local mount='mount -t overlay -o lowerdir=lower:other none merged'
	$CONTAIN sh -c "$mount" || skip "this user may not mount an overlay here"
	run -0 "${RECORD[@]}" -- sh -c '$CONTAIN sh -c "$0 && merged/alpha-bare 50 && merged/bravo-big 50"' "$mount"
	report_json
	expect_names alpha bravo
}

@test "old and new versions of one path each keep their names" {
	share_one_cpu
	# The first is replaced, and the second written over in place.
	for kind in '' -bare; do
		run -0 "${RECORD[@]}" -- sh -c '
			cp "$PROGRAMS/alpha$0" app && ./app 50 &&
			cp "$PROGRAMS/bravo$0" new && mv new app && ./app 50 &&
			cp "$PROGRAMS/delta$0" app && ./app 50 && rm app' "$kind"
		report_json
		expect_names alpha bravo delta
	done
}

@test "programs that are deleted or in a memfd are named" {
	share_one_cpu
	cp "$PROGRAMS/alpha-bare" app
	run -0 "${RECORD[@]}" -- sh -c 'exec 5<app && rm app && /proc/self/fd/5 50 &&
		"$0" memfd "$PROGRAMS/bravo-big" 50' "$WORKLOADS/burn"
	report_json
	expect_names alpha bravo
}

@test "libraries that follow each other at one address each keep their names" {
	run -0 --separate-stderr "${RECORD[@]}" -- "$WORKLOADS/burn" load "$PROGRAMS"/{alpha,bravo}.so
	[[ ${lines[0]} == "${lines[1]}" ]] || skip "the loader chose another address"
	report_json
	expect_json '[.rows[0,1] | .module + " " + .function] | sort == ["alpha.so alpha", "bravo.so bravo"]'
}

@test "a pid that is used again gets the new program's names" {
	require_containers
	local rewind='echo 499 >/proc/sys/kernel/ns_last_pid'
	$CONTAIN -p /proc sh -c "$rewind" || skip "the next pid cannot be chosen"
	# The collector's last thread starts at the first sample, and must not take the chosen pid.
	# shellcheck disable=SC2086 # a command and its option
	run -0 $CONTAIN -p /proc timeout 120 "${RECORD[@]}" -- sh -c '
		until [ "$name" = sep-names ]; do
			for task in /proc/$PPID/task/*; do
				read -r name <$task/comm && [ "$name" = sep-names ] && break
			done
		done
		for name in alpha bravo; do eval "$0"; "$PROGRAMS/$name" 50; done; true' "$rewind"
	for name in alpha bravo; do
		report_json --process $name
		expect_names $name
		report_json --by process --module $name
		expect_json '[.rows[].pid] == [500]'
	done
}

@test "inside a container -p takes the pid that the user sees, whichever /proc is mounted" {
	require_containers
	for proc in '-p /proc' ''; do
		rm -f sep.tb
		# shellcheck disable=SC2086 # several words
		run -0 $CONTAIN $proc bash -c '"$PROGRAMS/alpha" 600000 &
			"$@" -p $! &
			until "$1" report 2>/dev/null | grep -Eq "alpha +alpha"; do
				((SECONDS < 60)) || exit 1
				sleep 0.05
			done
			kill %1 && wait $!' - "${RECORD[@]}"
		report_json --by process
		expect_json '.rows[0] | .pid == 2 and .inner_pid == 2 and .process == "alpha"'
	done
}

@test "of 1,000 processes of 5 ms, 99% of the samples have names" {
	# Without the loader and the vDSO, whose names depend on what the machine has installed.
	cat >clock.c <<-'EOF'
		#include <sys/syscall.h>
		#include <unistd.h>
		int plain_clock(int clock, void *time) { return syscall(SYS_clock_gettime, clock, time); }
	EOF
	cc -static -Dclock_gettime=plain_clock -o brief clock.c "$ROOT/tests/workloads/brief.c"
	run -0 "${RECORD[@]}" -- ./brief 1000
	report_json
	expect_json '.samples > 2000 and ([.rows[] | select(.why_unnamed == null) | .percent] | add >= 99)'
	expect_json '.rows[0].function == "short_life"'
}

@test "a file system whose program has exited can be unmounted during the session" {
	share_one_cpu
	require_containers
	command -v umount >/dev/null || skip "umount is not installed"
	mkdir disk
	# shellcheck disable=SC2086 # a command and its option
	run -0 $CONTAIN -p /proc -t disk "${RECORD[@]}" -- bash -c '
		cp "$PROGRAMS/alpha-big" disk/app && disk/app 50 || exit
		until umount disk 2>/dev/null; do
			((SECONDS < 60)) || exit 1
			sleep 0.05
		done'
	report_json
	expect_names alpha
}

@test "a 32-bit process has its names, its callers and its own vDSO" {
	share_one_cpu
	cat >old.c <<-'EOF'
		/* Asks for its pid over and over, through the entry that the kernel offers. */
		void inner(void *entry) {
			for (int i = 0; i < 500000; i++) {
				int call = 20;
				for (volatile int j = 0; j < 50; j++);
				__asm__ volatile("call *%1" : "+a"(call) : "r"(entry) : "memory");
			}
		}
		void outer(unsigned *words) {
			for (words += *words + 2; *words++;);
			while (*words != 32) words += 2;
			inner((void *)words[1]);
			__asm__ volatile("int $0x80" : : "a"(1), "b"(0));
		}
		__asm__(".globl _start; _start: xor %ebp, %ebp; mov %esp, %eax; push %eax; call outer");
	EOF
	cc -m32 -O0 -fno-pie -fno-stack-protector -static -nostdlib -o old old.c
	./old || skip "this kernel runs no 32-bit programs"
	run -0 "${RECORD[@]}" -g -- ./old
	run -0 --separate-stderr "$SEP" report --format folded
	expect_output "outer;inner"
	# Only the right to trace a process leads to its vDSO.
	if ((EUID == 0)) && [[ ! -e /proc/sys/kernel/yama || $(</proc/sys/kernel/yama/ptrace_scope) -lt 2 ]]; then
		expect_output "outer;inner;__kernel_vsyscall "
	fi
}
