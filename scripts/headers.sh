# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154
# For build-driver: finds and checks $headers, the build folder of the kernel $release.

# The kernel's Makefiles break on any other character in a path.
is_plain() {
	case $1 in *[!A-Za-z0-9_./+@~-]*) return 1 ;; esac
}

# config_get OPTION: its value in the kernel's configuration, or nothing.
config_get() {
	sed -n "s/^#define CONFIG_$1 \"\{0,1\}\([^\"]*\).*/\1/p" "$headers/include/generated/autoconf.h"
}

# The command that installs a kernel's headers on a family of distributions.
headers_command() {
	case $1 in
	debian | ubuntu) echo "sudo apt-get install linux-headers-$release" ;;
	rhel | fedora | centos) echo "sudo dnf install kernel-devel-$release" ;;
	suse | opensuse | sles) echo "sudo zypper install kernel-${release##*-}-devel" ;;
	*) return 1 ;;
	esac
}

headers_explain() {
	if [ "$release" = "$(uname -r)" ] && kernel_lacks_modules; then
		die 125 "this kernel, Linux $release, was built without support for modules." "$PERF_REMEDY"
	fi
	cause="no headers were found for Linux $release."
	if [ "$release" = "$(uname -r)" ] && [ ! -d "/lib/modules/$release" ] &&
		{ [ -e /.dockerenv ] || [ -e /run/.containerenv ] || [ -e /run/systemd/container ]; }; then
		die 125 "$cause This is a container, and that is its host's kernel." \
			"Build and load the modules on the host."
	fi
	for family in $(sed -n 's/^ID\(_LIKE\)\{0,1\}=//p' /etc/os-release 2>/dev/null |
		tr -d "\"'\r"); do
		! command=$(headers_command "$family") ||
			die 125 "$cause" "Install them with: $command" "Or name their folder with --kernel-src-dir=DIR."
	done
	die 125 "$cause" "On Debian and Ubuntu: $(headers_command debian)" \
		"On RHEL and Fedora: $(headers_command rhel)" "On SUSE: $(headers_command suse)" \
		"Or name their folder with --kernel-src-dir=DIR."
}

# Sets $release to the one that the modules will be stamped with.
headers_check() {
	if [ ! -f "$headers/Makefile" ] || [ ! -d "$headers/include" ] || [ ! -d "$headers/scripts" ]; then
		die 110 "'$headers' is not a kernel's build folder." \
			"Name one like /lib/modules/$(uname -r)/build."
	fi
	headers=$(readlink -f -- "$headers")
	is_plain "$headers" || die 110 "the kernel's Makefiles cannot work in '$headers'." \
		"Move the headers to a path without spaces or punctuation."
	for file in include/generated/autoconf.h include/generated/utsrelease.h; do
		[ -f "$headers/$file" ] || die 126 "$headers is not configured: it has no $file." \
			"Use your distribution's headers, or run 'make modules_prepare' there."
	done
	found=$(sed -n 's/^#define UTS_RELEASE "\(.*\)"/\1/p' "$headers/include/generated/utsrelease.h")
	[ -n "$found" ] || die 126 "$headers is not configured: its utsrelease.h names no release." \
		"Run 'make modules_prepare' there."
	[ -n "$(config_get MODULES)" ] || die 126 "Linux $found was built without support for modules." \
		"$PERF_REMEDY"
	[ "${release:-$found}" = "$found" ] ||
		die 110 "$headers is for Linux $found, not $release." "Leave out one of the two options."
	release=$found
}

headers_require() {
	[ -z "$headers" ] || return 0
	for headers in "/lib/modules/$release/build" "/usr/src/linux-headers-$release" \
		"/usr/src/kernels/$release"; do
		[ ! -f "$headers/Makefile" ] || { headers_check && return; }
	done
	headers_explain
}
