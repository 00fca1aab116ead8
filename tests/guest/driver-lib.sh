# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2119
# What the tests of the driver and the collector share.

# The modules stay loaded from one test to the next.
driver_load() { [[ -d /sys/module/sep ]] || insmod-sep -g vtune >/dev/null; }

# sep_reload PARAMETER...: without the script, which takes seconds here.
sep_reload() {
	rmmod sep
	insmod "$BUILD/modules/$(uname -r)/sep.ko" "$@"
	chown :vtune /dev/sep
	chmod 660 /dev/sep
}

# record ARGUMENT...: as a member of the group, into run.tb; then reports into run.json.
record() {
	as_member sep record -q --force -o run.tb "$@"
	report
}

# record_load ARGUMENT...: the same, but ends the background jobs, beside which a report crawls.
record_load() {
	as_member sep record -q --force -o run.tb "$@"
	load_end
	report
}

load_end() {
	local pid
	for pid in $(jobs -p); do kill "$pid"; done
}

# shellcheck disable=SC2120 # the tests pass options
report() { sep report run.tb --format json "$@" >run.json; }

# These read the report's JSON a line at a time, since jq takes seconds to start here.

# field NAME...: of the report as a whole.
field() {
	local name
	for name; do sed -nE "s/^  \"$name\": \"?([^\",]*).*/\1/p" run.json; done | xargs
}

# objects KEY PROGRAM: runs awk on each object whose first key is KEY, with its fields in f[].
objects() {
	awk -v start="    {\"$1\":" '
		index($0, start) != 1 { next }
		{
			for (rest = $0; match(rest, /"[a-z_]+": ("[^"]*"|[^,}]*)/); rest = substr(rest, end)) {
				end = RSTART + RLENGTH
				pair = substr(rest, RSTART, RLENGTH)
				gsub(/"/, "", pair)
				value = substr(pair, index(pair, ": ") + 2)
				f[substr(pair, 1, index(pair, ": ") - 1)] = value == "null" ? "" : value
			}
		}'"$2" run.json
}

rows_list() { objects function "{ print f[\"$1\"] }" | xargs; }
event_weights() { objects name '{ print f["weight"] }' | xargs; }

# rows_sum FIELD CONDITION: the condition is in awk, on name, module, named and f[].
rows_sum() {
	objects function '
		{ name = f["function"]; module = f["module"]; named = f["why_unnamed"] == "" }
		'"$2"' { sum += f["'"$1"'"] }
		END { printf "%.15g\n", sum }'
}

# share A B: the part of two functions' weight that the first has, in percent.
share() {
	objects function '{ weight[f["function"]] += f["weight"] }
		END { print 100 * weight["'"$1"'"] / (weight["'"$1"'"] + weight["'"$2"'"]) }'
}

# assert_named FUNCTION MODULE
assert_named() {
	assert_between "$(rows_sum samples "name == \"$1\" && module == \"$2\"")" 5 1000000 \
		"samples of $1 in $2"
}

# A guest spends most of its time in the interrupt at the default frequency.
# shellcheck disable=SC2034
GENTLY=(-F 400)

# As gently, but the number of samples follows from the work and not from the host's speed: one for
# each round of split.
# shellcheck disable=SC2034
STEADILY=(-e instructions -c 200003)

# A fixed period that does not lock onto split's loop: the golden section of a round.
# shellcheck disable=SC2034
OFF_BEAT=123625

# session_begin ARGUMENT...: a recording in the background, once it samples. Sets $collector.
session_begin() {
	rm -f began
	"${AS_MEMBER[@]}" sep record -q --force -o run.tb "$@" -- \
		sh -c ': >began; exec sleep 600' 2>session.errors &
	collector=$!
	wait_until 30 test -e began
}

# cpu_has PID TICKS: the process has spent that many hundredths of a second in user mode.
cpu_has() {
	local fields
	read -ra fields <"/proc/$1/stat"
	((fields[13] >= $2))
}

# work_await PID...: until each has worked for another half second, however long it took to start.
work_await() {
	local pid fields
	local -A wanted=()
	for pid; do
		read -ra fields <"/proc/$pid/stat"
		wanted[$pid]=$((fields[13] + 50))
	done
	for pid; do wait_until 60 cpu_has "$pid" "${wanted[$pid]}"; done
}

session_end() {
	kill -INT "$collector"
	wait "$collector" || true
	report
}

# The watchdog interrupts after ten seconds' worth of cycles, which a slow enough CPU soon spends.
assert_watchdog_runs() {
	local usual
	assert_equal "$(</proc/sys/kernel/nmi_watchdog)" 1 "kernel.nmi_watchdog"
	usual=$(msr -c 0 knob cycles-per-instruction)
	msr knob cycles-per-instruction 256
	truth_during interrupts taskset -c 0 split 1000
	msr knob cycles-per-instruction "$usual"
	# shellcheck disable=SC2154
	assert_between "$grown" 1 20 "the watchdog's interrupts"
}
