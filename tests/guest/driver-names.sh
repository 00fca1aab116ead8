# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016
# Who may record, and whose code gets a name.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() {
	driver_load
	sysctl_set kernel.perf_event_paranoid 3
}

# assert_named FUNCTION MODULE
assert_named() {
	assert_between "$(rows_sum samples "name == \"$1\" && module == \"$2\"")" 5 1000000 \
		"samples of $1 in $2"
}

test_a_member_names_roots_processes_libraries_and_the_kernel() {
	mkdir -m 700 private
	cp "$BUILD/workloads/split" private/hidden
	private/hidden 1000000 &
	library 1000000 &
	dd if=/dev/zero of=/dev/null bs=1 &
	assert_matches "$(as_member head -n 1 /proc/kallsyms)" '^0+ '
	record -a "${GENTLY[@]}" -d 2
	assert_equal "$(field backend)" driver
	assert_named seventy hidden
	assert_named rand_r libc.so.6
	assert_between "$(rows_sum samples 'module == "[kernel]" &&
		name ~ /^(entry_SYSCALL_64|do_syscall_64|vfs_read|read_zero)/')" \
		5 1000000 "samples of the read system call"
	assert_equal "$(rows_sum samples 'module == "[kernel]" && !named')" 0 \
		"kernel samples without a name"
}

# The lab's probe spins with interrupts off, where only an NMI can see it.
test_a_kernel_module_loaded_during_the_session_is_named() {
	needs_pmu
	session_begin -a -e instructions -c 200003
	insmod "$BUILD/probe/$KERNEL.ko"
	defer rmmod lab_probe
	echo "spin 20000000" >/sys/module/lab_probe/parameters/run
	session_end
	assert_between "$(rows_sum samples 'module == "[lab_probe]" &&
		name ~ /^(run_set|step_run|spin)/')" 90 110 "samples in the module"
}

test_a_program_that_the_member_may_not_read_gets_no_name() {
	install -m 700 "$BUILD/workloads/split" secret
	./secret 1000000 &
	record -a "${GENTLY[@]}" -d 1
	assert_between "$(rows_sum samples 'module == "secret"')" 20 1000000
	assert_equal "$(rows_sum samples 'module == "secret" && named')" 0 "named samples"
}

test_processes_of_5_ms_are_named() {
	record -a -F 1000 -- brief 20
	assert_equal "$(rows_sum samples 'module == "brief" && !named')" 0 \
		"samples without a name"
	assert_equal "$(rows_sum samples 'module == "[unknown]" && f["offset"] !~ /^0xffff/')" 0 \
		"user samples without a mapping"
	assert_named short_life brief
	report --by process
	assert_between "$(rows_list process | grep -ow exe | wc -l)" 15 20 processes
}

test_two_programs_at_one_path_keep_their_names() {
	record -a "${GENTLY[@]}" -- sh -c 'cp "$1/split" program; ./program 500; rm program
		cp "$1/misses" program; ./program 500; rm program' sh "$BUILD/workloads"
	assert_named seventy program
	assert_named often program
}

test_a_file_system_can_be_unmounted_during_the_session() {
	mkdir mounted
	mount -t tmpfs scratch mounted
	cp "$BUILD/workloads/split" mounted/guest
	session_begin -a "${GENTLY[@]}"
	mounted/guest 500
	wait_until 10 umount mounted
	session_end
	assert_named seventy guest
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
