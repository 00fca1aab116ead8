# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2119
# machines: cascadelake
# more-machines: icelake sapphirerapids alderlake zen2 zen4
# kernels: 6.1
# Precise samples, from the command line to the report.

# shellcheck source=tests/guest/precise-lib.sh
. "$TREE/tests/guest/precise-lib.sh"

IN_NEEDLE='f["module"] == "needle"'
AT_NEEDLE='f["function"] == "needle_slow"'

# 90% of the cycles are one instruction's. With 600 samples that has a deviation of 1.2 points.
needle_check() {
	knob_set skid 2048
	take -e cycles:up -c 100003 needle 30000
	report -n all
	assert_equal "$(field backend lost)" "$backend 0"
	assert_between "$(total rows "$IN_NEEDLE" samples)" 300 660 samples
	assert_between "$(percent_in rows "$AT_NEEDLE" "$IN_NEEDLE" samples)" 81 99 "precise at the needle"
	take -e cycles:u -c 400009 needle 100000
	report -n all
	assert_between "$(total rows "$IN_NEEDLE" samples)" 100 550 samples
	assert_equal "$(total rows "$AT_NEEDLE" samples)" 0 "ordinary samples at the needle"
}

test_precise_samples_land_on_the_needle_and_ordinary_ones_do_not() {
	with_precise_driver
	needle_check
}

test_full_so_it_is_through_perf() {
	with_precise_perf
	needle_check
}

# The interrupt of a sample in split is nearly always in the same function, and in needle hardly ever.
callers_check() {
	local kind
	for kind in fp dwarf; do
		take --stacks $kind -e cycles:up -c 100003 split 60
		sep report run.tb -f folded >stacks 2>/dev/null
		grep -E '(^|;)(seventy|thirty)[; ]' stacks | tee found
		assert_between "$(awk '/;main;descend;descend;descend;descend;descend;descend;descend;descend;[st]/ { sum += $NF }
			END { print sum + 0 }' found)" 100 260 "whole stacks by $kind"
	done
	take -g -e cycles:up -c 100003 needle 10000
	report -n all
	assert_between "$(cells cut_stacks 'f["reason"] == "skid"' percent)" 75 100 "stacks cut for their skid"
	assert_lacks "$(sep report run.tb -f folded 2>/dev/null)" "main;needle_slow"
}

test_full_a_precise_sample_has_its_own_callers_or_none() {
	with_precise_driver
	callers_check
}

test_full_a_precise_sample_has_its_own_callers_or_none_through_perf() {
	with_precise_perf
	callers_check
}

# Each process runs only its own program, so a sample that is given to the wrong one has no name.
test_full_batched_samples_keep_their_threads() {
	with_precise_driver
	take -e cycles:up -c 20011 -- taskset -c 0 sh -c 'needle 30000 & split 60; wait'
	report -n all --by process
	assert_near "$(total rows 'f["process"] == "needle"' weight)" 60000000 15 "cycles of needle"
	assert_near "$(total rows 'f["process"] == "split"' weight)" 24000000 15 "cycles of split"
	report -n all --process split
	assert_equal "$(total rows 'f["module"] == "needle" || f["module"] == "[unknown]"' samples)" 0 strays
}

kvm_load() { insmod "$BUILD/probe/$KERNEL/kvm_intel.ko" && defer rmmod kvm_intel; }

test_with_kvm_loaded_the_driver_refuses_and_auto_turns_to_perf() {
	only_on cascadelake icelake
	with_precise_driver
	kvm_load
	truth_during pebs-records assert_status 1 sep record --backend driver -e cycles:p needle 1000
	assert_contains "$output" "guest's memory while kvm_intel"
	assert_equal "$grown $(ls)" "0 " "records and files"
	assert_status 0 sep record -q -o run.tb -e cycles:up -c 100003 needle 5000
	assert_matches "$output" "through perf, since .*kvm_intel"
	report
	assert_equal "$(field backend) $(cells rows 1 function)" "perf needle_slow"
}

test_full_pebs_stops_before_kvm_starts_and_the_trace_says_so() {
	only_on cascadelake icelake
	with_precise_driver
	session_begin -a --backend driver -e cycles:up,instructions:u -c 400009
	needle 20000
	kvm_load
	assert_equal "$(</sys/module/kvm_intel/parameters/pebs_cpus)" 0 "CPUs with PEBS on"
	truth_during pebs-records split 300
	assert_equal "$grown" 0 "records after KVM came"
	session_end
	assert_contains "$(<session.errors)" "precise sampling stopped, since kvm_intel"
	assert_contains "$(<run.json)" "precise sampling stopped after"
	report -n all
	assert_between "$(total rows "$AT_NEEDLE" samples)" 60 120 "precise samples from before"
	assert_between "$(total rows 'f["module"] == "split" && f["event"] == "instructions:u"' samples)" \
		130 170 "ordinary samples from after"
	assert_equal "$(total rows 'f["module"] == "split" && f["event"] != "instructions:u"' samples)" 0
}

test_full_perf_says_what_its_ibs_cannot_do() {
	only_on zen2 zen4
	sysctl_set kernel.perf_event_paranoid 2
	assert_status 1 as_outsider sep record --backend perf -e cycles:p true
	assert_contains "$output" "IBS cannot leave the kernel out"
	assert_status 2 sep record -b -e cycles:p true
	assert_contains "$output" "IBS, whose samples have no branch records"
	[[ $KERNEL == 5.10 || $KERNEL == 6.1 ]] || return 0
	assert_status 1 sep record --backend perf -e cycles:p true
	assert_contains "$output" "only whole CPUs"
	backend=perf
	take -a -e cycles:up -c 100003 needle 10000
	report
	assert_equal "$(cells rows 1 function)" needle_slow
}
