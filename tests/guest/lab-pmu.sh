# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# machines: cascadelake zen4
# more-machines: zen2
# The model punishes a careless driver as silicon does. tests/lab/probe plays that driver.
# kernels: 6.1

NMI=0x400 MASKED=0x10000
KERNEL_INSTRUCTIONS=0x4200c0 INTERRUPT=0x100000
ARRIVAL="spin 5000" # outlasts a period of 1000, the latest interrupt and its duplicate

if [[ $MACHINE == cascadelake ]]; then
	SELECT=0x186 COUNTER=0x4c1 GLOBAL=0x38f STATUS=0x38e CLEAR=0x390
else
	SELECT=0xc0010200 COUNTER=0xc0010201 GLOBAL=0xc0000301 STATUS=0xc0000300 CLEAR=0xc0000302
fi

load() { echo "wrmsr $COUNTER $(((1 << 48) - $1))"; }
START="wrmsr $SELECT $((KERNEL_INSTRUCTIONS | INTERRUPT))" STOP="wrmsr $SELECT 0"
OVERFLOW="$(load 1000); $START; $ARRIVAL; $STOP; $ARRIVAL"

# probe STEPS: runs them on CPU 0 with counter 0 free and globally enabled; sets $notes.
probe() {
	local steps="$1; $STOP" file=/sys/module/lab_probe/parameters/run
	[[ $MACHINE == zen2 ]] || steps="wrmsr $GLOBAL 1; wrmsr $CLEAR 1; $steps; $(load 1000); wrmsr $CLEAR 1"
	if [[ ! -e $file ]]; then
		sysctl_set kernel.nmi_watchdog 0
		taskset -cp 0 $$ >/dev/null
		[[ $MACHINE == zen2 ]] || defer msr -c 0 write "$GLOBAL" "$(msr -c 0 read "$GLOBAL")"
		insmod "$BUILD/probe/$KERNEL.ko"
		defer rmmod lab_probe
	fi
	echo "${steps//$'\n'/}" >"$file"
	read -ra notes <"$file"
}

no_duplicates() { [[ $MACHINE == cascadelake ]] || knob_set duplicate-every 0; }

test_status_has_stray_bits() {
	only_on cascadelake zen4
	local strays=0xb400000000000000
	[[ $MACHINE == cascadelake ]] || { strays=0x400 && knob_set stray-bits $strays; }
	knob_set stray-every 1
	probe "wrmsr $CLEAR $((strays)); rdmsr $STATUS; lvt $NMI; $OVERFLOW; rdmsr $STATUS
		; wrmsr $CLEAR $((strays)); rdmsr $STATUS"
	assert_equal "${notes[*]}" "0 $((strays | 1)) 1" "status before, after, and with strays cleared"
}

test_uncleared_status_blocks_the_next_interrupt() {
	only_on cascadelake zen4
	no_duplicates
	knob_set unmask-refires 0
	probe "lvt $NMI; $OVERFLOW; nmis; lvt $NMI; $OVERFLOW; nmis; wrmsr $CLEAR 1; $OVERFLOW; nmis"
	assert_equal "${notes[*]}" "1 1 2" NMIs
}

test_intel_masks_on_delivery_and_refires_on_an_early_unmask() {
	only_on cascadelake
	probe "lvt $NMI; $OVERFLOW; rdmsr 0x4c414500; lvt $NMI; spin 100; nmis
		; wrmsr $CLEAR 1; lvt $NMI; $ARRIVAL; nmis"
	assert_equal "${notes[*]}" "$((NMI | MASKED)) 2 2" "the entry, then NMIs"
}

test_the_apic_entry_decides_how_an_overflow_arrives() {
	local clear="wrmsr $CLEAR 1" vector=0xf7 # which Linux takes and ignores
	[[ $MACHINE != zen2 ]] || clear="spin 0"
	probe "lvt $((NMI | MASKED)); $OVERFLOW; $clear; lvt $NMI; $ARRIVAL; nmis; pending $vector
		; lvt $vector; $OVERFLOW; nmis; pending $vector"
	assert_equal "${notes[*]}" "0 0 0 1" "NMIs and the vector, when masked and then in fixed mode"
}

test_an_interrupt_can_come_twice() {
	knob_set duplicate-every 1
	probe "lvt $NMI; $OVERFLOW; nmis"
	assert_equal "${notes[*]}" 2 NMIs
}

test_a_late_interrupt_outlives_its_counter_but_not_a_halt() {
	no_duplicates
	knob_set late-every 1
	knob_set late-skid 200000
	probe "lvt $NMI; $OVERFLOW; nmis; spin 200000; nmis"
	assert_equal "${notes[*]}" "0 1" "NMIs after the stop, and after the bound"
	probe "lvt $NMI; $OVERFLOW; nmis; halt; nmis"
	assert_equal "${notes[*]}" "0 1" "NMIs after the stop, and after a halt"
}

test_too_short_a_period_sticks_in_the_status() {
	only_on cascadelake
	local before try="wrmsr $SELECT $KERNEL_INSTRUCTIONS; spin 100; $STOP; wrmsr $CLEAR 1; rdmsr $STATUS"
	knob_set min-period 32
	before=$(truth short-periods)
	probe "$(load 31); $try; $(load 32); $try"
	assert_equal "$((notes[0] & 1)) $((notes[1] & 1))" "1 0" "status after periods of 31 and 32"
	assert_equal $(($(truth short-periods) - before)) 1 "short periods"
}

test_firmware_owns_a_counter_and_sees_writes_to_it() {
	local before
	probe "spin 0"
	knob_set firmware-counters 1
	assert_matches "$(msr -c 0 controls)" "select $SELECT 0x4300(3c|76)" controls
	before=$(truth firmware-writes)
	probe "rdmsr $COUNTER; spin 10000; rdmsr $COUNTER"
	assert_near $((notes[1] - notes[0])) 20000 5 "firmware's cycles"
	# The probe ends by stopping the counter, and reloads it where there is a status.
	assert_between $(($(truth firmware-writes) - before)) 1 2 "writes to firmware's counter"
}

test_absent_registers_and_reserved_bits_fault() {
	if [[ $MACHINE == cascadelake ]]; then
		assert_status 1 msr read 0x18a
		assert_status 1 msr read 0xc0010200
		assert_status 1 msr write "$GLOBAL" 0x10
		assert_status 1 msr write "$STATUS" 0
	else
		assert_status 1 msr read 0xc001020c
		assert_status 1 msr read 0x38f
		assert_status "$([[ $MACHINE == zen2 ]] && echo 1 || echo 0)" msr read "$GLOBAL"
	fi
}

# rates_of COUNTER CODE...: sets $rates to what each code counts there in 512 instructions.
rates_of() {
	local stride=2 code steps='spin 0' note
	[[ $MACHINE != cascadelake ]] || stride=1
	local select=$((SELECT + stride * $1)) counter=$((COUNTER + stride * $1))
	[[ $MACHINE == zen2 ]] || steps="wrmsr $GLOBAL $((1 << $1))"
	for code in "${@:2}"; do
		steps+="; wrmsr $counter 0; wrmsr $select $((0x420000 | code)); spin $((512 * 4096))"
		steps+="; wrmsr $select 0; rdmsr $counter"
	done
	probe "$steps"
	rates=''
	for note in "${notes[@]}"; do rates+="${rates:+ }$(((note + 2048) / 4096))"; done
}

test_each_further_event_has_its_own_rate() {
	local codes=(0xc1 0x129 0x229 0xc4 0xc860 0xc8 0x864 0xc6 0xff45)
	[[ $MACHINE != cascadelake ]] || codes=(0x2c2 0x81d0 0x82d0 0x20c4 0x8d1 0x8c4 0x10d1 0x40c4 0x11d0)
	rates_of 3 "${codes[@]:0:5}"
	assert_equal "$rates" "640 144 56 40 20" "the common events' rates"
	rates_of 3 "${codes[@]:5}"
	assert_equal "$rates" "12 6 5 3" "the rare events' rates"
}

test_a_constrained_event_counts_on_its_own_counter_alone() {
	only_on cascadelake
	local counter found=''
	for counter in 0 1 2 3; do
		rates_of $counter 0x1c0
		found+=" $rates"
	done
	assert_equal "$found" " 0 512 0 0" "INST_RETIRED.PREC_DIST on each counter"
}

test_extra_registers_decide_what_is_counted() {
	only_on cascadelake
	local register
	for register in 0x1a6 0x1a7 0x3f7; do defer msr -c 0 write $register 0; done
	probe "wrmsr 0x1a6 0x10003; wrmsr 0x1a7 0x3fbc000002; wrmsr 0x3f7 0x13"
	rates_of 2 0x1b7 0x1bb 0x1c6
	assert_equal "$rates" "12 2 3" rates
	probe "wrmsr 0x1a6 0x3; wrmsr 0x1a7 0x3f803c0002; wrmsr 0x3f7 0"
	rates_of 2 0x1b7 0x1bb 0x1c6
	assert_equal "$rates" "0 6 0" "rates with no response, with hits, and with no front-end event"
	assert_status 1 msr write 0x1a6 0x11001
	assert_status 1 msr write 0x3f7 0x19
}
