# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the tests of sep stat share. They read its CSV, from the file "counts".

# stat_as USER ARGUMENT...: root, member or outsider. Sets $output to the messages.
stat_as() {
	local become=()
	[[ $1 == root ]] || become=("as_$1")
	rm -f counts
	assert_status 0 "${become[@]}" sep stat -f csv -o counts "${@:2}"
	cat counts
}

# total NAME [FIELD [KEY=VALUE]]: prints a field, by default the value, of the totals so named. A
# name that ends in * is a beginning.
total() {
	awk -F , -v name="$1" -v field="${2:-value}" -v filter="${3:-time_s=}" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; split(filter, is, "="); any = sub(/[*]$/, "", name) }
		NR > 1 && $1 == "" && $at[is[1]] == is[2] "" &&
			(any ? index($at["name"], name) == 1 : $at["name"] == name) {
			printf "%s%s", found++ ? " " : "", $at[field]
		}' counts
}

# module_load NAME: until the test ends.
module_load() {
	[[ ! -e /sys/module/$1 ]] || return 0
	modprobe "$1"
	defer rmmod "$1"
}

# stat_burst ARGUMENT...: counts through perf while the traffic flows, and it flows at no other time.
# Sets $flowed_ns.
stat_burst() {
	local before after
	knob_set traffic-paused 1
	read -r before _ < <(msr moved 0 0)
	stat_as root --backend perf "$@" -- \
		sh -c 'msr -c 0 knob traffic-paused 0; sleep 0.2; exec msr -c 0 knob traffic-paused 1'
	read -r after _ < <(msr moved 0 0)
	flowed_ns=$(((after - before) * 64)) # that channel reads a byte a nanosecond
}

# assert_lines NAME SOCKET MB_S: those events together counted the lines of that much traffic.
assert_lines() {
	local values
	values=$(total "$1" value "socket=$2")
	assert_near "$((${values// /+}))" "$(($3 * flowed_ns / 64000))" 0.1 "$1 of socket $2"
}
