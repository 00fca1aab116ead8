# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2119
# machines: zen4
# more-machines: cascadelake
# kernels: 6.12
# Recording more events than there are counters, through perf.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

# perf_record COUNT ARGUMENT...: samples branches that many times over, on the general counters.
perf_record() {
	local events
	events=$(printf 'branches:u,%.0s' $(seq "$1"))
	sep record -q --force --backend perf -o run.tb -c 100003 -e "${events%,}" "${@:2}"
	report
}

events_sum() { objects name '{ sum += f["'"$1"'"] } END { printf "%.15g\n", sum }'; }

setup() {
	sysctl_set kernel.nmi_watchdog 0
	counters=$(($(msr -c 0 knob counters)))
}

# However the guest is stalled, the counters are always in use: the shares add up to their number.
test_the_counted_shares_add_up_to_the_counters() {
	local both='taskset -c 0 split 300; taskset -c 1 split 300' where
	for where in '' -a; do
		perf_record 12 $where -- sh -c "$both"
		assert_near "$(events_sum counted_percent)" "${counters}00" 5 "shares with '$where'"
		assert_near "$(events_sum estimate)" "$(($(events_sum weight) * 12 / counters))" 25 \
			"estimates with '$where'"
	done
}

test_time_on_another_cpu_is_no_wait_for_a_counter() {
	perf_record 1 -- sh -c 'taskset -c 0 split 300; taskset -c 1 split 300'
	assert_equal "$(events_sum counted_percent)" 100 "counted, of a command"
	sh -c 'until [ -e moved ]; do taskset -c 0 split 100; taskset -c 1 split 100; done' &
	perf_record 1 -p $! -C 1 -d 1.5
	touch moved
	assert_between "$(events_sum counted_percent)" 90 100 "counted, on one of two CPUs"
}
