# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2119
# machines: cascadelake
# more-machines: zen4
# kernels: 6.12
# The driver and Linux's perf measure the same work. These need no emulator: see tests/hardware.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"
# shellcheck source=tests/guest/perf-lib.sh
. "$TREE/tests/guest/perf-lib.sh"
# shellcheck source=tests/guest/stat-lib.sh
. "$TREE/tests/guest/stat-lib.sh"

setup() {
	driver_load
	command -v perf >/dev/null || skip "perf is not installed"
}

# A hybrid CPU's perf has a line for each core type.
perf_count() {
	perf stat -x , --no-scale -o perf.counts -e "$1" -- "${@:2}"
	awk -F , '$1 + 0 > 0 { sum += $1 } END { printf "%.0f\n", sum }' perf.counts
}

test_full_the_driver_counts_what_perf_does() {
	needs_pmu
	local event
	for event in instructions:u branches:u; do
		stat_as root --backend driver -e $event -- taskset -c 0 split 2000
		assert_near "$(total $event)" "$(perf_count $event taskset -c 0 split 2000)" 1 $event
	done
}

test_full_the_driver_samples_what_perf_does() {
	needs_pmu
	profile instructions:u $((OFF_BEAT + 2000000)) taskset -c 0 split 30000
	record --backend driver -e instructions:u -c $((OFF_BEAT + 2000000)) -- taskset -c 0 split 30000
	assert_near "$(share seventy thirty)" "$(percent_of seventy | head -n 1)" 9 "the share of seventy"
}

test_full_the_driver_counts_the_memory_traffic_that_perf_does() {
	local stream=(sep check --workload=stream --workload-time=2s) backend rates=()
	[[ $MACHINE != cascadelake ]] || module_load intel_uncore
	for backend in perf driver; do
		run sep bandwidth --backend $backend -f json -o run.json -- "${stream[@]}"
		[[ $status == 0 ]] || skip "through $backend: ${output%%$'\n'*}"
		rates+=("$(field total_mb_s)")
	done
	assert_near "${rates[1]}" "${rates[0]}" 10 "MB/s"
}
