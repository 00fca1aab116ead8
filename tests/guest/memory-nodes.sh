# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2119
# machines: sapphirerapids zen4
# kernels: 6.12
# more-kernels: none
# boot: --sockets 2 --threads 2
# The NUMA node of an access.

# shellcheck source=tests/guest/precise-lib.sh
. "$TREE/tests/guest/precise-lib.sh"

has_read() { [[ $(<"/proc/$1/maps") == *"[heap]"* ]] && cpu_has "$1" 20; }

# The process touches its pages on the second socket, and then reads them from the first.
test_full_memory_of_the_other_socket_is_remote() {
	local pid last=$(($(nproc) - 1))
	[[ ! -e /proc/sys/kernel/numa_balancing ]] || sysctl_set kernel.numa_balancing 0
	driver_load
	"${AS_MEMBER[@]}" taskset -c $last objects 100000000 &
	pid=$!
	wait_until 60 has_read $pid
	taskset -pc 0 $pid
	for backend in driver perf; do
		take --memory --all-user -c 4001 -p $pid --max-size 16K
		report --memory
		assert_equal "$(cells nodes 1 node cpu_node remote)" "1 0 true" "with $backend"
		assert_equal "$(cells objects 1 object main_level)" "hot_array remote-dram" "with $backend"
	done
	! is_amd || return 0
	sysctl_set kernel.perf_event_paranoid 2
	assert_status 0 as_member sep record --backend perf -o own.tb --memory -c 4001 -p $pid -d 1
	assert_contains "$output" "NUMA nodes of accesses are not known"
}
