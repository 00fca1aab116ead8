# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2119
# machines: nopmu zen2 unknown
# kernels: 6.1
# A CPU that lacks a feature gets a message that names it, from each back end.

# shellcheck source=tests/guest/precise-lib.sh
. "$TREE/tests/guest/precise-lib.sh"

# refused PATTERN ARGUMENT...
refused() {
	local choice
	for choice in auto driver perf; do
		run sep record --backend $choice "${@:2}" touch ran
		assert_between "$status" 1 2 "status of ${*:2} with $choice"
		assert_matches "$output" "$1" "${*:2} with $choice"
		assert_equal "$(ls)" "" files
	done
}

test_full_what_the_cpu_lacks_is_named() {
	driver_load
	refused "branch records \((LBR|LbrExtV2)" -b
	refused "LBR" --stacks lbr
	refused "top-down" --topdown
	[[ $MACHINE != zen2 ]] || return 0
	refused "PEBS|IBS" -e cycles:p
	refused "PEBS|IBS" --memory
}
