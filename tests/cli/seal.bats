# SPDX-License-Identifier: MIT
# sep seal, on traces of a program that is built here, and on those of killed collectors.
load common

# Scripts give a build ID as text.
ID_TEXT=ABCDEFGHIJ
ID=4142434445464748494a

# build FILE ID
build() {
	cat >app.c <<-'EOF'
		static inline __attribute__((always_inline)) void tucked(void) { __asm__ volatile("nop"); }
		void hot(void) { tucked(); }
		void caller(void) { hot(); }
		void _start(void) { caller(); }
	EOF
	cc -O1 -g -fno-inline -fcf-protection=none -nostdlib -static -Wl,--build-id=0x"$2" -o "$1" app.c
}

offset_of() { objdump -dF app | sed -n "s/^[0-9a-f]* <$1> (File Offset: \(.*\)):/\1/p"; }

# trace LINE...: writes sep.tb, in which "app" has ten samples and no names, and then the lines.
trace() {
	printf '%s\n' 'stacks|2' 'event|cycles|100|3' 'session|1|1|app' \
		"module|1|1|$PWD/app|$ID_TEXT|the recording ended before the file was read" \
		'thread|7|7|1|app|app' 'mapping|1' "stack|0|0|1:$CALLER" "samples|10|$HOT|100" flush \
		"$@" | "$TOOLS/make-trace" >sep.tb 2>flushes
}

setup() {
	common_setup
	build app $ID
	HOT=$(offset_of hot)
	CALLER=$(offset_of caller)
}

folded() { "$SEP" report --format folded "${1:-sep.tb}" 2>/dev/null || true; }

expect_named() { expect_equal "$(folded "$@")" 'caller;hot;tucked 10'; }

# expect_untouched: sep.tb is still as "before", and nothing lies beside it.
expect_untouched() {
	cmp sep.tb before
	expect_equal "$(find . -name '.sep-seal-*')" ''
}

# record_until_sampled ARGUMENT...: starts a recording, and sets $collector.
record_until_sampled() {
	require_perf_events
	"${PRELOADED[@]}" "$SEP" record --quiet --backend perf "$@" >/dev/null 2>&1 3>&- &
	collector=$!
	await has_samples
}

has_samples() { "$SEP" info --format json 2>/dev/null | jq -en 'input.samples >= 100' &>/dev/null; }

has_identity() { [[ $("$SEP" report --format json --module spin 2>&1) == *build-id:* ]]; }

# Builds "spin", which runs as long as the file "go" exists.
spin_build() {
	cat >spin.c <<-'EOF'
		#include <unistd.h>
		static volatile int sink;
		static __attribute__((noinline)) void burn(void) { for (int i = 0; i < 5000000; i++) sink++; }
		int main(void) { while (!access("go", F_OK)) burn(); return 0; }
	EOF
	cc -O1 -g -fomit-frame-pointer -Wl,--build-id -o spin spin.c
	touch go
}

teardown() { rm -f go; }

@test "a kept trace with stacks gives its known report, from a file or a pipe, and after a seal" {
	kept=$ROOT/tests/traces/stacks
	"$SEP" report "$kept.tb" | diff - "$kept.txt"
	"$SEP" report - < <(cat "$kept.tb") | diff - "$kept.txt"
	run -0 "$SEP" report --format folded "$kept.tb"
	expect_output 'main;serve;parse;next_token 60' 'main;serve;do_syscall_64;copy_page 20'
	run -0 "$SEP" report --format json --by task --container 0123456789ab "$kept.tb"
	expect_json '.rows[] | select(.task == "request") | .samples == 50'
	cp "$kept.tb" sep.tb
	run -0 "$SEP" seal
	expect_output 'Found nothing to add' 'Left as recorded: 15 samples'
	cmp sep.tb "$kept.tb"
}

@test "names, lines and inlined functions are added once, and the trace stays complete" {
	trace end
	run -0 "$SEP" seal
	expect_output 'Added to sep.tb' "$PWD/app: 2 functions, and the lines of 2 addresses"
	refute_output Still 'cut short'
	rm app
	expect_named
	run -0 "$SEP" report --by line --format json
	expect_json '.complete and (.rows[0] | (.file | endswith("app.c")) and .line == 1)'
	build app $ID
	cp sep.tb before
	run -0 "$SEP" seal sep.tb
	expect_output 'Found nothing to add'
	expect_untouched
}

@test "another build is never used, and a copy of the right one is found under any name" {
	trace end
	cp sep.tb before
	mkdir -p right/deep wrong
	mv app right/deep/other-name
	build app ffffffffffffffffffff
	cp app wrong/app
	mkfifo wrong/fifo
	run -0 "$SEP" seal --debug-dir wrong
	expect_output 'no file in wrong is of a build' 'Still without names' '2 addresses with 10 samples'
	expect_untouched
	run -0 "$SEP" seal --debug-dir wrong --debug-dir right
	expect_named
}

@test "debuginfod gives the lines of a stripped program, when it is set up" {
	PATH=$PATH:/sbin ldconfig -p | grep libdebuginfod.so.1 || skip "libdebuginfod is not installed"
	trace end
	mkdir -p served/buildid/$ID
	objcopy --only-keep-debug app served/buildid/$ID/debuginfo
	strip app
	export DEBUGINFOD_CACHE_PATH=$PWD/cache
	run -0 "$SEP" seal
	expect_output 'Found nothing to add' 'the file is stripped'
	DEBUGINFOD_URLS=file://$PWD/served run -0 "$SEP" seal
	expect_named
}

@test "a module without an identity is not named from its path" {
	ID_TEXT='' trace end
	cp sep.tb before
	run -0 "$SEP" seal --debug-dir .
	expect_output 'no identity'
	expect_untouched
}

@test "a name that the trace has is kept, even where the file disagrees" {
	trace "symbol|1|$HOT|1|first" stack "samples|4|$((HOT + 1))|100" end
	run -0 "$SEP" seal
	run -0 "$SEP" report --format json
	expect_json '[.rows[:2][] | .function, .samples] == ["first", 10, "hot", 4]'
}

@test "a trace that was cut short keeps every byte, and still says so" {
	trace "samples|5|$HOT|100"
	sound=$(<flushes)
	for kept in 0 3 50; do
		head -c $((sound + kept)) sep.tb >cut.tb
		run -0 "$SEP" seal cut.tb
		expect_output 'cut short'
		expect_named cut.tb
		cmp -n "$sound" cut.tb sep.tb
		cmp -n $kept <(tail -c $kept cut.tb) sep.tb 0 "$sound"
		run -3 "$SEP" report --format json cut.tb
		expect_json '.complete == false and .samples == 10'
		run -0 "$SEP" seal cut.tb
		expect_output 'Found nothing to add'
	done
}

@test "damage and trailing bytes stay, and the rest is sealed" {
	trace "samples|5|$HOT|100" end
	printf XXXX | dd of=sep.tb bs=1 seek=$(($(<flushes) + 40)) conv=notrunc status=none
	printf trailer >>sep.tb
	run -3 "$SEP" seal
	expect_output 'is damaged'
	expect_named
	expect_equal "$(tail -c 7 sep.tb)" trailer
	run -3 "$SEP" info
	expect_output 'Trace       damaged'
}

@test "pending stacks are finished from the spool, which stays until they are safe" {
	trace 'stack|6|1' "samples|1|$HOT|100" 'stack|6|2' "samples|2|$HOT|100"
	"$TOOLS/make-spool" sep.tb "$HOT" $((CALLER + 5))
	chmod a-w sep.tb
	run -1 "$SEP" seal
	[[ -e sep.tb.spool ]]
	chmod u+w sep.tb
	run -0 "$SEP" seal
	expect_output 'the rest of 1 stack' 'Still unfinished: 2 stacks'
	[[ ! -e sep.tb.spool ]]
	run folded
	expect_output '];caller;hot;tucked 1' '[cut: pending];hot;tucked 2'
}

@test "a spool that another user could have written gives no callers" {
	trace 'stack|6|1' "samples|1|$HOT|100"
	"$TOOLS/make-spool" sep.tb "$HOT" $((CALLER + 5))
	chmod 602 sep.tb.spool
	run -1 "$SEP" seal
	expect_output 'another user' 'Still unfinished: 1 stack'
	chmod 600 sep.tb.spool
	if ((EUID == 0)) && chown 12345 sep.tb.spool 2>/dev/null; then
		run -1 "$SEP" seal
		expect_output 'another user' 'Still unfinished: 1 stack'
		chown 12345 sep.tb
	fi
	run -0 "$SEP" seal
	expect_output 'the rest of 1 stack'
}

@test "a write that fails leaves the trace as it was" {
	trace "note|0|$(seq 3000 | tr -d '\n')" end
	cp sep.tb before
	(($(stat -c %s sep.tb) > 1024))
	run -1 bash -c "ulimit -f 1; '$SEP' seal"
	expect_output 'File too large' 'It is unchanged'
	expect_untouched
}

@test "what a killed seal left is replaced, and not followed" {
	trace end
	echo precious >other
	ln -s other ".sep-seal-$(stat -c %i sep.tb)"
	run -0 "$SEP" seal
	expect_named
	expect_equal "$(cat other; find . -name '.sep-seal-*')" precious
}

@test "the owner and mode are kept, a link is followed, and a read-only trace is refused" {
	trace end
	cp sep.tb before
	chmod 440 sep.tb
	run -1 "$SEP" seal
	expect_output 'Permission denied' 'seal a copy'
	expect_untouched
	chmod 640 sep.tb
	chown 12345:54321 sep.tb 2>/dev/null || true
	rights=$(stat -c %u:%g:%a sep.tb)
	ln -s sep.tb link.tb
	run -0 "$SEP" seal link.tb
	expect_named
	[[ -L link.tb ]]
	expect_equal "$(stat -c %u:%g:%a sep.tb)" "$rights"
}

@test "what is no trace file is refused with a reason" {
	mkfifo fifo
	run -1 "$SEP" seal fifo
	expect_output 'not a regular file'
	run -1 "$SEP" seal app.c
	expect_output 'not a sep trace'
	run -1 "$SEP" seal absent.tb
	expect_output 'cannot open absent.tb'
	run -2 "$SEP" seal -
	trace end
	run -1 "$SEP" seal --debug-dir absent
	expect_output 'cannot search absent'
}

@test "a running recording is refused, and a debug file alone names it afterwards" {
	spin_build
	objcopy --only-keep-debug spin spin.dbg
	strip spin
	record_until_sampled -- ./spin
	run -1 "$SEP" seal
	expect_output 'still being written'
	rm go
	wait $collector
	rm spin
	run -0 "$SEP" report --format json
	refute_output burn
	run -0 "$SEP" seal --debug-dir spin.dbg
	run -0 "$SEP" report --format json
	expect_json '.rows[0].function == "burn"'
	run -0 "$SEP" report --by line --format json
	expect_json '.rows[0] | (.file | endswith("spin.c")) and .line == 3'
}

@test "the stacks of a killed collector are finished, and its spool is removed" {
	spin_build
	delay_rules 600000
	record_until_sampled --stacks dwarf -- ./spin
	await has_identity
	kill -9 $collector
	wait $collector || true
	rm go
	run -3 --separate-stderr "$SEP" report --format folded
	expect_output '[cut: pending];burn '
	run -0 "$SEP" seal
	expect_output 'cut short'
	refute_output 'Still unfinished'
	[[ ! -e sep.tb.spool ]]
	rm spin
	run -3 --separate-stderr "$SEP" report --format folded
	expect_output ';main;burn '
	refute_output pending
}
