# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2119,SC2154
# machines: cascadelake
# more-machines: zen2
# kernels: 6.1
# boot: --exact
# More events than counters. An estimate rests on time, so it has a known answer only in exact time.

# shellcheck source=tests/guest/driver-count-lib.sh
. "$TREE/tests/guest/driver-count-lib.sh"

# None of them can have a fixed counter. Each has its rate in 512 instructions, and its two codes.
TWELVE=(branches:64:00c4:00c2 branch-misses:2:00c5:00c3 cache-references:8:4f2e:ff60
	cache-misses:1:412e:0964 uops:640:02c2:00c1 loads:144:81d0:0129 stores:56:82d0:0229
	taken-branches:40:20c4:00c4 l1-misses:20:08d1:c860 returns:12:08c4:00c8
	l2-misses:6:10d1:0864 tlb-misses:3:11d0:ff45)

setup() { driver_load; }

# twelve [INSTRUCTIONS]: sets $events, with a sample for that many instructions, and $names.
twelve() {
	local row name rate intel amd code
	events='' names=()
	for row in "${TWELVE[@]}"; do
		IFS=: read -r name rate intel amd <<<"$row"
		code=$amd
		[[ $MACHINE == zen* ]] || code=$intel
		events+=${events:+,}r$code:u${1:+/period=$(($1 * rate / 512))/}
		names+=("$name:u")
	done
}

# assert_truths ROUNDS ESTIMATE...: against the truth of a tenth of that workload, run alone.
assert_truths() {
	local before after i estimates=("${@:2}")
	truth "${names[@]}" -- split $(($1 / 10)) >start
	read -ra before <start
	read -ra after < <(truth "${names[@]}")
	for i in "${!names[@]}"; do
		echo "${names[i]} ${estimates[i]} of $((10 * (after[i] - before[i])))"
		assert_near "${estimates[i]}" $((10 * (after[i] - before[i]))) 3 "${names[i]}"
	done
}

event_fields() { objects name "{ print f[\"$1\"] }" | xargs; }

test_stat_estimates_twelve_events() {
	local estimates
	twelve
	as_member sep stat --backend driver -f json -e "$events" -- split 4000 >run.json
	mapfile -t estimates < <(sed -nE '/"kind": "event"/s/.*"value": ([^,]*).*/\1/p' run.json)
	assert_truths 4000 "${estimates[@]}"
}

test_record_estimates_twelve_events() {
	local estimates
	twelve 131072
	record --backend driver -e "$events" -- split 8000
	read -ra estimates < <(event_fields estimate)
	assert_truths 8000 "${estimates[@]}"
	report --event "${events%%/*}"
	assert_between "$(share seventy thirty)" 64 76
}

# Each counter ends 80 periods, less half of one for each of its events.
test_a_period_longer_than_a_turn_goes_on_in_the_next() {
	local counters
	counters=$(($(msr knob counters)))
	twelve 5000000
	record --backend driver -e "$events" -- split 2000
	assert_near "$(field samples)" $((counters * 80 - 6)) 6 samples
}

# Eight misses in a turn: fewer than a counter's least period. Each counter sees about 6,200.
test_a_rare_event_ends_its_periods() {
	local counters code=412e
	counters=$(($(msr knob counters)))
	[[ $MACHINE != zen* ]] || code=0964
	record --backend driver -e "$(repeated 12 "r$code:u" | paste -sd,)" -c 128 -- trickle 1500
	assert_near "$(field samples)" $((counters * 6200 / 128 - 6)) 20 samples
}

# The first event is throttled after some 1,250 samples, in a third of the second one's period.
test_a_throttle_keeps_the_rest_of_each_period() {
	local samples
	record --backend driver -e instructions:u/period=1000/,branches:u/period=500000/ -- split 2000
	assert_between "$(field throttles)" 10 100 throttles
	read -ra samples < <(event_fields samples)
	assert_near "${samples[1]}" $((samples[0] / 4000)) 35 "samples of branches"
}

# The samples at 2 kHz in 2,000 rounds: 0.4 s, to which the debug kernel's interrupts add much.
samples_due() {
	if [[ $KERNEL == debug ]]; then echo $(($(field duration_ns) / 500000)); else echo 800; fi
}

test_a_frequency_is_followed() {
	record --backend driver -F 2000 -- split 2000
	assert_near "$(field samples)" "$(samples_due)" 10 samples
}

test_a_frequency_holds_for_the_time_on_a_counter() {
	local counters
	counters=$(($(msr knob counters)))
	twelve
	record --backend driver -e "$events" -F 2000 -- split 2000
	assert_near "$(field samples)" $((counters * $(samples_due))) 20 samples
}

# Many overflows fall just before a turn's end. Event 0x01 never happens here, and gets none.
test_a_late_interrupt_goes_to_no_other_event() {
	local counters i samples
	counters=$(($(msr knob counters)))
	knob_set late-every 1
	knob_set late-skid 20000
	events=$( (repeated $counters "r${BRANCHES:7:2}:u" && repeated $counters r01:u) | paste -sd,)
	record --backend driver -e "$events" -c 8000 -- split 500
	read -ra samples < <(event_fields samples)
	for ((i = 0; i < counters; i++)); do
		assert_between "${samples[i]}" 500 1100 "samples of branches"
		assert_equal "${samples[counters + i]}" 0 "samples of the event that never happens"
	done
}

test_an_event_that_had_no_turn_has_no_time() { count-abi never-ran; }
