# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What every guest test can use. docs/lab.md tells how to write one.

# fail MESSAGE: ends the test, naming the line of the test file that led here.
fail() {
	local frame=1
	while [[ ${BASH_SOURCE[frame]:-} == "${BASH_SOURCE[0]}" ]]; do frame=$((frame + 1)); done
	echo "${BASH_SOURCE[frame]##*/}:${BASH_LINENO[frame - 1]}: $*" >&2
	exit 1
}

skip() {
	echo "${*:-no reason given}" >"$SKIP_FILE"
	exit 0
}

# only_on MACHINE...
only_on() { [[ " $* " == *" $MACHINE "* ]] || skip "only on $*"; }

has_pmu() { [[ $MACHINE != nopmu ]]; }
needs_pmu() { has_pmu || skip "no PMU"; }

# Linux's own perf has no driver for a part that is newer than the kernel.
perf_knows_cores() { [[ " alderlake/5.10 lunarlake/5.10 lunarlake/6.1 " != *" $MACHINE/$KERNEL "* ]]; }
needs_perf_cores() { perf_knows_cores || skip "Linux $KERNEL does not know these cores"; }

needs_perf_uncore() {
	case $MACHINE/$KERNEL in
	raptorlake/5.10 | *rapids/5.10 | zen4/5.10 | graniterapids/6.1 | zen4/6.1)
		skip "Linux $KERNEL does not know this uncore"
		;;
	esac
}

# backends_list: those that can use the cores' PMU here.
backends_list() { if perf_knows_cores; then echo driver perf; else echo driver; fi; }

# memory_group_enter: moves the test into a cgroup of its own, in $group, as systemd would.
memory_group_enter() {
	group=$SCRATCH/cgroups/rings
	mkdir cgroups
	mount -t cgroup2 none cgroups
	defer umount "$SCRATCH/cgroups"
	echo +memory >cgroups/cgroup.subtree_control
	defer file_write "$SCRATCH/cgroups/cgroup.subtree_control" -memory
	mkdir "$group"
	defer rmdir "$group"
	echo $$ >"$group/cgroup.procs"
	defer file_write "$SCRATCH/cgroups/cgroup.procs" $$
}

# defer COMMAND...: runs when the test ends in any way, last first. Its failure fails the test.
deferred=()
defer() { deferred=("${*@Q}" "${deferred[@]}"); }

deferred_run() {
	local status=$? command
	for command in "${deferred[@]}"; do
		(eval "$command") || { echo "cleaning up failed: $command" >&2 && status=1; }
	done
	exit "$status"
}

# Each assertion takes what was found, then what is wanted, and last an optional description.

assert_equal() { [[ $1 == "$2" ]] || fail "${3:-value}: found '$1', wanted '$2'"; }
assert_contains() { [[ $1 == *"$2"* ]] || fail "${3:-text} lacks '$2': $1"; }
assert_lacks() { [[ $1 != *"$2"* ]] || fail "${3:-text} has '$2': $1"; }
assert_matches() { [[ $1 =~ $2 ]] || fail "${3:-text} does not match '$2': $1"; }

# holds CONDITION A B C: tests a condition in awk on numbers a, b and c, which may have fractions.
holds() {
	local number
	for number in "${@:2}"; do
		[[ $number =~ ^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$ ]] || return 1
	done
	awk -v a="$2" -v b="$3" -v c="$4" "BEGIN { exit !($1) }"
}

# With --verbose, several runs show how close each figure comes to its bounds.
figure_show() { echo "figure ${BASH_SOURCE[2]##*/}:${BASH_LINENO[1]} $*" >&2; }

# assert_between FOUND LOW HIGH
assert_between() {
	figure_show "$1 in $2 $3 ${4:-}"
	holds 'b <= a && a <= c' "$1" "$2" "$3" || fail "${4:-value}: found '$1', wanted $2 to $3"
}

# assert_near FOUND WANTED PERCENT
assert_near() {
	figure_show "$1 near $2 $3 ${4:-}"
	holds '(a - b) ^ 2 <= (b * c / 100) ^ 2' "$1" "$2" "$3" ||
		fail "${4:-value}: found '$1', wanted $2 within $3%"
}

# run COMMAND...: never fails. Sets $status, and $output to both of the command's streams.
run() {
	status=0
	output=$("$@" 2>&1) || status=$?
}

# assert_status STATUS COMMAND...: sets $output as run does.
assert_status() {
	run "${@:2}"
	[[ $status == "$1" ]] || fail "'${*:2}' exited with $status, not $1: $output"
}

# wait_until SECONDS COMMAND...
wait_until() {
	local deadline=$((SECONDS + $1 * PATIENCE))
	until "${@:2}"; do
		((SECONDS <= deadline)) || fail "'${*:2}' did not come true in $(($1 * PATIENCE)) s"
		sleep 0.1
	done
}

# Two users with no privilege; only `member` is in the group vtune. With & the functions are a
# shell of their own, so use the arrays where $! must be the command: "${AS_MEMBER[@]}" sep ... &
AS_MEMBER=(setpriv --reuid=61001 --regid=61001 --groups=61000 --inh-caps=-all --)
AS_OUTSIDER=(setpriv --reuid=61002 --regid=61002 --clear-groups --inh-caps=-all --)
as_member() { "${AS_MEMBER[@]}" "$@"; }
as_outsider() { "${AS_OUTSIDER[@]}" "$@"; }

# truth_during NAME COMMAND...: sets $grown to what the command added to a truth, on all CPUs.
truth_during() {
	local before
	before=$(truth "$1")
	"${@:2}"
	# shellcheck disable=SC2034
	grown=$(($(truth "$1") - before))
}

# knob_set NAME VALUE: turns a knob of the model on every CPU, until the test ends.
knob_set() {
	local before
	before=$(msr -c 0 knob "$1")
	defer msr knob "$1" "$before"
	msr knob "$1" "$2"
}

# sysctl_set NAME VALUE: until the test ends.
sysctl_set() {
	local file=/proc/sys/${1//.//}
	defer file_write "$file" "$(<"$file")"
	file_write "$file" "$2"
}

# host_compares TRACE OPTIONS...: once the guest has ended, the host makes a report with each set of
# options, and it must be the one that was made here.
host_compares() {
	local folder=$FOR_HOST/${SCRATCH##*/} options number=0
	mkdir -p "$folder"
	cp "$1" "$folder/run.tb"
	for options in "${@:2}"; do
		number=$((number + 1))
		echo "$options" >"$folder/$number.options"
		# shellcheck disable=SC2086 # a list of options
		env -C "$folder" sep report run.tb $options >"$folder/$number.report"
	done
}

file_write() { echo "$2" >"$1"; }

# power_cut FUNCTION: the guest boots again on the same disk, and the test goes on in FUNCTION.
power_cut() {
	[[ -d /mnt/disk ]] || fail "a power cut needs the line '# boot: --disk'"
	file_write "$SEQUEL_FILE" "$TEST_NUMBER $1"
	power-cut
}

# machine_suspend SECONDS: suspends to RAM until the clock's alarm, which is at most 15 s away.
machine_suspend() {
	file_write /sys/power/mem_sleep deep
	file_write /sys/class/rtc/rtc0/wakealarm 0
	file_write /sys/class/rtc/rtc0/wakealarm "+$1"
	file_write /sys/power/state mem
}
