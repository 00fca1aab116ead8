# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# machines: zen4
# more-machines: nopmu
# kernels: 6.12
# The promises of driver/uapi/sep.h, checked without the collector.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() { driver_load; }

abi_case() { as_member taskset -c 0 abi "$1"; }

test_calls_out_of_order_are_refused() { abi_case order; }
test_control_bits_and_reserved_fields_are_refused() { abi_case fields; }
test_a_full_ring_accounts_for_every_sample() { abi_case full-ring; }
test_nonsense_in_the_tail_only_fills_the_ring() { abi_case wild-tail; }
test_a_child_inherits_no_ring() { abi_case child; }
test_only_readable_unchanged_elf_files_are_served() { abi_case files; }
test_the_first_releases_structures_are_accepted() { abi_case first-release; }

stack_case() { as_member taskset -c 0 stack-abi "$1"; }

test_bad_requests_for_stacks_are_refused() { stack_case fields; }
test_a_wild_frame_pointer_gives_no_caller() { stack_case wild; }
test_the_remains_of_a_signal_frame_give_no_caller() { stack_case stale-context; }
test_the_right_to_a_copy_is_judged_at_each_sample() { stack_case dumpable; }
test_a_walk_shows_no_data_of_an_unreadable_task() { stack_case walk-keeps-secrets; }
test_stacks_go_on_after_a_full_ring() { stack_case full-ring; }
