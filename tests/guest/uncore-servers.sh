# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The driver reads the set traffic on each server.
# machines: cascadelake icelake sapphirerapids zen2 zen4
# more-machines: graniterapids
# kernels: 6.12
# boot: --sockets 2 --threads 2
# every-machine: yes

# shellcheck source=tests/guest/uncore-driver-lib.sh
. "$TREE/tests/guest/uncore-driver-lib.sh"

test_bandwidth_is_the_set_traffic() {
	local before
	before=$(registers_print)
	bandwidth -I 500 -d 1
	assert_traffic
	assert_undisturbed
	case $MACHINE in
	zen2) assert_equal "$(field multiplexed)" true ;;
	zen4) assert_equal "$(left_out)" "absent 0 2,absent 1 2" ;;
	*) assert_matches "$(left_out)" '(absent|dead) 1 4' ;;
	esac
	assert_equal "$(registers_print)" "$before" "the registers"
}

test_perf_counts_the_same_beside_it() { assert_perf_agrees; }

test_caches_links_and_power() {
	local slice='(5500 + 3400 * s + 950 * u) * line' watts='(120 + 35 * s) * 1e6'
	local requests=0x0350 occupancy=0x3136
	case $MACHINE in
	zen*)
		count l3:0xff04 l3:0x0104 package:2 -- sleep 0.5 >counts
		assert_rates counts "0=$slice" "1=$slice / 4" "2=$watts"
		return
		;;
	icelake | *rapids) occupancy=0xc001ff00000136 ;;
	esac
	# The occupancies have one counter between them, and take turns.
	count cha:$requests cha:$occupancy cha:$occupancy upi:0x0f03 upi:0x0f02 package:2 package:3 \
		package:4 package:10 core-idle:10 -- sleep 0.5 >counts
	local tsc
	tsc=$(awk '$1 == 7 { printf "%.0f", $5 / $7 * 1e9; exit }' counts)
	assert_rates counts '0=(4000 + 2500 * s + 700 * u) * line' "1=40 * $slice" "2=40 * $slice" \
		'3=(800 + 450 * s + 200 * u) * 9 * line' '4=(500 + 270 * s + 110 * u) * 9 * line' \
		"5=$watts" '6=(18 + 7 * s) * 1e6' "8=$tsc * (20 + s) / 100" "9=$tsc * (30 + s) / 100"
	assert_equal "$(grep -c '^0 ' counts) $(grep -c '^9 ' counts)" "6 2" "slices and cores"
}
