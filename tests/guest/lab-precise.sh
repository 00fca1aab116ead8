# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake zen4
# more-machines: skylake icelake sapphirerapids alderlake zen2
# kernels: 6.12
# Linux's perf gets the known answers from PEBS and IBS.

# shellcheck source=tests/guest/lab-precise-lib.sh
. "$TREE/tests/guest/lab-precise-lib.sh"

slow_instruction_find() {
	local event=$pmu/config=0x3c/upp
	[[ $MACHINE != zen* ]] || event=ibs_op//
	samples ip,sym -e "$event" -c 100000 -- needle 50000
	assert_share needle_slow 85 95 'needle_|hay_'
}

test_precise_cycles_land_on_the_slow_instruction() {
	needs_task_ibs
	knob_set skid 5000
	each_core slow_instruction_find
}

ordinary_samples_miss() {
	local event=$pmu/config=0x3c/u
	[[ $MACHINE != zen* ]] || event=cycles:u
	samples ip,sym -e "$event" -c 100003 -- needle 50000
	assert_share needle_ 0 0 'needle_|hay_'
}

test_full_ordinary_samples_do_not() {
	knob_set skid 5000
	each_core ordinary_samples_miss
}

accesses_find() {
	local records interrupts word
	word=$(address_of needle needle_word) records=$(truth pebs-records) interrupts=$(truth interrupts)
	samples addr,ip,sym -d -e "$pmu/config=0x81d0/upp" -e "$pmu/config=0x82d0/upp" -c 100 -- needle 100000
	assert_near "$(grep -c "^ *$word .* needle_load$" samples)" 1000 2 loads
	assert_near "$(grep -c "^ *$word .* needle_store$" samples)" 1000 2 stores
	assert_share hay_ 0 0
	assert_near "$(($(truth pebs-records) - records))" "$(wc -l <samples)" 1 "records, of which a few serve both"
	assert_between "$(($(truth interrupts) - interrupts))" 0 200 "interrupts for them all"
}

test_full_pebs_has_the_only_load_and_store_in_batches() {
	[[ $MACHINE != zen* ]] || skip "no PEBS"
	each_core accesses_find
}

next_instruction_find() {
	samples ip,sym -e "$pmu/config=0x81d0/up" -c 100 -- needle 30000
	assert_share hay_after_load 100 100 'needle_|hay_'
}

test_full_the_registers_are_those_after_the_instruction() {
	[[ $MACHINE != zen* ]] || skip "no PEBS"
	each_core next_instruction_find
}

hot_array_find() {
	memory_samples 500 objects 20
	grep -E 'OP LOAD.* read_[a-z]*$' samples >loads
	mv loads samples
	assert_share read_global 65 75
	assert_share read_heap 11 19
	assert_share read_stack 7 13
	assert_share read_file 2.5 7.5
	local first last start=0x$array
	read -r first last < <(awk '/read_global/ { print $1 }' samples | sort | sed -n '1p; $p' | xargs)
	assert_between $((0x$first - start)) 0 500000 "the lowest offset in hot_array"
	assert_between $((0x$last - start)) 4000000 $((4587520 - 64)) "the highest"
	assert_share 'Local RAM.* 220 ' 99 100
}

test_full_loads_have_their_address_level_and_latency() {
	needs_task_ibs
	array=$(address_of objects hot_array)
	each_core hot_array_find
}

test_full_the_falsely_shared_line_is_the_contended_one() {
	needs_task_ibs
	pmu=cpu core=$MACHINE
	memory_samples 1000 sharing
	assert_share "^ *$(address_of sharing shared_line | sed 's/0$/[08]/') .* 110 " 95 100 HitM
}

misses_find() {
	samples ip,sym -e "$pmu/config=0xc5/upp" -c 100 -- branches 400000
	assert_near "$(grep -cE ' (often|rare)$' samples)" 1500 2 "samples of three misses in eight turns"
	assert_share ' (caller|again|leaf)$' 0 0.2
}

test_full_pebs_counts_the_real_mispredicts() {
	[[ $MACHINE != zen* ]] || skip "no PEBS"
	each_core misses_find
}

test_full_a_full_buffer_drops_records_and_the_counter_goes_on() {
	only_on cascadelake
	local dropped
	knob_set late-every 1
	knob_set late-skid 2000000
	dropped=$(truth pebs-dropped)
	truth_during pebs-records samples ip,sym -e cpu/config=0x81d0/upp -c 100 -- needle 100000
	dropped=$(($(truth pebs-dropped) - dropped))
	assert_between "$dropped" 50 600 "records dropped"
	assert_between $((grown + dropped)) 990 1300 "records written or dropped"
}

test_full_ibs_can_keep_to_the_misses_of_l3() {
	only_on zen4
	needs_task_ibs
	samples data_src,ip,sym -d -e ibs_op/l3missonly=1/ -c 16000 -- objects 10
	assert_share 'OP LOAD.*RAM' 100 100 ' read_'
}

test_full_a_buffer_that_is_not_mapped_shows() {
	only_on cascadelake
	sysctl_set kernel.nmi_watchdog 0
	knob_set pebs-complains 0
	local register records
	for register in 0x600 0x3f1 0x186 0xc1; do defer msr -c 0 write $register 0; done
	taskset -pc 0 $$ >/dev/null
	records=$(truth pebs-records)
	msr -c 0 write 0x600 0xffffe90000000000 # a hole in the kernel's map
	msr -c 0 write 0xc1 0xffffff00
	msr -c 0 write 0x3f1 1
	truth_during pebs-faults msr -c 0 write 0x186 0x4100c0
	assert_equal "$grown" 1 faults
	assert_equal "$(truth pebs-records)" "$records" records
}

test_full_nothing_is_stepped_while_unused() {
	truth_during stepped perf stat -o counts -e instructions split 10
	assert_equal "$grown" 0 "instructions stepped"
}

test_full_the_stand_in_for_kvm_sees_pebs() {
	only_on cascadelake
	defer msr write 0x3f1 0
	msr -c 1 write 0x3f1 8
	insmod "$BUILD/probe/$KERNEL/kvm_intel.ko"
	defer rmmod kvm_intel
	assert_equal "$(</sys/module/kvm_intel/parameters/pebs_cpus)" 1
}
