# SPDX-License-Identifier: MIT
# What a recording puts into its trace of lines and debug files. The programs are gone by the report.
# shellcheck disable=SC2016 # the workloads' shells expand the quotes
load common
load names

setup() {
	common_setup
	require_perf_events
	RECORD=("$SEP" record --backend perf -e cpu-clock:u)
	export DEBUGINFOD_CACHE_PATH=$PWD/cache
	# It burns 0.1 s of its own time, and goes on until the file that it is given exists.
	cat >program.c <<-'EOF'
		#include <time.h>
		#include <unistd.h>
		static inline __attribute__((always_inline)) void turn(long n) {
			__asm__ volatile("1: sub $1, %0; jnz 1b" : "+r"(n));
		}
		__attribute__((noipa)) static void hot(void) { turn(2000000); }
		int main(int argc, char **argv) {
			while (clock() < CLOCKS_PER_SEC / 10 || (argc > 1 && access(argv[1], F_OK)))
				hot();
		}
	EOF
	cc -O2 -g "-Wl,--build-id=0x$ID" -o program program.c
}

teardown() {
	touch finished
	[[ -z ${server-} ]] || kill "$server"
}

report() {
	run --separate-stderr "$SEP" report sep.tb --format json "$@"
	[[ -n $output ]]
}

has_line() {
	report --by line || return
	jq -en 'input.rows[0] | .function == "turn" and .line == 4 and (.file | endswith("/program.c"))' \
		<<<"$output" >/dev/null
}

# Records the program until its line is in the trace, which is before the recording ends.
record_until_line() {
	"${RECORD[@]}" ./program finished 2>log 3>&- &
	await has_line
	touch finished
	wait $!
}

@test "a short program's lines and inlined functions come from its debug link" {
	debug_file_link
	run -0 "${RECORD[@]}" ./program
	rm program*
	has_line || fail "the hot line is missing"
	report
	expect_json '.rows[0].function == "hot"'
}

@test "large debug information is read for a file that has the samples" {
	seq -f 'int unused%g;' 5000 >>program.c
	cc -O2 -g -o program program.c
	run -0 "${RECORD[@]}" ./program
	rm program*
	has_line || fail "the hot line is missing"
}

@test "programs with one build ID and size keep their own names" {
	cc -O2 "-Wl,--build-id=0x$ID" -Dhot=one -o first program.c
	cc -O2 "-Wl,--build-id=0x$ID" -Dhot=two -o second program.c
	run -0 "${RECORD[@]}" sh -c './first; ./second'
	report
	expect_json '[.rows[:2][] | .module + " " + .function] | sort == ["first one", "second two"]'
}

@test "the report says that a debug file was of another build" {
	debug_file_link
	cc -O1 -g -Wl,--build-id -o program.debug program.c
	run -0 "${RECORD[@]}" ./program
	report
	expect_json '.rows[0].why_unnamed | test("debug file is of another build")'
}

require_debuginfod() {
	PATH=$PATH:/sbin ldconfig -p | grep -q libdebuginfod.so.1 || skip "libdebuginfod is not installed"
}

@test "debuginfod is asked only when it is set up, and gives names during the recording" {
	require_debuginfod
	mkdir -p "served/buildid/$ID"
	objcopy --only-keep-debug program "served/buildid/$ID/debuginfo"
	strip program
	run -0 "${RECORD[@]}" -o plain.tb ./program
	[[ ! -e cache ]]
	DEBUGINFOD_URLS=file://$PWD/served record_until_line
	report
	expect_json '.rows[0] | .function == "hot" and .why_unnamed == null'
}

@test "a debuginfod that never answers costs only its names" {
	[[ -n ${SEP_TEST_FULL-} ]] || skip "it waits for the server; set SEP_TEST_FULL"
	require_debuginfod
	require_program perl
	perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Listen => 9, LocalAddr => "127.0.0.1");
		$| = 1; print $s->sockport; sleep 600' >port 3>&- &
	server=$!
	await test -s port
	strip --strip-debug program
	DEBUGINFOD_URLS=http://127.0.0.1:$(<port) DEBUGINFOD_TIMEOUT=600 no_proxy='*' \
		run -0 timeout 120 "${RECORD[@]}" ./program
	run -0 "$SEP" report sep.tb
	expect_output hot 'before debuginfod had answered' 'sep seal'
}

@test "a read that never returns costs only names, and the trace is finished" {
	[[ -n ${SEP_TEST_FULL-} ]] || skip "it waits for the read; set SEP_TEST_FULL"
	# The collector makes this call for each debug file that it has opened.
	cat >hang.c <<-'EOF'
		#include <unistd.h>
		int posix_fadvise(void) { for (;;) pause(); }
		int posix_fadvise64(void) { for (;;) pause(); }
	EOF
	cc -fPIC -shared -o hang.so hang.c
	debug_file_link
	run -0 timeout -s KILL 120 env LD_PRELOAD="$PWD/hang.so" \
		ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0 "${RECORD[@]}" ./program
	run -0 "$SEP" report sep.tb
	expect_output program+0x 'a file system stopped answering' 'ended before the file was read'
}
