# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: alderlake
# more-machines: lunarlake
# kernels: 6.12
# Linux's perf gets the known answers on both types of core. CPU 0 is the big one.

# shellcheck source=tests/guest/perf-lib.sh
. "$TREE/tests/guest/perf-lib.sh"

setup() {
	needs_perf_cores
	export PERF_CPUID=GenuineIntel-6-1-0 # spares perf seconds with its lists of events
}

# loop_count CPU NAME=PMU/CONFIG...: counts the known loop on one CPU into the file "counts".
loop_count() {
	local event events=()
	for event in "${@:2}"; do
		[[ $event =~ (.*)=(.*)/(.*) ]]
		events+=(-e "${BASH_REMATCH[2]}/config=${BASH_REMATCH[3]},name=${BASH_REMATCH[1]}/u")
	done
	taskset -c "$1" perf stat -x , -o counts "${events[@]}" split 1000
	sed -i 's|,cpu_[a-z]*/\([a-z0-9_]*\)[:u]*/[u]*,|,\1,|' counts
}

test_linux_finds_two_types_of_core() {
	assert_equal "$(</sys/devices/cpu_core/cpus)" 0 "big cores"
	assert_equal "$(</sys/devices/cpu_atom/cpus)" 1 "small cores"
}

test_each_type_has_its_own_counters() {
	only_on alderlake
	assert_status 0 msr -c 0 read 0x18d
	assert_status 0 msr -c 0 read 0x30c
	assert_status 0 msr -c 1 read 0x18b
	assert_status 1 msr -c 1 read 0x18c
	assert_status 1 msr -c 1 read 0x30c
	assert_status 1 msr -c 0 write 0x18d 0x200000
}

test_perf_counts_a_small_core_by_its_own_codes() {
	loop_count 1 retired=cpu_atom/0xc0 taken=cpu_atom/0xc0c4 foreign=cpu_atom/0x20c4 absent=cpu_atom/0x8d1
	assert_near "$(count_of retired)" 200020000 0.2 instructions
	assert_near "$(count_of taken)" $((390664 * 40)) 0.2 "taken branches"
	assert_equal "$(count_of foreign)" 0 "the big core's code for them"
	assert_equal "$(count_of absent)" 0 "an event of the big core alone"
}

test_full_perf_counts_a_big_core_by_its_own_codes() {
	loop_count 0 taken=cpu_core/0x20c4 foreign=cpu_core/0xc0c4 missed=cpu_core/0x8d1 issue=cpu_core/0x400
	assert_near "$(count_of taken)" $((390664 * 40)) 0.2 "taken branches"
	assert_equal "$(count_of foreign)" 0 "the small core's code for them"
	assert_near "$(count_of missed)" $((390664 * 20)) 0.2 "L1 misses"
	assert_near "$(count_of issue)" $((400040000 * 6)) 0.2 slots
}

test_full_perf_uses_every_general_counter() {
	local -A counters=([alderlake]="8 6" [lunarlake]="10 8")
	local pmus=(cpu_core cpu_atom) counts cpu events number
	read -ra counts <<<"${counters[$MACHINE]}"
	sysctl_set kernel.nmi_watchdog 0
	for cpu in 0 1; do
		events=()
		for number in $(seq "${counts[cpu]}"); do events+=("b$number=${pmus[cpu]}/0xc4"); done
		loop_count "$cpu" "${events[@]}"
		assert_equal "$(grep -c ',100.00,' counts)" "${counts[cpu]}" "events that ran all the time"
		for number in $(seq "${counts[cpu]}"); do
			assert_near "$(count_of "b$number")" 25002500 0.2 "branches on CPU $cpu"
		done
	done
}

test_full_perf_samples_the_70_30_split_on_both_types() {
	local pmus=(cpu_core cpu_atom) cpu
	for cpu in 0 1; do
		taskset -pc "$cpu" $$
		profile "${pmus[cpu]}/config=0xc0/u" 37003 split 300
		assert_between "$(percent_of seventy)" 68 72 "seventy's share on CPU $cpu"
		assert_near "$(awk '{ n += $2 } END { print n }' profile)" $((60006000 / 37003)) 2 samples
	done
}
