# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: nopmu
# kernels: 6.12
# boot: --append module.sig_enforce=1
# A kernel that loads only signed modules, as under Secure Boot.

test_full_unsigned_modules_are_refused_with_a_remedy() {
	assert_status 239 insmod-sep
	assert_contains "$output" "Sign both"
	assert_matches "$output" "mokutil --import.*build-driver -ni --sign-key"
	assert_status 212 insmod-sep -q
}
