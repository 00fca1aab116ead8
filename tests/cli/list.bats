# SPDX-License-Identifier: MIT
# sep list. LIBPFM_FORCE_PMU chooses the vendor's table, whatever CPU this is.
load common

# code_of TABLE NAME
code_of() {
	LIBPFM_FORCE_PMU=$1 "$SEP" list --format json "$2" |
		jq -r --arg name "$2" '.events[] | select(.name == $name).code'
}

@test "generic events come with descriptions" {
	run -0 "$SEP" list
	expect_output 'Generic events' branch-misses 'Retired instructions' cpu-clock
}

@test "vendor events have their documented codes" {
	expect_equal "$(code_of clx MEM_LOAD_RETIRED.L3_MISS)" r20d1
	expect_equal "$(code_of amd64_fam17h_zen2 RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED)" r00c3
	expect_equal "$(code_of amd64_fam17h_zen2 RETIRED_FUSED_INSTRUCTIONS)" r1000000d0
	expect_equal "$(code_of amd64_fam19h_zen4 RETIRED_INSTRUCTIONS)" r00c0
}

@test "every listed name is one that the parser knows" {
	for table in clx icx spr amd64_fam17h_zen2 amd64_fam19h_zen4; do
		LIBPFM_FORCE_PMU=$table run -0 "$SEP" list --format json
		expect_json '.events | length > 100'
		expect_json 'all(.events[]; .note // "" | test("unknown|modifier") | not)'
	done
}

@test "a pattern is a part of a name or description, or a glob, in any letter case" {
	run -0 "$SEP" list --format json '*-CLOCK'
	expect_json '[.events[].name] == ["cpu-clock", "task-clock"]'
	run -0 "$SEP" list --format json 'from a Timer'
	expect_json '[.events[].name] == ["cpu-clock", "task-clock"]'
	LIBPFM_FORCE_PMU=clx run -0 "$SEP" list mem_load_retired:l3_miss
	expect_output MEM_LOAD_RETIRED.L3_MISS
}

@test "without a PMU only the clocks can be counted" {
	require_no_driver
	! compgen -G '/sys/bus/event_source/devices/cpu*' >/dev/null || skip "this machine has a PMU"
	run -0 "$SEP" list --format json
	expect_json '[.events[] | select(.countable and .kind != "uncore").name] == ["cpu-clock", "task-clock"]'
	run -0 "$SEP" list cycles
	expect_output 'not here: needs a PMU' 'This machine has no PMU'
}

@test "CSV has a line of keys and a line for each event" {
	run -0 "$SEP" list --format CSV 'cpu-cloc?'
	expect_equal "${#lines[@]}" 2
	expect_output name,kind,code,countable,backends,note,description cpu-clock,generic,,true
}

@test "a pattern that matches nothing is an error" {
	run -1 "$SEP" list no-such-event
	expect_output "no event matches 'no-such-event'"
}
