# SPDX-License-Identifier: MIT
# Stacks of programs whose callers are known, recorded through perf. A test that looks at the
# samples in one function expects one stack of them all, so it does not depend on chance.
# shellcheck disable=SC2154 # bats's run sets the variables
load common

BUSY_MS=60

setup() {
	common_setup
	require_perf_events
}

# build NAME FLAG...: the workload, optimised. Each NAME is built once for the whole file.
build() {
	program=$BATS_FILE_TMPDIR/$1
	[[ -e $program ]] ||
		cc -O2 -D_GNU_SOURCE -pthread -o "$program" "$ROOT/tests/workloads/chains.c" "${@:2}"
}

build_framed() { build framed -fno-omit-frame-pointer; }
build_frameless() { build frameless -fomit-frame-pointer; }

# record KIND [OPTION...] -- COMMAND...
record() {
	"${PRELOADED[@]}" "$SEP" record -q --force --backend perf -e cpu-clock:u -o run.tb --stacks "$@"
}

folded() { "$SEP" report run.tb -f folded --no-inline 2>/dev/null; }

# expect_stacks FUNCTION PATTERN: the stacks of its samples match, and are left in $output. A few
# may be cut instead, since the kernel cannot read a page of the stack while it moves it.
expect_stacks() {
	local matching all
	output=$(folded | grep -E "(^|;)$1 [0-9]+\$") || fail "no sample in $1" || return
	! grep -Evq "^($2|\[cut: .*) [0-9]+\$" <<<"$output" || fail "a stack is not $2" || return
	all=$(samples_sum <<<"$output")
	matching=$(grep -E "^$2 [0-9]+\$" <<<"$output" | samples_sum)
	((matching * 10 >= all * 9)) || fail "only $matching of $all stacks are $2"
}

samples_sum() { awk '{ sum += $NF } END { print sum + 0 }'; }

# expect_way KIND WAY PATTERN [DEPTH]: the callers of outer() in $program.
expect_way() {
	record "$1" -- "$program" "$2" $BUSY_MS ${4:+"$4"}
	expect_stacks leaf "$3;outer;inner;leaf"
}

# expect_whole PERCENT
expect_whole() {
	run --separate-stderr "$SEP" info run.tb -f json
	expect_json ".samples >= 100 and .whole_stacks_percent >= $1"
}

# A frame in the C library, whose inner functions have names only with its debug file.
LIBC='[^;]+'
# The same as the first frame of a stack that is not cut.
WHOLE='[^[][^;]*'
START="_start;$LIBC;$LIBC;main"

expect_every_way_by_rules() {
	expect_way dwarf plain "$START"
	expect_way dwarf callback "$START;way_callback(;$LIBC)+;compare"
	expect_way dwarf thread "$WHOLE;$LIBC;thread_main"
	expect_way dwarf deep "$START(;way_deep){41}" 40
}

@test "dwarf stacks of code without frame pointers are whole, through callbacks and in threads" {
	build_frameless
	expect_every_way_by_rules
	expect_way dwarf signal "$START;way_signal;interrupted;$LIBC;handler"
}

@test "dwarf stacks of 32-bit code are whole" {
	build narrow -m32 2>/dev/null && "$program" plain 1 || skip "no 32-bit C library or support"
	expect_every_way_by_rules
	build narrow-framed -m32 -fno-omit-frame-pointer
	expect_way fp plain "$WHOLE;main"
}

@test "dwarf stacks use .debug_frame, compressed or in a debug file, and need no section headers" {
	build debug-frame -g -gz -fno-asynchronous-unwind-tables
	expect_way dwarf plain "$START"
	objcopy --decompress-debug-sections "$program" plain
	program=./plain expect_way dwarf plain "$START"
	objcopy --only-keep-debug "$program" split.debug
	objcopy --strip-all --add-gnu-debuglink=split.debug "$program" split
	program=./split expect_way dwarf plain "$START"

	build_frameless
	cp "$program" bare
	# e_shoff, and then e_shnum and e_shstrndx
	head -c 8 /dev/zero | dd of=bare bs=1 seek=40 conv=notrunc status=none
	head -c 4 /dev/zero | dd of=bare bs=1 seek=60 conv=notrunc status=none
	record dwarf -- ./bare plain 200
	expect_whole 95
}

@test "dwarf stacks pass through the PLT and the vDSO, whichever linker made the program" {
	local linker
	for linker in bfd lld mold; do
		command -v "ld.$linker" >/dev/null || continue
		build "$linker" "-fuse-ld=$linker"
		record dwarf -- "$program" clock 200
		expect_whole 90
		run folded
		expect_output ';main;way_clock;'
		run -1 grep -E '^\[cut: (no-rule|broken).*(clock_gettime|vdso)' <<<"$output"
	done
}

@test "frame pointers give whole stacks, with the caller of a leaf that has no frame" {
	build_framed
	expect_way fp plain "$WHOLE;main"
	expect_way fp deep "$WHOLE;main(;way_deep){61}" 60
	expect_way fp large "$WHOLE;main;way_large"
	expect_way fp thread "$WHOLE;thread_main"
	expect_way fp signal "$WHOLE;main;way_signal;interrupted;$LIBC;handler"
}

@test "frame pointers invent no caller where code lacks them" {
	build_framed
	expect_way fp callback "(\[cut: broken\]|$WHOLE;main;way_callback)(;$LIBC)+;compare"
	run -1 grep -P ';main;(?!way_callback;|\[skipped\];)' <<<"$output"
	build_frameless
	expect_way fp large '\[cut: broken\];way_large'
}

@test "a stack of makecontext() does not go on into the callers of its maker" {
	build_framed
	expect_way fp context "\[cut: [a-z-]+\](;$LIBC)+"
	refute_output ';main;'
}

@test "code without rules is unwound by its frame pointer, and is cut if it has none" {
	cat >between.s <<-'EOF'
		.globl between
		.type between, @function
		between:
		.ifdef FRAMED
			push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret
		.else
			push $0; call *%rdi; pop %rax; ret
		.endif
		.size between, . - between
		.section .note.GNU-stack
	EOF
	build with-frame -fno-omit-frame-pointer -Wa,--defsym,FRAMED=1 between.s
	record dwarf -- "$program" plain $BUSY_MS
	expect_stacks leaf "$START;outer;between;inner;leaf"
	build without-frame -fno-omit-frame-pointer between.s
	record dwarf -- "$program" plain $BUSY_MS
	expect_stacks leaf '\[cut: no-rule\];between;inner;leaf'
}

@test "the kernel's callers are followed by the user's" {
	require_system_wide_perf
	grep -q '^ffff.* do_syscall_64$' /proc/kallsyms || skip "the kernel's names are hidden"
	build_frameless
	"$SEP" record -q --backend perf -e cpu-clock --stacks dwarf -o run.tb -- "$program" syscall 200
	run folded
	grep -Eq "^$START;way_syscall;is_over(;$LIBC)+;do_syscall_64" <<<"$output" ||
		fail "no stack leads from the program into the kernel"
}

@test "a stack that is too deep or past the copy is marked" {
	build_frameless
	expect_way dwarf large '\[cut: copy-ended\];way_large'
	record dwarf --stack-size 60K -- "$program" deep $BUSY_MS 1500
	expect_stacks leaf '\[cut: too-deep\](;way_deep)+;outer;inner;leaf'
	build_framed
	expect_way fp deep '\[cut: too-deep\](;way_deep)+' 1500
}

@test "stack memory is only in a private spool, which is gone at the end" {
	local secret=Zq7vKx2w # as long as a word, so that it could pass for an address
	build_frameless
	delay_rules 600
	# shellcheck disable=SC2016 # for the inner shell
	SECRET=$secret record dwarf -- sh -c '"$0" secret 60
		for _ in $(seq 1000); do [ -e run.tb.spool ] && break; "$0" secret 30; done
		stat -c %a run.tb.spool >mode' "$program"
	expect_equal "$(<mode)" 600
	[[ ! -e run.tb.spool ]]
	expect_stacks leaf "$START;way_secret;outer;inner;leaf"
	"$TOOLS/unpack-trace" run.tb >unpacked
	grep -aq way_secret unpacked
	run -1 grep -ac $secret unpacked
}

@test "a trace on a pipe has whole stacks, and leaves no file" {
	build_frameless
	mkdir empty
	(cd empty && TMPDIR=. "$SEP" record -q --backend perf -e cpu-clock:u --stacks dwarf -o - \
		-- "$program" plain $BUSY_MS) | cat >run.tb
	expect_stacks leaf "$START;outer;inner;leaf"
	expect_equal "$(ls -A empty)" ''
}

@test "Debian's python3 has whole dwarf stacks" {
	[[ -x /usr/bin/python3 ]] || skip "no /usr/bin/python3"
	record dwarf -- /usr/bin/python3 -c '
import json, re, time
while time.process_time() < 0.5:
    text = json.dumps([{"n": n, "s": str(n)} for n in range(2000)])
    sorted(json.loads(text), key=lambda item: re.sub("1", "2", item["s"]))'
	expect_whole 95
}

@test "Debian's xz has whole dwarf stacks, in its threads too" {
	[[ -x /usr/bin/xz ]] || skip "no /usr/bin/xz"
	seq 500000 >numbers
	record dwarf -- /usr/bin/xz -T2 --block-size=1MiB numbers
	expect_whole 95
}
