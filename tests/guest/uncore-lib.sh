# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What tests of Intel's uncore devices share. A unit is three words: memory or link, socket, number.

# traffic_total memory|link [SOCKET]: prints the live units' set MB/s, as READ WRITE.
traffic_total() {
	uncore rates | awk -v path="$1" -v socket="${2:-}" '
		$1 == path && (socket == "" || $2 == socket) { read += $4; written += $5 }
		END { printf "%.0f %.0f\n", read, written }'
}

# traffic_pause: stops all traffic until the test ends, but for what "${BURST[@]}" lets through.
# That is a command; it lets the traffic run for half a second, and writes the file "moved".
traffic_pause() { knob_set traffic-paused 1; }

# shellcheck disable=SC2016,SC2034
BURST=(sh -ec 'cd "$SCRATCH"; uncore moved >before
	msr -c 0 knob traffic-paused 0; sleep 0.5; msr -c 0 knob traffic-paused 1
	uncore moved | paste before - | awk "$0" >moved'
	'{ printf "%s %d %d %.0f %.0f\n", $1, $2, $3, $9 - $4, $10 - $5 }')

# unit_set UNIT REGISTER VALUE: until the test ends.
unit_set() {
	local before
	before=$(uncore "${@:1:4}")
	defer uncore "${@:1:4}" "$before"
	uncore "$@"
}

# unit_kill UNIT all-ones|all-zeros|stuck: until the test ends.
unit_kill() { unit_set "${@:1:3}" health "$4"; }

# unit_disturb UNIT: does what another tool would, which clears the first two counters and sets them
# to count the unit's clock. All controls are cleared when the test ends.
unit_disturb() {
	local control=0x420001
	[[ $1 != memory || $MACHINE == *rapids ]] || control=0x420000
	defer uncore reset
	uncore "$@" control0 $control
	uncore "$@" control1 $control
}

# unit_reset UNIT: clears its controls and its counters, as Linux's driver does when it is loaded.
unit_reset() {
	local control=0x3
	[[ $MACHINE != *rapids ]] || control=0x300
	uncore "$@" unit-control $control
}
