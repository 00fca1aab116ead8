# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake
# more-machines: sapphirerapids sandybridge
# PEBS is off wherever its records would land in memory that is not its buffer.

# shellcheck source=tests/guest/driver-precise-lib.sh
. "$TREE/tests/guest/driver-precise-lib.sh"

test_pebs_is_refused_under_isolation_and_works_without() {
	only_on cascadelake sapphirerapids
	if is_isolated; then
		truth_during pebs-records abi precise isolation
		assert_equal "$grown" 0 "records"
	else
		abi precise batches
	fi
}

test_pebs_ends_before_kvm_begins_and_is_then_refused() {
	only_on cascadelake sapphirerapids
	needs_precise
	defer rmmod kvm_intel
	around "insmod $BUILD/probe/$KERNEL/kvm_intel.ko"
	assert_equal "$(</sys/module/kvm_intel/parameters/pebs_cpus)" 0 "CPUs with PEBS in its init"
	assert_equal "$output" 'Po Po -o -o ends 2 reason 4 steady'
	abi precise kvm
}

# Since the NMI watchdog has run, perf's handler believes in a PEBS buffer that it has freed.
test_pebs_works_while_intel_pt_keeps_perfs_handler_awake() {
	only_on cascadelake sapphirerapids
	needs_precise
	local address
	sysctl_set kernel.nmi_watchdog 1
	sysctl_set kernel.kptr_restrict 0
	address=$(grep -m 1 ' b active_events$' /proc/kallsyms)
	insmod "$BUILD/probe/$KERNEL/lab_pt.ko" count="0x${address%% *}"
	defer rmmod lab_pt
	abi precise batches instruction
}

test_full_a_cpu_that_was_offline_when_kvm_came_stays_without_pebs() {
	only_on cascadelake sapphirerapids
	needs_precise
	local online=/sys/devices/system/cpu/cpu1/online
	defer file_write $online 1
	around "echo 0 >$online && insmod $BUILD/probe/$KERNEL/kvm_intel.ko && rmmod kvm_intel &&
		echo 1 >$online"
	assert_equal "$output" 'Po Po -o -o ends 2 reason 4 steady'
	abi precise fields
}

test_full_anothers_pebs_is_left_alone() {
	only_on cascadelake sapphirerapids
	needs_precise
	sysctl_set kernel.nmi_watchdog 0
	defer msr -c 1 write 0x3f1 0
	msr -c 1 write 0x3f1 1
	abi precise in-use
	assert_equal "$(($(msr -c 1 read 0x3f1)))" 1 "the counters with PEBS"
}

test_full_a_cpu_without_them_refuses_both() {
	only_on sandybridge
	abi precise absent
	abi branch fields
}
