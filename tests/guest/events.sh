# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# machines: zen2 nopmu
# more-machines: cascadelake zen4
# kernels: 6.12
# Events of each spelling, through the perf back end.

vendor_instructions() {
	if [[ $MACHINE == zen* ]]; then echo retired_instructions; else echo inst_retired.any_p; fi
}

test_perf_backend_counts_generic_vendor_and_raw_names_alike() {
	needs_pmu
	local event
	# perf does not vary the period. This one is 1.618 rounds of the loop, so it cannot lock on.
	for event in instructions:u "$(vendor_instructions):u" cpu/event=0xc0/u; do
		rm -f run.tb
		sep record --backend perf -e "$event" -c 323639 -o run.tb -- split 1000
		sep report --format json run.tb >rows
		assert_equal "$(jq -r '.backend + " " + .source' rows)" "perf pmu" "$event"
		assert_near "$(jq .samples rows)" 618 2 "samples of $event"
		assert_equal "$(jq -r '.rows[0].function' rows)" seventy "the top function"
	done
}

test_list_knows_the_vendors_events_and_the_pmu() {
	needs_pmu
	sep list --format json "$(vendor_instructions)" >events
	assert_equal "$(jq -r '.events[0] | "\(.code) \(.countable)"' events)" "r00c0 true"
}
