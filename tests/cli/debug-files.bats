# SPDX-License-Identifier: MIT
# Names and lines from debug information, in the file or apart from it.
# shellcheck disable=SC2034 # names() reads $offsets
load common
load names

NAMED='hidden shown distant'
UNNAMED='(none) (none) (none)'
LOCATED='hidden program.c:1 shown program.c:2 distant program.c:3'

# poke FILE SECTION OFFSET BYTES: overwrites a part of a section.
poke() {
	local start
	start=$(readelf -SW "$1" 2>/dev/null | sed -n "s/.* $2  *[A-Z]*  *[0-9a-f]* \([0-9a-f]*\) .*/\1/p")
	printf %b "$4" | dd of="$1" bs=1 seek=$((0x$start + $3)) conv=notrunc status=none
}

# build_inlined COMPILER FLAG...: sets $offsets to that of an instruction two inlined calls deep.
build_inlined() {
	cat >inner.h <<-'EOF'
		struct shared { long a, b, c, d, e, f, g, h; };
		static inline __attribute__((always_inline)) void inner(struct shared *s) {
			__asm__ volatile("rdtsc" : : "r"(s));
		}
	EOF
	cat >program.c <<-'EOF'
		#include "inner.h"
		static inline __attribute__((always_inline)) void middle(struct shared *s) { inner(s); }
		void outer(struct shared *s) {
			middle(s);
		}
	EOF
	"$1" -O2 -g -nostdlib -fPIC -shared "-Wl,--build-id=0x$ID" "${@:2}" -o program program.c
	offsets=("$(grep -obUaP '\x0f\x31\xc3' program | sed -n '1s/:.*//p')")
}

INLINED='outer inner inner.h:3 middle program.c:2 program.c:4'

@test "a debug file names a stripped program, by its build ID" {
	build -static
	debug_file_keep
	strip program
	expect_equal "$(lines)" "$LOCATED"
	expect_equal "$(GONE=1 lines)" "$LOCATED"
}

@test "another build's debug file is not used, and the reason says so" {
	build -static -Wl,--build-id=0xffffffffffffffffffff
	debug_file_keep
	build -static
	strip program
	expect_equal "$(lines)" "$UNNAMED"
	expect_why 'its debug file is of another build'
	expect_equal "$(GONE=1 lines)" ''
	expect_why 'the file is gone or has changed, and the debug file is of another build'
}

@test "a debug link is followed, beside the file and in .debug" {
	build -static
	debug_file_link
	expect_equal "$(lines)" "$LOCATED"
	mkdir .debug
	mv program.debug .debug
	expect_equal "$(lines)" "$LOCATED"
}

@test "without a build ID, a debug link's checksum must match" {
	build -static -Wl,--build-id=none
	debug_file_link
	expect_equal "$(names)" "$NAMED"
	echo >>program.debug
	expect_equal "$(names)" "$UNNAMED"
	expect_why 'of another build'
}

@test "a FIFO, a loop of links, a cut or an enormous file is no debug file" {
	build -static -Wl,--build-id=none
	debug_file_link
	mv program.debug good
	mkfifo fifo
	head -c 200 good >short
	cp good huge
	truncate -s 40G huge
	for target in fifo program.debug . short huge; do
		ln -sfn "$target" program.debug
		expect_equal "$target $(lines)" "$target $UNNAMED"
		expect_why 'its debug file cannot be read'
	done
}

@test "MiniDebugInfo adds to the exported names, unless it is damaged or unpacks to too much" {
	require_program xz
	build -fPIC -shared
	objcopy --only-keep-debug program mini
	objcopy --strip-all --keep-symbol=hidden mini
	strip -o bare program
	xz -0 <mini >good.xz
	head -c 100 good.xz >cut.xz
	truncate -s 65M mini
	xz -0 <mini >large.xz
	objcopy --add-section .gnu_debugdata=good.xz bare program
	expect_equal "$(names)" "$NAMED"
	for packed in cut.xz large.xz; do
		objcopy --add-section .gnu_debugdata=$packed bare program
		expect_equal "$(names)" '(none) shown distant'
	done
}

@test "inlined calls are found in DWARF 4 and 5, packed or not, and without .debug_aranges" {
	for flags in -gdwarf-4 -gdwarf-5 -gz=zlib -gz=zlib-gnu -m32 -flto; do
		build_inlined cc $flags
		expect_equal "$flags $(lines)" "$flags $INLINED"
	done
	objcopy --remove-section .debug_aranges program
	expect_equal "$(lines)" "$INLINED"
}

@test "sections that zstd packed are read" {
	build_inlined cc
	objcopy --compress-debug-sections=zstd program || skip "this objcopy has no zstd"
	readelf -tW program | grep -q ZSTD
	expect_equal "$(lines)" "$INLINED"
}

@test "C++ functions are demangled, inlined ones too" {
	require_program g++
	build_inlined g++ -x c++ -Dstatic=
	expect_equal "$(lines)" 'outer(shared*) inner(shared*) inner.h:3 middle(shared*) program.c:2 program.c:4'
}

@test "dwz's shared file is read, and a FIFO or another build in its place is not" {
	require_program dwz
	build_inlined cc
	cp program twin
	dwz -m shared.debug -M shared.debug program twin
	expect_equal "$(lines)" "$INLINED"
	poke shared.debug .note.gnu.build-id 16 'otherbuild'
	expect_equal "$(lines)" 'outer program.c:4'
	rm shared.debug
	mkfifo shared.debug
	expect_equal "$(lines)" 'outer program.c:4'
}

@test "split DWARF gives lines, and its other file is never opened" {
	build_inlined cc -gsplit-dwarf
	for part in *.dwo; do
		rm "$part"
		mkfifo "$part"
	done
	expect_equal "$(lines)" 'outer inner.h:3'
}

@test "code that the linker dropped lends its lines to no other" {
	cat >program.c <<-'EOF'
		#define TEN(x) x x x x x x x x x x
		void dropped(volatile int *p) { TEN(TEN(TEN(*p = 1;))) }
		void _start(volatile int *p) { TEN(++*p;) }
	EOF
	cc -O1 -g -nostdlib -fPIE -pie -ffunction-sections -Wl,--gc-sections -o program program.c
	start=$(offset_of _start)
	mapfile -t offsets < <(seq $((start)) $((start + 40)))
	run -0 lines
	expect_output _start
	refute_output program.c:2
}

@test "a section that claims to unpack to a gigabyte costs only the lines" {
	build -static
	debug_file_link --compress-debug-sections=zlib
	expect_equal "$(lines)" "$LOCATED"
	poke program.debug .debug_info 8 '\0\0\0\x40'
	expect_equal "$(lines)" "$NAMED"
	expect_why 'claims too large a size'
}
