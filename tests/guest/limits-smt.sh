# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# machines: cascadelake
# kernels: 6.12
# boot: --sockets 2 --threads 2

# shellcheck source=tests/guest/limits-lib.sh
. "$TREE/tests/guest/limits-lib.sh"

test_full_each_thread_of_a_core_has_its_own_samples() {
	backends_allow
	each_cpu_check driver 100 0 1 2 3
	each_cpu_check perf 100 0 1 2 3
}

test_each_ring_lies_on_its_cpus_node() {
	driver_load
	taskset -c 0 rings nodes
}
