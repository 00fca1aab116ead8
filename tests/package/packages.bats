# SPDX-License-Identifier: MIT
# The Debian and RPM packages, unpacked. tests/guest/package-dkms.sh installs the first.
# shellcheck disable=SC2154
load ../cli/common
load installed

@test "lintian accepts the Debian packages, and the program in them records and reports" {
	require_perf_events
	BUILD=$PWD "$ROOT/packaging/make-deb"
	run -0 lintian --fail-on error,warning ./*.deb
	[[ $(dpkg-deb -f sep_*.deb Depends Pre-Depends Recommends) != *dkms* ]]
	for package in ./*.deb; do dpkg -x "$package" root; done
	expect_working "$PWD/root/usr"
	[[ ! -e root/usr/bin/emon && -f root/usr/src/sep-$VERSION/dkms.conf ]]
}

@test "rpmbuild builds the spec, and the program in its package records and reports" {
	require_perf_events
	HOME=$PWD
	echo '%optflags -O0' >.rpmmacros
	BUILD=$PWD "$ROOT/packaging/make-rpm"
	for package in ./*.rpm; do rpm2cpio "$package" | cpio -id --quiet; done
	expect_working "$PWD/usr"
}
