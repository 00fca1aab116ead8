#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The page in headless Chromium. The checks are in tests/browser, and share one browser.

load common

@test "in a browser, each view of the page has the report's figures, by mouse and by keyboard" {
	command -v node >/dev/null || skip "node is not installed"
	command -v chromium >/dev/null || skip "chromium is not installed"
	run timeout 300 node "$ROOT/tests/browser/run.mjs" views traces large
	expect_status 0
	expect_output 'views passed: ' 'traces passed: ' 'large passed: '
}
