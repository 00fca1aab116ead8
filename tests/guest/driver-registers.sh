# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2119,SC2154
# machines: cascadelake zen2 zen4
# kernels: 6.1
# every-machine: yes
# Registers that others use too, and interrupts that come at the wrong time.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() { driver_load; }

test_registers_are_restored_and_a_stopped_watchdog_stays_so() {
	local before
	sysctl_set kernel.nmi_watchdog 0
	before=$(msr controls)
	record -a -e cycles,instructions,branches,cache-misses "${GENTLY[@]}" -- split 100
	assert_equal "$(msr controls)" "$before" registers
	assert_equal "$(</proc/sys/kernel/nmi_watchdog)" 0 "kernel.nmi_watchdog"
}

test_a_counter_that_firmware_owns_is_left_alone() {
	sysctl_set kernel.nmi_watchdog 0
	knob_set firmware-counters 1
	truth_during firmware-writes record -e branches:u -c 10000 -- split 2000
	assert_equal "$grown" 0 "writes to firmware's counter"
	assert_between "$(share seventy thirty)" 67 73
}

test_a_counter_that_someone_clears_is_restarted_and_the_gap_is_told() {
	local first_counter=0xc0010201
	[[ $MACHINE != cascadelake ]] || first_counter=0x4c1
	session_begin -a -e branches:u -c 20000
	msr write "$first_counter" 0
	sleep 0.5
	split 1000
	session_end
	assert_between "$(rows_sum samples 'module == "split"')" 1200 1300
	assert_contains "$(objects kind '{ print f["kind"] }')" stalled
}

# Another user of counter 1 has gone, and its last interrupt never came.
test_an_overflow_that_nobody_acknowledged_raises_no_interrupt() {
	only_on cascadelake
	local control
	sysctl_set kernel.nmi_watchdog 0
	knob_set broken 3
	control=$(msr -c 0 read 0x38f)
	msr write 0x4c2 0xfffffffffc00
	msr write 0x38f $((control | 2))
	msr write 0x187 0x5300c0
	msr write 0x187 0
	msr write 0x38f "$control"
	msr knob broken 0
	defer msr write 0x390 2
	assert_equal $(($(msr -c 0 read 0x38e) & 2)) 2 "counter 1's status"
	truth_during spurious record -a -e instructions:u -c 200003 -- split 500
	assert_equal "$grown" 0 "spurious interrupts"
}

test_late_and_doubled_interrupts_are_claimed() {
	sysctl_set kernel.nmi_watchdog 0
	knob_set late-every 2
	knob_set duplicate-every 2
	for _ in 1 2 3; do
		truth_during duplicates record -a -e cycles,instructions -c 100000 -- split 100
		assert_between "$grown" 50 1000000 "doubled interrupts"
	done
}

# At such periods one counter often overflows in the other's handler, which serves it. Its own
# interrupt then comes late, finds nothing, and has a double behind it.
test_the_double_of_an_interrupt_that_found_nothing_is_claimed() {
	only_on cascadelake
	sysctl_set kernel.nmi_watchdog 0
	knob_set late-every 2
	knob_set duplicate-every 1
	truth_during duplicates record -a -e cycles,instructions,uops_retired.retire_slots -c 20011 -- split 100
	assert_between "$grown" 1000 100000000 "doubled interrupts"
}
