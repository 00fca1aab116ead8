#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A recording whose output stalls, breaks or fills up.
# shellcheck disable=SC2016,SC2154 # the workloads' shells expand the quotes, and run sets stderr

load common
load life

WAITS="sampling has stopped, and the rest of the trace waits for the reader of"
WORK=(sh -c 'echo $$ | tee -a pids >workload; "$WORKLOADS/burn" 30; exec sleep 600')

# stalled KIND COMMAND...: runs the command with an output of that kind, which is full already.
# Its reader takes nothing until the file "read", "sip" or "leave" appears, and puts what the command
# wrote into sep.tb. Sets $collector.
stalled() {
	command -v python3 >/dev/null || skip "python3 is not installed"
	python3 - "$@" 2>log 3>&- <<-'EOF' &
		import contextlib, os, socket, subprocess, sys, time
		kind, command = sys.argv[1], sys.argv[2:]
		if kind == "socket":
		    ours, theirs = (end.detach() for end in socket.socketpair())
		else:
		    ours, theirs = os.pipe()
		filler = 0
		os.set_blocking(theirs, False)
		with contextlib.suppress(BlockingIOError):
		    while True:
		        filler += os.write(theirs, bytes(4096))
		os.set_blocking(theirs, kind != "non-blocking")
		child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=theirs)
		os.close(theirs)
		for name in "pids", "collector":
		    with open(name, "a") as file:
		        print(child.pid, file=file)
		while child.poll() is None and not {"read", "leave"} & set(os.listdir()):
		    if os.path.exists("sip"):
		        filler -= len(os.read(ours, 1))
		    time.sleep(0.05)
		with open(ours, "rb") as source, open("sep.tb", "wb") as trace:
		    if not os.path.exists("leave"):
		        trace.write(source.read()[filler:])
		sys.exit(child.wait())
	EOF
	# shellcheck disable=SC2034 # for await_collector
	reader=$!
	await test -s collector
	collector=$(<collector)
}

# A recording that waits for its output answers no request. On a busy machine this may be true a
# little early, and the tests then pass by way of the last writes.
is_waiting() {
	local status=0
	timeout 0.2 "$SEP" ctl -p "$collector" status &>/dev/null || status=$?
	((status == 124))
}

blocked() {
	stalled "$1" "${RECORD[@]}" -o - "${WORK[@]}"
	await test -s workload
	await is_waiting
}

expect_a_late_reader_gets_all() {
	await grep -q "$WAITS standard output. Another signal" log
	touch read
	await_collector
	expect_status 143
	local said
	said=$(samples_said)
	expect_whole sep.tb
	expect_json ".[0].samples == $said"
}

# A reader that sips is never given up, however long the test takes.
@test "a signal stops the sampling while the output is blocked, and a slow reader gets all" {
	blocked pipe
	touch sip
	kill -TERM "$collector"
	expect_a_late_reader_gets_all
}

@test "a second signal gives up the reader, and ends the command" {
	blocked pipe
	touch sip
	kill -INT "$collector"
	await grep -q "Another signal" log
	kill -TERM "$collector"
	await_collector
	expect_status 1
	expect_output "cannot write standard output: interrupted while waiting for its reader" \
		"sending SIGTERM"
}

@test "after one signal, a reader that takes nothing is given up" {
	[[ -n ${SEP_TEST_FULL-} ]] || skip "it waits for ten seconds; set SEP_TEST_FULL"
	blocked pipe
	kill -TERM "$collector"
	await_collector
	expect_status 1
	expect_output "its reader took nothing for 10 s"
}

@test "a reader that takes a byte at a time is not given up" {
	[[ -n ${SEP_TEST_FULL-} ]] || skip "it outlasts ten seconds; set SEP_TEST_FULL"
	blocked pipe
	touch sip
	kill -TERM "$collector"
	sleep 12
	expect_a_late_reader_gets_all
}

# expect_patience KIND
expect_patience() {
	stalled "$1" "${RECORD[@]}" -o - -d 100ms sleep 600
	await grep -q "$WAITS standard output\.$" log
	touch read
	await_collector
	expect_status 0
	expect_whole sep.tb
}

@test "a non-blocking output is waited for" {
	expect_patience non-blocking
}

@test "-d stops the sampling while a socket is full, and its reader gets all" {
	expect_patience socket
}

@test "a reader that dies ends the recording with the errno, and leaves the command running" {
	blocked pipe
	touch leave
	await_collector
	expect_status 1
	expect_output "cannot write standard output: Broken pipe" "Its reader has gone" \
		"still running, as pid $(<workload)"
}

@test "the wrong end of a pipe is refused" {
	run -1 bash -c ': | "$@" >&0' - "${RECORD[@]}" -o - touch ran
	expect_output "cannot write standard output: Bad file descriptor"
	[[ ! -e ran ]]
}

fifo_start() {
	mkfifo fifo
	"${RECORD[@]}" -o fifo touch ran 2>log 3>&- &
	collector=$!
	echo "$collector" >>pids
	await grep -q "waiting for a reader of fifo" log
}

@test "a signal ends the wait for a FIFO's reader, and the command never starts" {
	fifo_start
	kill -TERM "$collector"
	await_collector
	expect_status 1
	expect_output "interrupted before fifo had a reader"
	[[ ! -e ran ]]
}

@test "a FIFO's reader may come late" {
	fifo_start
	cat fifo >sep.tb
	await_collector
	expect_status 0
	expect_whole sep.tb
	[[ -e ran ]]
}

@test "a file on standard output is synced while it grows, and at the end" {
	preload 'int fdatasync(int fd) { errno = EIO; return -1; }'
	into_file() { "${PRELOADED[@]}" "${RECORD[@]}" -o - "$@" >sep.tb 3>&-; }
	run -1 into_file true
	expect_output "cannot write standard output: fdatasync: Input/output error"
	run -1 into_file -d 120 sh -c 'echo $$ >>pids; exec sleep 600 >/dev/null 2>&1'
	expect_output "fdatasync: Input/output error" "still running"
}

# on_small_disk SCRIPT: runs it where "small" is a small disk, and /dev holds no socket for the
# system's log. "$@" begins a daemon that writes to the disk. Its log is left as $output.
on_small_disk() {
	mkdir small dev
	unshare -Urm mount -t tmpfs none small 2>/dev/null || skip "no user and mount namespaces"
	unshare -Ur "${RECORD[@]}" -q -o - true &>/dev/null || skip "no perf in a user namespace"
	export -f await fail
	unshare -Urm bash -ec 'mount -t tmpfs -o size=256k none small
		for node in null zero; do : >dev/$node; mount --bind /dev/$node dev/$node; done
		mount --rbind dev /dev
		fill() { ! cat /dev/zero >>"$1" 2>/dev/null; }
		has_ended() { ! grep -qs "^State:.[^Z]" "/proc/$(head -n 1 pids)/status"; }
		'"$1"'
		cat small/*.log >log 2>/dev/null || true' - "${RECORD[@]}" --daemon -o small/run.tb 3>&-
	output=$(tr -d '\0' <log)
}

# A command that adds to the trace for as long as that is written, once the file "go" is there.
export GROW='until [ -e go ]; do sleep 0.05; done
	while "$SEP" ctl -p $PPID mark "$(seq 150 | shuf | xargs)" >/dev/null 2>&1; do :; done'

@test "a daemon's log says that the disk is full" {
	on_small_disk '"$@" -q sh -c "$GROW" >pids; fill small/filler; touch go; await has_ended'
	expect_output "sep: cannot write small/run.tb: No space left on device" "Make room"
}

@test "a daemon's log says so even if its command has filled the disk" {
	on_small_disk '"$@" sh -c "cat /dev/zero; $GROW" >pids; touch go; await has_ended'
	expect_output "through perf" $'\nsep: cannot write small/run.tb: No space left on device'
}

@test "a daemon that starts on a full disk says so to its starter" {
	on_small_disk 'fill small/filler; "$@" true 2>errors || echo $? >status; ls small >left'
	output=$(<errors)
	expect_output "cannot write small/run.tb: No space left on device"
	expect_equal "$(<status) $(<left)" "1 filler"
}

@test "a daemon whose log takes nothing at all tells the system's log" {
	command -v python3 >/dev/null || skip "python3 is not installed"
	cat >syslog.py <<-'EOF'
		import socket
		listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
		listener.bind("dev/log")
		while True:
		    print(listener.recv(4096).decode(), flush=True)
	EOF
	on_small_disk '"$@" -q sh -c "$GROW" >pids
		python3 syslog.py >heard & echo $! >>pids
		await test -S /dev/log
		prlimit --pid "$(head -n 1 pids)" --fsize=0
		touch go
		await grep -q "Make room" heard'
	output=$(<heard)
	expect_output "cannot write small/run.tb.log: File too large" \
		"cannot write small/run.tb: File too large"
}
