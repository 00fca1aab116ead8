# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2119,SC2154
# machines: cascadelake
# more-machines: zen2 alderlake
# kernels: 6.12
# The perf back end, for a user with few rights, on a PMU that broke after the kernel had tried it.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"
# shellcheck source=tests/guest/stat-lib.sh
. "$TREE/tests/guest/stat-lib.sh"

NEVER_COUNTS=2 NEVER_INTERRUPTS=3 READS_ZERO=4
RECORD=(sep record -q --force --backend perf -o run.tb)

setup() {
	sysctl_set kernel.nmi_watchdog 0
	sysctl_set kernel.perf_event_paranoid 2
}

# Only perf's handler acknowledges an overflow, and on Intel one that is left bars the next.
overflows_clear() {
	local cpu
	for cpu in 0 1; do
		msr -c $cpu write 0x390 $(($(msr -c $cpu read 0x38e) & 0xf000000ff))
	done
}

interrupts_break() {
	[[ $MACHINE == zen* ]] || defer overflows_clear
	knob_set broken $NEVER_INTERRUPTS
}

# assert_timer_takes_over WHY
assert_timer_takes_over() {
	local note="A timer stands in for cycles, since this machine advertises a PMU $1"
	assert_status 0 as_outsider "${RECORD[@]}" "${GENTLY[@]}" -- split 300
	assert_contains "$output" "$note"
	report
	assert_equal "$(field backend source)" "perf timer"
	assert_contains "$(<run.json)" "$note" "the trace's notes"
	assert_between "$(rows_sum samples 1)" 1 1000000 samples
}

# assert_refused COMMAND WHY
assert_refused() {
	assert_status 1 as_outsider sep "$1" --backend perf -e cache-misses -- touch ran
	assert_matches "$output" "cache-misses: this machine advertises a PMU $2.*in the hypervisor"
	[[ ! -e ran ]]
}

# assert_pmu_is_used [COMMAND...]: the command runs the recording.
assert_pmu_is_used() {
	assert_status 0 "$@" "${RECORD[@]}" -e branch-misses:u -c 1000000 -- true
}

test_a_pmu_that_never_counts_gives_way_to_the_timer() {
	knob_set broken $NEVER_COUNTS
	assert_timer_takes_over "that never counts"
	assert_refused stat "that never counts"
}

test_a_pmu_that_never_interrupts_only_counts() {
	interrupts_break
	assert_refused record "that never interrupts"
	stat_as outsider --backend perf -e instructions:u -- split 100
	assert_near "$(total instructions:u raw)" 20002000 2 instructions
}

# The kernel lets the rate be set only while it may lower it too.
max_rate_set() {
	local share=/proc/sys/kernel/perf_cpu_time_max_percent before
	before=$(<$share)
	file_write $share 25
	file_write /proc/sys/kernel/perf_event_max_sample_rate "$1"
	file_write $share "$before"
}

# An emulated CPU may be too slow to reach the usual limit, so this one is a sample a tick.
test_a_period_of_1_is_throttled() {
	defer max_rate_set "$(</proc/sys/kernel/perf_event_max_sample_rate)"
	max_rate_set 100
	assert_status 0 as_outsider "${RECORD[@]}" -e instructions:u -c 1 -- split 10
	assert_matches "$output" "CPU [01] was throttled.*Try a lower -F, or a larger -c"
}

test_full_a_pmu_that_never_interrupts_gives_way_to_the_timer() {
	interrupts_break
	assert_timer_takes_over "that never interrupts"
}

test_full_a_pmu_that_reads_zero_is_found_out_and_used_once_it_works() {
	knob_set broken $READS_ZERO
	assert_timer_takes_over "that never counts"
	assert_refused record "that never counts"
	assert_refused stat "that never counts"
	msr knob broken 0
	assert_pmu_is_used as_outsider
}

test_full_the_default_metrics_of_a_pmu_that_never_counts_have_no_value() {
	knob_set broken $NEVER_COUNTS
	stat_as outsider --backend perf -- split 10
	assert_equal "$(total ipc status):$(total ipc)" "not supported:" ipc
	assert_between "$(total task-clock)" 1 1e12 task-clock
	assert_status 0 as_outsider sep stat --backend perf -- true
	assert_contains "$output" "a PMU that never counts"
}

# On a hybrid machine the two CPUs are of different types.
test_full_each_cpu_passes_at_once_and_can_fail() {
	local cpu
	for cpu in 0 1; do
		truth_during overflows assert_pmu_is_used taskset -c $cpu
		assert_between "$grown" 1 4 "overflows on CPU $cpu"
	done
	knob_set broken $NEVER_COUNTS
	for cpu in 0 1; do
		assert_status 1 taskset -c $cpu sep stat --backend perf -e cycles -- true
		assert_contains "$output" "a PMU that never counts"
	done
}

# The interrupt comes after the work of several rounds.
test_full_a_slow_interrupt_is_not_taken_for_none() {
	only_on cascadelake
	knob_set late-every 1
	knob_set late-skid 1000000
	for _ in 1 2 3; do assert_pmu_is_used; done
}

# Events of whole CPUs come before a thread's, and these want more counters than there are.
test_full_counters_that_are_taken_are_not_taken_for_broken() {
	local events
	events=$(printf 'instructions,cycles,%.0s' {1..8})
	local crowded=(sep stat --backend perf -a -e "${events%,}" -o outer --)
	assert_pmu_is_used "${crowded[@]}"
	assert_status 0 "${crowded[@]}" sep stat --backend perf -e branches -- true
}
