#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# sep report --branches and sep export --to profgen, on traces whose branches are known.
# shellcheck disable=SC2154 # bats's run sets stderr

load common
load report

KEPT=$ROOT/tests/traces/precise.tb

# branches LINE...
branches() {
	printf '%s\n' 'event|cycles|100|35' 'session|1|1|app' 'module|1|1|/bin/app|A' 'module|2|1|/lib/libx.so|B' \
		'symbol|1|0x100|0x100|one' 'symbol|1|0x200|0x100|two' 'symbol|2|0x100|0x100|lib' \
		'thread|7|7|1|app|app' 'mapping|1' "$@" end | "$TOOLS/make-trace" >sep.tb
}

@test "a branch pattern is recovered: how often, how often taken, and how often mispredicted" {
	json --branches "$KEPT"
	expect_json '[.branch_samples, .branch_records, .mispredicted_records] == [1000, 5000, 1000]'
	expect_json '[.branches[] | [.from_function, .from_function_offset, .to_offset, .percent, .mispredicted_percent,
		(.taken_percent | if . then round else . end), .mean_cycles]] == [
		["choose", "0x40", "0x1300", 60, 0, 100, 4], ["choose", "0x10", "0x1330", 20, 100, 33, 20],
		["main", "0x20", "0x1300", 20, 0, null, 2]]'
	expect_json '[.mispredicted[] | .from_line, .mispredictions_percent] == [41, 100]'
	expect_json '[.rows[] | .function, .count, .mispredicted_percent] == ["choose", 4000, 25, "main", 1000, 0]'
	run -0 "$SEP" report --branches "$KEPT"
	expect_output '20.0% of them mispredicted' 'The branch at choose+0x10 (app.c:41) has 100.0%' 'Mispredicted branches'
	expect_equal "$("$SEP" report --branches -f csv "$KEPT" | cut -d, -f1,3 | xargs)" \
		'from_function,from_offset choose,0x1340 choose,0x1310 main,0x1020'
	run -0 "$SEP" dump "$KEPT"
	expect_output '0x401310 choose (app) /src/app.c:41 -> 0x401330 choose (app) cycles=20 mispredicted'
}

@test "what the CPU did not say of a branch is not zero, and a hidden end has no address" {
	branches 'branches|0:0|1:0x110|0|0' 'samples|20|0x110|100'
	json --branches
	expect_json '.mispredicted_records == null and .mispredicted == []'
	expect_json '.branches[0] | [.from_function, .from_offset, .mispredicted, .mean_cycles] == ["[unknown]", null, null, null]'
	run -0 "$SEP" report --branches
	expect_output 'did not say which were mispredicted'
}

@test "code between two records counts as run only if it can have been" {
	branches 'branches|1:0x210|1:0x100|1|1|1:0x180|1:0x100|1|1|1:0x180|1:0x100|1|1' 'samples|20|0x110|100' \
		'branches|1:0x9000|1:0x100|1|1|2:0x210|1:0x100|1|1|1:0x80|1:0x100|1|1|1:0x180|1:0x100|1|1' 'samples|10|0x110|100'
	json --branches
	expect_json '[.branches[] | .from_offset, .taken_percent] == ["0x180", 50, "0x210", 100, "0x80", null, "0x9000", null, "0x210", null]'
}

@test "--module keeps the branches that leave from it, wherever the sample fell" {
	branches 'branches|2:0x110|1:0x120|1|1|1:0x110|2:0x100|1|1' 'samples|20|0x130|100'
	json --branches --module libx.so
	expect_json '[.branches[] | .from_function, .to_function, .percent] == ["lib", "one", 100]'
	run -2 "$SEP" report --branches --module none
}

@test "profgen: each file has one range of addresses, which no other code shares" {
	branches 'module|3|1|/bin/other|C' 'mapping|1|0|0x400000|0' 'branches|1:0x110|1:0x200|2|9' 'samples|2|0x400200|100' \
		'thread|8|8|2|app|app' 'mapping|1|0|0x900000|0' 'branches|1:0x110|1:0x200|1|0' 'samples|1|0x900200|100' \
		'thread|9|9|3|other|other' 'mapping|3|0|0x400000|0' 'branches|3:0x110|0:0x400200|0|0' 'samples|1|0x400110|100'
	run -0 --separate-stderr "$SEP" export --to profgen
	expect_lines 'PERF_RECORD_MMAP2 9/9: [0x10004000000000(0x1000) @ 0x0 00:00 0 0]: r-xp /bin/other' \
		'PERF_RECORD_MMAP2 7/7: [0x400000(0x1000) @ 0x0 00:00 0 0]: r-xp /bin/app' \
		'          400200 0x400110/0x400200/M/-/-/9 ' '          400200 0x400110/0x400200/M/-/-/9 ' \
		'          400200 0x400110/0x400200/P/-/-/0 ' '  10004000000110 0x10004000000110/0x0/-/-/-/0 '
	run -0 --separate-stderr "$SEP" export --to profgen -p other --event-names
	expect_lines 'PERF_RECORD_MMAP2 9/9: [0x400000(0x1000) @ 0x0 00:00 0 0]: r-xp /bin/other' \
		'cycles:           400110 0x400110/0x0/-/-/-/0 '
	run -1 "$SEP" export --to profgen -o out "$ROOT/tests/traces/v1.tb"
	expect_output 'has no branch records' 'sep record -b'
	[[ ! -e out ]]
}

# The loop of main() calls leaf(). Prints the records of two rounds, the latest first.
rounds_read() {
	objdump -d --no-show-raw-insn app | awk -v bias="$1" '
		function end(hex) { return "1:" sprintf("$((0x%s - %s))", hex, bias) }
		{ sub(/:$/, "", $1) }
		/>:$/ { name = $2; next }
		after { back = $1; after = 0 }
		name == "<leaf>:" && $2 == "ret" { ret = $1 }
		name == "<main>:" && $2 == "call" { call = $1; leaf = $3; after = 1 }
		name == "<main>:" && call && $2 ~ /^j/ && !loop { loop = $1; top = $3 }
		END {
			round = "|" end(loop) "|" end(top) "|1|1|" end(ret) "|" end(back) "|1|1|" end(call) "|" end(leaf) "|1|1"
			print "echo \"branches" round round "\""
		}' | bash
}

@test "llvm-profgen makes a profile of the export, and clang optimises by it" {
	command -v llvm-profgen-14 >/dev/null || skip "llvm-profgen-14 is not installed"
	command -v clang-14 >/dev/null || skip "clang-14 is not installed"
	cat >app.c <<-'EOF'
		volatile int sink;
		__attribute__((noinline)) void leaf(int n) { sink = n; }
		int main(int count, char **words)
		{
			for (int i = 0; i < count; i++)
				leaf(i);
			return 0;
		}
	EOF
	local link offset address size rounds
	for link in -pie -no-pie; do
		clang-14 -O1 -g -fPIE "$link" -fdebug-info-for-profiling -o app app.c
		read -r offset address size < <(readelf -lW app | awk '$1 == "LOAD" && / E / { print $2, $3, $5 }')
		rounds=$(rounds_read $((address - offset)))
		# Two processes have it at different addresses, and the first has only a part of the segment.
		printf '%s\n' 'event|cycles|100|35' 'session|1|1|app' "segment|$offset|$address|$size" "module|1|1|$PWD/app|A" \
			'thread|7|7|1|app|app' "mapping|1|0|$((0x555500000010 + offset))|$((offset + 16))" "$rounds" \
			"samples|3000|$((0x555500000020 + offset))|100" \
			'thread|8|8|2|app|app' "mapping|1|0|$((0x566600000000 + offset))|$offset" "$rounds" \
			"samples|2000|$((0x566600000020 + offset))|100" end | "$TOOLS/make-trace" >sep.tb
		run -0 "$SEP" export --to profgen -o app.script
		run -0 llvm-profgen-14 --perfscript=app.script --binary=app --output=app.prof --format=text
		refute_output warning
		run -0 cat app.prof
		grep -qE '^leaf:[0-9]+:10000$' app.prof || fail "leaf was not entered 10,000 times"
		expect_output 'leaf:10000'
		run -0 clang-14 -O2 -g -Werror -fdebug-info-for-profiling -fprofile-sample-use=app.prof -S -emit-llvm -o - app.c
		expect_output '!"function_entry_count", i64 10001}' branch_weights
	done
}
