# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2119,SC2154,SC2016
# machines: cascadelake zen2 zen4
# Sharing the PMU with perf and the NMI watchdog, and leaving it as it was found.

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

test_while_perf_holds_the_pmu_auto_uses_perf_and_the_watchdog_survives() {
	perf stat -a -e instructions -o /dev/null -- sh -c ': >counting; exec sleep 600' &
	wait_until 60 test -e counting
	assert_status 1 sep record -a --backend driver -o run.tb -- true
	assert_contains "$output" "the kernel's perf, or a virtual machine"
	assert_status 0 sep record -a -o run.tb -e instructions:u -c 150001 -- split 2000
	assert_matches "$output" "perf.*holds|held by the kernel's perf"
	report
	assert_equal "$(field backend source)" "perf pmu"
	assert_between "$(share seventy thirty)" 67 73
	kill -KILL $!
	wait $! || true
	assert_watchdog_runs
}

test_hold_shuts_out_perf_and_the_driver() {
	assert_status 1 sep pax hold -- sep record -a -o run.tb -- true
	assert_contains "$output" "held by another tool: pid"
	run sep pax hold -- perf stat -v -e instructions:u true
	assert_matches "$output" 'busy'
}

test_a_watchdog_switched_on_during_a_session_runs_after_it() {
	session_begin -a "${GENTLY[@]}"
	echo 1 >/proc/sys/kernel/nmi_watchdog
	session_end
	assert_watchdog_runs
}

test_registers_are_restored_and_a_stopped_watchdog_stays_so() {
	local before
	sysctl_set kernel.nmi_watchdog 0
	before=$(msr controls)
	record -a -e cycles,instructions,branches,cache-misses "${GENTLY[@]}" -- split 100
	assert_equal "$(msr controls)" "$before" registers
	assert_equal "$(</proc/sys/kernel/nmi_watchdog)" 0 "kernel.nmi_watchdog"
}

test_a_counter_that_firmware_owns_is_left_alone() {
	sysctl_set kernel.nmi_watchdog 0
	knob_set firmware-counters 1
	truth_during firmware-writes record -e branches:u -c 10000 -- split 2000
	assert_equal "$grown" 0 "writes to firmware's counter"
	assert_between "$(share seventy thirty)" 67 73
}

test_a_counter_that_someone_clears_is_restarted_and_the_gap_is_told() {
	local first_counter=0xc0010201
	[[ $MACHINE != cascadelake ]] || first_counter=0x4c1
	session_begin -a -e branches:u -c 20000
	msr write "$first_counter" 0
	sleep 0.5
	split 1000
	session_end
	assert_between "$(rows_sum samples 'module == "split"')" 1200 1300
	assert_contains "$(objects kind '{ print f["kind"] }')" stalled
}

test_late_and_doubled_interrupts_are_claimed() {
	sysctl_set kernel.nmi_watchdog 0
	knob_set late-every 2
	knob_set duplicate-every 2
	for _ in 1 2 3; do
		truth_during duplicates record -a -e cycles,instructions -c 100000 -- split 100
		assert_between "$grown" 50 1000000 "doubled interrupts"
	done
}
