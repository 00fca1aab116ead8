# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Linux's perf gets the known answers, so the model and our driver cannot share a mistake.

# profile EVENT PERIOD COMMAND...: writes the file "profile", a line for each sampled function.
profile() {
	sysctl_set kernel.kptr_restrict 2 # spares perf half a minute with the kernel's symbols
	sysctl_set kernel.perf_cpu_time_max_percent 0 # emulated interrupts look slow to it
	perf record -q -B -N --no-bpf-event --synth=no -o perf.data -e "$1" -c "$2" -- "${@:3}"
	perf report -q --stdio -n --sort symbol -i perf.data | tee profile
}

percent_of() { awk -v name="$1" '$4 == name { print $1 + 0 }' profile; }
count_of() { awk -F , -v event="$1" '$3 == event { print $1 }' counts; }

test_perf_counts_a_known_loop() {
	needs_pmu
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
	# A timer follows the host's clock, which the host's other work disturbs.
	profile cpu-clock:u 1000003 split 6000
	assert_between "$(percent_of seventy)" 62 78 "seventy's share"
	assert_between "$(percent_of thirty)" 22 38 "thirty's share"
}
