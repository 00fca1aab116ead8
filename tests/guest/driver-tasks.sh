# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2119,SC2154
# kernels: 6.12
# machines: zen4
# Whose code is sampled, and code that comes and goes or may not be read.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() { driver_load; }

# The lab's probe spins with interrupts off, where only an NMI can see it.
test_a_kernel_module_loaded_during_the_session_is_named() {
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
	session_begin -a "${STEADILY[@]}"
	./secret 200
	session_end
	assert_between "$(rows_sum samples 'module == "secret"')" 20 1000000
	assert_equal "$(rows_sum samples 'module == "secret" && named')" 0 "named samples"
}

test_processes_of_5_ms_are_named() {
	record -a -F 1000 -- brief 20
	# The few instructions that the compiler adds around main() have no symbol with a size.
	assert_equal "$(rows_sum samples 'module == "brief" && !named &&
		f["why_unnamed"] !~ /no recorded symbol covers/')" 0 "samples of a file that was not read"
	assert_between "$(rows_sum samples 'module == "brief" && !named')" 0 3 "samples without a name"
	assert_equal "$(rows_sum samples 'module == "[unknown]" && f["offset"] !~ /^0xffff/')" 0 \
		"user samples without a mapping"
	assert_named short_life brief
	report --by process
	assert_between "$(rows_list process | grep -ow exe | wc -l)" 15 20 processes
}

test_full_of_1000_processes_of_5_ms_99_percent_of_samples_are_named() {
	local all
	record -e cycles:u -c 2000003 -- brief 1000
	all=$(field samples)
	assert_between "$all" 500 100000000 samples
	assert_between "$(rows_sum samples '!named')" 0 $((all / 100)) "samples without a name"
}

test_two_programs_at_one_path_keep_their_names() {
	record -a "${STEADILY[@]}" -- sh -c 'cp "$1/split" program; ./program 500; rm program
		cp "$1/misses" program; ./program 500; rm program' sh "$BUILD/workloads"
	assert_named seventy program
	assert_named often program
}

test_a_file_system_can_be_unmounted_during_the_session() {
	mkdir mounted
	mount -t tmpfs scratch mounted
	cp "$BUILD/workloads/split" mounted/guest
	session_begin -a "${STEADILY[@]}"
	mounted/guest 500
	wait_until 60 umount mounted
	session_end
	assert_named seventy guest
}

test_only_the_chosen_cpus_and_processes_are_sampled() {
	local chosen
	taskset -c 0 misses 1000000 &
	taskset -c 1 split 1000000 &
	chosen=$!
	work_await "$chosen"
	sep record -q -o process.tb -p "$chosen" "${GENTLY[@]}" -d 0.5
	record_load -C 1 "${GENTLY[@]}" -d 0.5
	report --by cpu
	assert_equal "$(rows_list cpu)" 1 CPUs
	mv process.tb run.tb
	report --by process
	assert_equal "$(rows_list pid)" "$chosen" processes
}
