# SPDX-License-Identifier: MIT
# Recordings of programs on a FUSE file system that stops answering.
load common

# serve [NAME]: stalled/program is burn, too large to be copied. Only "${INSIDE[@]}" sees it.
serve() {
	require_perf_events
	mkdir stalled
	cp "$WORKLOADS/burn" program
	truncate -s 2M program
	unshare -Urm true 2>/dev/null || skip "no user and mount namespaces"
	unshare -Urm "$WORKLOADS/stall-file" program "$@" >served 2>&1 3>&- &
	server=$!
	await test -s served
	grep -q mounted served || skip "FUSE cannot be mounted: $(<served)"
	INSIDE=(nsenter -t "$server" -U -m -w --preserve-credentials)
	RECORD=("${INSIDE[@]}" "$SEP" record --backend perf -e cpu-clock:u)
	"${INSIDE[@]}" true || skip "the namespaces cannot be entered"
	(($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "no perf events in a user namespace"
}

teardown() {
	kill -KILL ${burner:+"$burner"} ${server:+"$server"} 2>/dev/null || true
}

trace_is_whole() { "$SEP" report sep.tb &>/dev/null; }

# Nothing frees a thread whose request was taken, so the process lasts until the server goes.
record_until_whole() {
	local collector
	"${RECORD[@]}" "$@" 3>&- &
	collector=$!
	await grep -q taken served
	await trace_is_whole
	kill "$server"
	wait "$collector"
}

@test "a program on a FUSE file system that answers has its names" {
	serve
	run -0 "${RECORD[@]}" -- stalled/program 100
	run -0 --separate-stderr "$SEP" report -f json
	expect_json '.rows[0] | .function == "burning" and .module == "program"'
}

@test "a file system that stalls as a mapped file is opened costs only that file's names" {
	serve sep
	# shellcheck disable=SC2016 # for the workload's shell
	record_until_whole -- sh -c 'for n in 100 1 1 1; do stalled/program $n; done; "$0" 100' "$WORKLOADS/burn"
	run -0 --separate-stderr "$SEP" report -f json
	expect_json 'any(.rows[]; .module == "program" and .why_unnamed == "its file system stopped answering")'
	expect_json 'any(.rows[]; .module == "burn" and .function == "burning")'
	# One wait for the device, and perhaps one for a record that gave only a build ID.
	(($(grep -c taken served) <= 2))
}

@test "a recording exits while the server of a listed file is stopped" {
	serve
	"${INSIDE[@]}" stalled/program 600000 3>&- &
	burner=$!
	# Once it has run for a while, it needs no more pages.
	# shellcheck disable=SC2016 # for awk
	await awk '{ exit $2 != "(program)" || $14 < 5 }' "/proc/$burner/stat"
	kill -STOP "$server"
	await grep -q '^State:.T' "/proc/$server/status"
	run -0 timeout -s KILL 120 "${RECORD[@]}" -p "$burner" -- true
	trace_is_whole
}

@test "a file system that stalls as the rules for unwinding are read costs only those stacks" {
	[[ -n ${SEP_TEST_FULL-} ]] || skip "it waits for the file system; set SEP_TEST_FULL"
	serve sep-rules
	record_until_whole --stacks dwarf -F 200 -- stalled/program 300
	run -0 "$SEP" report
	expect_output burning 'stacks were cut, because a file system stopped answering'
}
