# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2119
# machines: nopmu
# kernels: 6.12
# What the perf back end does with cgroups and kernel code, which a test may not change on the host.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

ONE=$(printf 'a1%.0s' {1..32})
TWO=$(printf 'b2%.0s' {1..32})

# record_perf ARGUMENT...: user mode, as root, into run.tb. On one CPU, the collector sees a short
# process alive even if the emulator holds the other CPU back.
record_perf() { taskset -c 0 sep record -q --force -o run.tb --backend perf -e cpu-clock:u -F 500 "$@"; }

# hierarchy FOLDER MOUNT_OPTION...: mounts it until the test ends, with a cgroup for container ONE.
hierarchy() {
	mkdir "$1"
	mount "${@:2}" none "$1"
	defer umount "$SCRATCH/$1"
	mkdir "$1/docker-$ONE.scope"
	defer rmdir "$SCRATCH/$1/docker-$ONE.scope"
}

# The containers in which burn ran.
containers_list() {
	report --by container --module burn
	rows_list container | xargs -n 1 | LC_ALL=C sort | xargs
}

# The host and two containers run the same program. The second's cgroup lives no longer than it does.
containers_check() {
	local three='burn 100; contain -g "$0/docker-$1.scope" burn 100
		mkdir "$0/crio-$2" && contain -g "$0/crio-$2" -c burn 100 && rmdir "$0/crio-$2"'
	record_perf -a -- sh -c "$three" "$1" "$ONE" "$TWO"
	assert_equal "$(containers_list)" "[host] $ONE $TWO"
	report --by process --container "$TWO" --module burn
	assert_equal "$(rows_list inner_pid)" 1
	[[ $2 == filters ]] || return 0
	record_perf --container "${ONE:0:12}" -- sh -c "$three" "$1" "$ONE" "$TWO"
	assert_equal "$(containers_list)" "$ONE"
}

test_containers_are_told_apart_and_chosen_in_version_2() {
	hierarchy unified -t cgroup2
	# Until a controller is first enabled, perf knows only the root.
	containers_check unified cannot
	if [[ $(<unified/cgroup.subtree_control) != *pids* ]]; then
		echo +pids >unified/cgroup.subtree_control
		defer sh -c 'echo -pids >"$0"' "$SCRATCH/unified/cgroup.subtree_control"
	fi
	containers_check unified filters
}

test_containers_are_told_apart_in_a_hierarchy_that_perf_does_not_know() {
	hierarchy named -t cgroup -o none,name=sep-perf
	containers_check named cannot
	assert_status 1 record_perf --cgroup "named/docker-$ONE.scope" -- touch ran
	assert_contains "$output" "perf_event controller"
	[[ ! -e ran ]]
}

# perf_event goes back to version 2 only once the removed cgroups have been freed.
version_1_is_gone() {
	mount -t cgroup -o perf_event none "$SCRATCH/again" && umount "$SCRATCH/again"
	! grep -q perf_event /proc/self/cgroup
}

test_containers_are_told_apart_and_chosen_in_version_1() {
	mkdir again
	defer wait_until 60 version_1_is_gone
	hierarchy events -t cgroup -o perf_event
	containers_check events filters
}

test_full_a_module_that_comes_during_the_session_is_named_and_kernel_stacks_are_whole() {
	defer rmmod lab_probe
	sep record -q -o run.tb --backend perf -a -g -F 200 -- sh -c 'insmod "$0"
		until sep report run.tb -n all 2>/dev/null | grep -Eq "\[lab_probe\] +(run_set|step_run|spin)"; do
			for _ in $(seq 10); do echo "spin 20000000" >/sys/module/lab_probe/parameters/run; done
		done' "$BUILD/probe/$KERNEL.ko"
	assert_matches "$(sep report run.tb -f folded --module '[lab_probe]')" 'entry_SYSCALL_64[a-z_]*;do_syscall_64;'
}

# is_named PATTERN: the trace so far has such a function.
is_named() { [[ $(sep report run.tb -n all 2>/dev/null) =~ $1 ]]; }

test_full_a_bpf_program_is_named_whether_it_came_before_or_during_the_session() {
	local collector order program
	for order in during before; do
		rm -f run.tb
		sep record -q -o run.tb --backend perf -a -F 200 &
		collector=$!
		# A program that comes while the collector starts may be named by its hash alone.
		wait_until 60 is_named '[1-9][0-9]* samples in'
		if [[ $order == during ]]; then
			# On 5.10 a program shares the limit on locked memory with perf's rings.
			prlimit --memlock=unlimited filters 4000000 &
			program=$!
		fi
		wait_until 60 is_named 'bpf_prog_[0-9a-f]{16}_first'
		kill -INT "$collector"
		wait "$collector"
	done
	kill "$program"
}
