#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Who may read the files that a recording makes.

load common

with_umask() (
	umask "$1"
	"${@:2}"
)

@test "a trace has mode 600 whatever the umask" {
	require_perf_events
	for mask in 000 277; do
		run -0 with_umask $mask "$SEP" record -q --backend perf -o $mask.tb -- true
		expect_equal "$(stat -c %a $mask.tb)" 600
	done
}

@test "a spool has mode 600 whatever the umask" {
	for mask in 000 277; do
		run -0 with_umask $mask "$TOOLS/make-spool" $mask.tb 16 32
		expect_equal "$(stat -c %a $mask.tb.spool)" 600
	done
}
