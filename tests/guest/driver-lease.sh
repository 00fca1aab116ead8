# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2119,SC2154,SC2016
# machines: cascadelake zen2 zen4
# kernels: 6.1
# A session shuts others out of the PMU, and gives it back however it ends.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() { driver_load; }

perf_counts() { perf stat -x, -e instructions:u true 2>&1 | grep -E '^[1-9][0-9]+,'; }

test_a_session_shuts_out_others_and_then_lets_them_in() {
	session_begin -a "${GENTLY[@]}"
	assert_equal "$(</proc/sys/kernel/nmi_watchdog)" 0 "kernel.nmi_watchdog"
	assert_matches "$(sep pax)" "^core +held .*pid $collector "
	assert_status 1 sep record -a -o second.tb -- touch ran
	assert_contains "$output" "pid $collector (sep) of user member, since"
	[[ ! -e ran && ! -e second.tb ]]
	run perf stat -v -e instructions:u true
	assert_matches "$output" 'busy'
	session_end
	perf_counts
}

test_kill_9_frees_everything_and_leaves_a_trace_with_names() {
	local workload began_s killed_s
	"${AS_MEMBER[@]}" sep record -q -a -F 500 -o run.tb -- \
		sh -c 'cat /proc/uptime >began; echo $$ >pid; exec split 1000000' &
	collector=$!
	wait_until 30 test -s pid
	workload=$(<pid)
	sleep 3
	read -r killed_s _ </proc/uptime
	kill -KILL "$collector"
	wait "$collector" || true
	kill -0 "$workload"

	kill -STOP "$workload"
	assert_watchdog_runs
	as_member sep record -q -a --backend driver -o next.tb -- true
	rmmod-sep >/dev/null
	[[ ! -d /sys/module/sep && ! -d /sys/module/pax ]]
	kill -0 "$workload"

	assert_status 3 as_member sep report run.tb --format json -o run.json
	assert_equal "$(field complete)" false
	assert_between "$(share seventy thirty)" 55 85
	assert_equal "$(rows_sum samples 'module == "split" && !named')" 0 \
		"samples without a name"
	read -r began_s _ <began
	assert_between "$(awk "BEGIN { print $killed_s - $began_s - $(field duration_ns) / 1e9 }")" \
		-3 1 "seconds missing"
}
