# SPDX-License-Identifier: MIT
# What the tests of names share. objdump says where a function lies in its file.
# shellcheck disable=SC2034 # the tests read these variables

ID=0123456789abcdef0123
unset DEBUGINFOD_URLS

require_program() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

# offset_of FUNCTION: in "program".
offset_of() {
	objdump -dF program | sed -n "s/^[0-9a-f]* <$1> (File Offset: \(.*\)):/\1/p"
}

# build FLAG...: makes "program", and sets $offsets to those of hidden, shown and distant.
build() {
	cat >program.c <<-'EOF'
		static int hidden(int x) { return x + 1; }
		int shown(int x) { return hidden(x); }
		__attribute__((section(".far"))) int distant(int x) { return x * 3; }
		void _start(void) {}
	EOF
	cc -O0 -g -nostdlib -Wl,--build-id=0x$ID "${FAR--Wl,--section-start=.far=0x9000000}" "$@" \
		-o program program.c
	offsets=("$(offset_of hidden)" "$(offset_of shown)" "$(offset_of distant)")
}

# The names at $offsets, on one line. Why any are missing goes to the file "why".
names() {
	timeout 60 "$TOOLS/symbolize" "$PWD/program" debug "${offsets[@]}" 2>why | tail -n +2 |
		paste -sd ' '
}

# The same with inlined functions and lines, and without this folder's path.
lines() {
	LINES_TOO=1 names | sed "s|$PWD/||g; s|\t| |g"
}

debug_file_keep() {
	mkdir -p "debug/.build-id/${ID:0:2}"
	objcopy --only-keep-debug "$@" program "debug/.build-id/${ID:0:2}/${ID:2}.debug"
}

debug_file_link() {
	objcopy --only-keep-debug "$@" program program.debug
	objcopy --strip-all --add-gnu-debuglink=program.debug program
}

expect_why() {
	[[ $(<why) == *"$1"* ]] || fail "the reason is '$(<why)', not '$1'"
}
