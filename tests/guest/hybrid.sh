# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: alderlake
# kernels: 6.12
# A hybrid CPU through both back ends. CPU 0 is a performance core, and CPU 1 an efficiency core.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"
# shellcheck source=tests/guest/stat-lib.sh
. "$TREE/tests/guest/stat-lib.sh"

# A round of split is 200,000 instructions, of which the lab calls 1/8 branches and 5/64 taken ones.
WORK=(sh -c 'taskset -c 0 split 1000; taskset -c 1 split 500')

# Taken branches have another code on each type.
setup() {
	driver_load
	mkdir -p events/lab
	echo GenuineIntel-6-97,v1,lab,core >events/mapfile.csv
	cat >events/lab/core.json <<-'END'
		[{ "EventName": "TAKEN", "Unit": "cpu_core", "EventCode": "0xc4", "UMask": "0x20" },
		 { "EventName": "TAKEN", "Unit": "cpu_atom", "EventCode": "0xc4", "UMask": "0xc0" },
		 { "EventName": "SMALL", "Unit": "cpu_atom", "EventCode": "0xc0" }]
	END
}

counts_each_core_type() {
	stat_as root --backend "$1" --event-file events -b core-type \
		-e '{SMALL,instructions,TAKEN,cpu_core/r00c4/}:u' -- "${WORK[@]}"
	assert_equal "$output" "" messages
	assert_near "$(total instructions:u raw core_type=core)" 200500000 2 "instructions of core"
	assert_near "$(total instructions:u raw core_type=atom)" 100500000 3 "instructions of atom"
	assert_near "$(total TAKEN:u raw core_type=core)" 15660000 2 "taken branches of core"
	assert_near "$(total TAKEN:u raw core_type=atom)" 7850000 3 "taken branches of atom"
	assert_equal "$(total SMALL:u core_type) $(total SMALL:u event_core_types)" "atom atom"
	assert_near "$(total SMALL:u raw)" 100500000 3 "an event of atom"
	assert_equal "$(total cpu_core/r00c4/u core_type)" core
	assert_near "$(total cpu_core/r00c4/u raw)" 25060000 2 "a raw code of core"
}

test_perf_counts_each_core_type() { needs_perf_cores && counts_each_core_type perf; }
test_the_driver_counts_each_core_type() { counts_each_core_type driver; }

# samples_of EVENT CORE_TYPE
samples_of() { rows_sum samples "f[\"event\"] == \"$1\" && f[\"core_type\"] == \"$2\""; }

# The driver varies each period, which at these counts makes a standard deviation of under 2%.
samples_each_core_type() {
	sep record -q --backend "$1" --event-file events -o run.tb \
		-e SMALL/period=323639/u,TAKEN/period=25284/u -- "${WORK[@]}"
	report --by core-type
	assert_equal "$(field backend source)" "$1 pmu"
	assert_equal "$(rows_list core_type)" "atom core atom" "the rows"
	assert_equal "$(rows_list event_core_types)" atom "what the events cover"
	assert_near "$(samples_of TAKEN:u core)" 618 10 "taken branches of core"
	assert_near "$(samples_of TAKEN:u atom)" 309 10 "taken branches of atom"
	assert_near "$(samples_of SMALL:u atom)" 309 10 "an event of atom"
	assert_contains "$(<run.json)" '{"name": "core", "cpu_list": "0"}'
	assert_contains "$(<run.json)" '{"name": "atom", "cpu_list": "1"}'
}

test_perf_samples_each_core_type() { needs_perf_cores && samples_each_core_type perf; }
test_the_driver_samples_each_core_type() { samples_each_core_type driver; }

test_full_time_on_the_other_core_type_is_no_missed_turn() {
	local backend
	for backend in $(backends_list); do
		sep record -q --force --backend "$backend" -o run.tb -e cpu_atom/instructions/u \
			-c 323639 -- "${WORK[@]}"
		report --by core-type
		assert_between "$(rows_sum counted_percent 1)" 75 100 "$backend's share"
	done
}

test_an_event_that_none_of_the_cpus_has_is_refused() {
	local backend
	for backend in driver perf; do
		assert_status 1 sep record --backend $backend -C 0 -e cpu_atom/cycles/ -o run.tb -- true
		assert_contains "$output" "no chosen CPU is of it"
	done
	assert_status 1 sep stat -C 1 -e cpu_core/cycles/ -- true
	assert_contains "$output" "'-C 0'"
}

test_text_and_the_list_say_what_an_event_covers() {
	assert_status 0 sep stat --backend perf -a -e cpu_atom/instructions/ -- true
	assert_contains "$output" "(only on core type atom)"
	assert_status 0 sep list --event-file events -f csv file
	assert_contains "$output" 'TAKEN,file,"cpu_core/config=0x20c4/,cpu_atom/config=0xc0c4/",true'
	assert_matches "$output" 'SMALL,file,cpu_atom/config=0xc0/,true,[^/]*,atom'
}
