#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The page in headless Chromium. Each file in tests/browser has many checks, and starts one browser.

load common

browse() {
	command -v node >/dev/null || skip "node is not installed"
	command -v chromium >/dev/null || skip "chromium is not installed"
	run timeout 240 node "$ROOT/tests/browser/$1.mjs"
	expect_status 0
	expect_output 'passed: '
}

@test "each view has the report's figures, by mouse and by keyboard" {
	browse views
}

@test "waits, odd names and empty traces show as they should" {
	browse traces
}

@test "large traces give pages under 5 MB that keep their figures" {
	browse large
}
