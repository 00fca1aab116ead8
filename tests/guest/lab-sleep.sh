# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake zen4
# Suspend to RAM, and what the PMU keeps.

test_full_each_suspend_loses_the_registers_and_keeps_the_files() {
	local select=0x189 round
	[[ $MACHINE != zen4 ]] || select=0xc001020a
	defer msr write $select 0
	for round in 1 2 3; do
		msr write $select 0xc0
		machine_suspend 2
		assert_equal "$(msr read $select | xargs)" "0x0 0x0" "selectors after sleep $round"
	done
	echo 3 >/proc/sys/vm/drop_caches
	assert_contains "$(<"$CHECKOUT/docs/lab.md")" "# The lab" "a file of the host's"
}
