# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the tests of the driver under stress share.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

FAULTS=/sys/module/lab_faults/parameters

# A sample for each round of split.
# shellcheck disable=SC2034
BY_ROUND=(-a -e instructions:u -c 200003)

# sized SHORT FULL: prints the size for this suite.
sized() { if [[ ${SEP_TEST_FULL:-} ]]; then echo "$2"; else echo "$1"; fi; }

driver_unload() {
	[[ ! -d /sys/module/sep ]] || rmmod sep
	[[ ! -d /sys/module/pax ]] || rmmod pax
}

# module_insert NAME: sooner done than with insmod-sep, but for root alone.
module_insert() { insmod "$BUILD/modules/$(</proc/sys/kernel/osrelease)/$1.ko"; }

# lab_module_load NAME: until the test ends.
lab_module_load() {
	insmod "$BUILD/probe/$KERNEL/$1.ko"
	defer rmmod "$1"
}

# From here on, all that the driver takes from the kernel is in a ledger. Leaves it unloaded.
ledger_open() {
	driver_unload
	# An optimised probe cannot divert a call.
	sysctl_set debug.kprobes-optimization 0
	lab_module_load lab_faults
	defer driver_unload
}

ledger_close() {
	assert_contains "$(<$FAULTS/held)" misc_register "the ledger of the loaded modules"
	driver_unload
	assert_equal "$(<$FAULTS/held)" "" "what the modules left behind"
}

# Every other interrupt is late, and on AMD doubled.
interrupts_delay() {
	knob_set late-every 2
	[[ $MACHINE != zen* ]] || knob_set duplicate-every 2
}

# Sets $controls, which the NMI watchdog would change by coming back on another counter.
controls_note() {
	sysctl_set kernel.nmi_watchdog 0
	controls=$(msr controls)
}

assert_controls_are_restored() { assert_equal "$(msr controls)" "$controls" registers; }

# The same, once the selectors that earlier tests left are cleared, as a suspend would clear them.
controls_note_before_suspend() {
	local cpu address
	controls_note
	while read -r cpu _ address _; do
		msr -c "${cpu#cpu}" write "$address" 0
	done < <(grep ' select ' <<<"$controls" | grep -v ' 0x0$')
	controls=$(msr controls)
}

# A suspend resets the global control whether or not there is a session.
assert_controls_are_restored_after_suspend() {
	assert_equal "$(msr controls | grep -v global)" "$(grep -v global <<<"$controls")" registers
}

cpu_switch() { file_write "/sys/devices/system/cpu/cpu$1/online" "$2"; }

# cpu_samples CPU: of split, in the last recording.
cpu_samples() {
	report --cpu "$1"
	rows_sum samples 'module == "split"'
}

warning_kinds() { objects kind '{ print f["kind"] }' | xargs; }
