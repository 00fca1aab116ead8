# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake
# boot: --disk
# A recording on ext4 over virtio-blk, when the machine loses power.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

# split runs 200 million instructions. The shell's loop keeps samples coming until the cut.
test_full_a_power_cut_loses_only_the_last_five_seconds() {
	driver_load
	sep record -q -a --backend driver -e instructions:u -c 1000000 -o /mnt/disk/run.tb -- \
		sh -c 'split 1000; touch ran; while :; do :; done' &
	until [[ -e ran ]]; do sleep 0.1; done
	sleep 5
	power_cut the_earlier_work_is_reported
}

the_earlier_work_is_reported() {
	assert_status 3 sep report /mnt/disk/run.tb --process split --format json -o run.json
	assert_equal "$(jq -c '[.complete, .rows[0].function]' run.json)" '[false,"seventy"]'
	assert_near "$(jq '[.rows[].samples] | add' run.json)" 200 7 samples
}
