# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake nopmu
# more-machines: zen2 zen4
# Known call chains, from each source of samples.

# shellcheck source=tests/guest/stacks-lib.sh
. "$TREE/tests/guest/stacks-lib.sh"

setup() { driver_load; }

# A timer's samples go by the clock, so the work is repeated until there are enough of each kind.
enough_stacks() {
	folded as_member "${RECORD[@]}" -F 1000 -g -- frames chain calls chain calls
	cat run.folded >>all.folded
	cp all.folded run.folded
	(($(stacks_count 'leaf$') >= 20 && $(stacks_count read_zero) >= 20))
}

test_callers_are_found_in_user_mode_and_through_a_system_call() {
	if has_pmu; then
		folded as_member "${RECORD[@]}" -e instructions -c 200000 -g -- frames chain calls
	else
		wait_until 120 enough_stacks
	fi
	assert_stacks ';main;outer;inner;leaf$' 15
	assert_stacks ';main;reader;entry_SYSCALL_64[^;]*;do_syscall_64;(.*;)?vfs_read;read_zero' 15
}
