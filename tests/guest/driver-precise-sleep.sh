# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: skylake zen4
# kernels: 6.12
# A suspend takes the registers of PEBS, IBS and the branch records.

# shellcheck source=tests/guest/driver-precise-lib.sh
. "$TREE/tests/guest/driver-precise-lib.sh"

test_full_precise_samples_go_on_after_a_suspend() {
	needs_precise
	{ declare -f machine_suspend file_write && echo machine_suspend 2; } >suspend
	around 'bash suspend'
	assert_equal "$output" "$UNHARMED"
}
