# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2119,SC2154
# machines: cascadelake zen2
# more-machines: zen4
# kernels: 6.1
# timeout: 1800
# Sessions that end among late interrupts, and interrupts that are not ours.

# shellcheck source=tests/guest/stress-lib.sh
. "$TREE/tests/guest/stress-lib.sh"

test_sessions_at_the_top_rate_leave_no_interrupt_unclaimed() {
	driver_load
	controls_note
	interrupts_delay
	truth_during late taskset -c 0 cycles 6
	assert_between "$grown" 1 1e9 "late interrupts"
	assert_controls_are_restored
}

test_full_1000_sessions_leak_nothing() {
	ledger_open
	driver_load
	interrupts_delay
	taskset -c 0 cycles 1000
	ledger_close
}

# loads_cycle COUNT: each unloading follows a session's last interrupt as closely as it can.
loads_cycle() {
	local i
	interrupts_delay
	for ((i = 0; i < $1; i++)); do
		driver_unload
		module_insert pax
		module_insert sep
		taskset -c 0 cycles 1
	done
}

test_the_modules_can_go_right_after_a_session() {
	only_on zen2
	defer driver_unload
	loads_cycle 2
}

test_full_100_loads_leak_nothing() {
	ledger_open
	loads_cycle 100
	ledger_close
}

nmi_counted() { (($(</sys/module/lab_nmi/parameters/unclaimed) == $1)); }

# assert_nmi_is_passed_on NUMBER: sent once it is too late to be taken for an overflow's.
assert_nmi_is_passed_on() {
	sleep 0.3
	echo 1 >/sys/module/lab_nmi/parameters/send
	wait_until 30 nmi_counted "$1"
}

# Nothing else runs in user mode on CPU 1, so its counter overflows only while split does.
test_a_foreign_nmi_is_passed_on() {
	driver_load
	lab_module_load lab_nmi
	taskset -cp 0 $$ >/dev/null
	session_begin -C 1 -e instructions:u -c 2000003
	assert_nmi_is_passed_on 1
	taskset -c 1 split 200
	assert_nmi_is_passed_on 2
	session_end
	assert_between "$(field samples)" 15 25 samples
}

# modules_work COMMAND...: sets $ran to the modules' functions that run meanwhile, on any CPU.
modules_work() {
	: >tracing/trace
	echo 1 >tracing/tracing_on
	"$@"
	echo 0 >tracing/tracing_on
	ran=$(grep -v '^#' tracing/trace || true)
}

# Forks, execs, mappings, context switches, a foreign NMI and time for any timer.
machine_exercise() {
	churn spawn 2
	churn switch 100
	echo 1 >/sys/module/lab_nmi/parameters/send
	sleep 0.3
}

test_without_a_session_nothing_of_the_modules_runs() {
	local name
	driver_load
	mkdir tracing
	mount -t tracefs none tracing
	defer umount "$SCRATCH/tracing"
	lab_module_load lab_nmi
	echo 0 >tracing/tracing_on
	printf '%s\n' :mod:sep :mod:pax >tracing/set_ftrace_filter
	echo function >tracing/current_tracer
	defer sh -c "cd $SCRATCH/tracing; echo nop >current_tracer; : >set_ftrace_filter; echo 1 >tracing_on"

	session_begin -a -e instructions -c 1000000000
	modules_work machine_exercise
	for name in hook_fork hook_mmap counter_nmi counters_tick; do assert_contains "$ran" " $name "; done
	modules_work churn switch 2000
	assert_between "$(wc -l <<<"$ran")" 1 1000 "calls of the modules in 2,000 context switches"
	session_end
	modules_work machine_exercise
	assert_equal "$ran" "" "what ran after the session"
}
