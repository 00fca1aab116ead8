#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The manual points to things that exist.
# shellcheck disable=SC2016 # the backquotes are Markdown's

load common

@test "each test that holds a promise exists" {
	local file name count=0
	while IFS='`' read -r _ file _ name _; do
		grep -qF -- "$name" "$ROOT"/tests/*/"$file" || fail "$file has no test '$name'"
		count=$((count + 1))
	done < <(sed -nE 's/^\|.*(\| `[^|]*` \| `[^|]*` \|)$/\1/p' "$ROOT/docs/reliability.md")
	expect_equal "$count" "$(grep -c '^| .*`' "$ROOT/docs/reliability.md")"
}
