# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2119,SC2154
# machines: zen2
# more-machines: cascadelake
# The collector in a tight corner, and on a machine whose CPUs come and go.

# shellcheck source=tests/guest/limits-lib.sh
. "$TREE/tests/guest/limits-lib.sh"

# pids_limit COUNT: "${LIMITED[@]}" then runs a command in a cgroup of so many tasks.
pids_limit() {
	local top=/sys/fs/cgroup
	mount -t cgroup2 none $top
	defer umount $top
	if [[ $(<$top/cgroup.subtree_control) != *pids* ]]; then
		file_write $top/cgroup.subtree_control +pids
		defer file_write $top/cgroup.subtree_control -pids
	fi
	mkdir $top/limited
	defer wait_until 60 rmdir $top/limited
	file_write $top/limited/pids.max "$1"
	LIMITED=(sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$top/limited")
}

# confined_check BACKEND COMMAND...: the collector runs under the command, and the work outside it.
confined_check() {
	rm -f began
	"${@:2}" taskset -c 0 prlimit --nofile=64 sep record -q --force -o run.tb -a --backend "$1" \
		"${EACH_ROUND[@]}" -- sh -c ': >began; exec sleep 600' &
	collector=$!
	wait_until 60 test -e began
	taskset -c 0 split 100
	taskset -c 1 split 100
	kill -INT "$collector"
	wait "$collector" || true
	assert_rounds "$1" 100 0 1
}

test_one_cpu_8_tasks_and_64_descriptors_are_enough() {
	backends_allow
	pids_limit 8
	confined_check driver "${LIMITED[@]}"
	confined_check perf "${LIMITED[@]}"
	file_write /sys/fs/cgroup/limited/pids.max 1
	assert_status 1 "${LIMITED[@]}" sep record -o none.tb true
	assert_contains "$output" "fork: Resource temporarily unavailable"
	assert_contains "$output" "pids.max is 1,"
}

test_full_without_a_thread_the_work_is_done_in_line() {
	backends_allow
	confined_check driver "${AS_MEMBER[@]}" prlimit --nproc=2
	assert_contains "$(<run.json)" "pthread_create: Resource temporarily unavailable; 'ulimit -u' is 2"
	confined_check perf "${AS_MEMBER[@]}" prlimit --nproc=2
	assert_contains "$(<run.json)" "pthread_create: Resource temporarily unavailable; 'ulimit -u' is 2"
}

test_full_too_little_locked_memory_is_named() {
	backends_allow
	sysctl_set kernel.perf_event_paranoid 0
	sysctl_set kernel.perf_event_mlock_kb 0
	assert_status 1 as_member prlimit --memlock=4096 sep record --backend perf true
	assert_matches "$output" "mmap of a perf ring.*not permitted.*mlock_kb \(0 a CPU\).*'ulimit -l' \(4"
}

# perf has its events again a moment after the CPU is back.
cpu_1_is_sampled() {
	taskset -c 1 misses 20
	sep report run.tb --cpu 1 --module misses --format json >run.json 2>/dev/null || true
	(($(rows_sum samples 1) > 0))
}

# hotplug_check BACKEND COMMAND...: the command takes CPU 1 away, or has, and brings it back.
hotplug_check() {
	session_begin -a --backend "$1" "${EACH_ROUND[@]}"
	"${@:2}"
	wait_until 120 cpu_1_is_sampled
	taskset -c 1 split 100
	session_end
	assert_rounds "$1" 100 1
	report
}

# The CPU stays away until the collector has written to the trace, so it has looked meanwhile.
trace_grows() { (($(stat -c %s run.tb) > $1)); }
cpu_1_leaves_and_returns() {
	cpu_switch 1 0
	for _ in 1 2 3; do
		size=$(stat -c %s run.tb)
		misses 20
		wait_until 60 trace_grows "$size"
	done
	cpu_switch 1 1
}

assert_offline() {
	assert_contains "$(grep '"kind": "offline"' run.json)" "offline or not sampled, on CPU 1." "$1"
}

test_full_a_cpu_that_goes_off_and_on_is_sampled_again() {
	local backend
	backends_allow
	defer cpu_switch 1 1
	for backend in driver perf; do
		hotplug_check $backend cpu_1_leaves_and_returns
		assert_offline $backend
	done
}

# The command ends with the CPU back, and the collector looks once more as it stops.
test_a_cpu_that_returns_to_perf_is_not_blamed_on_the_rings() {
	defer cpu_switch 1 1
	cpu_switch 1 0
	assert_status 0 sep record -q -o run.tb -a --backend perf -e cpu-clock -F 10 -- \
		sh -c 'echo 1 >/sys/devices/system/cpu/cpu1/online'
	assert_matches "$output" "mappings may have been lost.*A CPU came online"
	assert_lacks "$output" --ring-size
}

test_full_a_cpu_that_was_offline_at_the_start_is_sampled() {
	local backend
	backends_allow
	defer cpu_switch 1 1
	for backend in driver perf; do
		cpu_switch 1 0
		hotplug_check $backend cpu_switch 1 1
		assert_offline $backend
	done
}

test_perf_follows_a_command_to_a_cpu_that_was_offline() {
	defer cpu_switch 1 1
	cpu_switch 1 0
	sep record -q -o run.tb --backend perf "${EACH_ROUND[@]}" -- \
		sh -c 'echo 1 >/sys/devices/system/cpu/cpu1/online && taskset -c 1 split 100'
	assert_rounds perf 100 1
}

# Both back ends record the same sleep, which is this guest's first.
test_full_a_suspend_is_marked_with_its_length() {
	only_on zen2
	local other trace
	backends_allow
	sep record -q -o driver.tb -a --backend driver -e cpu-clock -F 100 -- \
		sh -c ': >timing; exec sleep 600' &
	other=$!
	wait_until 60 test -e timing
	hotplug_check perf machine_suspend 4
	kill -INT "$other"
	wait "$other" || true
	assert_between "$(time_asleep)" 1000000000 30000000000 "the time asleep"
	for trace in run.tb driver.tb; do
		sep info $trace --format json >run.json
		assert_near "$(field suspended_ns)" "$(time_asleep)" 1 "$trace: suspended"
	done
}

# In nanoseconds: the offset of the kernel's timers for CLOCK_BOOTTIME.
time_asleep() { awk '$1 == ".index:" { base = $2 } base == 2 && $1 == ".offset:" { print $2; exit }' /proc/timer_list; }
