# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016
# Wraps, other tools, dead channels and CPUs that leave, on one machine of each access path.
# machines: cascadelake sapphirerapids zen4
# kernels: 6.12
# boot: --sockets 2 --threads 2

# shellcheck source=tests/guest/uncore-driver-lib.sh
. "$TREE/tests/guest/uncore-driver-lib.sh"

# control COUNTER [VALUE]: of socket 0's first channel.
control() {
	if [[ $MACHINE != zen4 ]]; then
		uncore memory 0 0 "control$1" "${@:2}"
	elif (($# == 2)); then
		msr -c 0 write $((UMC + 2 * $1)) "$2"
	else
		msr -c 0 read $((UMC + 2 * $1))
	fi
}

# counter_set COUNTER VALUE
counter_set() {
	if [[ $MACHINE == zen4 ]]; then
		msr -c 0 write $((UMC + 2 * $1 + 1)) "$2"
	else
		uncore memory 0 0 "counter$1" "$2"
	fi
}

# What another tool would write to count the channel's clock.
case $MACHINE in
cascadelake) CLOCK=0x400000 ;;
sapphirerapids) CLOCK=0x1 ;;
*) CLOCK=0x80000000 ;;
esac

counter_is_low() { (($(msr -c 0 read $((UMC + 7))) < 2 ** 46)); }

channel_stick() {
	defer uncore memory "$1" "$2" health live
	uncore memory "$1" "$2" health stuck
}

cpu_set() { file_write "/sys/devices/system/cpu/cpu$1/online" "$2"; }

# assert_disturbed_only_first: and the figures of all other intervals are right.
assert_disturbed_only_first() {
	assert_between "$(channel_field 0 0 disturbed_intervals)" 1 1000 "disturbed intervals"
	assert_equal "$(channel_field 0 1 disturbed_intervals)" 0 "those of another channel"
	assert_traffic
	assert_no_spike
}

# The driver starts from the last counter, since perf starts from the first.
test_a_rewritten_control_marks_its_interval() {
	defer control 3 0
	bandwidth_begin -I 200
	control 3 $CLOCK
	sleep 1
	held_end
	assert_disturbed_only_first
	assert_equal "$(objects time_ns '{ state = f["state"] } END { print state }')" counted \
		"the last interval, on another counter"
	assert_equal $(($(control 3))) $((CLOCK)) "the other tool's control"
	assert_equal $(($(control 2))) 0 "a control that was ours"
}

test_a_counter_that_jumps_marks_its_interval() {
	bandwidth_begin -I 200
	counter_set 3 0x200000000000
	sleep 0.7
	held_end
	assert_disturbed_only_first
}

# The driver tries the clock of a unit whose counts stand still. Traffic may start at that moment.
test_traffic_that_starts_while_the_clock_is_tried_is_counted() {
	local before
	knob_set traffic-paused 1
	before=$(channels_moved)
	count -i 1 -s "${MEMORY[@]}" -- taskset -c 1 bash -ec \
		'for _ in {1..30}; do msr -c 1 knob traffic-paused 0; msr -c 1 knob traffic-paused 1; done' >counts
	assert_equal "$(tail -n 2 counts | awk '{ lines += $2; bad += $6 } END { printf "%.0f %d", lines, bad }')" \
		"$(($(channels_moved) - before)) 0" "lines and disturbances"
}

test_with_no_spare_counter_the_clocks_trial_is_no_running_time() {
	knob_set traffic-paused 1
	count -i 1 -s "${MEMORY[@]}" "${MEMORY[@]}" -- sleep 0.3 >counts
	assert_equal "$(tail -n 4 counts | awk '{ lines += $2; bad += $6; lent += $4 > $5 }
		END { print lines, bad, lent }')" "0 0 1" "lines, disturbances and events that lent a counter"
}

test_a_stopped_collector_misses_no_wrap() {
	assert_wraps_while_stopped 0.5
	[[ $MACHINE == cascadelake ]] || return 0
	# The low halves, which are read apart from the high ones, wrap twice a second.
	defer msr traffic percent 100
	msr traffic all 550000 500000
	bandwidth_begin -I 100
	kill -STOP "$collector"
	sleep 1.2
	kill -CONT "$collector"
	sleep 0.5
	held_end
	assert_traffic
	assert_undisturbed
}

test_counters_are_cleared_before_they_saturate() {
	only_on zen4
	counter_set 3 $((2 ** 47 - 10000000)) # half full in 0.64 s
	bandwidth_begin -I 200
	wait_until 30 counter_is_low
	held_end
	assert_traffic
	assert_undisturbed

	bandwidth_begin -I 200
	counter_set 3 0xffffffffff00
	sleep 0.7
	held_end
	assert_disturbed_only_first
}

test_a_frozen_box_is_thawed_only_if_nobody_uses_it() {
	only_on cascadelake
	defer uncore reset
	uncore memory 0 0 unit-control 0x100
	bandwidth -d 0.3
	assert_traffic
	assert_equal "$(uncore memory 0 0 unit-control)" 0x100 "the box's control"

	control 0 $CLOCK
	as_member count "${MEMORY[@]}" -- true >counts
	assert_matches "$(<counts)" '^0 0 0 ready 0 [0-9]+ 0 [1-9]' "a reading of that box"
}

test_dead_channels_are_left_out() {
	only_on cascadelake sapphirerapids
	unit_kill memory 0 1 all-ones
	unit_kill memory 1 0 all-zeros
	unit_kill memory 1 2 stuck
	bandwidth -d 0.3
	assert_traffic
	assert_undisturbed
	assert_contains "$(left_out)" "dead 0 1"
	assert_contains "$(left_out)" "dead 1 0"
	assert_contains "$(left_out)" "dead 1 2"
	assert_contains "$(<run.json)" "frozen the whole uncore"
	assert_lacks "$(<run.json)" "no total includes"
	assert_lacks "$(<run.json)" HBM
}

test_a_socket_that_stands_still_leaves_no_total() {
	only_on cascadelake
	local channel
	for channel in 0 1 2 3 5; do channel_stick 1 $channel; done
	bandwidth -d 0.1
	assert_equal "$(field total_mb_s)" null "the machine's total"
	assert_contains "$(<run.json)" "no memory channel of socket 1 is counted"

	for channel in 0 1 2 3 4 5; do channel_stick 0 $channel; done
	assert_status 1 as_member sep bandwidth --backend driver -d 0.1
	assert_matches "$output" "no memory channel counts: .* frozen the whole uncore"
}

test_a_link_that_stands_still_is_not_an_idle_one() {
	only_on cascadelake sapphirerapids
	unit_kill link 1 0 stuck
	knob_set traffic-paused 1
	as_member count upi:0x0f03 cha:0x0350 -- true >counts
	assert_equal "$(awk '$1 == 0 { print $2, $3 }' counts | paste -sd ,)" "0 0,0 1,1 1" "links"
	assert_equal "$(grep -c ' ready 0 [0-9]* [1-9][0-9]* 0$' counts)" 9 "idle links and slices"
}

test_a_flood_of_calls_has_to_wait() {
	only_on cascadelake
	assert_between "$(as_member count-flood reads 200)" 50 1000 "sleeps in 200 reads"
	assert_between "$(as_member count-flood units 40)" 10 1000 "sleeps in 40 lists"
	# One reading of a free counter serves all events that name it.
	as_member count -C 1 clocks:4 clocks:4 clocks:4 -- true >counts
	assert_matches "$(cut -d ' ' -f 2- counts | uniq -c)" '^ *3 0 0 ready [1-9][0-9 ]*$'
}

# The lab has no HBM. Its name is all that tells a Xeon Max.
test_full_a_xeon_max_is_warned_of() {
	only_on sapphirerapids
	printf 'model name\t: Intel(R) Xeon(R) CPU Max 9480\n' >name
	sed '/^model name/d' /proc/cpuinfo | cat name - >cpuinfo
	mount --bind cpuinfo /proc/cpuinfo
	defer umount /proc/cpuinfo
	bandwidth -d 0.1
	assert_contains "$(<run.json)" "HBM is left out"
}

test_a_channel_that_dies_is_disturbed() {
	only_on cascadelake
	local health
	for health in all-ones stuck; do
		defer uncore memory 0 0 health live
		bandwidth_begin -I 200
		uncore memory 0 0 health $health
		sleep 0.7
		uncore memory 0 0 health live
		sleep 0.7
		held_end
		assert_between "$(channel_field 0 0 disturbed_intervals)" 1 1000 "$health intervals"
		channels_set >wanted
		assert_no_spike
		assert_equal $(($(control 3))) 0 "a control that was ours"
	done
}

test_the_reader_leaves_and_then_its_whole_socket() {
	only_on cascadelake zen4
	defer cpu_set 2 1
	defer cpu_set 3 1
	bandwidth_begin -I 200
	cpu_set 2 0
	sleep 0.5
	held_end
	assert_traffic
	assert_equal "$(field disturbed_intervals uncounted_intervals)" "0 0"

	held_begin count -i 100 "${MEMORY[@]}"
	cpu_set 3 0
	wait_until 30 grep -q '^0 1 0 offline' run.json
	cpu_set 2 1
	sleep 0.5
	held_end
	awk -v RS= 'END { print }' run.json >counts
	assert_rates counts '0=(1000 + 1650 * s + 100 * u) * line' '1=(300 + 490 * s + 30 * u) * line'
	awk '$2 == 1 && $7 >= $6 { exit 1 }' counts || fail "the time offline passed for counted"
}

test_a_session_leases_only_its_units_and_kill_9_frees_them() {
	only_on cascadelake zen4
	local registers core
	registers=$(registers_print)
	core=$(msr controls)
	bandwidth_begin
	[[ $(registers_print) != "$registers" ]]
	assert_matches "$(sep pax)" "^core +free.memory +held .*pid $collector .*cache +free.link +free"
	assert_status 1 as_member sep bandwidth -- true
	assert_contains "$output" "pid $collector (sep) of user member"
	assert_equal "$(msr controls)" "$core" "the core's registers"
	assert_watchdog_runs

	kill -KILL "$collector"
	wait "$collector" || true
	assert_lacks "$(sep pax)" held
	assert_equal "$(registers_print)" "$registers" "the registers"
}

test_bad_events_and_busy_counters_are_refused() {
	only_on cascadelake
	local event counter
	# The enable, overflow and reset bits; a filter that the event lacks; a fixed counter.
	for event in imc:0x400304 imc:0x100304 cha:0x20350 cha:0x350,extra=1 imc:0xff package:99; do
		assert_status 1 as_member count $event -- true
		assert_equal "$output" "refused EINVAL 4 0 0" "$event"
	done
	assert_status 1 as_member count cha:0x3136,group=1 cha:0x0111,group=1 -- true
	assert_equal "$output" "refused ENOSPC 6 0 0" "two events for one counter"

	defer uncore reset
	for counter in 1 2 3; do control $counter $CLOCK; done
	bandwidth -d 0.5
	assert_traffic
	assert_equal "$(field multiplexed)" true
	control 0 $CLOCK
	assert_status 1 as_member count "${MEMORY[@]}" -- true
	assert_equal "$output" "refused EBUSY 13 0 0"
}

test_lookups_take_turns_with_the_filter() {
	only_on cascadelake
	as_member count cha:0x0334,extra=0x400000 cha:0x0334,extra=0x20000 -- sleep 0.3 >counts
	assert_rates counts '0=(4000 + 2500 * s + 700 * u) * line' 1=0
	assert_equal $(($(msr -c 0 read 0xe05))) 0 "the filter"
}

# Each new value of a reading extends its running time by at least the period.
test_members_get_energy_no_finer_than_100_ms() {
	only_on cascadelake
	local steps='$2 == 0 && NF { if ($7 > last && $7 - last < 1e8) fine++; last = $7 }
		END { print fine + 0 }'
	as_member count -i 7 package:2 -- sleep 1.5 >first &
	as_member count -i 11 package:2 -- sleep 1.5 >second
	wait $!
	assert_equal "$(awk "$steps" first) $(awk "$steps" second)" "0 0" "finer steps"
	awk -v RS= 'END { print }' first >counts
	assert_rates counts '0=(120 + 35 * s) * 1e6'
	# Both saw the same values, and so made some of the same steps, to the nanosecond.
	assert_between "$(awk '$2 == 0 && NF { if (FNR == 1) last = 0
		if ($7 > last && seen[$7 - last]++) shared++; last = $7 }
		END { print shared + 0 }' first second)" 1 100 "shared steps"

	count -i 7 package:2 -- sleep 0.5 >root
	assert_between "$(awk "$steps" root)" 1 1000 "finer steps for root"
}
