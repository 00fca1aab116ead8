# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2119
# What the tests of precise samples, accesses, branches and presets share. Each check is a function
# that reads $backend, so that the same one judges both back ends.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

is_amd() { [[ $MACHINE == zen* ]]; }
is_isolated() { grep -qw pti /proc/cpuinfo; }

with_driver() {
	backend=driver
	driver_load
}

with_perf() {
	needs_perf_cores
	backend=perf
}

# The same two, for precise events.
with_precise_driver() {
	! is_isolated || skip "page-table isolation is on"
	with_driver
}

with_precise_perf() {
	if is_amd && [[ $KERNEL == 5.10 || $KERNEL == 6.1 ]]; then
		skip "IBS cannot follow a task through the perf of Linux $KERNEL"
	fi
	with_perf
}

# take ARGUMENT...: records into run.tb; with the driver, as a mere member of its group.
take() {
	local as=()
	[[ $backend == perf ]] || as=("${AS_MEMBER[@]}")
	"${as[@]}" sep record -q --force --backend "$backend" -o run.tb "$@"
}

# table NAME PROGRAM: runs awk on each object of that array of the report, with its fields in f[].
table() {
	awk -v start="  \"$1\": [" '
		$0 == start { inside = 1; next }
		/^  \]/ { inside = 0 }
		!inside { next }
		{
			for (rest = $0; match(rest, /"[a-z_]+": ("[^"]*"|[^,}]*)/); rest = substr(rest, end)) {
				end = RSTART + RLENGTH
				pair = substr(rest, RSTART, RLENGTH)
				gsub(/"/, "", pair)
				value = substr(pair, index(pair, ": ") + 2)
				f[substr(pair, 1, index(pair, ": ") - 1)] = value == "null" ? "" : value
			}
		}
		'"$2" run.json
}

# cells NAME CONDITION FIELD...: of the first row of that table for which the condition holds.
cells() {
	local fields
	printf -v fields 'f["%s"], ' "${@:3}"
	table "$1" "$2 { print ${fields%, }; exit }"
}

# total NAME CONDITION FIELD
total() { table "$1" "$2 { sum += f[\"$3\"] } END { print sum + 0 }"; }

# percent_in NAME PART WHOLE FIELD: the first condition's share of the second's.
percent_in() {
	table "$1" "$3 { whole += f[\"$4\"]; if ($2) part += f[\"$4\"] }
		END { print whole ? 100 * part / whole : \"none\" }"
}
