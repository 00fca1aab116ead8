# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# more-machines: core2 sandybridge unknown
# kernels: 6.1
# Linux's perf gets the known answers, so the model and our driver cannot share a mistake.

# shellcheck source=tests/guest/perf-lib.sh
. "$TREE/tests/guest/perf-lib.sh"

test_perf_counts_a_known_loop() {
	needs_pmu
	[[ $MACHINE != core2 ]] || sysctl_set kernel.nmi_watchdog 0 # or these would have to take turns
	perf stat -x , -o counts -e instructions:u,cycles:u,branches:u,cache-misses:u split 1000
	assert_near "$(count_of instructions:u)" 200020000 0.2 instructions
	assert_near "$(count_of cycles:u)" 400040000 0.2 cycles
	assert_near "$(count_of branches:u)" 25002500 0.2 branches
	assert_near "$(count_of cache-misses:u)" 390664 0.2 "cache misses"
}

test_the_truth_counts_a_known_loop() {
	truth_during instructions:u split 1000
	assert_near "$grown" 200020000 1 instructions
}

test_perf_samples_the_70_30_split() {
	needs_pmu
	profile instructions:u 37003 split 300
	assert_between "$(percent_of seventy)" 68 72 "seventy's share"
	assert_between "$(percent_of thirty)" 28 32 "thirty's share"
	assert_near "$(awk '{ n += $2 } END { print n }' profile)" $((60006000 / 37003)) 2 samples
}

test_perf_finds_the_function_that_misses() {
	needs_pmu
	profile cache-misses:u 773 misses 300
	assert_between "$(percent_of often)" 88 92 "often's share"
	assert_between "$(percent_of seldom)" 8 12 "seldom's share"
}

test_perf_has_only_its_timer_without_a_pmu() {
	only_on nopmu
	perf stat -x , -o counts -e instructions:u true
	assert_equal "$(count_of instructions:u)" "<not supported>"
	assert_status 1 msr read 0x186
	assert_status 1 msr read 0xc0010200
}

test_perf_places_constrained_and_offcore_events() {
	only_on cascadelake
	local register
	for register in 0x1a6 0x1a7 0x3f7; do defer msr write $register 0; done
	perf stat -x , -o counts -e cpu/config=0x1b7,offcore_rsp=0x10001,name=reads/u \
		-e cpu/config=0x1b7,offcore_rsp=0x10002,name=rfos/u \
		-e cpu/config=0x1c6,frontend=0x13,name=frontend/u -e cpu/config=0x1c0,name=precise/u split 1000
	assert_near "$(count_of reads)" $((390664 * 4)) 0.2 "offcore reads"
	assert_near "$(count_of rfos)" $((390664 * 8)) 0.2 "offcore reads for ownership"
	assert_near "$(count_of frontend)" $((390664 * 3)) 0.2 "front-end misses"
	assert_near "$(count_of precise)" 200020000 0.2 INST_RETIRED.PREC_DIST
}

test_cmpxchg16b_sets_only_the_zero_flag() {
	only_on nopmu
	assert_equal "$(flags)" 0x40
}
