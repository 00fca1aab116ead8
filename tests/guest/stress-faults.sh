# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2119,SC2154
# machines: zen4
# more-machines: cascadelake
# kernels: 6.12
# timeout: 1200
# Set-ups that fail half way, and callers that do everything wrong.

# shellcheck source=tests/guest/stress-lib.sh
. "$TREE/tests/guest/stress-lib.sh"

# assert_unwinds CASE FUNCTION...: each pattern matches a function that was made to fail.
assert_unwinds() {
	local function
	faults "$1" >failed
	echo "$1: $(wc -l <failed) failures"
	for function in "${@:2}"; do assert_matches "$(<failed)" "$function" "what failed"; done
}

test_full_each_failure_in_setting_up_sampling_is_unwound() {
	ledger_open
	driver_load
	assert_unwinds sampling kmalloc kvmalloc alloc_pages vmap 'vm_insert_page|remap_pfn_range' \
		register_kprobe register_kretprobe register_module_notifier tracepoint_probe_register \
		register_nmi_handler cpuhp_state_add_instance reserve_evntsel_nmi bitmap_zalloc
	assert_equal "$(grep -c '^register_kprobe' failed)" 1 "probes that a session must have"
	ledger_close
	assert_watchdog_runs
}

test_full_each_failure_in_setting_up_a_users_own_session_is_unwound() {
	ledger_open
	driver_load
	sep_reload per_user=1
	chmod a+rw $FAULTS/fail $FAULTS/held
	as_member faults sampling >failed
	assert_contains "$(<failed)" register_nmi_handler "what failed"
	ledger_close
}

test_full_each_failure_in_setting_up_counting_is_unwound() {
	ledger_open
	driver_load
	assert_unwinds lease 'kmalloc|kmem_cache_alloc' reserve_evntsel_nmi
	assert_unwinds counting kmalloc cpuhp_setup_state tracepoint_probe_register
	assert_unwinds uncore alloc_workqueue
	ledger_close
	assert_watchdog_runs
}

# assert_loading_unwinds MODULE LEAST: of at least so many calls. Leaves the module loaded.
assert_loading_unwinds() {
	local held calls
	held=$(<$FAULTS/held)
	for ((calls = 1; ; calls++)); do
		echo $calls >$FAULTS/fail
		run module_insert "$1"
		[[ $(<$FAULTS/fail) ]] || break
		assert_equal "$status" 1 "insmod's status after $(<$FAULTS/fail) failed"
		assert_equal "$(<$FAULTS/held)" "$held" "held after $(<$FAULTS/fail) failed"
	done
	echo 0 >$FAULTS/fail
	assert_equal "$status" 0 "insmod: $output"
	assert_between $((calls - 1)) "$2" 1000 "failures of $1"
}

test_full_each_failure_in_loading_is_unwound() {
	ledger_open
	assert_loading_unwinds pax 1
	assert_loading_unwinds sep 4
	ledger_close
}

# monkey_run SEED STEPS: at a top rate that an emulated timer can keep up with.
monkey_run() {
	local rate=/sys/module/sep/parameters/max_rate_hz usual
	usual=$(<$rate)
	echo 1000 >$rate
	run as_member monkey "$@"
	echo "$usual" >$rate
	echo "$output"
	assert_equal "$status" 0 "the exit status"
	assert_lacks "$(sep pax)" held leases
}

test_full_random_calls_from_four_threads_do_no_harm() {
	driver_load
	controls_note
	monkey_run 1 500
	assert_controls_are_restored
}

test_full_random_calls_leak_nothing() {
	local seed
	ledger_open
	driver_load
	for seed in 2 3; do monkey_run $seed 5000; done
	sep_reload per_user=1
	monkey_run 4 5000
	ledger_close
	assert_watchdog_runs
}
