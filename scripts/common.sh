# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# What the scripts share. It needs no more than BusyBox. The caller sets $scripts to this folder.
# shellcheck disable=SC2154

checkout=${scripts%/*}

# A relative $BUILD counts from the checkout, as it does for make.
build=${BUILD:-build}
[ -z "${build##/*}" ] || build=$checkout/$build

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
