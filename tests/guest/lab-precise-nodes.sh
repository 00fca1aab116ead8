# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# machines: cascadelake zen2
# kernels: 6.12
# more-kernels: none
# boot: --sockets 2
# Linux's perf sees which accesses went to the other socket.

# shellcheck source=tests/guest/lab-precise-lib.sh
. "$TREE/tests/guest/lab-precise-lib.sh"

test_full_memory_of_the_other_node_is_remote() {
	local pmu=cpu core=$MACHINE
	mkdir cgroups
	mount -t cgroup2 none cgroups
	defer umount "$SCRATCH/cgroups"
	echo +cpuset >cgroups/cgroup.subtree_control
	defer file_write "$SCRATCH/cgroups/cgroup.subtree_control" -cpuset
	mkdir cgroups/far
	defer rmdir "$SCRATCH/cgroups/far"
	echo 0 >cgroups/far/cpuset.cpus
	echo 1 >cgroups/far/cpuset.mems
	memory_samples 500 sh -c 'echo $$ >cgroups/far/cgroup.procs && exec objects 10'
	assert_share 'Remote.* RAM.* 350 ' 99 100 'OP LOAD.* read_global$'
}

test_full_a_line_that_the_other_socket_writes_is_remote() {
	local pmu=cpu core=$MACHINE
	memory_samples 1000 sharing
	assert_share "^ *$(address_of sharing shared_line | sed 's/0$/[08]/') .* 400 " 95 100 'Remote.* bump_'
}
