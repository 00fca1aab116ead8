# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake zen4 nopmu
# more-machines: zen2
# Known call chains, from each source of samples.

# shellcheck source=tests/guest/stacks-lib.sh
. "$TREE/tests/guest/stacks-lib.sh"

setup() { driver_load; }

# The timer and the throttle go by the clock, so the work goes on until each kind has its samples.
enough_stacks() {
	folded as_member "${RECORD[@]}" "$@" -g -- frames chain calls chain calls
	cat run.folded >>all.folded
	cp all.folded run.folded
	(($(stacks_count 'leaf$') >= 20 && $(stacks_count read_zero) >= 20))
}

test_callers_are_found_in_user_mode_and_through_a_system_call() {
	if has_pmu; then
		wait_until 120 enough_stacks -e instructions -c 400000
	else
		wait_until 120 enough_stacks -F 1000
	fi
	assert_stacks ';main;outer;inner;leaf$' 15
	assert_stacks ';main;reader;entry_SYSCALL_64[^;]*;do_syscall_64;(.*;)?vfs_read;read_zero' 15
}

# For a while after SYSENTER the saved registers are zero, as a kernel worker's always are.
test_full_a_32_bit_system_call_is_not_taken_for_a_kernel_thread() {
	only_on cascadelake
	folded "${RECORD[@]}" -e instructions:k -c 10000 -g -- vdso-32
	assert_stacks '^\[cut: broken\];entry_SYSENTER' 50
	assert_stacks ';__kernel_vsyscall;entry_SYSENTER.*getpid' 50
	assert_stacks '^entry_SYSENTER[^;]*(;do_SYSENTER_32|;do_fast_syscall_32)?$' 0 0
}
