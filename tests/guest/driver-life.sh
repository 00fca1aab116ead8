# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2119,SC2154,SC2016
# kernels: 6.12
# machines: cascadelake
# A recording with the driver: who may control it, its accounts over several files, and a full disk.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() { driver_load; }

pmu_is_free() { ! sep pax | grep -E '^core +held'; }
has_names() { [[ $(sep report small/run.tb 2>&1) == *seventy* ]]; }

test_only_the_owner_and_root_control_a_recording() {
	local daemon socket
	daemon=$(as_member sep record -q --daemon -a "${GENTLY[@]}" -o run.tb)
	defer sh -c "kill $daemon 2>/dev/null; true"
	socket=$(grep -om1 "sep-ctl/61001/$daemon/[0-9/]*" /proc/net/unix)
	assert_status 1 as_outsider sep ctl stop
	assert_contains "$output" "another user's"
	assert_equal "$(as_outsider ctl-peer stop "$socket")" closed "an outsider's request"

	"${AS_OUTSIDER[@]}" ctl-peer listen sep-ctl/61001/1/1/1 >heard &
	defer kill $!
	wait_until 30 test -s heard
	as_member sep ctl pause
	assert_matches "$(sep ctl status)" "$daemon +61001 +paused +driver"
	assert_equal "$(<heard)" ready "what an outsider heard under the owner's name"
	sep record -q --daemon --backend perf -e cpu-clock -F 10 -o other.tb sleep 600
	assert_status 2 sep ctl stop
	assert_contains "$output" "-p PID or -o FILE"
	sep ctl stop -o other.tb
	sep ctl stop
	pmu_is_free
	report
}

test_rotated_files_account_for_every_sample() {
	local trace sum=0 stored
	truth_during interrupts as_member sep record -q --rotate 1h "${STEADILY[@]}" -o part.tb -- sh -ec '
		ctl() { sep ctl -p $PPID "$@"; }
		split 60; ctl snapshot; ctl pause; split 30; ctl resume; split 60'
	for trace in part.000{1,2}.tb; do
		sep info -f json "$trace" >run.json
		assert_equal "$(objects cpu '{ wrong += f["taken"] != f["samples"] + f["lost"] + f["filtered"] }
			END { print wrong }')" 0 "CPUs of $trace whose accounts do not add up"
		sum=$((sum + $(field taken)))
		stored=$(field samples)
		assert_between "$stored" 40 10000 "samples in $trace"
	done
	assert_between "$(field filtered)" 20 1000000 "samples filtered"
	assert_between "$sum" 120 "$grown" "samples taken"
	mv part.0002.tb run.tb
	report
	assert_named seventy split
}

is_blocked() { ! timeout 1 sep ctl status >/dev/null; }

# The pipe is full before the recording begins, and this shell is the reader that has stopped.
test_a_signal_frees_the_pmu_while_the_output_is_blocked() {
	local collector pipe status=0
	mkfifo -m 666 fifo
	exec {pipe}<>fifo
	dd if=/dev/zero of=fifo bs=4096 oflag=nonblock 2>/dev/null || true
	"${AS_MEMBER[@]}" sep record -q -a "${GENTLY[@]}" -o fifo -- \
		sh -c ': >began; exec sleep 600' 2>errors {pipe}>&- &
	collector=$!
	wait_until 60 test -e began
	wait_until 60 is_blocked
	assert_matches "$(sep pax)" "core +held"
	kill -TERM "$collector"
	wait_until 60 grep -q "sampling has stopped" errors
	pmu_is_free
	exec {pipe}>&-
	wait "$collector" || status=$?
	assert_equal "$status" 1 "the status"
	assert_contains "$(<errors)" "cannot write fifo"
}

test_a_full_disk_frees_the_pmu_and_leaves_the_workload_and_the_trace() {
	local collector status=0
	mkdir small
	mount -t tmpfs -o size=256k,mode=777 tmpfs small
	defer umount small
	"${AS_MEMBER[@]}" sep record -q -e instructions -c 100003 -o small/run.tb -- \
		sh -c 'echo $$ >pid; exec split 9000000' 2>errors &
	collector=$!
	wait_until 60 has_names
	defer kill "$(<pid)"
	cat /dev/zero >small/filler 2>/dev/null || true
	wait "$collector" || status=$?
	assert_equal "$status" 1 "the status"
	assert_contains "$(<errors)" "cannot write small/run.tb: No space left on device"
	assert_contains "$(<errors)" "still running, as pid $(<pid)"
	kill -STOP "$(<pid)"
	defer kill -CONT "$(<pid)"
	pmu_is_free
	assert_status 3 sep report small/run.tb
	assert_contains "$output" seventy
}
