# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2046,SC2119,SC2154
# machines: cascadelake
# kernels: 6.1
# Intel's events that need a certain counter, or an extra register.

# shellcheck source=tests/guest/driver-count-lib.sh
. "$TREE/tests/guest/driver-count-lib.sh"

setup() { driver_load; }

extras_print() { for msr in 0x1a6 0x1a7 0x3f7; do msr read $msr; done; }

test_others_move_aside_for_an_event_that_needs_counter_1() {
	sums -x $INSTRUCTIONS $BRANCHES $BRANCHES $BRANCHES core:0x1c0,u -- split 100
	assert_rates 64 64 64 512
	assert_status 1 count core:0x1c0,group=1 core:0x1c0,group=1 -- true
	assert_equal "$output" "refused ENOSPC 6 0 0"
}

test_two_offcore_masks_and_the_front_end_count_at_once() {
	local before offcore=core:0x1b7,u,extra
	defer msr write 0x1a7 0
	msr write 0x1a7 0x10004
	before=$(extras_print)
	sums -x $INSTRUCTIONS $offcore=0x10001 $offcore=0x10002 $offcore=0x10001 \
		core:0x1c6,u,extra=0x13 -- split 100
	assert_rates 4 8 4 3
	assert_equal "$(extras_print)" "$before" "extra registers"
}

# Each event's instructions are counted in its group, so the rates hold whatever the turns were.
test_three_offcore_masks_take_turns() {
	local i events=()
	for i in 0 1 2; do
		events+=("$INSTRUCTIONS,group=1$i" "core:0x1bb,u,extra=$((0x10000 + (1 << i))),group=1$i")
	done
	sums -x "${events[@]}" -- split 500
	for i in 0 1 2; do
		assert_near "${values[2 * i + 1]}" $((values[2 * i] * (i + 1) / 128)) 0.5 "mask $i"
		assert_between "${running[2 * i]}" 1 $((enabled[0] - 1))
	done
}

test_two_offcore_masks_are_sampled_at_once() {
	local weights offcore=cpu/event=0xb7,umask=1,period=2000,offcore_rsp
	record --backend driver -e "$offcore=0x10001/u,$offcore=0x10002/u" -- split 1000
	read -ra weights < <(event_weights)
	assert_near "${weights[0]}" 1562500 3 "the first mask"
	assert_near "${weights[1]}" 3125000 3 "the second mask"
}

test_masks_that_the_model_lacks_are_refused() {
	local event
	for event in 0x1b7 0x1b7,extra=0x11001 0x1c6,extra=8 0x12a,extra=0x10001 0x1cd \
		0x1cd,extra=4; do
		assert_status 1 count core:$event -- true
		assert_equal "$output" "refused EINVAL 4 0 0" "$event"
	done
}
