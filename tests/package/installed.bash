# SPDX-License-Identifier: MIT
# What the tests of each way to install share.
# shellcheck disable=SC2016,SC2034,SC2154

# The tests are of what goes where, so they compile without optimisation.
export CFLAGS=-O0 DEB_BUILD_OPTIONS='noopt noautodbgsym parallel=2'
VERSION=$(<"$ROOT/VERSION")

# make_in FOLDER ARGUMENT...
make_in() { env -u BUILD -u MAKEFLAGS -u PREFIX make -s -j2 -C "$@"; }

# expect_working PREFIX: what is installed there records, reports and finds its own files.
expect_working() {
	run -0 "$1/bin/sep" record --backend perf -e cpu-clock:u -o run.tb -- \
		sh -c 'echo "$INTEL_LIBITTNOTIFY64"; exec "$0" 100' "$WORKLOADS/burn"
	expect_output "$1/lib/sep/libsep-itt.so"
	run -0 --separate-stderr "$1/bin/sep" report run.tb -f json
	expect_json '.complete and .rows[0].function == "burning"'
	run -0 "$1/bin/sep" check --backend perf stacks
	run -0 env -u BUILD "$1/sbin/sep-build-driver" --print-driver-name --kernel-version=9.9
	expect_equal "$output" "$1/lib/sep/modules/9.9/sep.ko"
	diff -r "$ROOT/driver" "$1/lib/sep/src/driver"
}
