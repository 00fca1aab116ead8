# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2154
# machines: zen4 alderlake
# more-machines: cascadelake skylake icelake sapphirerapids zen2
# kernels: 6.12
# every-machine: yes
# Precise samples, branch records, metrics and mappings of data, checked without the collector.

# shellcheck source=tests/guest/driver-precise-lib.sh
. "$TREE/tests/guest/driver-precise-lib.sh"

test_precise_samples_have_their_instruction_and_their_data() {
	needs_precise
	controls_note
	knob_set skid 5000
	abi precise fields instruction accesses
	controls_check
}

test_branch_records_have_the_pattern_and_nothing_of_the_kernel() {
	abi branch fields
	[[ $MACHINE == zen2 ]] || abi branch pattern
}

test_the_metrics_share_out_the_slots() {
	only_on icelake sapphirerapids alderlake
	local pair name
	for pair in retiring=30 bad-speculation=10 frontend-bound=20 heavy-operations=5 \
		branch-mispredicts=8 fetch-latency=12 memory-bound=25; do
		knob_set "${pair%=*}" "${pair#*=}"
	done
	controls_note
	for name in fields shares turns; do as_member taskset -c 0 metrics-abi $name; done
	controls_check
}

test_data_is_mapped_only_for_those_who_ask() {
	only_on zen4 cascadelake
	abi mapping data only-code
}

test_full_an_interrupt_after_the_switch_leaves_a_sample_its_thread() {
	needs_precise
	knob_set late-every 1
	knob_set late-skid 15000
	abi precise threads
}

test_full_batches_keep_threads_times_and_the_watermark() {
	only_on cascadelake skylake icelake sapphirerapids alderlake
	needs_precise
	sysctl_set kernel.nmi_watchdog 0
	truth_during interrupts abi precise batches
	assert_between "$grown" 0 30 "interrupts for some 1,600 samples"
	abi precise flush
}

test_full_instructions_are_precise_on_their_fixed_counter() {
	only_on icelake sapphirerapids alderlake
	abi precise fixed
}

test_full_a_frequency_keeps_the_weights_true() {
	needs_precise
	abi precise frequency
}

test_full_a_stack_says_whose_callers_it_has() {
	needs_precise
	abi precise stacks
}

test_full_precise_and_ordinary_events_take_turns() {
	needs_precise
	controls_note
	abi precise turns
	controls_check
}

test_full_a_flood_is_throttled_and_accounted_for() {
	needs_precise
	local rate=/sys/module/sep/parameters/max_rate_hz
	defer file_write $rate "$(<$rate)"
	file_write $rate 1000
	knob_set late-every 3
	controls_note
	abi precise flood
	controls_check
}

test_full_branches_are_the_threads_own_and_of_the_modes_asked_for() {
	only_on cascadelake skylake icelake sapphirerapids alderlake zen4
	controls_note
	abi branch threads kernel
	[[ $MACHINE == zen4 ]] || is_isolated || abi branch precise
	controls_check
}

test_full_branches_of_a_wrong_path_are_left_out() {
	only_on zen4
	knob_set lbr-wrong-paths 1
	abi branch pattern
}

test_full_call_stacks_outlast_switches_but_not_an_exec() {
	only_on cascadelake skylake icelake sapphirerapids alderlake
	abi branch call-stack exec
	is_isolated || abi branch precise-call-stack
}

test_full_a_cpu_that_goes_and_comes_back_is_precise_again() {
	needs_precise
	local online=/sys/devices/system/cpu/cpu1/online
	defer file_write $online 1
	# Linux itself changes some registers of a CPU that comes back.
	sysctl_set kernel.nmi_watchdog 0
	file_write $online 0
	file_write $online 1
	controls_note
	around "echo 0 >$online && echo 1 >$online"
	assert_equal "$output" "$UNHARMED"
	controls_check
}

test_full_kill_9_leaves_no_buffer_in_use() {
	needs_precise
	controls_note
	run env DURING='kill -9 $PPID' precise-abi around
	assert_equal "$status" 137 status
	controls_check
	truth_during stepped split 10
	assert_equal "$grown" 0 "instructions with PEBS, IBS or branch records on"
}

test_full_per_user_mode_has_its_own_branches_and_data() {
	needs_precise
	defer sep_reload
	sep_reload per_user=1
	abi precise accesses threads
	abi branch fields
	[[ $MACHINE == zen2 ]] || abi branch pattern
}

test_full_ibs_is_left_to_perf_and_taken_back() {
	only_on zen2 zen4
	sysctl_set kernel.kptr_restrict 2
	local perf=(perf record -B -N --no-bpf-event --synth no -a -e ibs_op// -c 1000000 -o perf.data --)
	export PERF_CPUID=AuthenticAMD-1-1-0 # spares perf its lists of events
	around "${perf[*]} split 100 2>errors"
	assert_equal "$output" "${UNHARMED/steady/stalled}"
	perf script -i perf.data -F comm >comms
	assert_between "$(grep -c split comms)" 35 100 "perf's samples of split"
	"${perf[@]}" precise-abi in-use
}
