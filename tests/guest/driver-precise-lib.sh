# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# What the tests of driver/uapi/precise.h share.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() { driver_load; }

is_isolated() { grep -qw pti /proc/cpuinfo; }
needs_precise() { ! is_isolated || skip "page-table isolation is on"; }

# abi PROGRAM CASE...: as a member, on each type of core.
abi() {
	local cpu name cpus=(0)
	[[ $MACHINE != alderlake ]] || cpus=(0 1)
	for cpu in "${cpus[@]}"; do
		for name in "${@:2}"; do
			as_member taskset -c "$cpu" "$1-abi" "$name" || fail "$1-abi $name, on CPU $cpu"
		done
	done
}

# around COMMAND: sets $output to what two CPUs sample before and after it. See precise-abi.c.
around() { assert_status 0 env DURING="$1" precise-abi around; }

# shellcheck disable=SC2034
UNHARMED='Po Po Po Po ends 0 reason 0 steady'

# Until controls_check. The watchdog has a debug store too, and may come back on another counter.
controls_note() {
	sysctl_set kernel.nmi_watchdog 0
	controls=$(msr controls)
}

controls_check() { assert_equal "$(msr controls)" "$controls" registers; }
