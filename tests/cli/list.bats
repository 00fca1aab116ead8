# SPDX-License-Identifier: MIT
# sep list. LIBPFM_FORCE_PMU chooses the vendor's table, whatever CPU this is.
load common

export SEP_EVENTS_DIR=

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

@test "the codes that libpfm4 has wrong are corrected" {
	expect_equal "$(code_of icx TOPDOWN.BACKEND_BOUND_SLOTS)" r02a4
	expect_equal "$(code_of spr TOPDOWN.BAD_SPEC_SLOTS)" r04a4
	expect_equal "$(code_of spr EXE.AMX_BUSY)" r02b7
	expect_equal "$(code_of spr TOPDOWN.SLOTS_P)" r01a4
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

@test "a kind selects its events or the metrics" {
	run -0 "$SEP" list --format json uncore
	expect_json 'any(.events[]; .name == "power/energy-pkg/") and all(.events[]; .kind == "uncore")'
	run -0 "$SEP" list --format json Metrics
	expect_json '.events == [] and .metrics[0].code == "[instructions] / [cycles]"'
	run -0 "$SEP" list branch
	expect_output Metrics branch_miss_percent 'Of the set branch'
}

# An event file that holds on any CPU, without a map.
events_write() {
	cat >events.json <<-'EOF'
		[
		  { "EventName": "MADE.UP", "EventCode": "0xc4", "UMask": "0x01", "BriefDescription": "Été" },
		  { "EventName": "MADE.BADLY", "EventCode": "many" }
		]
	EOF
}

@test "an event file adds names, and a warning if no map says whom it is for" {
	events_write
	run -0 --separate-stderr "$SEP" list --event-file events.json --format json file
	expect_json '[.events[] | [.name, .code]] == [["MADE.BADLY", null], ["MADE.UP", "r01c4"]]'
	expect_json '.events[0].note | contains("many")'
	expect_stderr 'no mapfile.csv says which CPU events.json is for'
	printf '\xef\xbb\xbfFamily-model,Version,Filename,EventType\r\n".*", v1, /events.json ,Core\r\n' >mapfile.csv
	for path in . events.json; do
		run -0 "$SEP" list --event-file "$path" made.up
		expect_output 'Events from event files' MADE.UP
		refute_output mapfile
	done
	SEP_EVENTS_DIR=. run -0 "$SEP" list made.up
}

@test "an event file reads the same in any encoding" {
	events_write
	sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' events.json >bom.json
	for encoding in UTF-16 UTF-16BE WINDOWS-1252; do
		iconv -f UTF-8 -t "$encoding" events.json >"$encoding.json"
	done
	for file in *.json; do
		run -0 --separate-stderr "$SEP" list --event-file "$file" --format json made.up
		expect_json '.events[0] | .code == "r01c4" and .description == "Été"'
	done
}

@test "a file that is no event file is refused by name" {
	printf '[\n{"EventName": }]' >broken.json
	run -1 "$SEP" list --event-file broken.json
	expect_output 'broken.json is not JSON: line 2'
	run -1 "$SEP" list --event-file absent.json
	expect_output 'cannot open the event file absent.json'
	run -1 "$SEP" list --event-file "$SEP"
	expect_output 'is not text'
	run -1 "$SEP" list --event-file /dev/zero
	expect_output 'larger than 16 MiB'
	echo 'Genuine(,v1,x.json,core' >mapfile.csv
	run -1 "$SEP" list --event-file .
	expect_output 'is not a pattern for CPUs'
}

@test "a fault in the installed folder costs only its names" {
	echo '<html>' >page.json
	SEP_EVENTS_DIR=. run -0 "$SEP" list cpu-clock
	expect_output 'installed event files are not used' page.json 'Generic events'
}
