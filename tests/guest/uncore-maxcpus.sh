# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016
# A socket whose CPUs never came up.
# machines: cascadelake zen4
# more-machines: graniterapids
# kernels: 6.12
# boot: --sockets 2 --threads 2 --append maxcpus=1
# every-machine: yes

# shellcheck source=tests/guest/uncore-driver-lib.sh
. "$TREE/tests/guest/uncore-driver-lib.sh"

test_full_it_is_offline_and_lends_no_channel_to_another() {
	bandwidth -d 0.5
	assert_contains "$(left_out)" "offline 1 0"
	assert_equal "$(field total_mb_s)" null "the machine's total"
	assert_contains "$(<run.json)" "no memory channel of socket 1 is counted"
	assert_near "$(objects socket 'f["socket"] == 0 { print f["total_mb_s"] }')" \
		"$(channels_set | awk '$1 == 0 { sum += $3 + $4 } END { print sum }')" 1 "socket 0"
}
