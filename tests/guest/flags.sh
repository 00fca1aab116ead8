# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2119
# machines: cascadelake
# more-machines: alderlake
# kernels: 6.1
# SEP's and EMON's command lines, with the vendor's events.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() {
	driver_load
	ln -s "$BUILD/sep" emon
}

# cell EVENT COLUMN: of the rows in the file "rows"; the first count is column 3.
cell() { awk -F '\t' -v event="$1" -v column="$2" '$1 == event { print $column }' rows; }

test_start_samples_a_vendors_event_at_its_period() {
	as_member sep -start -d 0 -ec 'inst_retired.any:SA=100015:usr=yes' -app split -args 2500 -out run
	report
	assert_equal "$(field backend complete)" "driver true"
	assert_equal "$(objects name '{ print f["modes"], f["period"]; exit }')" "user 100015"
	assert_near "$(rows_sum weight 'module == "split"')" 500000000 2 instructions
	assert_between "$(share seventy thirty)" 66 74
	assert_status 0 as_outsider sep -version
	assert_matches "$output" $'\nSEP Driver Version: [0-9.]+\nPAX Driver Version: [0-9.]+\n'
}

test_emon_gives_each_cpu_its_column() {
	as_member ./emon -C "INST_RETIRED.ANY:USER, branches:USR=YES" -f rows taskset -c 1 split 1000
	cat rows
	assert_between "$(cell INST_RETIRED.ANY:u 3)" 0 2000000 "instructions on CPU 0"
	assert_near "$(cell INST_RETIRED.ANY:u 4)" 200500000 1 "instructions on CPU 1"
	assert_near "$(cell branches:u 4)" 25060000 1 "branches on CPU 1"
	assert_equal "$(cell branches:u 5)" "" "a third CPU"
}

test_emon_gives_each_uncore_unit_its_column() {
	only_on cascadelake
	local channel before=() after
	knob_set traffic-paused 1
	for channel in 0 1; do read -r "before[channel]" _ < <(msr moved 0 $channel); done
	./emon -C unc_m_cas_count.rd -f rows \
		sh -c 'msr -c 0 knob traffic-paused 0; sleep 0.2; exec msr -c 0 knob traffic-paused 1'
	cat rows
	for channel in 0 1; do
		read -r after _ < <(msr moved 0 $channel)
		assert_near "$(cell UNC_M_CAS_COUNT.RD $((channel + 3)))" $((after - before[channel])) 0.1 \
			"lines of channel $channel"
	done
}

test_stop_reaches_only_its_owners_collection() {
	only_on cascadelake
	"${AS_MEMBER[@]}" ./emon -C cycles -t0.1 -l0 -f rows &
	wait_until 30 test -s rows
	assert_status 1 as_outsider ./emon -stop
	assert_contains "$output" "other users"
	assert_status 0 ./emon -stop
	assert_contains "$(sep pax)" "core    free"
	wait $!
}
