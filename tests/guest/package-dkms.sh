# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2119
# machines: cascadelake
# kernels: 6.1
# more-kernels: none
# boot: --cpus 1
# timeout: 5400
# The Debian packages, installed in a guest that compiles the modules for itself.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

# The packages' own programs, and no others.
setup() {
	PATH=$BUILD/workloads:/usr/sbin:/usr/bin
	packages=("$BUILD"/sep_*.deb "$BUILD"/sep-dkms_*.deb)
	unset BUILD
}

test_full_a_build_that_fails_leaves_the_program_and_one_that_works_samples() {
	mkdir broken
	ln -s /bin/false broken/make
	assert_status 0 env PATH="$PWD/broken:$PATH" dpkg --no-triggers -i "${packages[@]}"
	assert_contains "$output" "The modules could not be built"
	assert_equal "$(dpkg-query -Wf '${db:Status-Status} ' sep-dkms)" "installed "
	assert_status 235 insmod-sep
	assert_status 0 sep check sampling
	assert_equal "$(readlink -f "$(command -v emon)")" /usr/bin/sep emon

	assert_status 0 dpkg --no-triggers -i "${packages[1]}"
	assert_matches "$(dkms status)" "sep/.*$(uname -r).*installed"
	assert_status 0 insmod-sep -g vtune
	record -a "${STEADILY[@]}" -- split 3000
	assert_equal "$(field backend source complete)" "driver pmu true"
	assert_between "$(share seventy thirty)" 65.5 74.5
	rmmod-sep

	dpkg --no-triggers --purge sep-dkms sep
	assert_equal "$(find /usr/lib/sep /usr/bin/emon "/lib/modules/$(uname -r)/updates" ! -type d 2>/dev/null)" "" "what is left"
}
