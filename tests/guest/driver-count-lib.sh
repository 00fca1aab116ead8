# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the tests of counting share. tests/workloads/count.c tells how events and readings are written.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

INSTRUCTIONS=core:0xc0,u BRANCHES=core:0xc2,u
FIRST_SELECT=0xc0010200 FIRST_COUNTER=0xc0010201
[[ $MACHINE == zen* ]] || BRANCHES=core:0xc4,u FIRST_SELECT=0x186 FIRST_COUNTER=0x4c1

# sums ARGUMENT...: runs count as a member of the group, and sets an array for each column.
sums() {
	as_member count -s "$@" >counted || fail "count failed: $(<counted)"
	sums_read
}

sums_read() {
	local i row
	values=() estimates=() enabled=() running=() disturbances=()
	while read -r i row; do
		echo "$i $row"
		read -r 'values[i]' 'estimates[i]' 'enabled[i]' 'running[i]' 'disturbances[i]' <<<"$row"
	done <counted
}

# assert_rates RATE...: of the events after the first, which is instructions, in 512 of those.
assert_rates() {
	local i
	for ((i = 1; i <= $#; i++)); do
		assert_near "${values[i]}" $((values[0] * ${!i} / 512)) 0.1 "event $i"
	done
	assert_equal "${running[*]}" "${enabled[*]}" "time on a counter"
}

# count_begin ARGUMENT...: a session in the background, once it counts. Sets $counter.
# Its command ends when the pipe "ended" is opened.
count_begin() {
	mkfifo -m 666 began ended
	"${AS_MEMBER[@]}" count "$@" -- sh -c ': >began; : <ended' >counted &
	counter=$!
	: <began
}

# repeated COUNT WORD
repeated() {
	local i
	for ((i = 0; i < $1; i++)); do echo "$2"; done
}
