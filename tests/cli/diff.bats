#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# sep diff: on traces with known figures, and on real recordings.
# shellcheck disable=SC2154 # bats's run sets stderr
load common
load report

diff_json() { run --separate-stderr "$SEP" diff -f json "$@"; }

# counts FILE NAME:SAMPLES[:WEIGHT]...: a trace of /bin/app, with its functions in this order.
counts() {
	local lines=() at=4096 entry name samples weight
	for entry in "${@:2}"; do
		IFS=: read -r name samples weight <<<"$entry"
		lines+=("symbol|1|$at|16|$name" "samples|$samples|$at|${weight:-100}|0|0")
		at=$((at + 16))
	done
	trace "${lines[@]}" end && mv sep.tb "$1"
}

# drawn FILE SEED SAMPLES EXTRA: samples drawn at random over 300 functions, and EXTRA more in f7.
drawn() {
	local lines
	mapfile -t lines < <(awk -v state="$2" -v samples="$3" -v extra="$4" 'BEGIN {
		for (count[7] = extra; samples--;) {
			state = state * 48271 % 2147483647
			count[int(300 * (state / 2147483647) ^ 2)]++
		}
		for (i = 0; i < 300; i++)
			printf "symbol|1|%d|16|f%d\nsamples|%d|%d|100|0|0\n", 16 * i + 16, i, count[i], 16 * i + 16
	}')
	trace "${lines[@]}" end && mv sep.tb "$1"
}

# stacks FILE IN_LEAF IN_OTHER [NAME]: main calls leaf, and NAME.
stacks() {
	STACKS=1 trace 'symbol|1|16|16|main' 'symbol|1|32|16|leaf' "symbol|1|48|16|${4:-other}" \
		'stack|0|0|1:20' "samples|$2|32|100|0|0" "samples|$3|48|100|0|0" end
	mv sep.tb "$1"
}

# refused STATUS TEXT ARGUMENT...
refused() {
	run --separate-stderr "$SEP" diff "${@:3}"
	expect_status "$1" && expect_stderr "$2" && expect_equal "$output" ""
}

@test "changes beyond noise come first, and functions match wherever they lie" {
	counts a.tb heavy:600 light:300 steady:90 gone:10
	counts b.tb new:100 steady:95 light:305 heavy:500
	diff_json a.tb b.tb
	expect_status 0
	expect_json '[.rows[] | [.function, .verdict, .change]] == [["heavy", "less", -10],
		["new", "more", 10], ["gone", "less", -1], ["light", "noise", 0.5], ["steady", "noise", 0.5]]'
	run "$SEP" diff a.tb b.tb -n 2
	expect_output "3 of 5 functions changed" "-10.00  less      60.0%  50.0%  600 > 500  app     heavy" \
		"and 3 more rows" "Fisher's exact test, at 0.01"
}

@test "the p-values are those of Fisher's test, the binomial test and Holm's rule" {
	# The tail of 1 of 10 against 11 of 14 is (10 * 364 + 91) / C(24, 12), or 0.00137973.
	counts a.tb f:1 g:9
	counts b.tb f:11 g:3
	diff_json a.tb b.tb
	expect_json 'all(.rows[]; (.p_value * 1e7 | round) == 27595 and (.adjusted_p_value * 1e7 | round) == 55189)'
	# 1 against 11 in a fair draw: twice 13 / 4096.
	diff_json a.tb b.tb --absolute
	expect_json '.rows[0] | .function == "f" and .change == 1000 and (.p_value * 4096 | round) == 26'
}

@test "noise among many functions is no change, and a change among them is found" {
	drawn a.tb 12345 30000 0
	drawn b.tb 987654 60000 0
	drawn c.tb 987654 60000 300
	diff_json a.tb b.tb
	expect_json '.changed_rows == 0 and any(.rows[]; .p_value < 0.02)'
	diff_json a.tb c.tb
	expect_json '.changed_rows == 1 and .rows[0].function == "f7" and .rows[0].verdict == "more"'
}

@test "a few heavy samples count as few" {
	counts a.tb f:1000 g:1000
	counts b.tb f:1000 g:1000 rare:2:50000
	diff_json a.tb b.tb
	expect_json '.changed_rows == 0 and .rows[0].function == "rare" and .rows[0].change > 33'
}

@test "--absolute tells the function that grew from those whose share fell, at any period" {
	counts a.tb slow:1000 same:1000
	counts b.tb slow:6000:50 same:2000:50
	diff_json a.tb b.tb --absolute
	expect_json '[.rows[] | [.function, .verdict, .change]] == [["slow", "more", 200000], ["same", "noise", 0]]'
}

@test "two recordings of one program show no change, and a rebuilt one shows its own" {
	require_perf_events
	command -v cc >/dev/null || skip "cc is not installed"
	cat >app.c <<-'EOF'
		#define SPIN(n) for (volatile int i = 0; i < (n); i++)
		#if FIRST < 50
		void padding(void) { SPIN(1); }
		#endif
		void first(void) { SPIN(FIRST * 100); }
		void second(void) { SPIN((100 - FIRST) * 100); }
		int clock(void);
		int main(void) { while (clock() < 200000) for (int i = 0; i < 50; i++) { first(); second(); } }
	EOF
	mkdir old new
	cc -w -falign-functions=64 -DFIRST=90 -o old/app app.c
	cc -w -falign-functions=64 -DFIRST=10 -o new/app app.c
	for run in a:old b:old c:new; do
		"$SEP" record -q --backend perf -e cpu-clock:u -F 997 -o "${run%:*}.tb" -- "${run#*:}/app"
	done
	# At the usual level, this would fail by right in one run of a hundred.
	diff_json --alpha 1e-6 a.tb b.tb
	expect_json '.changed_rows == 0 and any(.rows[]; .function == "first" and .after_samples > 0)'
	diff_json --alpha 1e-6 a.tb c.tb
	expect_json '[.rows[] | select(.verdict != "noise") | [.function, .verdict]] | sort ==
		[["first", "less"], ["second", "more"]]'
}

@test "clones, library versions, unnamed code and renamed programs match" {
	trace 'module|2|1|/lib/libz.so.1.2|Z' 'module|3|1|/bin/old|O' 'symbol|1|16|16|f.isra.0' \
		'symbol|1|32|16|f.cold' 'symbol|3|16|16|g(int) [clone .part.1]' 'samples|30|16|1|0|0' \
		'samples|10|32|1|0|0' 'mapping|2' 'samples|20|500|1|0|0' 'mapping|3' 'samples|40|16|1|0|0' end
	mv sep.tb a.tb
	trace 'module|2|1|/lib/libz.so.1.3|Y' 'module|3|1|/bin/new|N' 'symbol|1|64|16|f' \
		'symbol|3|16|16|g(int)' 'samples|40|64|1|0|0' 'mapping|2' 'samples|20|900|1|0|0' \
		'mapping|3' 'samples|40|16|1|0|0' end
	run "$SEP" diff a.tb sep.tb
	expect_output "add --rename old=new" "2 of 4 functions changed"
	diff_json a.tb sep.tb --rename old=new
	expect_json '[.rows[] | [.function, .module, .change]] | sort ==
		[["[unnamed]", "libz.so.1.3", 0], ["f", "app", 0], ["g(int)", "new", 0]]'
	diff_json a.tb sep.tb --by module --module app --rename typo=new
	expect_json '[.rows[] | [.function, .module, .after_percent]] == [[null, "app", 100]] and
		any(.warnings[]; .message | test("No module is called typo"))'
}

@test "stacks give totals, two folded counts and a flame graph" {
	stacks a.tb 800 200
	stacks b.tb 600 1400
	diff_json a.tb b.tb --total
	expect_json '.rows[2] | .function == "main" and .before_samples == 1000 and .after_samples == 2000'
	run --separate-stderr "$SEP" diff -f folded a.tb - <b.tb
	expect_lines "main;leaf 800 600" "main;other 200 1400"
	run --separate-stderr "$SEP" diff -f svg a.tb b.tb
	expect_output '"frame noise" x="0.000000%" y="18" width="100.000000%" height="18"><title>main in app' \
		'"frame less" x="0.000000%" y="36" width="55.000000%" height="18"><title>leaf in app' \
		'"frame more" x="55.000000%" y="36" width="45.000000%" height="18"><title>other in app' \
		"Before: 20.0%, 200 samples&#10;After: 70.0%, 1,400 samples&#10;Change: +50.00 points"
	refute_output href src= @import
}

@test "names stay text in every format" {
	stacks a.tb 1 1 '=1;\x1b[2J</title><script>&"\xff\xef\xbf\xbf 7'
	for format in text csv folded svg json; do
		run --separate-stderr "$SEP" diff -f "$format" a.tb a.tb
		expect_status 0
		refute_output $'\e' $'\xff'
		case $format in
		csv) expect_output "\"'=1;" ;;
		folded) expect_output '=1\x3b\x1b[2J' '\x207 1 1' ;;
		svg) refute_output '</title><script>' $'\xef\xbf\xbf' && expect_output '&#60;script&#62;&#38;' ;;
		json) expect_json 'any(.rows[]; .function | test("\\\\xff"))' ;;
		esac
	done
}

@test "each trace's warnings are passed on, and an incomplete one gives status 3" {
	counts a.tb f:10
	trace 'symbol|1|16|16|f' 'samples|10|16|1|0|0' 'gap|1|0|1|2|5' flush
	run "$SEP" diff a.tb sep.tb
	expect_status 3
	expect_output "sep.tb: The trace is incomplete" "sep.tb: 5 of 15 samples (33.3%) were lost"
	run --separate-stderr "$SEP" diff -f svg -o out.svg sep.tb a.tb
	expect_status 3
	expect_stderr "sep.tb is incomplete" "has no stacks"
	grep -q "5 of 15 samples" out.svg
}

@test "what cannot be compared is refused" {
	counts a.tb f:10
	counts empty.tb
	printf '%s\n' 'event|cycles:u|1|1' 'session|1|1|app' 'thread|7|7|1|a|a' 'mapping|0' \
		'samples|5|16|1|0|0' end | "$TOOLS/make-trace" >user.tb
	refused 2 "needs two traces" a.tb
	refused 2 "only one trace can be standard input" - -
	refused 2 "--alpha cannot be '5'" --alpha 5 a.tb a.tb
	refused 2 "--rename cannot be" --rename app a.tb a.tb
	refused 2 "a.tb has no event 'misses'" -e misses a.tb a.tb
	refused 2 "in a.tb, no sample matches --process nobody" -p nobody a.tb a.tb
	refused 1 "cannot open lost.tb" a.tb lost.tb
	refused 1 "empty.tb has no samples" a.tb empty.tb
	refused 1 "no stacks, which --total needs" --total a.tb a.tb
	refused 1 "is a trace, and -o would overwrite it" -o user.tb a.tb a.tb
	refused 1 "a.tb has cycles, and user.tb has cycles:u" a.tb user.tb
	run "$SEP" diff -e cycles a.tb user.tb
	expect_output "differ in their events: cycles, and cycles:u"
}
