# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2119
# machines: cascadelake
# more-machines: icelake sapphirerapids alderlake zen4
# kernels: 6.1
# Branch records and the stacks from them, from the command line to the report.

# shellcheck source=tests/guest/precise-lib.sh
. "$TREE/tests/guest/precise-lib.sh"

OURS='f["from_module"] == "branches" && f["to_function_offset"] == "0x0"'

# assert_branch FROM TO TIMES: in each 31.
assert_branch() {
	local edge="f[\"from_function\"] == \"$1\" && f[\"to_function\"] == \"$2\""
	assert_near "$(percent_in branches "$edge" "$OURS" count)" "$(($3 * 100000 / 31))e-3" \
		$(($3 > 1 ? 6 : 35)) "share of $1 to $2"
}

pattern_check() {
	report --branches -n all
	assert_branch often rare 6
	assert_branch rare caller 1
	assert_branch caller leaf 8
	assert_branch leaf again 8
	assert_branch again often 8
	assert_equal "$(cells mispredicted 1 from_function to_function)" "rare caller"
	assert_between "$(cells mispredicted 1 mispredicted_percent)" 95 100 mispredicted
	assert_equal "$(total branches 'f["from_module"] f["to_module"] ~ /kernel/' count)" 0 "in the kernel"
}

test_the_branch_pattern_is_recovered() {
	with_driver
	take -b -e cycles:u -c 60013 branches 800000
	pattern_check
}

test_full_the_branch_pattern_is_recovered_through_perf() {
	with_perf
	take -b -e cycles:u -c 60013 branches 800000
	pattern_check
}

test_full_precise_samples_have_branches_too() {
	only_on cascadelake icelake sapphirerapids alderlake
	with_precise_driver
	for backend in $(backends_list); do
		take -b -e cycles:up -c 60013 branches 800000
		pattern_check
	done
}

test_full_the_kernels_branches_are_named() {
	with_driver
	for backend in $(backends_list); do
		take -j any,k -e cycles:k -c 200003 dd if=/dev/zero of=/dev/null bs=1 count=5000
		report --branches -n all
		assert_between "$(percent_in branches 'f["from_module"] == "[kernel]" && f["to_function"] ~ /^[a-z_]/' \
			1 count)" 70 100 "named branches of the kernel with $backend"
		assert_equal "$(total branches 'f["from_module"] == "dd"' count)" 0 "branches of user mode"
	done
}

test_full_stacks_come_from_the_open_calls() {
	only_on cascadelake icelake sapphirerapids alderlake
	local chain
	printf -v chain ';descend%.0s' {1..8}
	with_driver
	for backend in $(backends_list); do
		take --stacks lbr -e cycles -c 200003 split 100
		sep report run.tb -f folded 2>/dev/null | grep -E '(^|;)(seventy|thirty)[; ]' >found
		# Amid a context switch the records have already been put away.
		sed -E '/^\[cut: records-ended\];.*schedule/d' found >whole
		assert_equal "$(sed -E "/^__libc_start_call_main;main$chain;(seventy|thirty)[; ]/d" whole)" "" \
			"other stacks with $backend"
		assert_between "$(awk '{ sum += $NF } END { print sum }' whole)" 100 100000 "stacks with $backend"
	done
}

test_full_amd_has_no_call_stack_mode() {
	only_on zen4
	with_driver
	for backend in driver perf; do
		assert_status 1 take --stacks lbr true
		assert_contains "$output" "no branch records with a call-stack mode"
	done
}

test_full_seps_command_line_writes_the_script_for_llvm() {
	only_on cascadelake icelake
	with_precise_driver
	as_member sep -start -out app.tb7 -lbr no_filter:usr -perf-script ip,brstack \
		-ec BR_INST_RETIRED.NEAR_TAKEN:PRECISE=YES:SA=10007:pdir:lbr:USR=YES -app branches -args 500000
	mv app.tb run.tb
	pattern_check
	assert_equal "$(cells events 1 name)" BR_INST_RETIRED.NEAR_TAKEN:uppp
	assert_between "$(grep -c ' 0x[0-9a-f]*/0x[0-9a-f]*/' app.perf.data.script)" 150 260 "lines of branches"
	grep 'PERF_RECORD_MMAP2.*/branches$' app.perf.data.script
	as_member sep -start -out run -lbr call_stack:usr -ec cycles:sa=200003:usr=yes -app split -args 20
	report
	assert_equal "$(field stacks)" lbr
}
