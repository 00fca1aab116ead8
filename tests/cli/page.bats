#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# sep report --format html and sep view, as commands. page-browser.bats looks at the page itself.
# shellcheck disable=SC2016 # the mock browsers expand their own arguments

load common
load report

setup() {
	common_setup
	unset BROWSER DISPLAY WAYLAND_DISPLAY
	mkdir bin 'temporary files'
	export TMPDIR="$PWD/temporary files"
	trace 'symbol|1|0x100|0x100|<b>bold\xff' 'samples|10|0x100|100' end
}

# mock NAME CODE: a browser on the PATH.
mock() {
	printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
	PATH=$PWD/bin:$PATH
}

@test "the page is the same on standard output, with -o and from a pipe" {
	"$SEP" report --format html >out.html
	"$SEP" report --format html -o file.html sep.tb
	"$SEP" report --format html - < <(cat sep.tb) >pipe.html
	expect_equal "$(head -n 1 out.html) $(tail -n 1 out.html)" '<!DOCTYPE html> </html>'
	cmp out.html file.html
	cmp out.html pipe.html
}

@test "the file is UTF-8, and has no name as markup and no address to fetch" {
	"$SEP" report --format html -o page.html
	iconv -f utf-8 -t utf-8 page.html >/dev/null
	run grep -cE '<b>bold|https?://| src=' page.html
	expect_equal "$output" 0
}

@test "options that mean nothing for a page are refused with a remedy" {
	local options
	for options in '--by cpu' --tree '--callers f' '--callees f' '--sort total' '--limit 3' --wide \
		--waits --bandwidth '--high 50%'; do
		# shellcheck disable=SC2086 # an option and its value
		run --separate-stderr "$SEP" report --format html $options
		expect_status 2
		expect_stderr "--format html does not go with ${options% *}" 'Leave it out.'
		expect_equal "$output" ''
	done
	run "$SEP" report --format html sep.tb sep.tb
	expect_status 2
	run "$SEP" view sep.tb sep.tb
	expect_status 2
}

@test "an event or filter that matches nothing is refused, and no page is written" {
	run "$SEP" report --format html -o page.html -e blocked
	expect_status 2
	expect_output "no event 'blocked'" 'Choose one of: cycles.'
	run "$SEP" view --process other
	expect_status 2
	expect_output 'no sample matches --process other' '7 (app)'
	run "$SEP" view --process app --cpu 0 --time -5ms --time 3- --module nothing
	expect_output 'no sample matches --module nothing'
	[[ ! -e page.html ]]
	expect_equal "$(ls "$TMPDIR")" ''
}

@test "an incomplete trace gives a page and status 3, and a missing one status 1" {
	trace 'samples|10|0x100|100'
	run "$SEP" report --format html -o page.html
	expect_status 3
	expect_output 'sep.tb is incomplete'
	[[ -s page.html ]]
	run "$SEP" view
	expect_status 3
	run "$SEP" view absent.tb
	expect_status 1
	run "$SEP" view -o sep.tb
	expect_status 1
	expect_output 'is the trace that is being read'
}

@test "without a display, sep view says where its private page is" {
	mock xdg-open 'touch opened'
	umask 0
	run "$SEP" view
	expect_status 0
	expect_output 'There is no display'
	local page=${output#*The page is }
	expect_equal "$(stat -c %a "$page" "${page%/*}" | xargs)" '600 700'
	"$SEP" report --format html | cmp - "$page"
	[[ ! -e opened ]]
}

@test "sep view opens the page with BROWSER, or else with xdg-open" {
	mock xdg-open 'cp "$1" by-xdg.html'
	mock surf 'cp "$2" "$1"'
	DISPLAY=:9 "$SEP" view
	BROWSER='surf last.html' "$SEP" view
	BROWSER="absent-browser:surf placed.html '%s' more" "$SEP" view -o '$(kept).html'
	cmp by-xdg.html last.html
	cmp placed.html '$(kept).html'
}

@test "a browser that fails is an error that names the page" {
	mock surf 'exit 4'
	BROWSER=surf:absent-browser run "$SEP" view
	expect_status 1
	expect_output "'surf' ended with status 4, and 'absent-browser' was not found" '/profile.html yourself'
	TMPDIR=/nonexistent run "$SEP" view
	expect_status 1
	expect_output 'cannot make a folder in /nonexistent' 'Set TMPDIR'
}

@test "sep view does not wait for the browser to be closed" {
	mock surf 'echo $$ >pid; exec sleep 600'
	BROWSER=surf run "$SEP" view
	await test -s pid
	kill "$(<pid)"
	expect_status 0
}
