# SPDX-License-Identifier: MIT
# Functions of programs that are built here. objdump says where they lie in the file.
load common

ID=0123456789abcdef0123

# build FLAG...: makes "program", and sets $offsets to those of hidden, shown and distant.
build() {
	cat >program.c <<-'EOF'
		static int hidden(int x) { return x + 1; }
		int shown(int x) { return hidden(x); }
		__attribute__((section(".far"))) int distant(int x) { return x * 3; }
		void _start(void) {}
	EOF
	cc -O0 -g -nostdlib -Wl,--build-id=0x$ID,--section-start=.far=0x9000000 "$@" -o program program.c
	local name
	offsets=()
	for name in hidden shown distant; do
		offsets+=("$(objdump -dF program | sed -n "s/^[0-9a-f]* <$name> (File Offset: \(.*\)):/\1/p")")
	done
}

names() { "$TOOLS/symbolize" program debug "${offsets[@]}" 2>why | tail -n +2 | xargs; }

debug_file_keep() {
	mkdir -p "debug/.build-id/${ID:0:2}"
	objcopy --only-keep-debug program "debug/.build-id/${ID:0:2}/${ID:2}.debug"
}

@test "functions are named in position-independent, fixed and 32-bit programs" {
	for flags in '-fPIE -pie' -static '-fPIC -shared' '-m32 -static' '-m32 -fPIC -shared'; do
		# shellcheck disable=SC2086 # several flags
		build $flags
		expect_equal "$(names)" 'hidden shown distant'
	done
}

@test "a stripped library names what it exports, and nothing else" {
	build -fPIC -shared
	strip program
	expect_equal "$(names)" '(none) shown distant'
}

@test "a debug file names a stripped program" {
	build -static
	debug_file_keep
	strip program
	expect_equal "$(names)" 'hidden shown distant'
}

@test "another build's debug file is not used" {
	build -static -Wl,--build-id=0xffffffffffffffffffff
	debug_file_keep
	build -static
	strip program
	expect_equal "$(names)" '(none) (none) (none)'
}

@test "the identity is the build ID, or else a hash of all the content" {
	build -static
	expect_equal "$("$TOOLS/symbolize" program debug)" "build-id $ID"
	build -static -Wl,--build-id=none
	before=$("$TOOLS/symbolize" program debug)
	[[ $before =~ ^hash\ [0-9a-f]{32}$ ]]
	cp program copy
	expect_equal "$("$TOOLS/symbolize" copy debug)" "$before"
	echo >>copy
	[[ $("$TOOLS/symbolize" copy debug) != "$before" ]]
}

@test "a huge file is named if it has a build ID, and else refused" {
	build -static
	truncate -s 40G program
	expect_equal "$(names)" 'hidden shown distant'
	build -static -Wl,--build-id=none
	truncate -s 40G program
	run -1 "$TOOLS/symbolize" program debug
	expect_output 'no build ID' 'larger than'
}
