# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2119,SC2154
# machines: cascadelake zen4 nopmu
# more-machines: zen2
# kernels: 6.1
# Events, filters, rates and CPUs.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() { driver_load; }

test_several_events_have_a_profile_each() {
	needs_pmu
	record -e instructions:u/period=100003/,cache-misses:u/period=2003/,cycles:u/period=300007/ \
		-- misses 2500
	report --event cache-misses:u
	assert_between "$(share often seldom)" 87 93 "share of the misses"
	assert_near "$(rows_sum weight 1)" 10000000 2 "misses"
	report --event instructions:u
	assert_between "$(share often seldom)" 47 53 "share of the instructions"
}

test_counters_that_overflow_together_all_keep_sampling() {
	local weights event
	needs_pmu
	knob_set skid 4000
	record -e r00c0,instructions,cpu/event=0xc0/,cycles -c 200000 -- split 3000
	read -ra weights < <(event_weights)
	for event in 0 1 2; do
		assert_near "${weights[event]}" "$((weights[3] / 2))" 2 "weight of event $event"
	done
}

test_user_and_kernel_filters_hold() {
	local event=instructions busy=(sh -c 'split 1000; dd if=/dev/zero of=/dev/null bs=1M count=20')
	has_pmu || event=cpu-clock
	record -e "$event:u" -c 200000 -- "${busy[@]}" 2>/dev/null
	assert_equal "$(rows_sum samples 'module == "[kernel]" && named')" 0 "kernel samples"
	assert_between "$(rows_sum percent 'module == "split"')" 80 100
	record -e "$event:k" -c 200000 -- "${busy[@]}" 2>/dev/null
	# An interrupt that skids out of the kernel has no address.
	assert_equal "$(rows_sum samples 'module !~ /^\[/')" 0 "user samples"
	assert_between "$(rows_sum samples 'module == "[kernel]" && named')" 10 1000000 "kernel samples"
}

test_vendor_names_and_raw_codes_count_what_they_name() {
	local vendor=RETIRED_BRANCH_INSTRUCTIONS raw=r00c2 weights
	needs_pmu
	[[ $MACHINE != cascadelake ]] || vendor=br_inst_retired.all_branches raw=r00c4
	record -e "$vendor:u,$raw:u" -c 20000 -- split 1000
	# The model retires a branch with every eighth instruction.
	read -ra weights < <(event_weights)
	assert_near "${weights[0]}" 25000000 3 "$vendor"
	assert_near "${weights[1]}" 25000000 3 "$raw"
}

test_full_a_frequency_is_followed_in_the_hosts_time() {
	taskset -c 0 split 1000000 &
	work_await $!
	record_load -C 0 -F 200 -d 3
	# Both CPUs of the guest take turns on one of the host's, which only thins the timer's samples.
	assert_between "$(field samples)" 300 800 "samples in 3 s at 200 Hz"
}

test_a_starving_period_is_throttled_and_says_so() {
	needs_pmu
	record -a -e cycles -c 128 -- split 20
	assert_between "$(field throttles)" 1 1000000 throttles
	assert_contains "$(sep report run.tb)" throttled
}

test_a_cpu_that_goes_and_comes_back_is_sampled_again() {
	session_begin -a "${GENTLY[@]}"
	defer file_write /sys/devices/system/cpu/cpu1/online 1
	echo 0 >/sys/devices/system/cpu/cpu1/online
	echo 1 >/sys/devices/system/cpu/cpu1/online
	taskset -c 1 split 100000000 &
	work_await $!
	kill $!
	session_end
	assert_between "$(rows_sum samples 'name == "seventy"')" 20 1000000
}
