# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2119
# Linux's uncore driver reads the set traffic on Intel's client parts.
# machines: skylake
# more-machines: raptorlake
# kernels: 6.12

# shellcheck source=tests/guest/perf-lib.sh
. "$TREE/tests/guest/perf-lib.sh"
# shellcheck source=tests/guest/uncore-lib.sh
. "$TREE/tests/guest/uncore-lib.sh"

test_perf_reads_each_controller() {
	local events=() way
	needs_perf_uncore
	for way in read write; do
		if [[ $MACHINE == skylake ]]; then
			events+=("uncore_imc/data_${way}s,name=memory_0_$way/")
		else
			events+=("uncore_imc_free_running_0/data_$way,name=memory_0_$way/"
				"uncore_imc_free_running_1/data_$way,name=memory_1_$way/")
		fi
	done
	uncore_load
	traffic_pause
	knob_set uncore-headroom 1000000 # so each counter wraps during the burst
	uncore_count "${events[@]}"
	uncore_compare
}
