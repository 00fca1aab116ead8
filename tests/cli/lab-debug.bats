#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A clean run on the debug kernel means something only if its checkers can speak.
# shellcheck disable=SC2016 # the guest expands its command

load common

setup() {
	[[ ${SEP_TEST_FULL:-} ]] || skip "only in make test-full"
	common_setup
}

# fault_commit NAME...: in one guest, which then runs the last step of the guest tests.
fault_commit() {
	local probe
	probe=$("$ROOT/tests/lab/build" probe debug)
	run "$ROOT/tests/lab/run" --kernel debug --machine nopmu --timeout 280 --console console -- \
		bash -c 'insmod "$1/lab_bugs.ko"
			for name in "${@:2}"; do echo "$name" >/sys/module/lab_bugs/parameters/commit; done
			"$0"' "$ROOT/tests/guest/checkers" "$probe" "$@"
}

@test "a leak fails the guest" {
	fault_commit leak
	expect_status 1
	expect_output "unreferenced object" "(size 64)"
}

@test "a use after free and a lock inversion each fail the guest" {
	fault_commit lock-inversion use-after-free # a report of KASAN turns lockdep off
	expect_status 123
	expect_output "BUG: KASAN: slab-use-after-free" "possible circular locking" "lockdep has turned itself off"
}

@test "a copy of the kernel's text to a user ends the guest" {
	fault_commit text-copy
	expect_status 125
	grep -aq "usercopy: Kernel memory exposure attempt" console
}
