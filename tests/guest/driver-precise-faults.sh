# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2119
# machines: skylake zen4
# kernels: 6.12
# timeout: 1200
# A set-up with PEBS or IBS and branch records that fails half way.

# shellcheck source=tests/guest/stress-lib.sh
. "$TREE/tests/guest/stress-lib.sh"

test_full_each_failure_in_setting_up_precise_sampling_is_unwound() {
	ledger_open
	driver_load
	faults precise >failed
	assert_contains "$(<failed)" register_nmi_handler "what failed"
	assert_equal "$(grep -c tracepoint_probe_register failed)" 7 "hooks"
	[[ $MACHINE == zen4 ]] ||
		assert_equal "$(grep -c register_module_notifier failed)" 3 "notifiers"
	ledger_close
	assert_watchdog_runs
}
