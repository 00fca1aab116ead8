#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# sep export --to perf, as perf itself reads it.

load common
load report
load export

setup() {
	common_setup
	perf --version >/dev/null 2>&1 || skip "perf is not installed"
	export HOME=$PWD # for none of the user's settings or cached binaries
}

exported() { "$SEP" export --to perf -o out "$@" 2>notices; }

# rows OPTION...: "SAMPLES FUNCTION" from perf report, sorted, with unnamed code as sep writes it.
rows() {
	perf report -i out --stdio --no-children -g none -F sample,dso,sym -t $'\t' "$@" 2>complaints |
		sed -E '/^(#|$)/d; s/^ *//; s/ *\t */\t/g; s/ *$//; s/\t(.*)\t\[.\] 0x0*(.)/ \1+0x\2/; s/\t.*\t\[.\]//' | sort
}

named_rows() { rows --symfs out.symbols; }

script() { perf script -i out --symfs out.symbols --no-inline "$@"; }

@test "perf report has the report's functions and counts, though no binary exists" {
	varied
	exported -e cycles
	expect_same "$(named_rows)" "$(reported samples -e cycles)"
	expect_equal "$(<complaints)" ""
	grep -qF "perf report -i out --symfs out.symbols" notices
	grep -qF "waits are left out" notices
	exported -e cycles -t worker
	expect_same "$(named_rows)" "$(reported samples -e cycles -t worker)"
}

@test "perf script has each sample and wait, with its time, thread, weight and stack" {
	varied
	exported
	script -G -F comm,pid,tid,cpu,time,event,period | awk '{ sub(/:/, "", $4); sub(/:/, "", $6)
		printf "%.6f [%d] %s %s %s %s\n", $4 - 5, substr($3, 2, 3), $2, $1, $6, $5 }' >seen
	expect_same "$(sort seen)" "$("$SEP" dump | grep -v $'^\t' | cut -d' ' -f1-6 | sort)"
	sort -c -s -n seen
	exported -e cycles --module app,ext4,jit
	expect_same "$(script -F ip,sym | awk '
		NF { sub(/^[ \t]*[0-9a-f]+ /, ""); stack = stack ? $0 ";" stack : $0; next }
		stack { count[stack]++; stack = "" }
		END { for (stack in count) print stack, count[stack] }' | sort)" \
		"$("$SEP" report -f folded --no-inline -e cycles --module app,ext4,jit | sort)"
}

@test "without the folder, the kernel keeps its names and other code gets none" {
	varied
	exported -e cycles
	expect_equal "$(rows | grep -v +0x)" "11 ext4_read"
}

@test "perf names a real program from its file, and never from another in its place" {
	require_perf_events
	cp "$WORKLOADS/split" program
	"$SEP" record -g -o sep.tb -- ./program 300 >/dev/null 2>&1
	exported --module program
	expected=$(reported samples --module program)
	[[ $expected == *seventy* ]]
	expect_same "$(rows | grep -e seventy -e thirty)" "$(grep -e seventy -e thirty <<<"$expected")"
	objcopy --remove-section .note.gnu.build-id --redefine-sym seventy=impostor program
	expect_equal "$(rows | grep -vc 'program+0x')" 0
	expect_same "$(named_rows)" "$expected"
}

@test "a file without a build ID is not trusted, nor a perf map that is there now" {
	local offset
	offset=$(nm "$WORKLOADS/split" | sed -n 's/ [tT] seventy$//p')
	trace "module|2|1|$WORKLOADS/split" 'mapping|2|0|0x400000' "samples|3|$((0x400000 + 0x$offset))|1" \
		'module|3|6' 'module|4|1|/tmp/perf-7.map' 'mapping|3' 'samples|2|0x7010|1' \
		'mapping|4' 'samples|1|0x9010|1' end
	exported
	expect_equal "$(rows | grep -vc +0x)" 0
	expect_equal "$(rows | wc -l)" 3
	run perf script -i out -F ip,dso
	refute_output "(/tmp/perf-"
}

@test "code that shares an address, a path, a build ID or a tid keeps its own name" {
	STACKS=1 trace 'module|2|1|/bin/app|B' 'module|3|1|/opt/copy|A' 'module|4|3|old' 'module|5|3|new' \
		'symbol|1|0x100|0x100|one' 'symbol|2|0x100|0x100|two' 'symbol|3|0x180|0x100|three' \
		'symbol|1|0x1000|0x100|wide' 'symbol|1|0x1040|0x10|rival' \
		'symbol|4|0xffffffffc0000000|0x100|gone' 'symbol|5|0xffffffffc0000000|0x80|come' \
		'stack|0|0|2:0x110' 'samples|1|0x110|1' 'samples|2|0x1010|1' 'samples|3|0x1044|1' \
		'stack|0|0' 'mapping|2' 'samples|4|0x110|1' 'mapping|3' 'samples|5|0x190|1' \
		'mapping|4' 'samples|6|0xffffffffc0000090|1|0|1' 'mapping|5' 'samples|7|0xffffffffc0000010|1|0|1' \
		'thread|7|8|1|a|app' 'mapping|1' 'samples|8|0x110|1' \
		'thread|9|8|2|b|other' 'mapping|2' 'samples|9|0x110|1' \
		'thread|8|8|3|c|c' 'mapping|3' 'samples|10|0x190|1' \
		'thread|7|8|4|d|app' 'mapping|0' 'samples|11|0x110|1' 'samples|12|0x110|1|0|2' end
	exported
	expect_same "$(named_rows)" "$(reported samples)"
	expect_equal "$(script -F ip,sym | awk 'NF { print $2 }' | head -n 2 | xargs)" "one two"
	expect_equal "$(script -G -F comm,pid,tid | awk '{ print $1, $2 }' | uniq | xargs)" \
		"app 7/7 a 7/8 b 9/8 c 8/8 d 7/8"
}

@test "a kernel address without a name does not get that of another module" {
	trace 'module|4|3|old' 'module|5|3|new' 'symbol|4|0xffffffffc0000000|0x100|gone' \
		'mapping|4' 'samples|6|0xffffffffc0000090|1|0|1' 'mapping|5' 'samples|7|0xffffffffc0000090|1|0|1' \
		'totals|0|17|13|4|0|0|0' end
	exported
	expect_equal "$(named_rows | grep -v +0x)" "6 gone"
	run perf report -i out --stdio
	expect_output "Total Lost Samples: 4"
}

@test "perf prints hostile names as text" {
	hostile
	exported
	expect_equal "$(named_rows)" "3 $HOSTILE_NAME"
	script --header >seen
	expect_harmless seen
}

@test "a folder of names that cannot be made leaves the old export" {
	varied
	echo old >out
	touch out.symbols
	run -1 "$SEP" export --to perf -o out
	expect_output "cannot make the folder out.symbols"
	expect_equal "$(<out)" old
	expect_equal "$(echo out*)" "out out.symbols"
}
