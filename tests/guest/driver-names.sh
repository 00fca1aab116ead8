# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2119
# machines: cascadelake zen2 zen4
# kernels: 6.1
# more-machines: nopmu
# Who may record, and whose code gets a name.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() {
	driver_load
	sysctl_set kernel.perf_event_paranoid 3
}

test_a_member_names_roots_processes_libraries_and_the_kernel() {
	local hidden user often=(-e instructions -c 20011) reads=10000
	has_pmu || often=(-F 1000) reads=200000
	assert_matches "$(as_member head -n 1 /proc/kallsyms)" '^0+ '
	mkdir -m 700 private
	cp "$BUILD/workloads/split" private/hidden
	private/hidden 100000000 &
	hidden=$!
	library 100000000 &
	user=$!
	session_begin -a "${GENTLY[@]}"
	work_await "$hidden"
	kill "$hidden"
	for _ in 1 2 3; do work_await "$user"; done
	kill "$user"
	session_end
	assert_equal "$(field backend)" driver
	assert_named seventy hidden
	assert_named rand_r libc.so.6

	record -a "${often[@]}" -- dd if=/dev/zero of=/dev/null bs=1 count=$reads status=none
	assert_between "$(rows_sum samples 'module == "[kernel]" &&
		name ~ /^(entry_SYSCALL_64|do_syscall_64|vfs_read|read_zero)/')" \
		5 1000000 "samples of the read system call"
	assert_equal "$(rows_sum samples 'module == "[kernel]" && !named')" 0 \
		"kernel samples without a name"
}

test_an_outsider_is_told_which_group_to_join() {
	assert_status 1 as_outsider sep record -a -o run.tb -- touch ran
	assert_contains "$output" "usermod -aG vtune outsider"
	[[ ! -e ran && ! -e run.tb ]]
}

test_mistakes_are_named_before_the_workload_starts() {
	assert_status 1 as_member sep record -a -o /etc/run.tb -- touch ran
	assert_contains "$output" "/etc/run.tb"
	assert_contains "$output" "Permission denied"
	assert_status 2 as_member sep record -a -e instrucions -- touch ran
	assert_contains "$output" "instructions"
	assert_status 2 as_member sep record -C 0,9 -- touch ran
	assert_contains "$output" "9"
	[[ ! -e ran && ! -e sep.tb ]]
}
