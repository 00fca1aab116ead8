# SPDX-License-Identifier: MIT
# Runs one test and prints its verdict, in a guest or on a real machine. The caller defines strays_kill
# and kernel_log_take, and may set TEST_WRAPPER to words that come before each test's command.
# shellcheck disable=SC2154

log=/run/tests/log
export SKIP_FILE=/run/tests/skip PASS_FILE=/run/tests/pass

# users_add FOLDER: to its group and passwd. Written out because useradd takes seconds in a guest.
users_add() {
	local gid=61000 name
	sed -i '/^\(vtune\|member\|outsider\):/d' "$1/group" "$1/passwd"
	echo "vtune:x:$gid:member" >>"$1/group"
	for name in member outsider; do
		gid=$((gid + 1))
		echo "$name:x:$gid:" >>"$1/group"
		echo "$name:x:$gid:$gid::/nonexistent:/bin/sh" >>"$1/passwd"
	done
}

# test_run SECONDS FILE FUNCTION [SEQUEL]: a sequel runs in place of the function, under its name.
test_run() {
	local status=0 start_us=${EPOCHREALTIME/./} verdict=ok note='' tenths
	export SCRATCH=/run/tests/$2.$3
	mkdir -m 1777 "$SCRATCH"
	: >"$SKIP_FILE" && : >"$PASS_FILE"
	timeout -k 10 "$1" "${TEST_WRAPPER[@]}" bash "$TREE/tests/guest/one" "$2" "${4:-$3}" </dev/null >"$log" 2>&1 || status=$?
	strays_kill
	kernel_log_take >"$log.kernel"
	if [[ -s $log.kernel ]] && grep -qaE -f "$TREE/tests/guest/complaints" "$log.kernel"; then
		verdict='not ok' note=' # the kernel complained'
	elif ((status)); then
		verdict='not ok'
		((${EPOCHREALTIME/./} - start_us < $1 * 1000000)) || note=" # ran past $1 s"
	elif [[ -s $SKIP_FILE ]]; then
		note=" # SKIP $(<"$SKIP_FILE")"
	elif [[ ! -s $PASS_FILE ]]; then
		verdict='not ok' note=' # exited before its end'
	fi
	rm -rf "$SCRATCH" 2>>"$log" || true
	tenths=$(((${EPOCHREALTIME/./} - start_us) / 100000))
	echo "$verdict $2/$3 ($MACHINE, $KERNEL) [$((tenths / 10)).$((tenths % 10))]$note"
	[[ $verdict == ok && ! $VERBOSE ]] || awk '{ print "#   " $0 }' "$log" "$log.kernel"
}
