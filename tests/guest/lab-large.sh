# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake
# boot: --cpus 64
# debug: none
# timeout: 600
# A guest with many CPUs.

# shellcheck source=tests/guest/perf-lib.sh
. "$TREE/tests/guest/perf-lib.sh"

test_full_perf_counts_on_the_last_of_64_cpus() {
	assert_equal "$(</sys/devices/system/cpu/online)" 0-63 "online CPUs"
	taskset -c 63 perf stat -x , -o counts -e instructions:u split 1000
	assert_near "$(count_of instructions:u)" 200020000 0.2 instructions
}
