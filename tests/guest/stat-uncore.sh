# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake
# more-machines: icelake sapphirerapids graniterapids zen2 zen4
# kernels: 6.12
# boot: --sockets 2 --threads 2
# sep stat reads the set traffic, energy and idle time of servers through Linux's own drivers.

# shellcheck source=tests/guest/stat-lib.sh
. "$TREE/tests/guest/stat-lib.sh"
# shellcheck source=tests/guest/uncore-lib.sh
. "$TREE/tests/guest/uncore-lib.sh"

assert_energy() {
	assert_near "$(total "power/energy-$1/" value "socket=$2")" "$(($3 * flowed_ns))e-9" 0.1 "joules of $1 $2"
}

assert_intel_memory_and_links() {
	local socket way rates
	for socket in 0 1; do
		read -ra rates < <(traffic_total memory $socket)
		for way in read:0 write:1; do
			assert_lines "uncore_imc/cas_count_${way%:*}*" $socket "${rates[${way#*:}]}"
		done
		if [[ $MACHINE == sapphirerapids ]]; then
			assert_contains "$output" "reads link 0 for every link"
			continue
		fi
		read -ra rates < <(traffic_total link $socket)
		assert_lines uncore_upi/data_flits_received/ $socket $((9 * rates[0]))
		assert_lines uncore_upi/data_flits_sent/ $socket $((9 * rates[1]))
	done
}

test_perf_gives_intels_memory_links_caches_and_power() {
	only_on cascadelake icelake sapphirerapids graniterapids
	local socket
	[[ $KERNEL != 5.10 && $KERNEL != 6.1 ]] || skip "Linux $KERNEL refuses a channel that one socket lacks"
	assert_status 1 sep stat --backend perf -M bandwidth true
	assert_contains "$output" "sudo modprobe intel_uncore"
	module_load intel_uncore
	if [[ $MACHINE != cascadelake ]]; then
		stat_burst -b socket -M bandwidth,upi
		assert_intel_memory_and_links
		return
	fi
	module_load rapl
	module_load intel_cstate
	stat_burst -b cpu -M bandwidth,upi,power -e uncore_cha/config=0xc50/,task-clock
	assert_intel_memory_and_links
	for socket in 0 1; do
		assert_lines 'uncore_cha/*' $socket $((3 * (1500 + 900 * socket) + 750))
		assert_energy pkg $socket $((120 + 35 * socket))
		assert_energy ram $socket $((18 + 7 * socket))
	done
	assert_equal "$(total memory_total_mb_s scope)" "machine machine" "the uncore's scope"
	assert_equal "$(total task-clock scope)" "process process process process" "the clock's scope"
	assert_equal "$(total core_c6_percent cpu)" "0 2" "the cores"
}

test_perf_gives_amds_memory_cache_and_power() {
	only_on zen2 zen4
	local socket
	needs_perf_uncore
	module_load rapl
	if [[ $MACHINE == zen2 ]]; then
		stat_burst -b socket -M power -e amd_l3/accesses/,amd_df/dram_channel_7/
	else
		stat_burst -b socket -M power,bandwidth -e amd_l3/accesses/
	fi
	for socket in 0 1; do
		if [[ $MACHINE == zen2 ]]; then
			assert_lines amd_df/dram_channel_7/ $socket $((2210 + 2140 * socket))
		else
			# Channels 0 to 11, but for 2.
			assert_lines amd_umc/cas_count_read/ $socket $((11 * (1000 + 1650 * socket) + 100 * 64))
			assert_lines amd_umc/cas_count_write/ $socket $((11 * (300 + 490 * socket) + 30 * 64))
		fi
		assert_lines amd_l3/accesses/ $socket $((5500 + 3400 * socket))
		assert_energy pkg $socket $((120 + 35 * socket))
	done
}
