# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Linux's uncore driver reads the set traffic on Intel's servers.
# machines: cascadelake
# kernels: 6.12
# boot: --sockets 2 --threads 2

# shellcheck source=tests/guest/perf-lib.sh
. "$TREE/tests/guest/perf-lib.sh"
# shellcheck source=tests/guest/uncore-lib.sh
. "$TREE/tests/guest/uncore-lib.sh"

test_perf_reads_each_channel_and_link() {
	local events=() path number way suffix suffixes=('')
	[[ $MACHINE != graniterapids ]] || suffixes=(_sch0 _sch1)
	while read -r path _ number _; do
		if [[ $path == link ]]; then
			events+=("uncore_upi_$number/event=3,umask=0xf,name=link_${number}_read/"
				"uncore_upi_$number/event=2,umask=0xf,name=link_${number}_write/")
			continue
		fi
		for way in read write; do
			for suffix in "${suffixes[@]}"; do
				events+=("uncore_imc_$number/cas_count_$way$suffix,name=memory_${number}_$way/")
			done
		done
	done < <(uncore rates | grep '^[a-z]* 0 ')
	uncore_load
	traffic_pause
	ls /sys/devices | xargs
	uncore_count "${events[@]}"
	uncore_compare memory memory
	uncore_compare link link
}
