# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Package lists of the lab's own, in ./apt: the machine's may be stale, and have no sources and no
# other release of Debian. Each function sets $apt to the options that apt-get and apt-cache need.

# The lists of the machine's own sources.
apt_prepare() {
	mkdir -p apt/partial
	apt=(-q -o "Dir::State::Lists=$PWD/apt" -o "Dir::Cache::pkgcache=$PWD/apt.bin"
		-o Dir::Cache::srcpkgcache= -o APT::Sandbox::User=root -o Acquire::Languages=none
		-o Acquire::Retries=3)
	apt-get "${apt[@]}" update
}

# apt_prepare_suites deb|deb-src SUITE...: those alone, from the mirror that the machine uses.
apt_prepare_suites() {
	local mirror suite
	apt_prepare
	# shellcheck disable=SC2016
	mirror=$(apt-get "${apt[@]}" indextargets --format '$(REPO_URI)' 'Origin: Debian' \
		'Codename: bookworm' | sed -n 1p)
	[[ $mirror ]] || die "apt has no source for Debian 12 (bookworm), which the lab is built from"
	for suite in "${@:2}"; do
		echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
	done >sources.list
	apt+=(-o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null
		-o Dir::State::status=/dev/null -o "APT::Default-Release=${*: -1}")
	apt-get "${apt[@]}" update
}
