# SPDX-License-Identifier: MIT
# sep report's views of stacks and source lines, on traces whose content is known.
# shellcheck disable=SC2154 # bats's run sets stderr

load common
load report

export STACKS=1
SYMBOLS=('symbol|1|0x10|16|main' 'symbol|1|0x20|16|walk' 'symbol|1|0x30|16|leaf'
	'symbol|1|0x40|16|other')

# Of 100 samples: 40 main>walk>walk>walk>leaf, 20 main>walk, 25 main>other>leaf, 15 cut>leaf.
calls() {
	trace 'stack|0|0|1:0x21|1:0x22|1:0x22|1:0x11' 'samples|40|0x31|1' \
		'stack|0|0|1:0x11' 'samples|20|0x23|1' flush \
		'stack|0|0|1:0x41|1:0x12' 'samples|25|0x32|1' 'stack|2|0' 'samples|15|0x31|1' \
		"${SYMBOLS[@]}" "$@" end
}

# leaf has inner inlined into middle, and main calls it from an inlined wrapper.
inlines() {
	trace "${SYMBOLS[@]}" 'location|1|0x31|inner|/s/i.h|3|middle|/s/m.h|8||/s/a.c|20' \
		'location|1|0x32||/s/a.c|21' 'location|1|0x11|wrapper|/s/a.c|30||/s/a.c|40' \
		'stack|0|0|1:0x11' 'samples|6|0x31|1' 'samples|3|0x32|1' 'samples|1|0x33|1' "$@" end
}

@test "a total counts a recursive function once, and callers have rows" {
	calls
	json
	expect_json '[.rows[] | [.function, .samples, .total_samples, .total_percent]] ==
		[["leaf", 80, 80, 80], ["walk", 20, 60, 60], ["main", 0, 85, 85], ["other", 0, 25, 25]]'
	json --sort total
	expect_json '[.rows[].function] == ["main", "leaf", "walk", "other"]'
	json --by module
	expect_json '[.rows[] | .module, .total_samples] == ["app", 100]'
	run -0 "$SEP" report
	expect_output ' Self  Total' '20.0%  60.0%       20  app     walk'
}

@test "the share of whole stacks comes with each reason and its remedy" {
	calls 'stack|4|0' 'samples|100|0x31|1'
	json
	expect_json '[.stacks, .whole_stacks, .whole_stacks_percent] == ["fp", 85, 42.5]'
	expect_json '[.cut_stacks[] | .reason, .samples, .percent] == ["broken", 15, 7.5, "copy-ended", 100, 50]'
	for command in report info; do
		run -0 "$SEP" $command
		expect_output 'by frame pointer, 42.5% whole (85 of 200)' '15 stacks (7.5%) are cut' \
			'--stacks dwarf' '--stack-size'
	done
	json --time -0.0605
	expect_json '.whole_stacks_percent == 100 and .cut_stacks == []'
}

@test "folded stacks hold every sample once, and mark the cut ones" {
	calls 'stack|2|0|0:0|1:0x11' 'samples|1|0x31|9'
	folded
	expect_lines '[cut: broken];leaf 15' '[cut: broken];main;[unknown]+0x0;leaf 1' \
		'main;other;leaf 25' 'main;walk 20' 'main;walk;walk;walk;leaf 40'
	expect_stderr '16 stacks'
	folded --weights --by process --time 0.1005-
	expect_lines 'app/7;[cut: broken];main;[unknown]+0x0;leaf 9'
}

@test "folded stacks are of one event, and lines that read the same are one" {
	trace 'event|misses|1|3' 'session|1|1|app' "${SYMBOLS[@]}" 'symbol|1|0x50|16|leaf' \
		'stack|0|0|1:0x11' 'samples|2|0x31|1' 'samples|3|0x51|1' 'samples|7|0x41|1|1' end
	folded
	expect_lines 'main;leaf 5'
	expect_stderr 'stacks of cycles'
	folded -e misses
	expect_lines 'main;other 7'
	json --callees main
	expect_json '[.rows[] | .event, .total_samples] == ["cycles", 3, "cycles", 2, "misses", 7]'
}

@test "callers and callees count each call once a sample" {
	calls
	json --callers leaf
	expect_json '[.rows[] | .function, .total_samples, .call_percent] ==
		["walk", 40, 50, "other", 25, 31.25, "[cut: broken]", 15, 18.75]'
	expect_json '[.view, .function, .selected[0].function_samples] == ["callers", "leaf", 80]'
	json --callers walk
	expect_json '[.rows[] | .function, .total_samples] == ["main", 60, "walk", 40]'
	json --callers main
	expect_json '[.rows[] | .function, .total_samples] == ["[no caller]", 85]'
	json --callees walk
	expect_json '[.rows[] | .function, .total_samples] == ["leaf", 40, "walk", 40, "[self]", 20]'
	run -0 "$SEP" report --callees main
	expect_output 'Callees of main, in app: total 85.0% (85 samples), self 0.0%.' \
		'70.6%  60.0%       60  app     walk'
}

@test "a tree has cut stacks under a root of their own, and a limit keeps its trunk" {
	calls
	run --separate-stderr "$SEP" report --tree -f csv
	expect_equal "$(awk -F, 'NR > 1 { printf "%s %s %s %s, ", $29, $1, $18, $3 }' <<<"$output")" \
		'0 main 85 0, 1 walk 60 20, 2 walk 40 0, 3 walk 40 0, 4 leaf 40 40, 1 other 25 0, 2 leaf 25 25, 0 [cut: broken] 15 0, 1 leaf 15 15, '
	json --tree -n 3
	expect_json '[.rows[] | .depth, .function] == [0, "main", 1, "walk", 2, "walk"] and .omitted_rows == 6'
	calls 'stack|0|0|1:0x11' 'samples|900|0x31|1' 'samples|4|0x51|1'
	run -0 "$SEP" report --tree
	expect_output $'app     main\n' $'app       leaf\n' '1 more row'
	refute_output 'app+0x51'
}

@test "the deepest stacks, with the most inlined functions, need little of the C stack" {
	trace "${SYMBOLS[@]}" "location|1|0x21$(printf '|in|a.c|%d' {1..63})||a.c|1" \
		"stack|1|0$(printf '|1:0x21%.0s' {1..1024})" 'samples|3|0x31|1' end
	small() { (ulimit -s 512 && "$SEP" report "$@" 2>/dev/null); }
	expect_equal "$(small -f folded | tr -cd ';' | wc -c)" $((1024 * 64 + 1))
	expect_equal "$(small --tree -f csv | wc -l)" $((1024 * 64 + 3))
	run -0 small --tree --no-inline
	expect_output '(1025) leaf'
	run -0 small --tree --no-inline -f json
	expect_json '(.rows | length) == 1026 and .rows[-1].depth == 1025'
	run -0 small --inline -f json
	expect_json '[.rows[].total_samples] == [3, 3, 3]'
}

@test "inlined functions are frames in views of stacks, and rows when asked for" {
	inlines
	folded
	expect_lines 'main;wrapper;leaf 4' 'main;wrapper;leaf;middle;inner 6'
	folded --no-inline
	expect_lines 'main;leaf 10'
	run -0 "$SEP" report
	expect_output '60.0% of the samples are in inlined code'
	refute_output inner
	json --inline
	expect_json '[.rows[] | [.function, .inlined, .samples, .total_samples]] | sort ==
		[["inner", true, 6, 6], ["leaf", false, 4, 10], ["main", false, 0, 10],
		 ["middle", true, 0, 6], ["wrapper", true, 0, 10]]'
}

@test "a function's callers include those of its inlined copies" {
	inlines 'symbol|1|0x50|16|inner(int)' 'samples|2|0x51|1'
	json --callers inner
	expect_json '[.rows[] | .function, .total_samples] == ["middle", 6, "wrapper", 2]'
}

@test "rows by line are the innermost lines, or those of the symbol" {
	inlines
	json --by line
	expect_json '[.rows[] | select(.samples > 0) | [.function, .file, .line, .samples]] ==
		[["inner", "/s/i.h", 3, 6], ["leaf", "/s/a.c", 21, 3], ["leaf", null, null, 1]]'
	expect_output '1 sample has no source line'
	run -0 "$SEP" report --by line --no-inline
	expect_output '6  app     a.c:20  leaf'
	json --by line --callers leaf
	expect_json '[.rows[] | .function, .line, .total_samples] == ["wrapper", 30, 10]'
}

@test "an unknown or ambiguous function gets choices that work" {
	local choice
	calls 'module|2|1|/lib/libx.so|B' 'symbol|2|0|8|leaf' 'symbol|2|8|8|leaf' \
		'symbol|2|16|8|ns::f<int>(int) const' 'symbol|2|24|8|ns::g(int)' \
		'symbol|2|32|8|ns::g(long)' 'symbol|2|40|8|puts@plt' 'mapping|2' \
		'samples|'{1\|1,2\|9,3\|17,4\|25,5\|33,6\|41}'|1'
	run -2 "$SEP" report --callers wlak
	expect_output "no stack has a function 'wlak'" "Did you mean 'walk'?"
	run -2 "$SEP" report --callers leaf
	expect_output "'leaf@app', 'leaf@0x8', 'leaf@0x0'"
	run -2 "$SEP" report --callees ns::g
	expect_output "'ns::g(long)', 'ns::g(int)'"
	for choice in leaf@app=80 leaf@0x8=2 leaf@libx.so@0x0=1 ns::f=3 f=3 'ns::g(int)=4' puts@plt=6; do
		json --callers "${choice%=*}"
		expect_json ".selected[0].function_samples == ${choice#*=}"
	done
}

@test "a long C++ name is short in text, unless it would read as another" {
	local long
	long="std::map<$(printf 'std::pair<int, long>, %.0s' {1..20})int>"
	trace "symbol|1|0|8|$long::operator<<($long const&)" "symbol|1|8|8|f<$long, $long>(A<$long>)" \
		"symbol|1|16|8|f<$long, $long>(A<$long*>)" 'stack|0|0' 'samples|1|'{1,9,17}'|1' end
	run -0 "$SEP" report
	expect_output '  std::map<...>::operator<<(...)' "(A<$long>)" "(A<$long*>)"
	run -0 "$SEP" report --wide
	expect_output "$long::operator<<($long const&)"
	json --callers 'std::map<...>::operator<<(...)'
	expect_json ".function == \"$long::operator<<($long const&)\""
}

@test "names stay text in every view of stacks" {
	local evil='=a;b\x0a\x1b[2J\xff 12' view format
	trace "symbol|1|0|16|$evil" "location|1|1|$evil|$evil|1||$evil|2" \
		"thread|7|7|1|$evil|$evil" "place|1|1|$evil|$evil" "task|7|7|0|$(at 9)|$evil" \
		'stack|0|0' 'samples|2|1|1' end
	folded --no-inline
	expect_lines '=a\x3bb\x0a\x1b[2J\xff\x2012 2'
	for view in line thread container cgroup task; do
		folded --by $view
		expect_equal "${#lines[@]}" 1
		for format in text csv json; do
			"$SEP" report --by $view -f $format
			"$SEP" report --by $view -f $format --tree
		done
	done >all
	run -2 "$SEP" report --callers a
	echo "$output" >>all
	run -2 "$SEP" report --cgroup /none
	echo "$output" >>all
	expect_equal "$(tr -d '\n -~' <all | wc -c)" 0
	expect_equal "$(grep -cE '(^|,)"?=a' all)" 0
}

@test "a trace without stacks has no totals, and says how to get them" {
	STACKS=0 trace "${SYMBOLS[@]}" 'samples|3|0x31|1' end
	json
	expect_json '[.stacks, .whole_stacks_percent, .rows[0].total_samples] == [null, null, null]'
	run -1 "$SEP" report --tree
	expect_output 'has no stacks' '-g'
	folded
	expect_lines 'leaf 3'
	expect_stderr 'has no stacks'
}

@test "views that do not go together are refused" {
	local options
	for options in '--tree --callers f' '--tree -f folded' '-f folded -n 3' --weights \
		'--callers f --by cpu' '--bandwidth --tree' '--bandwidth -f folded' '--sort total -b cpu'; do
		# shellcheck disable=SC2086 # several words
		run -2 "$SEP" report $options
	done
}
