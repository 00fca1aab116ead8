# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2119,SC2154
# machines: cascadelake
# more-machines: nopmu
# kernels: 6.12
# Waits whose place and length are known. Each lies within the time that its thread measured.

# shellcheck source=tests/guest/stress-lib.sh
. "$TREE/tests/guest/stress-lib.sh"

MS=1000000
SWITCHES=(sep record -q --force --backend driver -o run.tb -F 100 --switches)

setup() { driver_load; }

# waits_record OPTION... CASE: as a member. Sets $measured, and leaves the messages in log.
waits_record() {
	measured=$(as_member "${SWITCHES[@]}" "${@:1:$#-1}" -- waiting "${!#}" 2>log) || fail "$(<log)"
	print-waits run.tb >run.waits
}

# waited KIND [STACK]: nanoseconds in all. Both are patterns.
waited() {
	awk -v kind="^($1)\$" -v stack="${2:-}" '$1 ~ kind && $7 ~ stack { sum += $4 }
		END { printf "%.0f\n", sum }' run.waits
}

assert_samples_add_up() {
	assert_equal "$(awk '$1 == "totals" { stored += $4; if ($3 != $4 + $5 + $6) print }
		$1 == "samples" && $2 != stored { print }' run.waits)" "" "totals that do not add up"
}

test_a_convoy_waits_in_its_lock_and_its_holder_in_a_sleep() {
	waits_record --stacks dwarf convoy
	assert_contains "$(<run.waits)" "session 2 " "a session with wake-ups"
	assert_between "$(waited 'blocked|runnable' ';queue_up;.*mutex_lock.*do_syscall_64.*futex.*__schedule')" \
		$((measured / 2)) "$measured" "the wait for the lock"
	assert_between "$(waited blocked ';hold;.*nanosleep')" $((50 * MS)) 1e11 "the holders' sleep"
	assert_samples_add_up
}

test_switch_rings_hold_only_targets_and_no_secret_stack() {
	as_member taskset -c 0 switch-abi target
	as_member taskset -c 0 switch-abi secret
}

# With two hooks on the tracepoint, the kernel calls them through a function of its own.
test_a_wait_is_in_the_scheduler_beside_another_session() {
	local stacks
	for stacks in fp none; do
		"${SWITCHES[@]}" -o other.tb -e cpu-clock -- \
			"${SWITCHES[@]}" -e cpu-clock --stacks $stacks -- waiting sleep >/dev/null
		print-waits run.tb >run.waits
		assert_between "$(waited blocked ';__schedule[^;]*;$')" $((150 * MS)) 1e11 "sleep, by $stacks"
		assert_lacks "$(<run.waits)" traceiter "the waits"
	done
}

test_full_two_sessions_share_a_flood() {
	local first second
	"${SWITCHES[@]}" -o other.tb -e cpu-clock --ring-size 16M -- \
		"${SWITCHES[@]}" -e cpu-clock --ring-size 16M -- waiting flood >/dev/null 2>log
	assert_contains "$(<log)" "threads switched too often"
	first=$(print-waits other.tb | grep -c ';turn_await;')
	second=$(print-waits run.tb | grep -c ';turn_await;')
	assert_between "$second" $((first / 3)) $((first * 3)) "the later session's waits"
}

test_full_a_sleep_is_blocked_time_in_its_caller() {
	waits_record --stacks dwarf sleep
	assert_between "$(waited blocked ';main;.*;nap;.*do_nanosleep')" $((150 * MS)) "$measured" sleep
	waits_record --stacks none sleep
	assert_between "$(waited blocked '^;[^;]*;$')" $((150 * MS)) 1e11 "waits without stacks"
}

test_full_threads_that_compete_for_one_cpu_are_runnable() {
	waits_record compete
	assert_between "$(waited runnable ';compete;')" $((measured / 2)) $((measured * 11 / 10)) runnable
	assert_between "$(waited blocked ';compete;')" 0 $((measured / 10)) blocked
}

test_full_a_thread_is_runnable_from_its_wake_up() {
	local blocked
	waits_record --stacks dwarf woken
	blocked=$(waited blocked ';doze;')
	assert_between "$blocked" $((100 * MS)) 1e11 blocked
	assert_between "$(waited runnable ';doze;')" $((measured / 4)) $((measured + blocked / 2)) runnable
}

test_full_a_full_ring_leaves_waits_out_and_ends_the_others() {
	waits_record --stacks dwarf --stack-size 4K --ring-size 16K overflow
	assert_contains "$(<log)" "left out: a ring was nearly full"
	assert_contains "$(<run.waits)" "gap 9 "
	assert_between "$(waited blocked ';doze;')" 0 "$measured" "a wait that ended meanwhile"
}

test_full_a_flood_of_switches_is_throttled() {
	waits_record --ring-size 32M flood
	assert_contains "$(<log)" "threads switched too often"
	assert_lacks "$(<log)" "switches were lost"
	assert_samples_add_up
}

test_full_a_wait_ends_on_a_cpu_that_is_not_sampled() {
	as_member "${SWITCHES[@]}" -a -C 0 -- taskset -c 0 sh -ec 'sleep 600 & echo $! >moved
		until grep -qs "(sleep) S" /proc/$!/stat; do sleep 0.1; done
		taskset -pc 1 $! >/dev/null; kill $!; wait; sleep 2'
	print-waits run.tb >run.waits
	assert_equal "$(awk '/^(blocked|runnable)/ && ($5 || !$2)' run.waits)" "" "waits of CPU 1, or idle"
	assert_equal "$(waited 'blocked|runnable' do_task_dead)" 0 "waits of the dead"
	# The last sleep began after the moved one had ended.
	assert_between "$(awk -v tid="$(<moved)" '$1 == "end" { end = $2 }
		/^(blocked|runnable)/ && $2 == tid && $3 + $4 > last { last = $3 + $4 }
		END { print last ? end - last : 0 }' run.waits)" 2e9 1e12 "time after its last wait"
}

test_full_only_the_cgroups_threads_wait() {
	memory_group_enter
	as_member "${SWITCHES[@]}" --cgroup "$group" -- waiting sleep
	print-waits run.tb >run.waits
	assert_matches "$(awk '/^(blocked|runnable)/ { print $6 }' run.waits | sort -u | xargs)" waiting threads
	assert_equal "$(waited 'blocked|runnable' ';kthread')" 0 "waits of the kernel's threads"
}

test_full_per_user_mode_shows_no_wait_of_others_and_no_kernel() {
	defer sep_reload
	sep_reload per_user=1
	as_member taskset -c 0 switch-abi per-user
	waits_record -a --stacks dwarf sleep
	assert_between "$(waited blocked ';main;.*;nap;')" $((150 * MS)) "$measured" sleep
	assert_lacks "$(<run.waits)" "[k]" "the waits"
}

test_full_perf_finds_the_same_waits_in_a_cgroup() {
	memory_group_enter
	measured=$("${SWITCHES[@]}" --backend perf --cgroup "$group" --stacks dwarf -- waiting convoy)
	print-waits run.tb >run.waits
	assert_contains "$(<run.waits)" "session 2 " "a session with wake-ups"
	assert_between "$(waited 'blocked|runnable' ';queue_up;.*futex')" $((measured / 2)) "$measured" convoy
	assert_equal "$(waited 'blocked|runnable' ';kthread|do_task_dead')" 0 "waits of others, or of the dead"
}

deadlock_shows() {
	print-waits run.tb >run.waits
	(($(waited blocked ';embrace;.*mutex_lock') > 1000 * MS))
}

test_full_a_deadlock_shows_after_cpu_hotplug_and_kill_9() {
	"${AS_MEMBER[@]}" "${SWITCHES[@]}" -a --stacks dwarf -- waiting deadlock &
	collector=$!
	wait_until 60 test -e stuck
	defer cpu_switch 1 1
	cpu_switch 1 0
	cpu_switch 1 1
	wait_until 60 deadlock_shows
	kill -KILL "$collector"
	wait "$collector" || true
	deadlock_shows
	driver_unload
}

test_full_sessions_come_and_go_beside_another_in_a_flood() {
	ledger_open
	driver_load
	# The ledger has an entry for each page of a ring, and room for 4,096.
	"${SWITCHES[@]}" -e cpu-clock -a --ring-size 256K -- \
		sh -c ': >began; until [ -e enough ]; do waiting flood; done' &
	collector=$!
	wait_until 60 test -e began
	for _ in {1..8}; do switch-abi set-up; done
	: >enough
	wait "$collector"
	print-waits run.tb >run.waits
	assert_between "$(grep -c ';turn_await;.*__schedule' run.waits)" 100 1e9 "waits of the flood"
	ledger_close
}

test_full_each_failure_in_setting_up_switches_is_unwound() {
	local held calls function
	ledger_open
	driver_load
	held=$(wc -l <$FAULTS/held)
	# The first two are for opening the device and for SEP_IOC_INFO.
	for ((calls = 3; ; calls++)); do
		echo $calls >$FAULTS/fail
		run switch-abi set-up
		function=$(<$FAULTS/fail)
		echo 0 >$FAULTS/fail
		assert_equal "$(wc -l <$FAULTS/held)" "$held" "held after call $calls, to $function"
		[[ $function ]] || break
		# A session does without the probe on BPF programs, and PAX tries twice.
		[[ $function =~ ^(register_kprobe|reserve_evntsel_nmi)$ ]] ||
			assert_equal "$status" 3 "the status after $function failed: $output"
		echo "$function" >>failed
	done
	assert_equal "$status" 0 "the status without a failure: $output"
	assert_matches "$(xargs <failed)" 'register_module_notifier .*kvmalloc.*( tracepoint_probe_register){2}' \
		"what failed after the hooks for names"
	assert_equal "$(grep -c tracepoint_probe_register failed)" 7 "tracepoints, of which names need 5"
	ledger_close
}
