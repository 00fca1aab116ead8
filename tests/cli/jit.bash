# SPDX-License-Identifier: MIT
# What the tests of JIT code and of the collector library share.
# shellcheck disable=SC2016,SC2034 # the workloads' shells expand the quotes; the tests read the variables

setup() {
	common_setup
	require_perf_events
	unset INTEL_JIT_PROFILER64 INTEL_LIBITTNOTIFY64
	RECORD=("$SEP" record -q --force --backend perf -e cpu-clock:u)
	# Leaves its pid, by which its perf map is removed.
	TRACKED=(sh -c 'echo $$ >>pids && exec "$@"' -)
	export SEP
}

teardown() {
	[[ ! -s pids ]] || xargs -I {} rm -f /tmp/perf-{}.map <pids
}

# A step of the jit workload that waits until the report of the growing trace has some text.
until_reported() {
	echo "sh:for i in \$(seq 1200); do \"\$SEP\" report 2>&1 | grep -q '$1' && exit; sleep 0.05; done; exit 1"
}

# names_of THREAD: the names of the JIT code that threads of this name ran; ? stands for none.
names_of() {
	"$SEP" report -f json --thread "$1" | jq -r '[.rows[] | select(.samples > 0) |
		select(.module | test("jit\\]|anonymous|memfd")) |
		if .why_unnamed then "?" else .function end] | unique | join(" ")'
}

# expect_named THREAD...: each ran the function of its own name, and no other.
expect_named() {
	local name
	for name; do
		expect_equal "$(names_of "$name")" "$name" || return
	done
}

# Sets $CONTAIN to a command that starts a container.
require_containers() {
	CONTAIN=("$WORKLOADS/contain")
	"${CONTAIN[@]}" true 2>/dev/null || CONTAIN+=(-u)
	"${CONTAIN[@]}" true 2>/dev/null || skip "this user may not make namespaces"
}
