# SPDX-License-Identifier: MIT
# What a recording says when it meets a limit of the process.
load common

setup() {
	common_setup
	require_perf_events
	RECORD=("$SEP" record --force --backend perf -e cpu-clock:u)
}

@test "a low soft limit on descriptors is raised for the collector, and not for the workload" {
	run -0 --separate-stderr prlimit --nofile=16: "${RECORD[@]}" -- sh -c 'ulimit -Sn'
	expect_equal "$output" 16
}

@test "at each limit on descriptors, a recording names the errno and the limit or has its names" {
	local limit=4
	# The limit counts from 0, so the test's own descriptors must not be in the way.
	confined() (
		for fd in "/proc/$BASHPID/fd/"*; do
			fd=${fd##*/}
			((fd <= 2)) || exec {fd}>&-
		done
		exec prlimit --nofile="$limit" "${RECORD[@]}" -- "$WORKLOADS/burn" 100
	)
	for (( ; ; limit += limit < 32 ? 1 : limit / 8)); do
		run confined
		((status)) || break
		expect_status 1
		expect_output "Too many open files (the limit is $limit descriptors: ulimit -n)"
	done
	((limit > 16))
	run -0 --separate-stderr "$SEP" report -f json
	expect_json '.rows[0].function == "burning"'
}

@test "rings that do not fit the address space shrink, and the recording goes on" {
	[[ -n ${SEP_TEST_FULL-} ]] || skip "what fits depends on the libraries; set SEP_TEST_FULL"
	((EUID == 0)) || skip "the limit on locked memory comes first"
	! grep -qa __asan_init "$SEP" || skip "the sanitizer needs the address space"
	run -0 prlimit --as=$((100 << 20)) "${RECORD[@]}" --ring-size 64M -- true
	expect_output 'The rings hold only' '(the limit is 102400 KiB of address space: ulimit -v)'
}

# No limit on tasks binds root, so the call itself is made to fail.
@test "work that gets no thread is done in line, and the errno and the limit are told once" {
	preload 'int pthread_create() { return EAGAIN; }'
	local told="for lack of a thread: pthread_create: Resource temporarily unavailable; "
	run -0 "${PRELOADED[@]}" "${RECORD[@]}" -q -- "$WORKLOADS/burn" 100
	expect_equal "$(grep -c "$told.*'ulimit -u' is $(ulimit -u)" <<<"$output")" 1
	run -0 --separate-stderr "$SEP" report -f json
	expect_json ".rows[0].function == \"burning\" and any(.warnings[]; .message | contains(\"$told\"))"
}
