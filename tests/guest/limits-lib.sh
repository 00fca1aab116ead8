# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2119
# What the tests of the collector on awkward machines share.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

# Each round of split has one sample. A member of the group may use either back end.
# shellcheck disable=SC2034
EACH_ROUND=(-e instructions:u -c 200003)
backends_allow() {
	driver_load
	sysctl_set kernel.perf_event_paranoid -1
}

cpu_switch() { file_write "/sys/devices/system/cpu/cpu$1/online" "$2"; }

# assert_rounds BACKEND ROUNDS CPU...: each of these CPUs has the named samples of so many rounds.
assert_rounds() {
	local cpu
	for cpu in "${@:3}"; do
		report --cpu "$cpu"
		assert_near "$(rows_sum samples 'module == "split" && named')" "$2" 15 "$1 on CPU $cpu"
	done
}

# each_cpu_check BACKEND ROUNDS CPU...: a collector with one CPU and 64 descriptors samples these.
each_cpu_check() {
	# shellcheck disable=SC2016 # for the workload's shell
	as_member taskset -c 0 prlimit --nofile=64 sep record -q --force -o run.tb -a \
		--backend "$1" "${EACH_ROUND[@]}" -- \
		sh -c 'for cpu; do taskset -c "$cpu" split "$0"; done' "${@:2}"
	assert_rounds "$@"
}
