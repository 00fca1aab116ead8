# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2119
# machines: cascadelake
# kernels: bare
# A kernel without kprobes, tracepoints, CPU hotplug and the lockup detector, which trusts a key of ours.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"
# shellcheck source=tests/guest/stat-lib.sh
. "$TREE/tests/guest/stat-lib.sh"

test_full_what_the_kernel_lacks_is_said_and_the_rest_works() {
	local option
	assert_status 0 insmod-sep -g vtune
	for option in KPROBES TRACEPOINTS HOTPLUG_CPU HARDLOCKUP_DETECTOR; do
		assert_contains "$output" "this kernel lacks CONFIG_$option"
		assert_contains "$(dmesg)" "sep: this kernel lacks CONFIG_$option"
	done
	stat_as member -a --backend driver -e instructions:u split 1000
	assert_near "$(total instructions:u)" 200500000 1 instructions
	assert_status 1 sep record --backend driver -o run.tb -- touch ran
	assert_contains "$output" CONFIG_KPROBES
	[[ ! -e ran ]]
	assert_status 0 sep record -o run.tb -e instructions:u -c "$OFF_BEAT" -- split 2000
	assert_contains "$output" "through perf, since this kernel lacks"
	report
	assert_between "$(share seventy thirty)" 67 73
	sep check -f json counting sampling >check.json
	assert_equal "$(jq -r '[.kernel.lacks[0], .watchdog, .steps[].backend] | join(" ")' check.json)" \
		"CONFIG_KPROBES  perf perf"
	assert_status 0 rmmod-sep
}

# Enforcement cannot be undone, so this comes last.
test_full_signed_modules_load_where_signatures_are_enforced() {
	local keys
	keys=/lib/modules/$(uname -r)/build/signing_key
	cp -r "$BUILD/modules" .
	export BUILD=$PWD
	file_write /sys/module/module/parameters/sig_enforce 1
	assert_status 239 insmod-sep
	assert_contains "$output" "pax is not signed"

	openssl req -x509 -newkey rsa:1024 -nodes -subj /CN=stranger -outform DER -keyout other.key -out other.der
	build-driver -ni --exit-if-driver-exists --sign-key=other.key --sign-cert=other.der
	assert_status 239 insmod-sep
	assert_matches "$output" "does not trust 'stranger'.*mokutil --import"

	build-driver -ni --exit-if-driver-exists --sign-key="$keys.pem" --sign-cert="$keys.x509"
	assert_status 0 insmod-sep
	assert_equal "$(</sys/module/module/parameters/sig_enforce)" Y enforcement
	rmmod-sep
}
