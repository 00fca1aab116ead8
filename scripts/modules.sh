# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# What insmod-sep, rmmod-sep and boot-script share. It needs no more than BusyBox.
# shellcheck source=scripts/common.sh disable=SC2154
. "$scripts/common.sh"

PATH=$PATH:/usr/sbin:/sbin
export LC_ALL=C
UDEV_RULE=/run/udev/rules.d/99-sep-pax.rules

tools_require() {
	for tool; do
		have "$tool" || die 255 "there is no '$tool' command." \
			"Install kmod and coreutils, or BusyBox with its links."
	done
}

# root_require STATUS
root_require() {
	[ "$(id -u)" = 0 ] || die "$1" "only root may load and unload modules." "Run it with sudo."
}

# shellcheck disable=SC2034 # the callers read it
mode_parse() {
	case $1 in
	[0-7][0-7][0-7] | 0[0-7][0-7][0-7]) mode=$(printf %o "0$1") ;;
	*) bad_usage "'$1' is not a mode: give three octal digits, like 660" ;;
	esac
}

# Sets $gid to the number of $group, or to nothing if there is no such group.
group_find() {
	gid=$group
	case $group in *[!0-9]*) ;; *) return 0 ;; esac
	if have getent; then
		gid=$(getent group -- "$group")
	else
		gid=$(name=$group awk -F: '$1 == ENVIRON["name"] { print; exit }' /etc/group 2>/dev/null)
	fi || true
	gid=${gid#*:*:}
	gid=${gid%%:*}
}

group_check() {
	group_find
	case $group in
	*[!0-9]*) [ -z "$gid" ] || return 0 ;;
	*) [ ${#group} -gt 10 ] || [ "$group" -ge 4294967295 ] || return 0 ;;
	esac
	case $group in
	[!A-Za-z_]* | *[!A-Za-z0-9_.-]*) ;;
	*) [ ${#group} -gt 32 ] || return 0 ;;
	esac
	bad_usage "there is no group '$group', and that is not a name for a new one"
}

# Root in a container may be root of only a user namespace, or may have lost CAP_SYS_MODULE.
is_confined() {
	[ -r /proc/self/status ] || return
	rights=$(awk '$1 == "CapBnd:" { print $2 }' /proc/self/status)
	[ $((0x${rights:-10000} & 0x10000)) = 0 ] ||
		{ [ -e /proc/self/uid_map ] && ! grep -q ' 4294967295$' /proc/self/uid_map; }
}

# Sets $line to the file's first line, or to nothing.
line_read() {
	{ read -r line <"$1"; } 2>/dev/null || line=''
}

# Intel's kit has a pax too. Our sep cannot be loaded without our pax.
is_loaded() {
	[ -d "/sys/module/$1" ] && line_read /sys/module/pax/parameters/project && [ "$line" = sep ]
}

# Succeeds, and says so, if a module of Intel's kit is loaded.
intel_kit_report() {
	kit=''
	for module in /sys/module/sep[0-9]* /sys/module/socperf* /sys/module/pax; do
		[ ! -d "$module" ] || kit="$kit ${module##*/}"
	done
	! is_loaded pax || kit=${kit% pax}
	[ -n "$kit" ] && say "Intel's sampling driver kit is loaded, and is left alone:$kit." \
		"The two cannot share the PMU. The kit's own rmmod-sep unloads it."
}

# Describes the processes that have /dev/NAME open.
holders_list() {
	for process in /proc/[0-9]*; do printf '%s/fd\n' "$process"; done |
		xargs ls -l 2>/dev/null |
		awk -v node="/dev/$1" '
			/^\/proc\// { split($0, part, "/") }
			$10 == "->" && $11 == node && !seen[part[3]]++ { print part[3], $3 }' |
		while read -r pid user; do
			line_read "/proc/$pid/comm"
			printf '%spid %s (%s) of user %s' "${comma-}" "$pid" "$line" "$user"
			comma=', '
		done | tr -c ' -~' '?'
}

is_in_use() {
	is_loaded "$1" || return
	allowed=0
	if [ "$1" = pax ] && is_loaded sep; then allowed=1; fi
	line_read "/sys/module/$1/refcnt"
	[ "${line:-0}" -gt $allowed ]
}

# Succeeds, and names the holders, if the module is in use. A holder that was just killed may still
# be giving the hardware back.
holders_report() {
	for _ in 1 2 3 4 5; do
		is_in_use "$1" || return
		holders=$(holders_list "$1")
		[ -z "$holders" ] || break
		sleep 1
	done
	say "the $1 driver is in use by ${holders:-a process that cannot be seen from here}." \
		"Let it finish, or end it, and try again."
}

udev_reload() {
	if [ -S /run/udev/control ] && have udevadm; then
		udevadm control --reload || true
		udevadm settle --timeout=10 || true
	fi
}

udev_rule_remove() {
	[ -e "$UDEV_RULE" ] || return 0
	rm -f "$UDEV_RULE"
	udev_reload
}

# A node that mknod made would outlive the module, and its number may go to another device.
module_unload() {
	is_loaded "$1" || return 0
	rmmod "$1" || return
	[ ! -c "/dev/$1" ] || rm -f "/dev/$1"
	[ "$1" != pax ] || udev_rule_remove
}
