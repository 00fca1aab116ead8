# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# A machine with no known uncore.
# machines: nopmu
# kernels: 6.12

# shellcheck source=tests/guest/uncore-driver-lib.sh
. "$TREE/tests/guest/uncore-driver-lib.sh"

test_it_says_so_and_touches_no_register() {
	local before event
	before=$(truth uncore-reads uncore-writes reads writes)
	assert_status 1 as_member sep bandwidth -- touch ran
	assert_matches "$output" 'no known uncore'
	[[ ! -e ran ]]
	assert_equal "$(as_member count units | grep -vc '^clocks \|^core ')" 0 "units of the uncore"
	for event in imc:0x304 df:0x3807 package:2; do
		assert_status 1 as_member count $event -- true
		assert_equal "$output" "refused ENODEV 12 0 0"
	done
	assert_equal "$(truth uncore-reads uncore-writes reads writes)" "$before" "register accesses"
}
