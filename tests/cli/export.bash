# SPDX-License-Identifier: MIT
# What the tests of sep export and sep dump share. Load it after common and report.

# A trace with two events, waits, and every kind of code and stack. None of its binaries exists.
varied() {
	printf '%s\n' 'event|cycles|100|3' 'event|cpu-clock|1000000|7' 'stacks|2' 'waits|2' \
		'session|1|1|app' 'module|1|1|/bin/app|A' 'module|2|2' 'module|3|6' 'module|4|3|ext4' \
		'module|5|1|/lib/libz.so||the file is stripped' 'module|6|5||V' \
		'symbol|1|0x100|0x100|main' 'symbol|1|0x200|0x100|std::vector<int>::walk(int) const' \
		'symbol|1|0x300|0x100|leaf' 'symbol|6|0x800|0x100|__vdso_time' \
		'symbol|2|0xffffffff81000000|0x100|do_syscall_64' \
		'symbol|2|0xffffffff81000100|0x100|schedule' \
		'symbol|4|0xffffffffc0000000|0x100|ext4_read' \
		'location|1|0x110||main.c|12' 'location|1|0x310|peek|peek.h|7||leaf.c|88' \
		'jit|1|0x7000|0x100|0|?|first' "jit|1|0x7000|0x100|$(($(at 108) + 1))|?|second" \
		"mark|$(at 50)|half way" \
		'thread|7|7|1|app|app' 'mapping|1|0|0x400000|0' \
		'stack|0|0|1:0x210|1:0x210|1:0x110' 'samples|40|0x400310|100' 'samples|6|0x400310|1000000|1' \
		'stack|2|0|1:0x210' 'samples|15|0x400320|300' \
		'stack|0|0|1:0x110' 'samples|20|0x400210|100' \
		'mapping|5|0|0x7f0000000000|0x1000' 'samples|9|0x7f0000000123|100' \
		'mapping|6|0|0x7fff00000000|0' 'samples|5|0x7fff00000810|100' \
		'mapping|3' 'samples|19|0x7010|100' \
		'thread|7|8|1|worker|app' 'cpu|1' 'mapping|4' \
		'stack|0|0|2:0xffffffff81000010:1|1:0x110' 'samples|11|0xffffffffc0000010|100|0|1' \
		'mapping|2' "wait|$(at 130)|7000000|254|0xffffffff81000110|1" \
		"wait|$(at 137)|2000000|255|0xffffffff81000110|1" \
		'mapping|1|0|0x400000|0' 'stack|0|0' 'rewind|100' 'samples|2|0x400110|100' end |
		"$TOOLS/make-trace" >sep.tb 2>flushes
}

# Names that would move a terminal's cursor, end a string, or are not UTF-8.
hostile() {
	trace 'module|2|1|/lib/\x1b[2J\xff.so|B' 'symbol|2|0x100|0x100|a"b\x5c\x1b]0;\x07\xfe\xc2\x9b\x0aé' \
		'location|2|0x110||\x1b[1m\xfd.c|3' 'thread|7|7|1|\x1b[31m\xc3|p\x0dq' 'mapping|2' \
		"mark|$(at 1)|\\x1b[5m" 'samples|3|0x110|100' end
}
# shellcheck disable=SC2034 # the tests read it
HOSTILE_NAME='a"b\\x1b]0;\x07\xfe\xc2\x9b\x0aé'

# expect_harmless FILE: it is UTF-8, with no control character but tabs and line ends.
expect_harmless() {
	iconv -f UTF-8 -t UTF-8 "$1" >/dev/null || fail "$1 is not UTF-8" || return
	! grep -aqP '[\x00-\x08\x0b-\x1f]|\xc2[\x80-\x9f]' "$1" || fail "$1 has a control character"
}

# reported FIELD OPTION...: "FIGURE FUNCTION" for each row of sep report that has one, sorted.
reported() {
	"$SEP" report -f json "${@:2}" | jq -r ".rows[] | select(.$1 > 0) | \"\(.$1) \(.function)\"" | sort
}

# expect_same ACTUAL EXPECTED: they are equal, and not empty.
expect_same() {
	[[ $2 ]] || fail "nothing is expected" || return
	expect_equal "$1" "$2"
}
