# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake
# more-machines: icelake sapphirerapids alderlake zen4
# kernels: 6.12
# Linux's perf gets the known answers from each kind of branch record.

# shellcheck source=tests/guest/lab-precise-lib.sh
. "$TREE/tests/guest/lab-precise-lib.sh"

# entries_sample PMU MODIFIERS: a line in "samples" for each record of the pattern.
entries_sample() {
	samples brstacksym -j any,u -e "$1/config=0xc0/$2" -c 20011 -- branches 400000
	tr -s ' ' '\n' <samples | grep -E '^(often|rare|caller|leaf|again)\+' >entries
	mv entries samples
}

# pattern_find [MODIFIER]
pattern_find() {
	entries_sample "$pmu" "u${1:-}"
	assert_share '^often.0x4/rare.0x0/P/' 18 21
	assert_share '^rare.0x4/caller.0x0/M/' 2.5 4
	assert_share '^caller.0x0/leaf.0x0/P/' 24.5 27
	assert_share '^leaf.0x0/again.0x0/P/' 24.5 27
	assert_share '^again.0x4/often.0x0/P/' 24.5 27
}

test_perf_recovers_the_branch_pattern() {
	[[ $MACHINE/$KERNEL != zen4/5.10 ]] || skip "Linux $KERNEL does not know these records"
	each_core pattern_find
}

test_full_zen_4_can_record_the_wrong_path() {
	only_on zen4
	[[ $KERNEL != 5.10 ]] || skip "Linux $KERNEL does not know these records"
	knob_set lbr-wrong-paths 1
	entries_sample cpu u
	assert_share '/M/' 20 30 '^often.0x4/rare'
}

precise_pattern_find() { pattern_find pp; }

test_full_precise_samples_have_branches_too() {
	[[ $MACHINE != zen4 ]] || skip "not with IBS"
	each_core precise_pattern_find
}

callers_find() {
	samples ip,sym --call-graph lbr -e "$pmu/config=0xc0/u" -c 20011 -- split 50
	awk -v RS= '{ line = ""; for (i = 2; i <= NF; i += 2) line = line " " $i; print line }' samples >stacks
	mv stacks samples
	assert_share '^ seventy( seventy)? descend descend descend descend descend descend descend descend main ' \
		100 100 '^ seventy'
}

test_full_call_stack_mode_has_the_callers() {
	[[ $MACHINE != zen4 ]] || skip "no call-stack mode"
	each_core callers_find
}
