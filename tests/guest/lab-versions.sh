# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: core2 sandybridge unknown lunarlake
# Each version of Intel's PMU has its own registers, and no others.

test_full_a_version_has_only_its_own_registers() {
	local -A present=([core2]="0x187 0x30b 0x390" [sandybridge]="0x189 0x4c1 0x1a6"
		[unknown]="0x189 0x391 0x392" [lunarlake]="0x1900 0x191d 0x1988")
	local -A absent=([core2]="0x188 0x4c1 0x1a6 0x391" [sandybridge]="0x18a 0x3f7 0x391 0x392"
		[unknown]="0x1a6 0x3f7 0x1900" [lunarlake]="0x1929 0x1981")
	local register
	for register in ${present[$MACHINE]}; do assert_status 0 msr read "$register"; done
	for register in ${absent[$MACHINE]}; do assert_status 1 msr read "$register"; done
}

test_full_version_2_has_40_bits_and_no_any_thread() {
	only_on core2
	defer msr write 0xc2 0
	msr write 0xc2 0x80000000
	assert_equal "$(msr -c 0 read 0xc2)" 0xff80000000
	assert_status 1 msr write 0x187 0x200000
}

test_full_version_6_has_two_addresses_for_a_counter() {
	only_on lunarlake
	defer msr write 0x191c 0
	msr write 0x191c 0x123456789a
	assert_equal "$(msr -c 1 read 0xc8)" 0x123456789a
	assert_status 0 msr -c 0 read 0x198c
	assert_status 1 msr -c 1 read 0x198c
	assert_status 0 msr -c 1 read 0x1998
}
