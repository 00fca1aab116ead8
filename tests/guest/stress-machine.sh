# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2119,SC2154
# machines: cascadelake
# more-machines: zen2 zen4
# kernels: 6.1
# timeout: 600
# CPUs that come and go, and a machine that sleeps, under a session.

# shellcheck source=tests/guest/stress-lib.sh
. "$TREE/tests/guest/stress-lib.sh"

setup() { driver_load; }

# On Zen 4, Linux itself clears the global control of a CPU that goes offline.
controls_note_after_hotplug() {
	sysctl_set kernel.nmi_watchdog 0
	defer cpu_switch 1 1
	cpu_switch 1 0
	cpu_switch 1 1
	controls_note
}

test_a_cpu_that_was_offline_at_the_start_is_sampled_when_it_comes() {
	controls_note_after_hotplug
	cpu_switch 1 0
	session_begin "${BY_ROUND[@]}"
	cpu_switch 1 1
	taskset -c 1 split 300
	cpu_switch 1 0
	session_end
	assert_near "$(cpu_samples 1)" 300 10 "samples on CPU 1"
	cpu_switch 1 1
	assert_controls_are_restored
}

test_full_cpus_come_and_go_while_sessions_do() {
	local cycling
	controls_note_after_hotplug
	interrupts_delay
	taskset -c 0 monkey 5 1000 &
	cycling=$!
	while [[ -d /proc/$cycling ]]; do
		cpu_switch 1 0
		cpu_switch 1 1
	done
	wait "$cycling"
	assert_controls_are_restored
}

test_full_sampling_goes_on_after_a_suspend() {
	local cpu
	controls_note_before_suspend
	session_begin "${BY_ROUND[@]}"
	machine_suspend 2
	for cpu in 0 1; do taskset -c $cpu split 300; done
	session_end
	assert_lacks "$(warning_kinds)" stalled
	for cpu in 0 1; do assert_near "$(cpu_samples $cpu)" 300 10 "samples on CPU $cpu"; done
	assert_controls_are_restored_after_suspend
}
