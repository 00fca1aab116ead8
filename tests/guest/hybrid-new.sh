# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: lunarlake
# kernels: 6.1
# A hybrid CPU that is newer than the kernel, whose perf then names no core types.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"
# shellcheck source=tests/guest/stat-lib.sh
. "$TREE/tests/guest/stat-lib.sh"

test_full_the_core_types_come_from_the_cpus_themselves() {
	[[ ! -e /sys/bus/event_source/devices/cpu_core ]] || skip "this kernel knows the model"
	stat_as root --backend perf -b core-type -e task-clock -- \
		sh -c 'taskset -c 0 split 10; taskset -c 1 split 10; grep allowed_list /proc/self/status'
	assert_equal "$(total task-clock core_type)" "core atom"
	assert_matches "$output" 'Cpus_allowed_list:.0-1' "the command's CPUs"
	sep record -q --backend perf -e cpu-clock -o run.tb -- true
	report
	assert_contains "$(<run.json)" '{"name": "atom", "cpu_list": "1"}'
}
