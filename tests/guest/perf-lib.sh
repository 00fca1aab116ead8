# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the tests of Linux's perf share.

# profile EVENT PERIOD COMMAND...: writes the file "profile", a line for each sampled function.
profile() {
	sysctl_set kernel.kptr_restrict 2 # spares perf half a minute with the kernel's symbols
	perf record -q -B -N --no-bpf-event --synth=no -o perf.data -e "$1" -c "$2" -- "${@:3}"
	perf report -q --stdio -n --sort symbol -i perf.data | tee profile
}

percent_of() { awk -v name="$1" '$4 == name { print $1 + 0 }' profile; }
count_of() { awk -F , -v event="$1" '$3 == event { print $1 }' counts; }

# uncore_load: loads Linux's uncore driver until the test ends.
uncore_load() {
	defer uncore reset
	modprobe intel_uncore
	defer rmmod intel_uncore
}

# uncore_count EVENT...: counts a burst of traffic (uncore-lib.sh) into the file "counts".
uncore_count() {
	local events
	printf -v events %s, "$@"
	# On a CPU that it knows, perf spends seconds on its lists of events.
	PERF_CPUID=GenuineIntel-6-1-0 perf stat -x , -o counts -a -A -e "${events%,}" -- "${BURST[@]}"
}

# uncore_compare [PATTERN]: checks perf's counts against the file "moved", but for the units that
# match. The events are named as in memory_3_read and link_0_write, and those of one name are added.
# A count is in MiB, or else in flits, of which a line has nine.
uncore_compare() {
	awk -v except="${1:-^$}" '
		function check(way, wanted,  found) {
			found = lines[$2, $1 "_" $3 "_" way]
			printf "%s %d %d %s: %.0f of %.0f\n", $1, $2, $3, way, found, wanted
			if (wanted < 1e6 || (found - wanted) ^ 2 > (wanted / 100) ^ 2) wrong++
			checked++
		}
		FILENAME ~ /package_id/ { split(FILENAME, part, "/"); socket[toupper(part[6])] = $1 }
		FILENAME == "counts" && split($0, field, ",") > 4 {
			lines[socket[field[1]], field[4]] += field[2] * (field[3] == "MiB" ? 16384 : 1 / 9)
		}
		FILENAME == "moved" && $0 !~ except { check("read", $4); check("write", $5) }
		END { exit wrong || !checked }
	' /sys/devices/system/cpu/cpu[0-9]*/topology/physical_package_id counts moved ||
		fail "perf did not read the set traffic: $(<counts)"
}
