# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# machines: sapphirerapids
# kernels: 6.12
# more-kernels: none
# boot: --exact --knob pebs-format=5
# PEBS in exact time, on a fixed counter whose reset value is where format 5 has it.

# shellcheck source=tests/guest/lab-precise-lib.sh
. "$TREE/tests/guest/lab-precise-lib.sh"

test_full_a_period_of_whole_rounds_always_finds_one_instruction() {
	samples time,ip,sym -T -e cpu/config=0xc0/uppp -c 10000 -- needle 100000
	grep -E 'needle_|hay_' samples >rounds
	assert_near "$(wc -l <rounds)" 1000 0.2 samples
	assert_equal "$(awk '{ print $2 }' rounds | sort -u | wc -l)" 1 "addresses"
	assert_between "$(awk 'NR > 1 { print ($1 - last) * 1e6 } { last = $1 }' rounds | sort -n | sed -n 500p)" \
		9 11 "the median microseconds between records"
}
