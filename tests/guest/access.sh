# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2119,SC2154
# machines: cascadelake
# more-machines: zen4
# kernels: 6.12
# Who may see what, in the ordinary mode and in per-user mode.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() { install -m 4755 -o outsider "$BUILD/workloads/split" secret; }

# Until the test ends.
per_user_load() {
	driver_load
	defer sep_reload
	sep_reload per_user=1
}

access_case() { as_member taskset -c 0 access "$1"; }

test_a_setuid_program_is_sampled_and_its_stack_is_not_copied() {
	driver_load
	access_case setuid
	assert_equal "$(access inherited | xargs)" "mapped started" "root's descriptor, handed on"
}

test_kptr_restrict_leaves_the_group_its_kernel_names() {
	driver_load
	sysctl_set kernel.kptr_restrict 2
	record -e instructions:k -c 200003 -- frames calls
	assert_between "$(rows_sum samples 'module == "[kernel]" && named')" 10 1000000
}

test_per_user_mode_judges_each_sample_record_and_count() {
	local name
	per_user_load
	for name in setuid dumpable count; do access_case "$name"; done
	assert_equal "$(access inherited | xargs)" "EACCES EACCES" "root's descriptor, handed on"
	access_case kernel
}

test_per_user_mode_records_own_processes_and_says_so() {
	per_user_load
	assert_status 0 as_member sep record -q -o run.tb -a "${STEADILY[@]}" -- \
		sh -c './secret 100; split 100'
	assert_contains "$output" "per-user mode"
	report
	assert_contains "$(<run.json)" "per-user mode"
	assert_lacks "$(rows_list module)" secret
	assert_named seventy split
	assert_equal "$(rows_sum samples 'module == "[kernel]" && named')" 0 "kernel names"
	sep info run.tb --format json >run.json
	assert_between "$(field filtered)" 25 1000000 "filtered samples"
}

test_full_per_user_mode_refuses_what_shows_others() {
	local driver=(--backend driver)
	per_user_load
	assert_status 1 as_member sep record "${driver[@]}" -e instructions:k -- true
	assert_contains "$output" "per-user mode"
	assert_status 1 as_member sep record "${driver[@]}" -p 1
	assert_contains "$output" "process 1 is not yours"
	assert_status 1 as_member sep stat "${driver[@]}" -a -e instructions -- true
	assert_contains "$output" "per-user mode"
	assert_status 1 as_member sep record "${driver[@]}" --bandwidth -- true
	assert_contains "$output" "per-user mode"
	assert_status 0 as_member sep stat "${driver[@]}" -- split 100
	assert_contains "$output" "per-user mode"
}

test_full_per_user_mode_leaves_root_everything() {
	per_user_load
	assert_status 0 sep record -q -o run.tb "${STEADILY[@]}" -- sh -c './secret 100; frames calls'
	assert_lacks "$output" "per-user mode"
	report
	assert_named seventy secret
	assert_between "$(rows_sum samples 'module == "[kernel]" && named')" 10 1000000
}

test_full_insmod_sep_sets_keeps_and_reports_per_user_mode() {
	defer rmmod-sep
	insmod-sep -r -g vtune
	assert_status 215 insmod-sep -q -pu
	insmod-sep -r -pu
	insmod-sep -r
	assert_status 0 as_outsider insmod-sep -q --per-user
	assert_contains "$output" "per-user mode is on"
	access_case dumpable
	rmmod-sep
	insmod-sep
	assert_equal "$(</sys/module/sep/parameters/per_user)" N
}
