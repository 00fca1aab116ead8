# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake zen4
# more-machines: icelake sapphirerapids alderlake
# kernels: 6.12
# What Linux's perf counts gives the set top-down shares back, by the vendors' formulas.

# shellcheck source=tests/guest/lab-precise-lib.sh
. "$TREE/tests/guest/lab-precise-lib.sh"

# count NAME=CONFIG...: counts $workload, and adds the counts to $variables, as awk's options.
count() {
	local event events=''
	for event; do events+="$pmu/config=0x${event#*=},name=${event%=*}/u,"; done
	# shellcheck disable=SC2086 # a command
	perf stat -x , -o counts -e "{${events%,}}" $workload
	mapfile -t -O "${#variables[@]}" variables < <(
		sed -nE 's|^([0-9]+),,([a-z_]*/)?([a-z0-9_]+)[:/u]*,.*|-v\3=\1|p' counts)
}

# share NAME FORMULA: the formula must give ${shares[NAME]}, in percent.
share() {
	local found
	found=$(awk "${variables[@]}" "BEGIN { print 100 * ($2) - ${shares[$1]} }")
	assert_between "$found" -0.5 0.5 "the error of $1 on $core"
}

# The formulas that Skylake and Ice Lake share. $1 is the slots, and $2 bad speculation's share.
stalls_check() {
	count ret=02c2 misses=00c5 clears=10401c3 loads=140014a3
	count stalls=40004a3 stores="$3" one=02a6 two=04a6
	share mispredicts "misses / (misses + clears) * $2"
	share memory "(loads + stores) / (stalls + one + ret / $1 * two + stores) * $4"
}

skylake_check() {
	local slots='(4 * clock)' bad='(issued - ret + 4 * recovery) / (4 * clock)'
	local back='(1 - (starved + issued + 4 * recovery) / (4 * clock))'
	count clock=003c retired=00c0 issued=010e starved=019c
	count recovery=010d empty=400019c fused=04c2
	stalls_check "$slots" "$bad" 40a6 "$back"
	share retiring "ret / $slots"
	share bad "$bad"
	share front "starved / $slots"
	share back "$back"
	share heavy "(ret + fused - retired) / $slots"
	share latency "4 * empty / $slots"
}

metrics_check() {
	count all=0400 retiring=8000 bad=8100 front=8200 back=8300 "$@"
	local event
	for event in retiring bad front back "${@%=*}"; do share "$event" "$event / all"; done
}

icelake_check() {
	metrics_check
	count slots_p=01a4 stalled=02a4 starved=019c empty=500019c issued=010e sequenced=3079
	stalls_check slots_p 'bad / all' 20040a6 'stalled / slots_p'
	share retiring 'ret / slots_p'
	share front 'starved / slots_p'
	share latency '5 * empty / slots_p'
	share heavy 'ret / issued * sequenced / slots_p'
}

golden_cove_check() {
	metrics_check heavy=8400 mispredicts=8500 latency=8600 memory=8700
	count slots_p=01a4 bad=04a4 retiring=02c2 front=019c back=02a4
	count mispredicts=08a4 heavy=01c2 memory=10a4 empty=600019c
	local name
	for name in retiring bad front back heavy mispredicts memory; do share $name "$name / slots_p"; done
	share latency '6 * empty / slots_p'
}

gracemont_check() {
	count clock=003c retiring=00c2 bad=0073 front=0071 back=0074
	count heavy=01c2 mispredicts=0473 latency=7271 memory=0274
	local name
	for name in "${!shares[@]}"; do share "$name" "$name / 5 / clock"; done
}

zen4_check() {
	count clock=0076 ret=00c1 sent=07aa starved=1000001a0 stalled=100001ea0 heavy=1000000c2
	count empty=1060001a0 misses=00c3 clears=0096 waits=02d6 loads=a2d6
	share retiring 'ret / 6 / clock'
	share bad '(sent - ret) / 6 / clock'
	share front 'starved / 6 / clock'
	share back 'stalled / 6 / clock'
	share heavy 'heavy / 6 / clock'
	share mispredicts '(sent - ret) / 6 / clock * misses / (misses + clears)'
	share latency 'empty / clock'
	share memory 'stalled / 6 / clock * loads / waits'
}

core_check() {
	local variables=()
	case $core in
	cascadelake) skylake_check ;;
	sapphirerapids | big) golden_cove_check ;;
	small) gracemont_check ;;
	*) "${core}_check" ;;
	esac
}

test_full_the_marked_mixes_come_back() {
	[[ $KERNEL != 5.10 || $MACHINE != sapphirerapids ]] || skip "Linux $KERNEL does not know these cores"
	local workload='bounds 500'
	local -A shares=([retiring]=15 [bad]=10 [front]=32.5 [back]=42.5
		[heavy]=5 [mispredicts]=7 [latency]=22 [memory]=32)
	sysctl_set kernel.nmi_watchdog 0
	each_core core_check
}

test_full_the_knobs_mix_comes_back() {
	[[ $KERNEL != 5.10 || $MACHINE != sapphirerapids ]] || skip "Linux $KERNEL does not know these cores"
	local workload='split 500' knob
	local -A shares=([retiring]=30 [bad]=20 [front]=12 [back]=38
		[heavy]=21 [mispredicts]=16 [latency]=3 [memory]=9)
	sysctl_set kernel.nmi_watchdog 0
	for knob in retiring=retiring bad=bad-speculation front=frontend-bound heavy=heavy-operations \
		mispredicts=branch-mispredicts latency=fetch-latency memory=memory-bound; do
		knob_set "${knob#*=}" "${shares[${knob%=*}]}"
	done
	each_core core_check
}
