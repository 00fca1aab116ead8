# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# machines: skylake
# more-machines: raptorlake
# kernels: 6.12
# sep stat reads the set traffic of Intel's client parts through Linux's own driver.

# shellcheck source=tests/guest/stat-lib.sh
. "$TREE/tests/guest/stat-lib.sh"
# shellcheck source=tests/guest/uncore-lib.sh
. "$TREE/tests/guest/uncore-lib.sh"

test_perf_gives_the_memory_traffic() {
	local read written
	needs_perf_uncore
	module_load intel_uncore
	stat_burst -b socket -M bandwidth
	read -r read written < <(traffic_total memory)
	assert_lines uncore_imc/data_reads/ 0 "$read"
	assert_lines uncore_imc/data_writes/ 0 "$written"
}
