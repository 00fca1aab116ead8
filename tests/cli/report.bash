# SPDX-License-Identifier: MIT
# What the tests of sep report share. Load it after common.

# trace LINE...: writes sep.tb, with a session and a thread in /bin/app before the lines.
# STACKS is the session's enum trace_stacks.
trace() {
	printf '%s\n' 'event|cycles|100|3' "stacks|${STACKS:-0}" 'session|1|1|app' \
		'module|1|1|/bin/app|A' 'thread|7|7|1|app|app' 'mapping|1' "$@" |
		"$TOOLS/make-trace" >sep.tb 2>flushes
}

json() { run --separate-stderr "$SEP" report --format json "$@"; }

folded() { run --separate-stderr "$SEP" report --format folded "$@"; }

# expect_lines LINE...: the last run printed just these.
# shellcheck disable=SC2154 # bats's run sets output
expect_lines() { expect_equal "$output" "$(printf '%s\n' "$@")"; }

# at MS: the time of a trace's sample number MS, counted from 1.
at() { echo $((5000000000 + $1 * 1000000)); }
