# SPDX-License-Identifier: MIT
# The count that decides whether the tests passed.
load common

# counted PROGRAM STATUS LAST_LINE
counted() {
	# shellcheck disable=SC2016
	run bash -c '. "$0"; tally program bash -c "$1"; tally_finish' "$ROOT/tests/tally.bash" "$1"
	expect_status "$2"
	expect_equal "${output##*$'\n'}" "$3"
}

@test "passes, failures and skips are counted apart" {
	counted 'echo 1..2; echo ok 1 a; echo ok - b' 0 "2 passed, 0 failed"
	counted 'echo ok 1 a; echo not ok 2 b' 1 "1 passed, 1 failed"
	counted 'echo not ok 1 b; exit 1' 1 "0 passed, 1 failed"
	counted 'echo "ok 1 a # skip why"; echo "not ok 2 # SKIP b"' 0 "0 passed, 0 failed"
	expect_output "# 2 skipped"
}

@test "a program that crashes, is missing, stops short or says nothing has failed" {
	counted 'echo ok 1 a; kill -KILL $$' 1 "1 passed, 1 failed"
	counted ./absent 1 "0 passed, 1 failed"
	counted 'echo 1..2; echo ok 1 a' 1 "1 passed, 1 failed"
	counted true 1 "0 passed, 1 failed"
}
