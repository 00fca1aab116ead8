# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2119
# machines: cascadelake
# more-machines: icelake sapphirerapids alderlake zen2 zen4
# kernels: 6.1
# sep record --memory, from the command line to the report.

# shellcheck source=tests/guest/precise-lib.sh
. "$TREE/tests/guest/precise-lib.sh"

# accesses_take PERIOD ARGUMENT...: IBS counts cycles, of which a load takes two in the lab.
accesses_take() {
	local period=$1
	! is_amd || period=$((period * 2 + 1))
	take --memory --all-user -c "$period" "${@:2}"
}

# With 500 loads, a share of 70% has a deviation of 2 points, and one of 5% of 1.
objects_check() {
	local swept='f["function"] ~ /^read_/'
	accesses_take 2003 objects 12
	report --memory -n all
	assert_equal "$(cells objects 1 object kind module size function)" \
		"hot_array global objects 4587520 read_global"
	assert_between "$(percent_in objects 'f["object"] == "hot_array"' "$swept" loads)" 55 80 hot_array
	assert_equal "$(cells objects 'f["function"] == "read_heap"' kind)" heap
	assert_equal "$(cells objects 'f["function"] == "read_stack"' kind)" stack
	assert_equal "$(cells objects 'f["function"] == "read_file"' object kind)" "objects.data file"
	assert_between "$(cells objects 'f["object"] == "log_array"' stores)" 3 100 "stores to log_array"
	assert_equal "$(cells rows 1 function main_level)" "read_global dram"
	assert_between "$(cells rows 1 mean_latency)" 200 225 "cycles of a load"
	assert_equal "$(cells nodes 1 node cpu_node)" "0 0"
}

test_the_hot_array_comes_out_first() {
	with_precise_driver
	objects_check
}

test_full_the_hot_array_comes_out_first_through_perf() {
	with_precise_perf
	objects_check
}

sharing_check() {
	local first='f["function"] == "bump_first"' second='f["function"] == "bump_second"'
	accesses_take 4001 sharing 400000
	report --memory -n all
	assert_equal "$(cells cache_lines 1 object sharing cpus writer_cpus)" "shared_line false 0-1 0-1"
	assert_equal "$(cells cache_line_parts "$first" line_offset cpus)" "0 0"
	assert_equal "$(cells cache_line_parts "$second" line_offset cpus)" "8 1"
	assert_between "$(total objects 'f["object"] == "private_lines"' loads)" 30 100000 "private loads"
	assert_equal "$(total objects 'f["object"] == "private_lines"' contended)" 0 "of those, contended"
}

test_the_falsely_shared_line_comes_out_first() {
	with_precise_driver
	sharing_check
}

test_full_the_falsely_shared_line_comes_out_first_through_perf() {
	with_precise_perf
	sharing_check
}

# The last three are at one address, one after the other.
regions_check() {
	accesses_take 2003 -g regions 100000
	report --memory -n all
	table objects 'f["function"] ~ /^read_/ && f["loads"] + 0 > 5 {
		print f["function"], f["kind"], f["kind"] ~ /global|file/ ? f["object"] : "-"
	}' | sort >found
	diff - found <<-END
		read_anonymous anonymous -
		read_constant global constants
		read_data global counters
		read_first_file file first.data
		read_library global _IO_2_1_stdout_
		read_second_file file second.data
		read_thread_stack stack -
	END
	assert_between "$(total objects 'f["function"] ~ /^read_/' loads)" 200 450 loads
}

test_full_data_is_named_as_it_was_mapped_at_the_time() {
	with_precise_driver
	regions_check
}

test_full_data_is_named_as_it_was_mapped_at_the_time_through_perf() {
	with_precise_perf
	regions_check
}

has_read() { [[ $(<"/proc/$1/maps") == *"[heap]"* ]] && cpu_has "$1" 20; }

# Its mappings come from a listing. Each file of a series must have the names itself.
running_check() {
	local pid file files=()
	"${AS_MEMBER[@]}" objects 100000000 &
	pid=$!
	wait_until 60 has_read $pid
	accesses_take 2003 -p $pid --rotate 500ms -- \
		sh -c 'until [ -e run.0004.tb ]; do sleep 0.2; done'
	accesses_take 2003 -p $pid --keep-last 2 -d 3
	mv run.tb last.tb
	accesses_take 1009 -p $pid --max-size 24K
	kill $pid
	assert_between "$(stat -c %s run.tb)" 4000 24576 "bytes under a cap"
	mv run.tb capped.tb
	for file in run.000[123].tb last.tb capped.tb; do
		sep report --memory -f json -n all "$file" >run.json || continue
		(($(field loads) >= 50)) || continue
		assert_equal "$(cells objects 1 object kind)" "hot_array global" "$file"
		assert_equal "$(total objects 'f["kind"] == "unknown"' samples)" 0 "unknown in $file"
		files+=("$file")
	done
	assert_matches "${files[*]}" "run.000[23].tb last.tb capped.tb" "files with enough loads"
	assert_equal "$(cells objects 'f["function"] == "read_heap"' kind)" heap
}

test_full_a_running_process_has_its_names_in_every_kind_of_long_recording() {
	with_precise_driver
	running_check
}

test_full_a_running_process_has_its_names_in_every_kind_of_long_recording_through_perf() {
	with_precise_perf
	running_check
}

threshold_check() {
	take --memory --all-user --min-latency 100 -c 1009 objects 4
	report --memory -n all
	assert_between "$(field loads)" 200 500 "slow loads"
	assert_equal "$(total levels 'f["level"] ~ /^l[12]$/' loads)" 0 "fast loads"
}

test_full_a_threshold_leaves_fast_loads_out() {
	only_on cascadelake icelake sapphirerapids alderlake
	with_precise_driver
	threshold_check
	with_precise_perf
	threshold_check
}

test_full_seal_names_the_variables_of_a_stripped_program() {
	with_precise_driver
	objcopy --strip-all "$BUILD/workloads/objects" stripped
	accesses_take 2003 ./stripped 4
	report --memory
	assert_equal "$(cells objects 1 object kind module)" "[globals] global stripped"
	assert_status 0 sep seal run.tb --debug-dir "$BUILD/workloads/objects"
	assert_contains "$output" "symbols of data"
	report --memory
	assert_equal "$(cells objects 1 object kind)" "hot_array global"
	assert_contains "$(sep seal run.tb --debug-dir "$BUILD/workloads/objects")" "nothing to add"
}
