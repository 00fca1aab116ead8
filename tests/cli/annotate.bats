#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# sep annotate: on one real recording, whose files are then changed, and on traces with known figures.
# shellcheck disable=SC2016,SC2154 # jq and the assembler read the dollars; bats's run sets stderr
load common
load report

annotate_json() { run --separate-stderr "$SEP" annotate -f json "$@"; }

# The binary and its source are recorded under $HOME_OF_APP, and kept apart in $KEPT.
setup_file() {
	export HOME_OF_APP=$BATS_FILE_TMPDIR/home KEPT=$BATS_FILE_TMPDIR/kept
	mkdir "$HOME_OF_APP" "$KEPT"
	cd "$HOME_OF_APP" || return
	{
		cat <<-'EOF'
			#include <time.h>
			static inline __attribute__((always_inline)) void spin(long n) {
			    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(n));
			}
			__attribute__((noinline)) void hot(void) {
			    spin(900000);
			    spin(100000);
			    __asm__ volatile("jmp 1f; .byte 0x62,0xf6,0x7d,0x48,0x13,0x44,0x24,1; 1: mov $0x1234, %%eax" ::: "eax");
			}
			int main(void) {
			    while (clock() < 200000)
		EOF
		printf '\t\thot(); /* \e[2J \xff */\r\n}\n'
	} >app.c
	touch -d '1 hour ago' app.c
	cc -O0 -g -Wl,--build-id -o app app.c 2>/dev/null || return 0
	"$SEP" record -q -g --backend perf -e cpu-clock:u -o "$KEPT/run.tb" -- ./app 2>/dev/null || true
	cp -p app app.c "$KEPT"
}

recorded() {
	require_perf_events
	command -v cc >/dev/null || skip "cc is not installed"
	rm -f "$HOME_OF_APP"/*
	cp -p "$KEPT"/app{,.c} "$HOME_OF_APP"
	cp "$KEPT/run.tb" sep.tb
}

# refused STATUS TEXT ARGUMENT...
refused() {
	run --separate-stderr "$SEP" annotate "${@:3}"
	expect_status "$1" && expect_stderr "$2" && expect_equal "$output" ""
}

@test "lines and instructions have the samples that the report gives the function" {
	recorded
	total=$("$SEP" report -f json | jq '.rows[] | select(.function == "hot").samples')
	annotate_json hot
	expect_status 0
	expect_json "[.function_samples, (.rows | group_by(.kind)[] | map(.samples) | add)] == [$total, $total, $total]"
	expect_json '.rows | map(select(.kind == "line")) | max_by(.samples) |
		.line == 6 and .source == "    spin(900000);" and .percent > 60'
	expect_json '.rows | map(select(.kind == "instruction")) | max_by(.samples) |
		.line == 6 and .inlined == "spin" and (.instruction | test("^(dec|jne)"))'
	expect_json 'all(.warnings[]; .kind | test("source|binary|lines") | not)'
}

@test "the instructions are at objdump's addresses, also after one that Capstone may lack" {
	recorded
	annotate_json hot --by instruction --syntax intel
	expect_json 'any(.rows[]; .instruction == "mov     eax, 0x1234") and .rows[-1].instruction == "ret"'
	objdump -d --no-show-raw-insn --disassemble=hot "$KEPT/app" >listing || skip "no objdump"
	! grep -q '(bad)' listing || skip "objdump does not know AVX512-FP16"
	expect_equal "$(jq -r '.rows[].address' <<<"$output")" "$(sed -nE 's/^ +([0-9a-f]+):.*/0x\1/p' listing)"
}

@test "a caller shows its calls, an inlined function its copies, and source is only text" {
	recorded
	annotate_json main
	expect_json '.rows | map(select(.kind == "instruction")) | max_by(.call_samples) |
		.line == 12 and (.instruction | test("^call.*<hot>$"))'
	run --separate-stderr "$SEP" annotate main
	expect_output "In calls" '12                  hot(); /* \x1b[2J \xff */'$'\n'
	refute_output $'\e' $'\r' $'\xff'
	run --separate-stderr "$SEP" annotate spin --context all
	expect_output "spin (inlined), in app" "In hot:" '3      __asm__ volatile("1: dec'
	refute_output '0x1234, %eax' retq
	run --separate-stderr "$SEP" annotate hot --context 0
	expect_output "without samples"
	refute_output "void hot"
}

@test "another build is not used, but a copy of the recorded one is" {
	recorded
	cc -O2 -g -o "$HOME_OF_APP/app" "$KEPT/app.c"
	run "$SEP" annotate hot
	expect_status 0
	expect_output "it is now another build" "--debug-dir" "spin(900000);" "Addresses with samples" "hot+0x"
	refute_output jne
	rm "$HOME_OF_APP/app"
	mkdir store
	objcopy --only-keep-debug "$KEPT/app" store/a.debug
	run "$SEP" annotate hot --debug-dir store
	expect_output "app cannot be used"
	refute_output jne
	strip -o store/b "$KEPT/app"
	run "$SEP" annotate hot --debug-dir store
	expect_output "Instructions, from store/b" jne
}

@test "a source file that is newer, shorter, gone or no file is told of" {
	recorded
	touch -d tomorrow "$HOME_OF_APP/app.c"
	run "$SEP" annotate hot
	expect_output "app.c is newer than the binary" "spin(900000);"
	echo one >"$HOME_OF_APP/app.c"
	run "$SEP" annotate hot
	expect_output "has 1 line, but the function has code at line 9"
	rm "$HOME_OF_APP/app.c"
	annotate_json hot
	expect_json 'any(.warnings[]; .kind == "no-source") and any(.rows[]; .kind == "line" and .line == 6 and .samples > 0)'
	mkfifo "$HOME_OF_APP/app.c"
	run "$SEP" annotate hot
	expect_output "it is no regular file"
	run "$SEP" annotate hot --source-dir "$KEPT"
	expect_output "spin(900000);"
	refute_output Warning:\ The\ source newer
}

@test "a trace alone gives lines and addresses, with its filters and warnings" {
	printf 'one\n=two\n' >app.c
	STACKS=1 trace 'symbol|1|16|32|walk' 'location|1|20||app.c|2' 'location|1|30||app.c|1' \
		'stack|0|0|1:30|1:30' 'samples|30|20|100|0|0' 'cpu|1' 'samples|10|24|100|0|0' flush
	run --separate-stderr "$SEP" annotate walk -f csv
	expect_status 3
	expect_lines kind,samples,percent,weight,call_samples,call_weight,file,line,source,address,offset,symbol,instruction,inlined \
		line,0,0,0,40,4000,app.c,1,one,,,,, "line,30,75,3000,0,0,app.c,2,'=two,,,,," \
		instruction,30,75,3000,0,0,app.c,2,,0x14,0x14,walk,, instruction,10,25,1000,0,0,,,,0x18,0x18,walk,, \
		instruction,0,0,0,40,4000,app.c,1,,0x1e,0x1e,walk,,
	expect_stderr "The trace is incomplete" "/bin/app cannot be used" "10 samples have no source line" \
		"app.c is newer than the recording"
	annotate_json walk --cpu 1
	expect_json '.function_samples == 10 and .function_percent == 100'
}

@test "a long table names its hottest rows" {
	script=()
	for i in {1..50}; do script+=("location|1|$i||gone.c|$i" "samples|$((i == 20 ? 51 : 1))|$i|1|0|0"); done
	trace 'symbol|1|1|50|long' "${script[@]}" end
	run "$SEP" annotate long
	expect_output "Hottest: 20 (51.0%), 1 (1.0%), 2 (1.0%), 3 (1.0%), 4 (1.0%)"$'\n' "Hottest: 0x14 (51.0%), 0x1 (1.0%)"
}

@test "kernel code, JIT code and unnamed code say why they have no instructions" {
	trace 'module|2|2|' 'module|3|6|' 'symbol|2|4096|64|schedule' 'jit|1|8192|64|0|?|Lazy\x1b' \
		'samples|1|77|1|0|0' 'mapping|2' 'samples|3|4100|1|0|1' 'mapping|3' 'samples|2|8200|1|0|0' end
	run "$SEP" annotate schedule
	expect_status 0
	expect_output "this is kernel code" "100.0%        3   0x1004  schedule+0x4"
	run "$SEP" annotate $'Lazy\e' --by line
	expect_output "made at run time" 'Lazy\x1b, in [jit]: 2 samples' 0x2008
	run "$SEP" annotate app+0x4d
	expect_output "one address, and no whole function" "There are no source lines"
}

@test "the function is chosen as for --callers, and wrong usage is refused" {
	trace 'symbol|1|16|16|ns::run(int)' 'symbol|1|32|16|twin' 'symbol|1|48|16|twin' \
		'samples|1|16|1|0|0' 'samples|2|32|1|0|0' 'samples|3|48|1|0|0' end
	annotate_json run - <sep.tb
	expect_json '.function == "ns::run(int)"'
	annotate_json twin@0x20
	expect_json '.function_samples == 2'
	refused 2 "'twin@0x30', 'twin@0x20'" twin
	refused 2 "no sample has a function 'twim'" twim
	refused 2 "needs a function's name"
	refused 2 "sep.tb is a trace, not a function" sep.tb run
	refused 2 "has no event 'misses'" run -e misses
	refused 1 "cannot search nowhere" run --source-dir nowhere
	refused 1 "cannot open lost.tb" run lost.tb
}
