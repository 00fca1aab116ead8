#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The page in headless Chromium. The checks are in tests/browser, and share one browser.

load common

# browse SUITE...
browse() {
	command -v node >/dev/null || skip "node is not installed"
	command -v chromium >/dev/null || skip "chromium is not installed"
	run timeout 280 node "$ROOT/tests/browser/run.mjs" "$@"
	expect_status 0
	expect_output "${@/%/ passed: }"
}

@test "in a browser, each view of the page has the report's figures, by mouse and by keyboard" {
	browse views traces sheets large
}

@test "a million samples on 512 CPUs give a page under 5 MB" {
	[[ ${SEP_TEST_FULL:-} ]] || skip "only in make test-full"
	browse million
}
