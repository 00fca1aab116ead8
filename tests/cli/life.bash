# SPDX-License-Identifier: MIT
# What the tests of a recording's files and of sep ctl share.
# shellcheck disable=SC2034,SC2154 # the tests read the variables, and run sets output

# The workloads wait for conditions in loops of their own.
BATS_TEST_TIMEOUT=600

setup() {
	common_setup
	require_perf_events
	RECORD=("$SEP" record --backend perf -e cpu-clock:u)
	export SEP WORKLOADS
}

# Whatever a test leaves running has its pid in the file "pids".
teardown() {
	[[ ! -s pids ]] || xargs kill -KILL <pids 2>/dev/null || true
}

# programs NAME...: copies of burn, which a report tells apart as modules.
programs() {
	local name
	for name; do cp "$WORKLOADS/burn" "$name"; done
}

# burners TRACE: which of the programs it has samples of, and names for. It must be complete.
burners() {
	"$SEP" report -f json "$1" >report.json || echo incomplete
	jq -r '[.rows[] | select(.function == "burning" and .samples > 0).module] | sort | join(" ")' \
		report.json
}

# The number of samples in the summary that the last run printed.
samples_said() {
	local said=${output#*recorded }
	said=${said%% sample*}
	echo "${said//,/}"
}

# expect_whole TRACE...: each is complete and its totals are its own. Leaves all as $output.
expect_whole() {
	local trace
	for trace; do "$SEP" info -f json "$trace" || fail "$trace is not whole" || return; done >all.json
	output=$(jq -s . all.json)
	expect_json 'all(.complete and all(.cpus[]; .samples == .stored))'
}

# daemon_start ARGUMENT...: sets $daemon.
daemon_start() {
	daemon=$("${RECORD[@]}" --daemon "$@" 2>started)
	echo "$daemon" >>pids
}
