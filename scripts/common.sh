# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# What the scripts share. It needs no more than BusyBox. The caller sets $scripts to this folder.
# shellcheck disable=SC2034,SC2154

checkout=${scripts%/*}

# A relative $BUILD counts from the checkout, as it does for make.
build=${BUILD:-build}
[ -z "${build##/*}" ] || build=$checkout/$build

# A kit is a folder of these scripts with the modules and their sources below it, as 'make install'
# and 'build-driver --install-dir' leave it.
is_kit() {
	[ -d "$scripts/modules" ]
}

# Sets $folder to where that kernel's modules are, and $suffix to ".ko" or what DKMS made of that.
modules_find() {
	for folder in ${BUILD:+"$build/modules/$1"} "$scripts/modules/$1" "$build/modules/$1" \
		"/lib/modules/$1/updates/dkms" "/lib/modules/$1/updates" "/lib/modules/$1/extra"; do
		for suffix in .ko .ko.xz .ko.zst .ko.gz; do
			[ ! -f "$folder/pax$suffix" ] || [ ! -f "$folder/sep$suffix" ] || return 0
		done
	done
	return 1
}

PERF_REMEDY="Without the modules, sep collects through the kernel's perf."

# Succeeds if the running kernel was built without CONFIG_MODULES.
kernel_lacks_modules() {
	[ -d /proc/self ] && [ ! -e /proc/modules ]
}

# Succeeds if the running kernel loads only signed modules.
signatures_are_enforced() {
	grep -qsx Y /sys/module/module/parameters/sig_enforce ||
		grep -qsE '\[(integrity|confidentiality)]' /sys/kernel/security/lockdown
}

# signing_explain STATUS CAUSE
signing_explain() {
	die "$1" "$2" "Sign both modules with a key that this machine trusts. If it has none:" \
		"  openssl req -x509 -newkey rsa:2048 -nodes -days 36500 -subj /CN=sep -outform DER -keyout sep.key -out sep.der" \
		"  sudo mokutil --import sep.der    # then reboot, and choose Enroll MOK" \
		"  $scripts/build-driver -ni --sign-key=sep.key --sign-cert=sep.der"
}

say() {
	printf '%s: %s\n' "${0##*/}" "$1" >&2
	shift
	[ $# = 0 ] || printf '    %s\n' "$@" >&2
}

# die STATUS CAUSE [REMEDY...]
die() {
	die_status=$1
	shift
	say "$@"
	exit "$die_status"
}

bad_usage() {
	die 254 "$1." "See '${0##*/} --help'."
}

# Prints the comment at the top of the script.
help_print() {
	sed -n '3,/^[^#]/s/^# \{0,1\}//p' "$0"
	exit 0
}

have() {
	command -v "$1" >/dev/null 2>&1
}
