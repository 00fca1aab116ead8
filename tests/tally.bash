# SPDX-License-Identifier: MIT
# Counts the "ok" and "not ok" lines of test programs. Only tally_finish decides the exit status.

passed=0 skipped=0 failures=()

# tally NAME COMMAND...: a command that fails without saying so, or reports nothing, is a failure.
tally() {
	local name=$1 log status line before=${#failures[@]} results=0 planned=0
	shift
	log=$(mktemp)
	echo "# $name"
	"$@" </dev/null 2>&1 | tee "$log"
	status=${PIPESTATUS[0]}
	while IFS= read -r line; do
		case $line in
		"ok "*"# "[Ss][Kk][Ii][Pp]* | "not ok "[0-9]*" # SKIP "*) ((++skipped)) ;; # or cmocka's form
		"ok "*) ((++passed)) ;;
		"not ok "*) failures+=("$line") ;;
		*) [[ ! $line =~ ^1\.\.([0-9]+)$ ]] || ((planned += BASH_REMATCH[1], 1)) && continue ;;
		esac
		((++results))
	done <"$log"
	rm -f "$log"
	((${#failures[@]} == before)) || return 0
	if ((status)); then
		tally_fail "$name ended with status $status"
	elif ((!results || results < planned)); then
		tally_fail "$name reported only $results results"
	fi
}

tally_fail() {
	failures+=("not ok - $1")
	echo "not ok - $1"
}

tally_finish() {
	local line
	for line in "${failures[@]}"; do echo "# FAILED: ${line#not ok }"; done
	((!skipped)) || echo "# $skipped skipped"
	echo "$passed passed, ${#failures[@]} failed"
	exit $((${#failures[@]} > 0))
}

# check NAME COMMAND...: one result from a command's status. Its output is shown if it fails.
check() {
	local name=$1 output
	shift
	if output=$("$@" 2>&1); then
		echo "ok - $name"
	else
		echo "not ok - $name"
		printf '# %s\n' "${output//$'\n'/$'\n'# }"
	fi
}
