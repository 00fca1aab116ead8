# SPDX-License-Identifier: MIT
# Functions of programs that are built here.
load common
load names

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

# With LINKER: functions, lines, and a debug file alone, in each kind of output.
expect_layouts() {
	local flags
	require_program "ld.$1"
	for flags in '-fPIE -pie' '-static' '-m32 -fPIC -shared'; do
		# shellcheck disable=SC2086 # several flags
		FAR=-g build "-fuse-ld=$1" $flags
		debug_file_keep
		strip program
		expect_equal "$(GONE=1 lines)" 'hidden program.c:1 shown program.c:2 distant program.c:3'
	done
}

# With LINKER and FLAGs: every call of a stub has the name of what it calls.
expect_stubs() {
	cat >program.c <<-'EOF'
		void first(void), second(void), taken(void);
		static void chosen(void) {}
		static void *choose(void) { return chosen; }
		static void indirect(void) __attribute__((ifunc("choose")));
		void *address(void) { return taken; }
		void calls(void) { first(); second(); taken(); indirect(); }
	EOF
	cc -O0 -nostdlib -fPIC -shared "-fuse-ld=$1" "${@:2}" -o program program.c
	mapfile -t offsets < <(objdump -F --disassemble=calls program | grep -v pc_thunk |
		sed -n 's/.*call .*(File Offset: \(.*\))$/\1/p')
	expect_equal "$* $(names)" "$* first@plt second@plt taken@plt indirect@plt"
}

expect_linker() {
	expect_layouts "$1"
	expect_stubs "$1"
	expect_stubs "$1" -m32
	expect_stubs "$1" -Wl,-z,now
}

@test "bfd's layouts and PLT entries are named" {
	expect_linker bfd
	expect_stubs bfd -fcf-protection -Wl,-z,ibtplt
	expect_stubs bfd -fcf-protection -Wl,-z,ibtplt -m32
}

@test "gold's layouts and PLT entries are named" {
	expect_linker gold
}

@test "lld's layouts and PLT entries are named" {
	expect_linker lld
	expect_stubs lld -fcf-protection -Wl,-z,force-ibt
}

@test "mold's layouts and PLT entries are named" {
	expect_linker mold
}

@test "a static program's PLT entries have the names of its indirect functions" {
	cat >program.c <<-'EOF'
		static void chosen(void) {}
		static void *choose(void) { return chosen; }
		void one(void) __attribute__((ifunc("choose")));
		void _start(void) { one(); }
	EOF
	for bits in -m64 -m32; do
		cc -O0 -nostdlib -static -fno-pie $bits -o program program.c
		mapfile -t offsets < <(objdump -dF program | sed -n 's/.*call.*(File Offset: \(.*\))/\1/p')
		expect_equal "$(names)" 'one@plt'
	done
}

@test "a vDSO's function that only jumps names its body" {
	cat >program.c <<-'EOF'
		__attribute__((noipa)) static int body(int x) { return x * 5; }
		__attribute__((noipa)) static int common(int x) { return x * 7; }
		int alone(int x) { return body(x); }
		int left(int x) { return common(x); }
		int right(int x) { return common(x); }
	EOF
	cc -O2 -fno-ipa-icf -falign-functions=256 -nostdlib -fPIC -shared -o program program.c
	offsets=("$(offset_of body)" "$(offset_of common)")
	strip -o '[vdso]' program
	expect_equal "$("$TOOLS/symbolize" '[vdso]' debug "${offsets[@]}" 2>why | tail -n +2 | xargs)" \
		'alone (none)'
}
