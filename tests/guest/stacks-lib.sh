# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the tests of the driver's stacks share.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

# 100 samples for each case of the workload, of which all but a few are in leaf().
# shellcheck disable=SC2034
BY_WORK=(-e instructions:u -c 200000)

# folded COMMAND...: runs a recording into run.tb, and puts its stacks in run.folded.
folded() {
	"$@"
	sep report run.tb --format folded --no-inline >run.folded
}

# shellcheck disable=SC2034
RECORD=(sep record -q --force -o run.tb)

# stacks_count REGEX: the samples whose stack, outermost frame first, matches.
stacks_count() {
	pattern=$1 awk '{ samples = $NF; sub(/ [0-9]+$/, "") }
		$0 ~ ENVIRON["pattern"] { sum += samples }
		END { print sum + 0 }' run.folded
}

# assert_stacks REGEX LEAST [MOST]
assert_stacks() {
	local found
	found=$(stacks_count "$1")
	((found >= $2 && found <= ${3:-found})) ||
		fail "$found samples have the stack $1: $(cut -c -400 run.folded)"
}
